/** A model's search pattern as a matcher that takes linear time. Case is ignored. */
import { isRecord } from "./view.ts";

/** Far above any real pattern. */
const MAX_PATTERN_CHARS = 500;

export interface Matcher {
	test(line: string): boolean;
	/**
	 * Something of fixed length that every match holds. The native engine cannot backtrack on it, and finds it many
	 * times faster than RE2 scans.
	 */
	clue: RegExp | undefined;
	/** Why the pattern is taken literally, if it is not valid. */
	invalid?: string;
}

const SYNTAX = /[\\^$.*+?()[\]{}|]/g;
/** Shorter literals are on most lines. */
const RARE_LITERAL_CHARS = 3;

/** Resolves to the function that compiles the pattern, so that the caller can count that in its time limit. */
export async function compilerFor(pattern: string): Promise<() => Matcher> {
	if (pattern.length > MAX_PATTERN_CHARS) {
		throw new Error(`The pattern has ${pattern.length} characters; the limit is ${MAX_PATTERN_CHARS}.`);
	}
	if (pattern.search(SYNTAX) < 0) return () => literal(pattern);
	const { RE2JS, RE2JSSyntaxException } = await import("re2js");
	return () => {
		try {
			const expression = RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
			// re2js works out the required literals only when case matters. They hold just as well when it does not.
			const literals = requiredLiterals(RE2JS.compile(pattern).re2().prefilter);
			const shapes = literals && shortest(literals) >= RARE_LITERAL_CHARS ? undefined : requiredShapes(pattern);
			const clues = shapes ?? literals?.map(escaped);
			return { test: (line) => expression.test(line), clue: clues && new RegExp(clues.join("|"), "giu") };
		} catch (error) {
			if (!(error instanceof RE2JSSyntaxException)) throw error;
			return { ...literal(pattern), invalid: error.getDescription() };
		}
	};
}

function literal(text: string): Matcher {
	const expression = new RegExp(escaped(text), "iu");
	return { test: (line) => expression.test(line), clue: new RegExp(expression, "giu") };
}

function escaped(text: string): string {
	return text.replace(SYNTAX, "\\$&");
}

function shortest(literals: readonly string[]): number {
	return Math.min(...literals.map((text) => text.length));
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
	return node.type === PREFILTER.all ? known.sort((a, b) => shortest(b) - shortest(a))[0] : undefined;
}

/** An atom that both engines read alike (1), or one that is passed over; then its repetition (2), with a minimum (3). */
const ATOM =
	/(?:(\\[dw.*+?()[\]{}$^/\\]|\[(?:a-[fz]|A-[FZ]|0-9|[\w.])+-?\]|[\w ,:;=@#%&<>"'/-])|\\[sSbBDW]|[.^$])([*+?]|\{([1-9]\d{0,2}|0)(?:,[1-9]\d*|,)?\})?/gy;
/** Rare enough, and it bounds the work at each position. */
const MAX_SHAPE_ATOMS = 16;

/**
 * For patterns like `\d{4}-\d\d`, which have no useful literal: the longest run of single characters that each
 * alternative requires. Undefined for a pattern with groups, or any other syntax that is not known here.
 */
function requiredShapes(pattern: string): string[] | undefined {
	const shapes = pattern.split("|").map(longestRun);
	return shapes.includes("") ? undefined : shapes;
}

function longestRun(alternative: string): string {
	let longest: string[] = [];
	let run: string[] = [];
	let parsed = 0;
	for (const [whole, atom, repetition = "", minimum] of alternative.matchAll(ATOM)) {
		parsed += whole.length;
		const times = minimum ? Number(minimum) : Number(repetition === "" || repetition === "+");
		const required = atom ? Array<string>(times).fill(atom) : [];
		run = [...run, ...required];
		if (run.length > longest.length) longest = run;
		// After a varying count, only its last repeats are known to touch what follows.
		if (!atom || /[*+?,]/.test(repetition)) run = required;
	}
	return parsed === alternative.length ? longest.slice(0, MAX_SHAPE_ATOMS).join("") : "";
}
