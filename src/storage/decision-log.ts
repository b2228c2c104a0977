/** This session's part of the decision log: on disk, and in memory for `/thermos` and the live inspector. */
import { type Evidence, LOG_VERSION, type LogRecord, type NoteRecord, type Step } from "../machine/index.ts";
import type { LogFile } from "./log-file.ts";

/** About a thousand requests. Older records are in the file. */
const KEPT_RECORDS = 3000;
/** A provider's error can quote the request. Its start says what went wrong. */
const ERROR_CHARS = 300;

export class DecisionLog {
	readonly file: LogFile;
	readonly records: LogRecord[] = [];
	readonly #session: string;
	readonly #listeners = new Set<(record: LogRecord) => void>();

	constructor(file: LogFile, session: string) {
		this.file = file;
		this.#session = session;
	}

	step(step: Step, index: number, evidence: Evidence): void {
		this.#add({ ...this.#line(), kind: "step", index, ...step, ...evidence });
	}

	note(kind: NoteRecord["kind"], evidence: Evidence): void {
		this.#add({ ...this.#line(), kind, ...evidence });
	}

	/** A listener runs inside the step that it is told of, so it must not throw or send an event. */
	subscribe(listener: (record: LogRecord) => void): () => void {
		this.#listeners.add(listener);
		return () => this.#listeners.delete(listener);
	}

	#line(): Pick<LogRecord, "version" | "at" | "session"> {
		return { version: LOG_VERSION, at: Date.now(), session: this.#session };
	}

	#add(record: LogRecord): void {
		this.file.append(record);
		if (this.records.push(record) > KEPT_RECORDS) this.records.shift();
		for (const listener of this.#listeners) listener(record);
	}
}

/** An error's text as it may be logged or shown: short, and without long tokens such as keys and encrypted data. */
export function safeError(error: unknown): string {
	const text = error instanceof Error ? error.message : String(error);
	return text.replace(/\bsk-[\w*-]+|[\w+=.-]{60,}|(?=[\w-]*\d)[\w-]{32,}/g, "…").slice(0, ERROR_CHARS);
}
