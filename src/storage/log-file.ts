/** The decision log's file: JSON Lines that several Pi processes append to. */
import { closeSync, fstatSync, openSync, readSync, renameSync, statSync, writeSync } from "node:fs";
import { decisionLogIn, rotated } from "../files/places.ts";
import { MEGABYTE } from "../files/text.ts";
import { errorMessage, firstOnly, makeFolderFor, PRIVATE_FILE_MODE, withLock } from "./private-files.ts";

/** Weeks of decisions, and still quick to open in the inspector. One older file is kept beside it. */
export const MAX_LOG_BYTES = 5 * MEGABYTE;

export interface LogFile {
	path: string;
	/** Returns at once and never throws. A record that cannot be written is dropped. */
	append(record: object): void;
	/** Resolves when everything appended so far is written or dropped. Never rejects. */
	flush(): Promise<void>;
}

export function openLog(options: { agentDir: string; warn: (message: string) => void }): LogFile {
	const path = decisionLogIn(options.agentDir);
	const warn = firstOnly(options.warn);
	const warnDropped = (error: unknown): void =>
		warn(`${path} cannot be written, so decisions are missing from it: ${errorMessage(error)}`);

	const waiting: string[] = [];
	let writing = Promise.resolve();
	let knownSize = 0;
	const write = async (): Promise<void> => {
		knownSize = await appendText(path, waiting.splice(0).join(""), knownSize);
	};

	return {
		path,
		append(record) {
			try {
				waiting.push(`${JSON.stringify(record)}\n`);
			} catch (error) {
				warnDropped(error);
				return;
			}
			// The first waiting line books a write, which takes along all that have joined it by then.
			if (waiting.length === 1) writing = writing.then(write).catch(warnDropped);
		},
		flush: () => writing,
	};
}

/** Returns the size that it left. While the file has that size, it is known to end with a whole line. */
async function appendText(path: string, text: string, knownSize: number): Promise<number> {
	let size = sizeOf(path);
	if (size === 0) makeFolderFor(path);
	if (size >= MAX_LOG_BYTES) {
		// Checked again under the lock: a second rotation would replace the old file with an almost empty one.
		await withLock(path, () => sizeOf(path) >= MAX_LOG_BYTES && renameSync(path, rotated(path)));
		size = 0;
	}
	// One write call, which the system appends whole. Through Node's thread pool it would take ten times the CPU.
	const file = openSync(path, "a+", PRIVATE_FILE_MODE);
	try {
		const isTorn = size !== knownSize && endsMidLine(file);
		writeSync(file, isTorn ? `\n${text}` : text);
		return size + Buffer.byteLength(text);
	} finally {
		closeSync(file);
	}
}

/** A full disk or a killed process can leave half a line, which would take the next record with it. */
function endsMidLine(file: number): boolean {
	const { size } = fstatSync(file);
	if (size === 0) return false;
	const buffer = Buffer.alloc(1);
	readSync(file, buffer, 0, 1, size - 1);
	return buffer.toString() !== "\n";
}

function sizeOf(path: string): number {
	return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}
