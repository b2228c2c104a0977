/** Reads JSON Lines: sessions, shapes and logs. Every complaint names the file, the line and the cause. */
import type { Static, TSchema } from "typebox";
import { Value } from "typebox/value";
import { MAX_NESTING, TOO_DEEP } from "./json.ts";
import { MEGABYTE, readText } from "./text.ts";

/** Half of the longest string that Node can hold, and ten times a very long session. */
export const MAX_FILE_BYTES = 256 * MEGABYTE;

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

	constructor({ file, number }: Place, cause: string) {
		super(`${file}${number === undefined ? "" : `:${number}`}: ${cause}`);
		this.place = { file, number };
	}
}

/** Hears of a damaged line. If it returns, the line is left out. */
export type OnDamage = (problem: FileError) => void;

export const refuse: OnDamage = (problem) => {
	throw problem;
};

/** Blank lines are skipped, and so is a last line that a crash left without its end. */
export function* readLines(file: string, onDamage: OnDamage): Generator<Line, undefined> {
	const texts = textOf(file).split("\n");
	const first = texts.findIndex((text) => text.trim() !== "");
	for (const [index, text] of texts.entries()) {
		if (text.trim() === "") continue;
		const line = { file, number: index + 1, value: parse(text) };
		if (nestsDeeperThan(line.value, MAX_NESTING)) throw new FileError(line, TOO_DEEP);
		if (line.value !== undefined) yield line;
		else if (index === first && !RECORD_START.test(text)) {
			throw new FileError(line, "not valid JSON. Expected UTF-8 text with one JSON object a line");
		} else if (index === first || index < texts.length - 1) onDamage(new FileError(line, "not valid JSON"));
	}
}

function textOf(file: string): string {
	try {
		return readText(file, MAX_FILE_BYTES);
	} catch (error) {
		throw new FileError({ file }, (error as Error).message);
	}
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
