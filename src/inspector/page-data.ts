/** What the page is given to show. */
import type { Evidence, LogRecord } from "../machine/index.ts";

/** An entry of Pi's own session file, for a session that the decision log does not know. */
export interface SessionRecord extends Evidence {
	kind: "reply" | "compaction" | "spent";
	at: number;
	session: string;
}

export type PageRecord = LogRecord | SessionRecord;

export interface PageData {
	title: string;
	records: readonly PageRecord[];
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
