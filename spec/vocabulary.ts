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
	takes?: "source" | "reason" | "what";
	/** It costs the user money, quota or time, and so needs a grant from the ledger. */
	paid?: true;
	/** It appends to the session file. */
	writes?: true;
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
		"committing.asking",
		"committing.answered",
		"fallback",
		"off.user",
		"off.paused",
	],
} as const;

export const sources = ["cached", "plain"] as const;

/** Old results become placeholders; a summary goes in; one that is in gets its pieces; or pieces come back. */
export const rewrites = ["fold", "summary", "supplement", "restore"] as const;

/** Facts that the statechart knows by itself, so every table may read them. */
const stateFacts = {
	cache: oneOf(states.cache, "The state of the cache region."),
	work: oneOf(["idle", "compacting", "holding", "committing", "fallback", "off"], "The state of the work region."),
	asked: flag("Pi is waiting for our answer to a compaction."),
	running: flag("A run is under way in this process."),
	turnOpen: flag("A request went out and its tool results are not all in."),
	tired: flag("Since the user last came back, two summaries of ours have failed, or one was cancelled or vetoed."),
};

export const facts = {
	...stateFacts,

	// Whether a summary can be read from the cache.
	observed: flag("The facts below could be gathered without an error."),
	heeded: flag("No other extension has set aside or vetoed the last summary of ours."),
	lastWord: flag("No other extension changes requests in a way that one of ours would bypass."),
	supported: flag("A cached request can be proven on this API."),
	passed: flag("`/thermos check` has not found that summaries from the cache fail on this model."),
	overflowed: flag("The provider refused the context as too long."),
	sameModel: flag("The last request went to the model that is selected now."),
	sameHistory: flag("The history has only grown since the last request."),
	cacheUsed: flag("The last request is known to have read or written the cache."),
	cacheAlive: flag("The cache's lifetime has not run out."),
	cacheHelps: flag("A summary would find enough in the cache to cost less than one without it."),
	answers: flag("The model writes a summary when it is asked for one inside the conversation."),
	room: flag("The window has room for the instruction and a summary."),
	path: oneOf(["ready", ...Object.keys(blockers)], "Whether a summary can be read from the cache, or why not."),

	// Whether something may be spent.
	permitted: flag("The user's settings allow it."),
	inBudget: flag("The break's budget has room for it."),
	withinAllowance: flag("Even if it never paid off, the session would stay within its allowance of Pi alone."),
	crowded: flag("The server takes one request at a time, and the user's is running or about to."),
	exhausted: flag("The provider said that the quota is used up, and no request has succeeded since."),
	affordable: flag("It is within the limits on spending."),

	// Summaries.
	summary: oneOf(["none", "cached", "plain"], "What is worth writing now."),
	wish: oneOf(["lapse", "refresh", "cached", "plain"], "The cheapest way to meet this expiry."),
	ready: flag("The request that this needs can begin exactly like the cached one."),
	usable: flag("The waiting summary would serve as well as a new one."),
	inHand: oneOf(
		["nothing", "summary", "room"],
		"What would do without a new summary: ours so far, or a fold just made.",
	),
	instructions: flag("The user gave `/compact` instructions."),
	plain: flag("A plain summary of ours may stand in when the cache cannot be used."),
	native: flag("The provider's own checkpoint is wanted beside the summary."),
	same: flag("The request extends the last one exactly."),
	outcome: oneOf(["ok", "internal_error", ...Object.keys(flaws)], "How the summary request ended."),
	vetoed: flag("Another extension cancelled the compaction, or would write its own."),
	landed: flag("A compaction entry was written."),
	finish: flag("The running summary is worth holding up the exit for."),

	// Rewrites.
	what: oneOf(rewrites, "How the context would change."),
	why: oneOf(
		["pays", "needed", "typed"],
		"It is the cheapest move, the request cannot go without it, or the user asks.",
	),
	harm: oneOf(
		["none", "pinned", "no_way_back", "too_large"],
		"It would take out a pinned piece, fold what the model cannot get back, or bring back more than fits.",
	),

	// Changes to a request.
	serial: flag("The server takes one request at a time."),
	suspect: oneOf(
		["none", "change", "thinking", "rewrite", "overlap"],
		"What of ours the failed request had: a change to its payload, stale thinking, a new rewrite, or a request beside it.",
	),
	refusedBefore: flag("The provider has lately refused a request with this change."),
	lawful: flag("The payload keeps the provider's rules with this change."),
	found: oneOf(["own", "foreign", "damaged", "retired"], "What the newest compaction's checkpoint is to this request."),
	covered: flag("pi-thermos can refresh this cache itself."),

	attended: flag("It comes of the user's command, or of a compaction that Pi has just stored."),
	cause: oneOf(["model_switched", "history_edited"], "What made earlier work stale."),
	to: oneOf(["on", "user", "paused"], "On, off by the user, or paused for another context manager."),
};

