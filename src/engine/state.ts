/** All that one open session remembers beside its statechart. Only `update` makes a new one. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { CompactionEntry } from "@earendil-works/pi-coding-agent";
import type { Fold } from "../context/fold.ts";
import type { Brief } from "../context/instruction.ts";
import type { ComposedSummary } from "../context/summary.ts";
import type { View } from "../context/view.ts";
import type { Grant, Quote } from "../ledger/ledger.ts";
import type { Alternative, Evidence, TokenUsage } from "../machine/index.ts";
import type { Situation, Tier } from "../policy/index.ts";
import type { Fingerprint, Payload, ReplacedSummary } from "../providers/index.ts";
import type { FallbackCard, FoldCard, HeldSummary, Preferences, SummaryCard, Trigger } from "../storage/stored.ts";
import type { Profile } from "./profile.ts";

export interface SessionState {
	preferences: Preferences;
	/** Other extensions that manage the context. */
	others: readonly OtherManager[];
	/** Digests of the checkpoints that a provider rejected. */
	retired: readonly string[];
	history: History;
	activity: Activity;
	cache: Cache;
	turn?: Turn;
	/** What extensions add to the system prompt for a run. Pi sends it, but no message holds it. */
	unrecordedChars: number;
	/** The last look at what each way of shrinking would keep and lose. */
	forecasts: Partial<Record<"summary" | "fold", Forecast & { size: number; runs: number }>>;
	job?: { plan: SummaryPlan; startedAt: number };
	/** Held, staged or with Pi. */
	summary?: Summary;
	/** Those that wait for their answer, oldest first. */
	requests: readonly CompactionRequest[];
	/** What followed the last `/compact`, until its summary has our additions. */
	focus?: string;
	/** Shown when Pi's compaction ends. */
	fallback?: Omit<FallbackCard, "landed">;
	/** Why the next request is to fold: the user asked, or Pi's compaction was declined for it. */
	foldWanted?: "asked" | "cheapest";
	/** That fold then made too little room, so the next compaction is not put off again. */
	foldFailed?: boolean;
	/** The model whose quota is used up. */
	exhausted?: string;
	/** `/thermos check` is running. */
	checking?: true;
}

export interface OtherManager {
	name: string;
	/** The `pi remove` command, or what to do instead for an extension that was not installed as a package. */
	remove: string;
}

/** How far the branch has been read, and what matters in it. */
export interface History {
	leafId: string | null;
	/** The leaf when the latest request was built. What comes after it has not been sent. */
	requestLeaf: string | null;
	/** The newest on the branch. */
	compaction?: CompactionEntry;
	/** Our additions to it, if it is not ours. */
	supplement?: string;
	lastReplyAt: number;
	/** Replies from before this time were written on a context that has been rewritten since. */
	rewrittenAt: number;
	/** The provider has refused the thinking of such replies. */
	unbound: boolean;
	/** The tokens that an undo brought the context back to, until it next shrinks. */
	restored?: number;
}

/** Where the session stands in its rhythm of runs and pauses. */
export interface Activity {
	requests: number;
	runs: number;
	/** Those of this process. */
	runsHere: number;
	requestsInRun: number;
	running: boolean;
	/** When the last reply or run ended. Undefined in a session that was just opened. */
	quietSince?: number;
}

/** What we know of the provider's cache. */
export interface Cache {
	last?: LastRequest;
	/** The request before one that is in flight. If that one fails, this is still what the provider has. */
	before?: LastRequest;
	/** A proof failed for this model, so plans of our own should not count on the next one. */
	unprovable?: string;
	/** Cached summary requests in a row that this model answered with something else. */
	unanswered?: { model: string; count: number };
	/** The expiry that the policy has already been asked about. */
	decidedExpiry?: number;
	/** The `at` of the last request that was recorded in the session. */
	rememberedAt?: number;
}

