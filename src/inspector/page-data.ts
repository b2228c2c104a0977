/** What the page is given to show. */
import type { Evidence, LogRecord, NoteRecord, Step, StepRecord, Unit } from "../machine/index.ts";

/** An entry of Pi's own session file, for a session that the decision log does not know. */
export interface SessionRecord extends Evidence {
	kind: "reply" | "compaction" | "spent";
	at: number;
	session: string;
	/** It has a unit of its own, because Pi counts every reply in dollars or not at all. */
	miss?: Evidence["miss"] & { unit?: Unit };
}

/** Why a run of steps is a counterexample. */
export interface Violation {
	/** The name of the property, or of the check. */
	check: string;
	/** What the property promises, in the model's words. */
	promise?: string;
	message: string;
	/** What the model does in this step, where the statechart did something else. */
	expected?: Pick<Step, "to" | "effects">;
}

export interface PageStep extends StepRecord {
	/** On the last step of a counterexample. */
	violation?: Violation;
}

export type PageRecord = PageStep | NoteRecord | SessionRecord;

export interface PageData {
	title: string;
	records: readonly PageRecord[];
	/** The name of the folder that each session ran in, where its file could be found. */
	projects?: Record<string, string>;
	/** What the reader should know about where the records came from. */
	notices?: readonly string[];
	/** Further records arrive from `STREAM_PATH`. */
	live?: boolean;
}

/** Relative to the live page. */
export const STREAM_PATH = "events";

/** The server-sent events. Every connection starts with `snapshot`, so that none misses a record. */
export interface StreamEvents {
	snapshot: readonly LogRecord[];
	record: LogRecord;
	end: null;
}