export type FactName = keyof typeof facts;

export const stateFactNames = Object.keys(stateFacts) as FactName[];

export const events = {
	begin: { doc: "A run starts: a prompt, or another extension's message.", facts: [] },
	request: { doc: "Pi is about to send a request.", facts: ["serial"] },
	reply: {
		doc: "The model's reply ended.",
		facts: ["summary", "ready", "permitted", "native", "affordable", "usable"],
	},
	boundary: { doc: "The turn ended: every tool call has its result.", facts: [] },
	refused: { doc: "The run is about to end on a failed request.", facts: ["suspect"] },
	end: { doc: "The run has ended.", facts: [] },

	offer: {
		doc: "A rewrite of the context is wanted.",
		facts: ["what", "why", "harm", "permitted", "affordable"],
	},
	verdict: { doc: "The other extensions have been asked about our summary.", facts: ["vetoed", "permitted"] },
	full: {
		doc: "The window has no room for a reply, no fold would make it, and Pi will not ask for a compaction.",
		facts: ["ready", "permitted", "affordable"],
	},

	warmed: { doc: "The cache's clock restarted without a turn, or was found still running.", facts: [] },
	cool: {
		doc: "This is the last moment at which the cache can safely be read.",
		facts: ["wish", "ready", "permitted", "affordable", "native", "usable"],
	},
	expire: { doc: "The cache ran out, or turned out not to be there.", facts: [] },

	compact: {
		doc: "Pi or the user asks for a compaction.",
		facts: ["path", "instructions", "inHand", "plain", "native"],
	},
	proof: { doc: "A cached summary request was built and compared.", facts: ["same", "plain"], fromJob: true },
	finished: { doc: "A summary came back, failed or was cancelled.", facts: ["outcome"], fromJob: true },
	escape: { doc: "The user cancelled the compaction that Pi is waiting for.", facts: [] },
	overruled: { doc: "A later extension set our answer aside, and another compaction was stored.", facts: [] },
	compacted: { doc: "Pi finished a compaction, whoever wrote it.", facts: ["landed"] },

	write: { doc: "There are entries that the session does not have yet.", facts: ["attended"] },
	check: { doc: "The user asks to try the provider on a made-up conversation.", facts: ["permitted", "affordable"] },
	invalidate: { doc: "The model or the history changed under us.", facts: ["cause"] },
	restore: { doc: "A held summary was found that still holds.", facts: [] },
	toggle: { doc: "pi-thermos is switched on, off or to pause.", facts: ["to"] },
	closing: { doc: "The session is about to close.", facts: ["finish"] },
	shutdown: { doc: "The session is closed, replaced or reloaded.", facts: [] },
} satisfies Record<string, EventSpec>;

export type EventName = keyof typeof events;

export const effects: Record<string, EffectSpec> = {
	summarize: { doc: "Start a job. A cached one sends nothing before its proof.", takes: "source", paid: true },
	checkpoint: { doc: "Ask for a native checkpoint as part of the job just started.", paid: true },
	send: { doc: "Let the proven request go out.", paid: true },
	sendPlain: { doc: "Go on with the same job as a plain request.", paid: true },
	wait: { doc: "Hold up the user's request until the job has ended." },
	resume: { doc: "Let that request go." },
	finish: { doc: "Hold up the exit until the job has ended." },
	cancel: { doc: "Abort the running job.", takes: "reason" },
	giveUp: { doc: "Our own job failed: leave the session as it is.", takes: "reason" },
	warn: { doc: "Tell the user of the first failure since they last came back.", takes: "reason" },

	hold: { doc: "Keep the finished summary without applying it." },
	drop: { doc: "Forget the held summary.", takes: "reason" },
	ask: { doc: "Ask the other extensions about the held summary, as Pi does about its own." },
	rewrite: { doc: "Append the entries that change the context.", takes: "what", paid: true, writes: true },

	refresh: { doc: "Send the last request again with the least output.", paid: true },
	probe: { doc: "Send the requests of `/thermos check`.", paid: true },
	giveWay: { doc: "Abort a refresh or a check that is in the way of the user's request." },
	cutOff: { doc: "Abort every request of ours, and charge what it has cost." },
	withdraw: { doc: "Stop doing what the provider may have objected to." },
	resend: { doc: "Have Pi send the failed request again.", writes: true },

	book: { doc: "Append the waiting entries to the session.", writes: true },
	park: { doc: "Keep them in our own folder until the next run." },
	report: { doc: "Tell the user that another extension stopped our summary." },

	answer: { doc: "Answer Pi with our summary." },
	decline: { doc: "Answer Pi by cancelling the compaction." },
	delegate: { doc: "Answer Pi by letting its own compaction run.", takes: "reason" },
	standAside: { doc: "Answer Pi as if we were not loaded." },
};
