/** The words that the tables, the statechart and the TLA+ model share. Everything here is finite. */
import { blockers, flaws } from "./reasons.ts";

export type Value = string | boolean;

export interface Fact {
	values: readonly Value[];
	doc: string;
}

export interface EventSpec {
	doc: string;
	facts: readonly FactName[];
	/** Carries the id of the job that it comes from. The model keeps only whether that is the current job. */
	fromJob?: true;
}

export interface EffectSpec {
	doc: string;
	takes?: "source" | "reason";
}

const flag = (doc: string): Fact => ({ values: [true, false], doc });
const oneOf = (values: readonly string[], doc: string): Fact => ({ values, doc });

export const states = {
	cache: ["cold", "warm", "cooling"],
	work: [
		"idle",
		"compacting.cached",
		"compacting.plain",
		"compacting.native",
		"holding",
		"committing.staged",
		"committing.answered",
		"fallback",
		"off.user",
		"off.paused",
	],
} as const;

export const sources = ["cached", "plain"] as const;

/** Facts that the statechart knows by itself, so every table may read them. */
const stateFacts = {
	cache: oneOf(states.cache, "The state of the cache region."),
	work: oneOf(["idle", "compacting", "holding", "committing", "fallback", "off"], "The state of the work region."),
	asked: flag("Pi is waiting for our answer to a compaction."),
	turnOpen: flag("A request went out and its tool results are not all in."),
	tired: flag("Our own summaries failed twice, or Escape ended one, since the user last came back."),
};

export const facts = {
	...stateFacts,

	observed: flag("The facts below could be gathered without an error."),
	supported: flag("A cached request can be proven on this API."),
	overflowed: flag("The provider refused the context as too long."),
	sameModel: flag("The last request went to the model that is selected now."),
	sameHistory: flag("The history has only grown since the last request."),
	cacheUsed: flag("The last request is known to have read or written the cache."),
	cacheAlive: flag("The cache's lifetime has not run out."),
	room: flag("The window has room for the instruction and a summary."),
	quotable: flag("The first kept message can be quoted."),

	path: oneOf(["ready", ...Object.keys(blockers)], "The outcome of the `cachedPath` table."),
	instructions: flag("The user gave `/compact` instructions."),
	enough: flag("The running or held summary would shrink the context enough."),
	plain: flag("A plain summary of ours may stand in when the cache cannot be used."),
	native: flag("A native checkpoint is wanted beside the summary."),

	returning: flag("This request starts a run: a prompt, or another extension's message."),
	move: oneOf(["keep", "apply", "fold"], "The cheapest view for this request."),
	wayBack: flag("The model can get back everything that would be folded."),
	summary: oneOf(["none", ...sources], "The summary that pays now, if any."),
	wish: oneOf(["lapse", "refresh", ...sources], "The cheapest way to meet this expiry."),
	ready: flag("The request that this move needs can be built on the cached prefix."),
	permitted: flag("The user's settings allow this spending."),
	affordable: flag("This break's budget covers it."),
	replied: flag("The turn's reply came in whole."),

	same: flag("The request extends the last one exactly."),
	outcome: oneOf(["ok", "internal_error", ...Object.keys(flaws)], "How the job ended."),
	landed: flag("A compaction entry was written."),
	cause: oneOf(["model_switched", "history_edited"], "What made earlier work stale."),
	to: oneOf(["on", "user", "paused"], "On, off by the user, or paused for another context manager."),
	covered: flag("pi-thermos can refresh this cache itself."),
	found: oneOf(["own", "foreign", "damaged", "retired"], "What the newest compaction's checkpoint is to this request."),
};

export type FactName = keyof typeof facts;
export const stateFactNames = Object.keys(stateFacts) as FactName[];

export const events = {
	request: { doc: "Pi is about to send a request.", facts: ["returning", "move", "wayBack"] },
	reply: { doc: "The model's reply ended.", facts: ["summary", "ready", "permitted", "native"] },
	boundary: { doc: "The turn ended: every tool call has its result.", facts: ["replied"] },
	warmed: { doc: "The cache's clock restarted without a turn, or was found still running.", facts: [] },
	cool: {
		doc: "This is the last moment at which the cache can safely be read.",
		facts: ["wish", "ready", "permitted", "affordable", "native"],
	},
	expire: { doc: "The cache ran out, or turned out not to be there.", facts: [] },
	warmer: { doc: "Pi's own warmer is about to refresh.", facts: ["covered"] },
	compact: {
		doc: "Pi or the user asks for a compaction.",
		facts: ["path", "instructions", "enough", "plain", "native"],
	},
	proof: { doc: "A cached summary request was built and compared.", facts: ["same", "plain"], fromJob: true },
	finished: { doc: "A job ended.", facts: ["outcome"], fromJob: true },
	escape: { doc: "The user cancelled the compaction that Pi is waiting for.", facts: [] },
	compacted: { doc: "Pi finished a compaction, whoever wrote it.", facts: ["landed"] },
	invalidate: { doc: "The model or the history changed under us.", facts: ["cause"] },
	restore: { doc: "A held summary was found in the session and still holds.", facts: [] },
	checkpoint: { doc: "A request is being built on a compaction that has a native checkpoint.", facts: ["found"] },
	toggle: { doc: "pi-thermos is switched on, off or to pause.", facts: ["to"] },
	shutdown: { doc: "The session is closed, replaced or reloaded.", facts: [] },
} satisfies Record<string, EventSpec>;

export type EventName = keyof typeof events;

export const effects: Record<string, EffectSpec> = {
	summarize: { doc: "Start a job. A cached one sends nothing before its proof.", takes: "source" },
	checkpoint: { doc: "Ask for a native checkpoint as part of the job just started." },
	send: { doc: "Let the proven request go out." },
	sendPlain: { doc: "Go on with the same job as a plain request." },
	cancel: { doc: "Abort the running job.", takes: "reason" },
	giveUp: { doc: "Our own job failed: leave the session as it is.", takes: "reason" },
	warn: { doc: "Tell the user of the first failure since they last came back.", takes: "reason" },
	refresh: { doc: "Send the last request again with the least output." },
	stopWarmer: { doc: "Tell Pi's warmer to leave this cache to us." },
	hold: { doc: "Store the finished summary without applying it." },
	drop: { doc: "Forget the held summary.", takes: "reason" },
	stage: { doc: "Send this request on the held summary." },
	commit: { doc: "Write the staged summary into the session." },
	stageFolds: { doc: "Send this request with the planned folds." },
	commitFolds: { doc: "Write the staged folds into the session." },
	replay: { doc: "Put the native checkpoint in place of the narrative." },
	answer: { doc: "Answer Pi with our summary." },
	decline: { doc: "Answer Pi by cancelling the compaction." },
	delegate: { doc: "Answer Pi by letting its own compaction run.", takes: "reason" },
	standAside: { doc: "Answer Pi as if we were not loaded." },
};
