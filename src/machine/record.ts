/** The step log: the format of the decision log, of recorded test traces and of the model checker's counterexamples. */
import type { Decision } from "./decisions.generated.ts";
import type { Step } from "./step.ts";

export const LOG_VERSION = 2;

export interface TokenUsage {
	input: number;
	output: number;
	cacheRead: number;
	cacheWrite: number;
}

/** A move that the policy weighed, with its expected cost. */
export interface Alternative {
	move: string;
	cost: number;
}

export interface Mismatch {
	where: string;
	sent: string;
	rebuilt: string;
}

/** What costs are counted in. `quota` is dollars at API prices, and `tokens` is input tokens of a model without prices. */
export type Unit = "usd" | "tokens" | "quota" | "seconds";

/** The numbers behind a step. The statechart never reads them. */
export interface Evidence {
	/** `provider/id`. */
	model?: string;
	/** Whether costs are dollars, in a record that has no `unit`. It is only read. */
	priced?: boolean;
	unit?: Unit;
	/** The ledger's total for the whole session so far, and its estimate for Pi alone. */
	spent?: number;
	baseline?: number;
	trigger?: "manual" | "threshold" | "overflow" | "background" | "idle";
	contextTokens?: number;
	/** When the cache is expected to run out, in epoch milliseconds. */
	expiresAt?: number;
	/** Cheapest first. */
	alternatives?: Alternative[];
	/** The `cachedPath` row, which is decided before the event is sent. */
	path?: Decision<"cachedPath">;
	/** The `maySpend` row, likewise. */
	grant?: Decision<"maySpend">;
	/** What a rewrite is for, and the size that it would leave. */
	purpose?: string;
	tokensAfter?: number;
	/** Why the request that this step ends missed the cache, and what that cost. */
	miss?: { cause: string; name?: string; extension?: string; tokens: number; cost: number };
	/** The table rows that chose the changes to this request. */
	changes?: Record<string, Decision<"mayChange">>;
	/** What the provider reported for the request that this step ends, and what it cost. */
	usage?: TokenUsage;
	cost?: number;
	/** Part of that cost is our estimate, because the request was cut off. */
	estimated?: true;
	/** What Pi's own compaction would have sent and cost. */
	piEstimate?: { tokens: number; cost: number };
	seconds?: number;
	/** The only conversation text in the log. */
	mismatch?: Mismatch;
	error?: string;
}

interface Line {
	version: typeof LOG_VERSION;
	/** Epoch milliseconds. */
	at: number;
	session: string;
}

export interface StepRecord extends Line, Step, Evidence {
	kind: "step";
	/** Counts from 0 each time that a session is opened or reloaded, when the statechart starts afresh. */
	index: number;
}

/** Something that is no step: a refresh that came back, or an error of our own. */
export interface NoteRecord extends Line, Evidence {
	kind: "refresh" | "error";
}

export type LogRecord = StepRecord | NoteRecord;
