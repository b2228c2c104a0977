/** What the engine makes of one input. An observer only reads; the loop carries out what it returns. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { CompactionEntry, ContextEditEntry } from "@earendil-works/pi-coding-agent";
import type { Limits } from "../check/limits.ts";
import type { Grant, Quote } from "../ledger/ledger.ts";
import type { Effect, Evidence, NoteRecord, ThermosEvent } from "../machine/index.ts";
import type { Payload } from "../providers/index.ts";
import type { ModelRecord } from "../storage/learned.ts";
import type { StateKind, Stored } from "../storage/stored.ts";
import type { Profile } from "./profile.ts";
import type { Scene } from "./scene.ts";
import type { LastRequest, SessionState, SummaryPlan } from "./state.ts";

export type Observer<Input extends unknown[] = []> = (scene: Scene, ...input: Input) => Observation | undefined;

export type Changes = Partial<SessionState>;

export interface Observation {
	/** Finite facts for the statechart. Without it the input only adds to what we know. */
	event?: ThermosEvent;
	/** The numbers behind the event, for the log and the cards. */
	evidence?: Evidence;
	/** What is so whatever the statechart answers. */
	seen?: Changes;
	/** What each effect needs, if the statechart asks for it. */
	plan?: Partial<Plans>;
	chores?: Chore[];
	/** Observers that look next, at the state that this one leaves. */
	next?: Observer[];
}

export interface Plans {
	summarize: SummaryPlan;
	refresh: RefreshPlan;
	/** The state with the request as it goes out on the summary, or with the folds. */
	stage: Changes;
	stageFolds: Changes;
	supplement: Stored<"thermos:supplement">;
	useLongCache: Quote;
	withdraw: { changes: Changes; chores: Chore[] };
	resend: Quote;
	unshrink: Undo;
	probe: CheckPlan;
}

export interface CheckPlan {
	profile: Profile;
	limits: Limits;
	quote: Quote;
}

type Draft<Entry> = Omit<Entry, "id" | "parentId" | "timestamp">;

export interface Undo {
	drafts: (Draft<CompactionEntry> | Draft<ContextEditEntry>)[];
	record: Stored<"thermos:undo">;
}

export interface RefreshPlan {
	profile: Profile;
	last: LastRequest;
	messages: AgentMessage[];
	payload: Payload;
	quote: Quote;
}

/** Bookkeeping. It is free, so an observer may ask for it. One that changes what the model sees comes from an effect. */
export type Chore =
	| { type: "learn"; model: string; change: (old: ModelRecord) => ModelRecord }
	| { type: "store"; kind: string; data: object }
	| { type: "tell"; message: string; level?: "info" | "warning"; once?: string }
	| { type: "note"; kind: NoteRecord["kind"]; evidence: Evidence }
	/** `carried` says that a compaction entry has the reported usage already. */
	| { type: "book"; grant: Grant; carried?: boolean }
	| { type: "error"; error: unknown };

export function store<Kind extends StateKind>(kind: Kind, data: Stored<Kind>): Chore {
	return { type: "store", kind, data };
}

export function learn({ key }: Profile, change: (old: ModelRecord) => ModelRecord): Chore {
	return { type: "learn", model: key, change };
}

/** With `once`, only the first message on that topic is shown. */
export function warn(message: string, once?: string): Chore {
	return { type: "tell", message, level: "warning", once };
}

export function planFor<Type extends keyof Plans & Effect["type"]>(type: Type, { plan }: Observation): Plans[Type] {
	const found = plan?.[type];
	if (!found) throw new Error(`The statechart asks for ${type}, which was not planned`);
	return found;
}
