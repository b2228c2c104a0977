/** Reads JSON Lines. Every complaint names the file, the line and the cause. */
import { readFileSync, statSync } from "node:fs";
import type { Static, TSchema } from "typebox";
import { Value } from "typebox/value";

/** Half of the longest string that Node can hold, and ten times a very long session. */
export const MAX_FILE_BYTES = 256 * 1024 * 1024;
/** Session entries nest about ten deep; thousands would overflow the stack when the page is written. */
const MAX_NESTING = 200;

export interface Line {
	/** `file:number`. */
	place: string;
	value: unknown;
}

/** Hears of a damaged line. If it returns, the line is left out. */
export type OnDamage = (problem: string) => void;

export const refuse: OnDamage = (problem) => {
	throw new Error(problem);
};

/** Blank lines are skipped, and so is a last line that a crash left without its end. */
export function* readLines(file: string, onDamage: OnDamage): Generator<Line, undefined> {
	const stats = statSync(file, { throwIfNoEntry: false });
	if (!stats?.isFile()) throw new Error(`${file}: ${stats ? "not a regular file" : "no such file"}`);
	if (stats.size > MAX_FILE_BYTES) throw new Error(`${file}: larger than ${MAX_FILE_BYTES / 2 ** 20} MB`);
	const texts = new TextDecoder().decode(readFileSync(file)).split("\n");
	let isFirst = true;
	for (const [index, text] of texts.entries()) {
		if (text.trim() === "") continue;
		const place = `${file}:${index + 1}`;
		const value = parse(text);
		if (nestsDeeperThan(value, MAX_NESTING)) refuse(`${place}: nested more than ${MAX_NESTING} levels deep`);
		if (value !== undefined) yield { place, value };
		else if (isFirst) refuse(`${place}: not valid JSON. Expected UTF-8 text with one JSON object a line`);
		else if (index < texts.length - 1) onDamage(`${place}: not valid JSON`);
		isFirst = false;
	}
}

function nestsDeeperThan(value: unknown, levels: number): boolean {
	if (typeof value !== "object" || value === null) return false;
	return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(child, levels - 1));
}

function parse(text: string): unknown {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

export function checked<Schema extends TSchema>(
	schema: Schema,
	{ place, value }: Line,
	onDamage: OnDamage,
): Static<Schema> | undefined {
	if (Value.Check(schema, value)) return value;
	const [error] = Value.Errors(schema, value);
	onDamage(`${place}: ${error?.instancePath.slice(1) || "the line"} ${error?.message}`);
	return undefined;
}
