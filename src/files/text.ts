/** Reads a file that a user brings, within a limit. An error gives the cause, and the caller names the file. */
import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";

export const MEGABYTE = 1024 * 1024;

const NEWLINE = 10;
const SPACE = 32;

export interface TextLine {
	text: string;
	number: number;
	/** False for a last line without a line break. */
	ended: boolean;
}

function checkSize(file: string, maxBytes: number): void {
	const stats = statSync(file, { throwIfNoEntry: false });
	// A pipe or a device may never end.
	if (!stats?.isFile()) throw new Error(stats ? "not a regular file" : "no such file");
	if (stats.size > maxBytes) throw new Error(`larger than ${maxBytes / MEGABYTE} MB`);
}

/** UTF-8, without a byte-order mark. */
export function readText(file: string, maxBytes: number): string {
	checkSize(file, maxBytes);
	return new TextDecoder().decode(readFileSync(file));
}

function* readChunks(file: string, maxBytes: number): Generator<string> {
	if (file.endsWith(".gz"))
		return yield new TextDecoder().decode(gunzipSync(readFileSync(file), { maxOutputLength: maxBytes }));
	const descriptor = openSync(file, "r");
	try {
		const decoder = new TextDecoder();
		const buffer = Buffer.allocUnsafe(MEGABYTE / 16);
		for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
			yield decoder.decode(buffer.subarray(0, size), { stream: true });
		}
	} finally {
		closeSync(descriptor);
	}
}

/** Where the next text starts, and how many lines end before it. */
function skipBlank(chunk: string, from: number): { start: number; lines: number } {
	let start = from;
	let lines = 0;
	for (; start < chunk.length && chunk.charCodeAt(start) <= SPACE; start++) {
		if (chunk.charCodeAt(start) === NEWLINE) lines++;
	}
	return { start, lines };
}

/** The lines that are not blank, one at a time. Node's `readline` has no limit on a line, and is not synchronous. */
export function* readTextLines(file: string, maxBytes: number, maxLineChars: number): Generator<TextLine, undefined> {
	checkSize(file, maxBytes);
	let text = "";
	let number = 1;
	for (const chunk of readChunks(file, maxBytes)) {
		for (let at = 0; at < chunk.length; ) {
			const { start, lines } = text === "" ? skipBlank(chunk, at) : { start: at, lines: 0 };
			const end = chunk.indexOf("\n", start);
			number += lines;
			text += chunk.slice(start, end < 0 ? undefined : end);
			if (text.length > maxLineChars) throw new Error(`line ${number} is longer than ${maxLineChars / MEGABYTE} MB`);
			if (end < 0) break;
			yield { text, number, ended: true };
			text = "";
			at = end;
		}
	}
	if (text !== "") yield { text, number, ended: false };
}
