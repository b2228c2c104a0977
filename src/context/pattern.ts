/** A model's search pattern as a matcher that takes linear time. Case is ignored. */
import { isRecord } from "./view.ts";

/** Far above any real pattern. It bounds the time to compile one. */
export const MAX_PATTERN_CHARS = 500;

export interface Matcher {
	test(line: string): boolean;
	/** Literal text that every match holds. The native engine finds it some thirty times faster than RE2 scans. */
	clue: RegExp | undefined;
	/** Why the pattern is taken literally, if it is not valid. */
	invalid?: string;
}

const SYNTAX = /[\\^$.*+?()[\]{}|]/g;

export async function compilePattern(pattern: string): Promise<Matcher> {
	if (pattern.length > MAX_PATTERN_CHARS) {
		throw new Error(`The pattern has ${pattern.length} characters; the limit is ${MAX_PATTERN_CHARS}.`);
	}
	if (pattern.search(SYNTAX) < 0) return literal(pattern);
	// Loaded on first use, as it would add about 25 ms to every start of Pi.
	const { RE2JS, RE2JSSyntaxException } = await import("re2js");
	try {
		const expression = RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
		// re2js works out the required literals only when case matters. They hold just as well when it does not.
		const literals = requiredLiterals(RE2JS.compile(pattern).re2().prefilter);
		return { test: (line) => expression.test(line), clue: literals && anyOf(literals, "giu") };
	} catch (error) {
		if (!(error instanceof RE2JSSyntaxException)) throw error;
		return { ...literal(pattern), invalid: error.getDescription() };
	}
}

function literal(text: string): Matcher {
	const expression = anyOf([text], "iu");
	return { test: (line) => expression.test(line), clue: anyOf([text], "giu") };
}

function anyOf(literals: readonly string[], flags: string): RegExp {
	return new RegExp(literals.map((text) => text.replace(SYNTAX, "\\$&")).join("|"), flags);
}

/** The kinds of node in re2js's prefilter tree. */
const PREFILTER = { exact: 1, all: 2, any: 3 };

/** Strings of which every match holds at least one, or undefined when there are none. */
function requiredLiterals(node: unknown): string[] | undefined {
	if (!isRecord(node)) return undefined;
	if (node.type === PREFILTER.exact && typeof node.str === "string") return [node.str];
	const children = Array.isArray(node.subs) ? node.subs.map(requiredLiterals) : [];
	const known = children.filter((literals) => literals !== undefined);
	if (node.type === PREFILTER.any && known.length === children.length) return known.flat();
	const shortest = (literals: string[]): number => Math.min(...literals.map((text) => text.length));
	return node.type === PREFILTER.all ? known.sort((a, b) => shortest(b) - shortest(a))[0] : undefined;
}
