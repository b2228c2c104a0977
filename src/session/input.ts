/** What goes into `reduce`, and what comes out. All of it is data. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage, Usage } from "@earendil-works/pi-ai";
import type {
	CompactionResult,
	SessionBeforeCompactEvent,
	SessionBoundaryDraft,
	SessionEntry,
} from "@earendil-works/pi-coding-agent";
import type { Finding } from "../check/findings.ts";
import type { Limits } from "../check/limits.ts";
import type { Mask } from "../context/masks.ts";
import type { Brief } from "../context/summary/instruction.ts";
import type { Verdict } from "../context/summary/verdict.ts";
import type { Charge } from "../ledger/charge.ts";
import type { Decision, Evidence, Facts, Mismatch, NoteRecord, Source, Step, TokenUsage } from "../machine/index.ts";
import type { Belief, Tier } from "../policy/index.ts";
import type { CheckpointResult, Payload } from "../providers/index.ts";
import type { ServerReport } from "../providers/self-hosted.ts";
import type { ModelRecord } from "../storage/learned.ts";
import type { Preferences, Unwritten } from "../storage/stored.ts";
import type { Profile } from "./profile.ts";
import type { Amendments, LastRequest, OtherManager, Wish } from "./state.ts";

/** A branch's entries, and after them those that are parked for it. */
export type Entries = readonly (SessionEntry | Unwritten)[];

export type Input =
	// The session.
	| { type: "open"; all: readonly SessionEntry[]; branch: Entries; inherited?: Preferences; renewedAt?: number }
	| { type: "others"; others: readonly OtherManager[] }
	| { type: "jumped"; branch: Entries }
	| { type: "switched"; branch: Entries }
	| { type: "closing"; mayWait: boolean }
	| { type: "shutdown" }
	// A run, in the order of its steps.
	| { type: "begin"; parked: readonly Unwritten[]; unrecorded: number }
	| { type: "prepare"; atBoundary: boolean }
	| { type: "verdict"; veto?: "cancelled" | "replaced" }
	| { type: "request"; messages: AgentMessage[] }
	| { type: "hooked"; messages?: AgentMessage[]; masks: readonly Mask[] }
	| { type: "payload"; payload: Payload; isPisRefresh: boolean }
	| { type: "reply"; reply: AssistantMessage; metering: Metering }
	| { type: "settling" }
	| { type: "end" }
	// Breaks.
	| { type: "timer" }
	| { type: "warmer" }
	| { type: "renewed"; number: number; at: number }
	| {
			type: "returned";
			kind: "refresh" | "summary";
			profile: Profile;
			prefix: LastRequest;
			startedAt: number;
			reply: AssistantMessage;
			cost: number;
			isEstimated: boolean;
	  }
	| { type: "charged"; charge: Charge }
	| { type: "rejected"; profile: Profile; error: string; belief?: Belief }
	// Summaries.
	| {
			type: "compact";
			id: number;
			reason: SessionBeforeCompactEvent["reason"];
			focus?: string;
			preparation: Preparation;
	  }
	| { type: "broken"; id: number; reason: SessionBeforeCompactEvent["reason"]; error: string }
	| { type: "aborted"; id: number }
	| { type: "compacted"; landed: boolean }
	| { type: "proof"; job: number; mismatch?: Mismatch }
	| { type: "finished"; job: number; written: Written }
	// The user's commands.
	| { type: "prefer"; chosen: Preferences }
	| { type: "wish"; wish: Wish }
	| { type: "undo" }
	| { type: "check"; plan: CheckPlan; permitted: boolean }
	| { type: "checked"; profile: Profile; findings: readonly Finding[] };

export type InputOf<Type extends Input["type"]> = Extract<Input, { type: Type }>;

export type Preparation = SessionBeforeCompactEvent["preparation"];

export type Effect =
	// What spends, changes the session or answers Pi. Only a step of the statechart brings these about.
	| { type: "summarize"; job: number; source: Source; plan: JobPlan }
	| {
			type:
				| "checkpoint"
				| "send"
				| "sendPlain"
				| "cancel"
				| "wait"
				| "resume"
				| "finish"
				| "giveWay"
				| "cutOff"
				| "resend";
	  }
	| { type: "refresh"; profile: Profile; last: LastRequest }
	| { type: "probe"; plan: CheckPlan }
	| { type: "ask"; preparation: Preparation }
	| { type: "rewrite"; drafts: SessionBoundaryDraft[]; announces: boolean }
	| { type: "book" | "park"; entries: readonly Unwritten[] }
	| { type: "answer"; ask: number; result: { cancel: true } | { compaction: CompactionResult } | undefined }
	// Bookkeeping.
	| { type: "step"; step: Step; evidence: Evidence }
	| { type: "note"; kind: NoteRecord["kind"]; evidence: Evidence }
	| { type: "learn"; model: string; change: (old: ModelRecord) => ModelRecord }
	| { type: "tell"; message: string; level: "info" | "warning"; once?: string };

/** What the hook or the command that sent the input gets back. */
export interface Answer {
	messages?: AgentMessage[];
	payload?: Payload;
	stopWarmer?: boolean;
	/** What became of the rewrite that a command asked for. */
	rewrite?: {
		decision: Decision<"mayRewrite">;
		harm: Facts["harm"];
		pieces: number;
		tokensBefore: number;
		tokensAfter: number;
	};
}

/** What was seen of a reply while it streamed. */
export interface Metering {
	firstEventAt?: number;
	/** Tokens written at a price that Pi's usage leaves out. */
	longWrites?: number;
	/** For a provider that names the cache tier only in the stream. */
	tier?: Tier;
	server?: ServerReport;
}

/** What a job is to send, fixed at the moment when it starts. */
export interface JobPlan {
	profile: Profile;
	writer: Profile | undefined;
	brief: Brief;
	amendments: Amendments;
	/** The request whose cache is to be read, with the conversation to send on it and what that is expected to use. */
	last: LastRequest | undefined;
	conversation: AgentMessage[];
	instruction: string;
	expected: TokenUsage;
	/** For a checkpoint: the request up to the cut. */
	covered: AgentMessage[];
	/** For a plain request: the messages before the cut, and the narrative that comes before them. */
	history: AgentMessage[];
	previous: string | undefined;
}

export interface Written {
	verdict: Verdict | { flaw: "internal_error"; detail: string };
	/** Plain, if the proof failed. */
	source: Source;
	/** Of the requests for the summary, without the checkpoint's. */
	usages: Usage[];
	checkpoint?: CheckpointResult;
	cost: number;
	isEstimated?: boolean;
}

export interface CheckPlan {
	profile: Profile;
	limits: Limits;
}
