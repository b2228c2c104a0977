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
	/** For facts that were added after the event was released: what an event without them means. */
	defaults?: Partial<Record<FactName, Value>>;
}

export interface EffectSpec {
	doc: string;
	takes?: "source" | "reason";
	/** It costs the user money, quota or time, and so needs a grant from the ledger. */
	paid?: true;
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

/** Added after the first release. They are optional in the library's `Facts`, so that older programs still compile. */
export const laterFacts = {
	heeded: flag("No summary of ours has been set aside by another extension in this session."),
	lastWord: flag("No other extension changes requests in a way that one of ours would bypass."),
	passed: flag("`/thermos check` has not found that summaries from the cache fail on this model."),
	answers: flag("The model writes a summary when it is asked for one inside the conversation."),
	cacheHelps: flag("A summary would find enough in the cache to cost less than one without it."),

	inBudget: flag("The break's budget, or the prompt's two retries, have room for it."),
	withinAllowance: flag("Even if it never paid off, the session would stay within its allowance of Pi alone."),
	crowded: flag("The server takes one request at a time, and the user's is running or about to."),
	exhausted: flag("The provider said that the quota is used up, and no request has succeeded since."),

	serial: flag("The server takes one request at a time."),
	usable: flag("The waiting summary would serve as well as a new one."),
	what: oneOf(["checkpoint", "routing", "thinking", "overlap", "unknown"], "What of ours the provider objected to."),
	by: oneOf(["pi", "extension"], "Whose compaction was stored in place of our answer."),
	finish: flag("The running summary is worth holding up the exit for."),
	pinned: flag("The planned folds include a result that the user pinned."),
	fits: flag("The context from before the last summary or fold fits the model's window."),
};

export const facts = {
	...stateFacts,
	...laterFacts,

	observed: flag("The facts below could be gathered without an error."),
	supported: flag("A cached request can be proven on this API."),
	overflowed: flag("The provider refused the context as too long."),
	sameModel: flag("The last request went to the model that is selected now."),
	sameHistory: flag("The history has only grown since the last request."),
	cacheUsed: flag("The last request is known to have read or written the cache."),
	cacheAlive: flag("The cache's lifetime has not run out."),
	room: flag("The window has room for the instruction and a summary."),
	quotable: flag("The first kept message can be quoted."),

	path: oneOf(["ready", ...Object.keys(blockers)], "Whether a summary can be read from the cache, or why not."),
	instructions: flag("The user gave `/compact` instructions."),
	enough: flag("The running or held summary would shrink the context enough."),
	plain: flag("A plain summary of ours may stand in when the cache cannot be used."),
	native: flag("The provider's own checkpoint is wanted beside the summary."),

	returning: flag("This request starts a run: a prompt, or another extension's message."),
	move: oneOf(["keep", "apply", "fold"], "The cheapest way to send this request."),
	wayBack: flag("The model could recall every tool output that would be folded away."),
	summary: oneOf(["none", ...sources], "What is worth writing now."),
	wish: oneOf(["lapse", "refresh", ...sources], "The cheapest way to meet this expiry."),
	ready: flag("The request that this needs can begin exactly like the cached one."),
	permitted: flag("The user's settings allow this spending."),
	affordable: flag("It is within the limits on spending."),
	replied: flag("The turn's reply came in whole."),

	same: flag("The request extends the last one exactly."),
	outcome: oneOf(["ok", "internal_error", ...Object.keys(flaws)], "How the summary request ended."),
	landed: flag("A compaction entry was written."),
	cause: oneOf(["model_switched", "history_edited"], "What made earlier work stale."),
	to: oneOf(["on", "user", "paused"], "On, off by the user, or paused for another context manager."),
	covered: flag("pi-thermos can refresh this cache itself."),
	found: oneOf(["own", "foreign", "damaged", "retired"], "What the newest compaction's checkpoint is to this request."),
};

export type FactName = keyof typeof facts;
export const stateFactNames = Object.keys(stateFacts) as FactName[];

export const events = {
	request: {
		doc: "Pi is about to send a request.",
		facts: ["returning", "move", "wayBack", "serial", "pinned"],
		defaults: { serial: false, pinned: false },
	},
	tier: {
		doc: "The long cache is wanted for the request that is about to go out.",
		facts: ["permitted", "affordable"],
	},
	reply: {
		doc: "The model's reply ended.",
		facts: ["summary", "ready", "permitted", "native", "affordable", "usable"],
		defaults: { affordable: true, usable: false },
	},
	refused: { doc: "The provider refused a request because of something that we did.", facts: ["what", "affordable"] },
	boundary: { doc: "The turn ended: every tool call has its result.", facts: ["replied"] },
	warmed: { doc: "The cache's clock restarted without a turn, or was found still running.", facts: [] },
	cool: {
		doc: "This is the last moment at which the cache can safely be read.",
		facts: ["wish", "ready", "permitted", "affordable", "native", "usable"],
		defaults: { usable: false },
	},
	expire: { doc: "The cache ran out, or turned out not to be there.", facts: [] },
	warmer: { doc: "Pi's own warmer is about to refresh.", facts: ["covered"] },
	compact: {
		doc: "Pi or the user asks for a compaction.",
		facts: ["path", "instructions", "enough", "plain", "native"],
	},
	threshold: { doc: "Pi asks at its threshold, but there is room yet, or a fold makes it more cheaply.", facts: [] },
	proof: { doc: "A cached summary request was built and compared.", facts: ["same", "plain"], fromJob: true },
	finished: { doc: "A summary came back, failed or was cancelled.", facts: ["outcome"], fromJob: true },
	escape: { doc: "The user cancelled the compaction that Pi is waiting for.", facts: [] },
	overruled: { doc: "A later extension set our answer aside, and another compaction was stored.", facts: ["by"] },
	compacted: { doc: "Pi finished a compaction, whoever wrote it.", facts: ["landed"] },
	foreign: { doc: "The newest compaction is not ours, so it lacks the user's words and the handles.", facts: [] },
	undo: { doc: "The user asks for the context from before the last summary or fold.", facts: ["fits"] },
	check: { doc: "The user asks to try the provider on a made-up conversation.", facts: ["permitted", "affordable"] },
	invalidate: { doc: "The model or the history changed under us.", facts: ["cause"] },
	restore: { doc: "A held summary was found in the session and still holds.", facts: [] },
	checkpoint: { doc: "A request is being built on a compaction that has a native checkpoint.", facts: ["found"] },
	toggle: { doc: "pi-thermos is switched on, off or to pause.", facts: ["to"] },
	closing: { doc: "The session is about to close, and can still be written to.", facts: ["finish"] },
	shutdown: { doc: "The session is closed, replaced or reloaded.", facts: [] },
} satisfies Record<string, EventSpec>;

export type EventName = keyof typeof events;

export const effects: Record<string, EffectSpec> = {
	summarize: { doc: "Start a job. A cached one sends nothing before its proof.", takes: "source", paid: true },
	checkpoint: { doc: "Ask for a native checkpoint as part of the job just started.", paid: true },
	send: { doc: "Let the proven request go out.", paid: true },
	sendPlain: { doc: "Go on with the same job as a plain request.", paid: true },
	finish: { doc: "Hold up the exit until the running job has ended." },
	cancel: { doc: "Abort the running job.", takes: "reason" },
	giveUp: { doc: "Our own job failed: leave the session as it is.", takes: "reason" },
	warn: { doc: "Tell the user of the first failure since they last came back.", takes: "reason" },
	refresh: { doc: "Send the last request again with the least output.", paid: true },
	giveWay: { doc: "Abort a refresh that is in the way of the user's request." },
	useLongCache: { doc: "Ask for the long cache in this request.", paid: true },
	withdraw: { doc: "Stop doing what the provider objected to." },
	resend: { doc: "Have Pi send the refused request again.", paid: true },
	book: { doc: "Write every charge that the session does not show yet into it." },
	report: { doc: "Tell the user that our summary was set aside." },
	stopWarmer: { doc: "Tell Pi's warmer to leave this cache to us." },
	hold: { doc: "Store the finished summary without applying it." },
	drop: { doc: "Forget the held summary.", takes: "reason" },
	stage: { doc: "Send this request on the held summary." },
	commit: { doc: "Write the staged summary into the session." },
	stageFolds: { doc: "Send this request with the planned folds." },
	commitFolds: { doc: "Write the staged folds into the session." },
	supplement: { doc: "Append our additions to a compaction that is not ours." },
	unshrink: { doc: "Append the entries that bring the earlier context back." },
	probe: { doc: "Send the requests of `/thermos check`.", paid: true },
	replay: { doc: "Put the native checkpoint in place of the narrative." },
	answer: { doc: "Answer Pi with our summary." },
	decline: { doc: "Answer Pi by cancelling the compaction." },
	delegate: { doc: "Answer Pi by letting its own compaction run.", takes: "reason" },
	standAside: { doc: "Answer Pi as if we were not loaded." },
};
