/** A model's search pattern as a matcher that takes linear time. Case is ignored. */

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
			return { test: (line) => expression.test(line), clue: clueTo(pattern) };
		} catch (error) {
			if (!(error instanceof RE2JSSyntaxException)) throw error;
			return { ...literal(pattern), invalid: error.getDescription() };
		}
	};
}

function literal(text: string): Matcher {
	const expression = new RegExp(text.replace(SYNTAX, "\\$&"), "iu");
	return { test: (line) => expression.test(line), clue: new RegExp(expression, "giu") };
}

/** One character that both engines read alike. */
const ATOM = /\\[dw.*+?()[\]{}|$^/\\]|\[(?:a-[fz]|A-[FZ]|0-9|[\w.])+-?\]|[^\\^$.*+?()[\]{}|]/;
/** Other escapes and classes, anchors and the end of a group. */
const OTHER = /\\[sSbBDWAztnr\W]|\[(?!\^?\])(?:[^\\[\]]|\\.)+\]|[.^$)]/;
const REPETITION = /[*+?]|\{([1-9]\d{0,2}|0)(?:,[1-9]\d*|,)?\}/;
/** A bar, the start of a plain group, or an atom (1) or other part with its repetition (2) and that one's minimum (3). */
const TOKEN = new RegExp(
	String.raw`\||\((?:\?:|(?!\?))|(?:(${ATOM.source})|${OTHER.source})(?:(${REPETITION.source})\??)?`,
	"guy",
);
/** Rare enough, and it bounds the work at each position. */
const MAX_RUN_ATOMS = 16;

/** Atoms that follow each other. */
type Run = string[];

/** For a valid pattern. Undefined if it requires nothing, or has syntax that is not known here. */
function clueTo(pattern: string): RegExp | undefined {
	const tokens = [...pattern.matchAll(TOKEN)];
	if (tokens.map(([whole]) => whole).join("") !== pattern) return undefined;
	const runs = requiredRuns(tokens.values());
	if (shortest(runs) === 0) return undefined;
	return new RegExp(runs.map((run) => run.slice(0, MAX_RUN_ATOMS).join("")).join("|"), "giu");
}

/** Reads to the end of the group or the pattern. Every match of that holds one of the runs, which are the longest such. */
function requiredRuns(tokens: IterableIterator<RegExpExecArray>): Run[] {
	const ofEarlierAlternatives: Run[] = [];
	let best: Run[] = [[]];
	let run: Run = [];
	for (const [whole, atom, repetition = "", minimum] of tokens) {
		const times = minimum ? Number(minimum) : Number(repetition === "" || repetition === "+");
		if (whole.startsWith(")")) return times > 0 ? [...ofEarlierAlternatives, ...best] : [[]];
		const required = atom ? Array<string>(times).fill(atom) : [];
		const found = whole.startsWith("(") ? requiredRuns(tokens) : [[...run, ...required]];
		if (shortest(found) > shortest(best)) best = found;
		// After a varying count, only its last repeats are known to touch what follows.
		run = !atom || /[*+?,]/.test(repetition) ? required : [...run, ...required];
		if (whole === "|") {
			ofEarlierAlternatives.push(...best);
			best = [[]];
		}
	}
	return [...ofEarlierAlternatives, ...best];
}

function shortest(runs: readonly Run[]): number {
	return Math.min(...runs.map((run) => run.length));
}
