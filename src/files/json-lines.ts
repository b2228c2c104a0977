/** Reads JSON Lines: sessions, shapes and logs. Every complaint names the file, the line and the cause. */
import type { Static, TSchema } from "typebox";
import { Value } from "typebox/value";
import { MAX_NESTING, TOO_DEEP } from "./json.ts";
import { MEGABYTE, readTextLines } from "./text.ts";

/** Ten times a very long session. */
export const MAX_FILE_BYTES = 256 * MEGABYTE;
/** Twice the largest request that a provider takes. */
const MAX_LINE_CHARS = 64 * MEGABYTE;
/** A session of the largest size has fewer, even if all its messages are short. */
const MAX_LINES = 1_000_000;
/** A parsed value takes up to twenty times the memory of its text. No message has this many. */
const MAX_VALUES_IN_LINE = 1_000_000;
/** Crashes and secret scrubbers break a few lines. A file with more than this is something else. */
const MAX_DAMAGED_LINES = 10_000;

/** How every line starts, even one that a crash cut short. */
const RECORD_START = /^\s*\{\s*"/;

interface Place {
	file: string;
	number?: number;
}

export interface Line extends Required<Place> {
	value: unknown;
}

export class FileError extends Error {
	readonly place: Place;
	readonly reason: string;

	constructor({ file, number }: Place, reason: string) {
		super(`${file}${number === undefined ? "" : `:${number}`}: ${reason}`);
		this.place = { file, number };
		this.reason = reason;
	}
}

/** Hears of a damaged line, with its text if that is not JSON. If it returns, the line is left out. */
export type OnDamage = (problem: FileError, text?: string) => void;

export const refuse: OnDamage = (problem) => {
	throw problem;
};

/** Collects damaged lines, and refuses the file once they are too many. */
export function damageList(): { damage: FileError[]; onDamage: OnDamage } {
	const damage: FileError[] = [];
	const onDamage: OnDamage = (problem) => {
		if (damage.push(problem) <= MAX_DAMAGED_LINES) return;
		throw new FileError(problem.place, `${problem.reason}. More than ${MAX_DAMAGED_LINES} lines cannot be read`);
	};
	return { damage, onDamage };
}

/** Holds one line at a time. Blank lines are skipped, and so is a last line that a crash left without its end. */
export function* readLines(file: string, onDamage: OnDamage): Generator<Line, undefined> {
	let count = 0;
	for (const { text, number, ended } of textLinesOf(file)) {
		const place = { file, number };
		const isFirst = ++count === 1;
		if (count > MAX_LINES) throw new FileError({ file }, `more than ${MAX_LINES} lines`);
		if (hasTooManyValues(text)) throw new FileError(place, `more than ${MAX_VALUES_IN_LINE} values in one line`);
		const value = parse(text);
		if (nestsDeeperThan(value, MAX_NESTING)) throw new FileError(place, TOO_DEEP);
		if (value !== undefined) yield { file, number, value };
		else if (isFirst && !RECORD_START.test(text)) {
			throw new FileError(place, "not valid JSON. Expected UTF-8 text with one JSON object a line");
		} else if (isFirst || ended) onDamage(new FileError(place, "not valid JSON"), text);
	}
}

function* textLinesOf(file: string): ReturnType<typeof readTextLines> {
	try {
		yield* readTextLines(file, MAX_FILE_BYTES, MAX_LINE_CHARS);
	} catch (error) {
		throw new FileError({ file }, (error as Error).message);
	}
}

/** Counts the commas and opening brackets outside strings, before parsing has spent any memory on them. */
function hasTooManyValues(json: string): boolean {
	if (json.length <= MAX_VALUES_IN_LINE) return false;
	let values = 0;
	let inString = false;
	for (let at = 0; at < json.length && values <= MAX_VALUES_IN_LINE; at++) {
		const char = json[at];
		if (char === "\\") at++;
		else if (char === '"') inString = !inString;
		else if (!inString && (char === "," || char === "[" || char === "{")) values++;
	}
	return values > MAX_VALUES_IN_LINE;
}

/** Pi's own reader passes over damage without saying where. */
function parse(text: string): unknown {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

function nestsDeeperThan(value: unknown, levels: number): boolean {
	if (typeof value !== "object" || value === null) return false;
	return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(child, levels - 1));
}

/** The line's value. Throws unless it fits the schema. */
export function checked<Schema extends TSchema>(schema: Schema, line: Line): Static<Schema> {
	if (Value.Check(schema, line.value)) return line.value;
	throw misfit(schema, line);
}

/** The line's value, or undefined for one that does not fit the schema and that `onDamage` lets pass. */
export function ifSound<Schema extends TSchema>(
	schema: Schema,
	line: Line,
	onDamage: OnDamage,
): Static<Schema> | undefined {
	if (Value.Check(schema, line.value)) return line.value;
	onDamage(misfit(schema, line));
	return undefined;
}

function misfit(schema: TSchema, line: Line): FileError {
	const [error] = Value.Errors(schema, line.value);
	return new FileError(line, `${error?.instancePath.slice(1) || "the line"} ${error?.message}`);
}