export interface LastRequest {
	/** Which of the session's requests it is. */
	number: number;
	model: string;
	/** The start of the last request or refresh that read this prefix. A provider's clock runs from there. */
	at: number;
	tier: Tier;
	reportedTier?: Tier;
	size: Measure;
	/** An estimate until the reply reports it. */
	tokens: number;
	replyTokens: number;
	/** The request that the first reasoning of this run answered. */
	beforeReasoning?: Pick<LastRequest, "number" | "at" | "tokens">;
	/** The provider is known to cache it. */
	used: boolean;
	/** The history no longer extends it. */
	edited: boolean;
	/** The user went back to it. Its cache may still be there, but no proof is. */
	rewound?: boolean;
	/** What else the cache depends on. A miss after a change of it says nothing about the provider. */
	setup?: string;
	/** Absent in a resumed session, which has only the fingerprint. */
	transcript?: { messages: AgentMessage[]; leafId: string | null };
	payload?: Payload;
	fingerprint?: Fingerprint;
}

/** The size of a request's messages, in characters. */
export interface Measure {
	chars: number;
	/** Of the system prompt and tools. */
	fixedChars: number;
	/** Of the tool results that are large enough to fold. */
	foldableChars: number;
	imageBytes: number;
}

export interface Turn {
	profile: Profile;
	returning: boolean;
	startedAt: number;
	/** The summary that its request is built on. */
	activeSummary?: ActiveSummary;
	folding?: FoldPlan;
	foldCard?: FoldCard;
	/** How its reply ended, once it has. */
	ended?: "done" | "tools" | "failed";
	/** The provider refused something of ours, so Pi is to send it again. */
	resend?: boolean;
}

export interface ActiveSummary extends ReplacedSummary {
	checkpoint?: unknown;
}

export interface FoldPlan {
	why: FoldCard["why"];
	folds: Fold[];
}

/** What a move would keep beside a summary's text, in tokens, and what it would lose. */
export type Forecast = Pick<Situation, "kept" | "lostUses">;

/** What a job is to summarize, fixed at the moment when it starts. */
export interface SummaryPlan {
	profile: Profile;
	/** Of the model that writes a plain summary. Undefined when the configured one cannot be used. */
	writer: Profile | undefined;
	trigger: Trigger;
	view: View;
	firstKeptEntryId: string;
	focus?: string;
	brief: Brief;
	/** Undefined when the boundary cannot be quoted. */
	instruction: string | undefined;
	/** The request whose cache is to be read. */
	last: LastRequest | undefined;
	/** That request's messages, and those that came since. */
	messages: AgentMessage[];
	/** What a cached request is expected to use. */
	expected: TokenUsage;
	/** Whether a plain request may follow a failed proof. */
	plain: boolean;
	/** The size of what Pi's own compaction would send. */
	piChars: number;
	alternatives: Alternative[];
	quote: Quote;
}

/** A finished summary on its way into the session. */
export interface Summary extends HeldSummary, ReplacedSummary {
	/** Its charges go into the session with it. A restored one has none. */
	grant?: Grant;
	/** What followed `/compact`. */
	focus?: string;
	/** The narrative with our additions, as of the last time that it was about to be used. */
	text?: ComposedSummary;
	forecast?: Forecast;
	/** Which message the cut is at: how many before it have the same role and time. */
	anchor?: { role: string; timestamp: number; repeat: number };
	/** Set once it has been sent or answered. From then on it is applied whatever that costs. */
	card?: SummaryCard;
}

/** A compaction that Pi or the user asks for. */
export interface CompactionRequest {
	id: number;
	at: number;
	evidence: Evidence;
	/** Pi's own count, which the compaction entry records. */
	tokensBefore: number;
}

export const NEW_STATE: SessionState = {
	preferences: {},
	others: [],
	retired: [],
	history: { leafId: null, requestLeaf: null, lastReplyAt: 0, rewrittenAt: 0, unbound: false },
	activity: { requests: 0, runs: 0, runsHere: 0, requestsInRun: 0, running: false },
	cache: {},
	unrecordedChars: 0,
	forecasts: {},
	requests: [],
};
