/** Reads JSON Lines files that users bring. Every refusal names the file, the line and the cause. */
import { readFileSync, statSync } from "node:fs";
import { parseSessionEntries } from "@earendil-works/pi-coding-agent";
import type { Static, TSchema } from "typebox";
import { Value } from "typebox/value";

/** Half of the longest string that Node can hold, and ten times a very long session. */
export const MAX_FILE_BYTES = 256 * 1024 * 1024;
/** Session entries nest about ten deep; thousands would overflow the stack of whatever walks them. */
export const MAX_NESTING = 200;

interface Place {
	file: string;
	number?: number;
}

export interface Line extends Place {
	value: unknown;
}

export class FileError extends Error {
	constructor({ file, number }: Place, cause: string) {
		super(`${file}${number === undefined ? "" : `:${number}`}: ${cause}`);
	}
}

export function checked<Schema extends TSchema>(schema: Schema, line: Line): Static<Schema> {
	if (Value.Check(schema, line.value)) return line.value;
	const [error] = Value.Errors(schema, line.value);
	throw new FileError(line, `${error?.instancePath.slice(1) || "the line"} ${error?.message}`);
}

function nestsDeeperThan(value: unknown, levels: number): boolean {
	if (typeof value !== "object" || value === null) return false;
	return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(child, levels - 1));
}

/** Blank lines are skipped, and so is a last line that a crash left unfinished. */
export function readJsonLines(file: string): Line[] {
	const stats = statSync(file);
	if (!stats.isFile()) throw new FileError({ file }, "not a regular file");
	if (stats.size > MAX_FILE_BYTES) throw new FileError({ file }, `larger than ${MAX_FILE_BYTES / 2 ** 20} MB`);
	const texts = new TextDecoder().decode(readFileSync(file)).trimEnd().split("\n");
	return texts.flatMap((text, index) => {
		const place = { file, number: index + 1 };
		// Line by line, because Pi's reader passes over damage without saying where.
		const [value] = parseSessionEntries(text);
		if (value === undefined) {
			if (text.trim() === "" || (index > 0 && index === texts.length - 1)) return [];
			throw new FileError(place, "not valid JSON");
		}
		if (nestsDeeperThan(value, MAX_NESTING)) throw new FileError(place, `nested more than ${MAX_NESTING} levels deep`);
		return [{ ...place, value }];
	});
}
