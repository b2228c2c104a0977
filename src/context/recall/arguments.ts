/** The tool's arguments, as models really send them. */
import { isRecord, stringsIn } from "../messages.ts";
import { oneLine } from "../text.ts";

export interface RecallArguments {
	handle?: string;
	handles?: string[];
	grep?: string;
	/** Lines: "120-240", "120-" or "120". */
	range?: string;
	/** Characters to skip; with `grep`, matches. */
	offset?: number;
	/** The most characters to return. */
	limit?: number;
}

export interface Lines {
	first: number;
	last: number;
}

const HANDLE = /[\w-]+(?:\.\d+)?/g;
const EMPTY = new Set<unknown>([undefined, null, "", "null", "undefined"]);

/** Pi's entry ids are so many hex digits. */
const HANDLE_DIGITS = 8;

/**
 * Without strict tools a model sends a list as JSON or as one string, numbers as strings, null for what it leaves out,
 * and the names that its other tools use.
 */
export function tidied(given: unknown): RecallArguments {
	const fields = Object.entries(isRecord(given) ? given : {}).filter(([, value]) => !EMPTY.has(value));
	const { handle, handles, id, ids, pattern, query, lines, offset, limit, ...rest } = Object.fromEntries(fields);
	const { grep = pattern ?? query, range = lines } = rest;
	// A handle that is all digits may come as a number.
	const named = stringsIn(
		[handle, handles, id, ids]
			.flat(2)
			.map((value) =>
				typeof value === "number"
					? String(value).replace(/^\d+/, (digits) => digits.padStart(HANDLE_DIGITS, "0"))
					: value,
			),
	);
	const words = named.join(" ").match(HANDLE) ?? [];
	return {
		handles: [...new Set(words)].filter((word) => word !== "handle" && !EMPTY.has(word)),
		...(grep !== undefined && { grep: [grep].flat().join("|") }),
		...(range !== undefined && { range: (isRecord(range) ? Object.values(range) : [range]).join("-") }),
		...(offset !== undefined && { offset: Number(offset) }),
		...(limit !== undefined && { limit: Number(limit) }),
	};
}

export function wholeNumber(name: string, value = 0): number {
	if (!Number.isInteger(value) || value < 0) throw new Error(`${name} must be a whole number from 0 up, not ${value}.`);
	return value;
}

export function parseRange(range: string | undefined): Lines {
	if (!range || /^\s*(?:all|\*|-)?\s*$/i.test(range)) return { first: 1, last: Infinity };
	const [, from, dash, to] =
		/^(\d+)(?:([-–:,]|\.\.|to)(\d*))?$/.exec(range.replace(/[\s[\]L]|lines?|end|\$/g, "")) ?? [];
	const lines = { first: Math.max(Number(from), 1), last: dash ? Number(to || Infinity) : Number(from) };
	if (lines.last >= lines.first) return lines;
	throw new Error(`range must be lines counted from 1, like "120-240", not ${JSON.stringify(oneLine(range, 40))}.`);
}
