/** Line search over originals, with a limit on time. */
import { runInNewContext } from "node:vm";
import { isRecord } from "../messages.ts";
import { boundaryAt, countNewlines, lineEnd, lineStart } from "../text.ts";
import type { Original } from "./originals.ts";
import { compilerFor, type Matcher } from "./pattern.ts";

export interface Hit {
	original: Original;
	line: number;
	/** Where that line starts in the original. */
	start: number;
	/** The line, or the part of a long one around the match. */
	text: string;
	/** For a part of a line: where it starts in the original. */
	offset?: number;
}

/** The search holds up Pi's only thread. This leaves a margin under one second. */
export const SEARCH_MS = 800;
const EXCERPT_CHARS = 400;

/**
 * Hands each matching line to `take` until that returns false. It is not `finished` if time ran out first: linear time
 * can still be long, with a large pattern on a line of megabytes.
 */
export async function search(
	originals: Iterable<Original>,
	pattern: string,
	take: (hit: Hit) => boolean,
): Promise<{ finished: boolean; invalid: string | undefined }> {
	const compile = await compilerFor(pattern);
	let invalid: string | undefined;
	const run = (): void => {
		const matcher = compile();
		invalid = matcher.invalid;
		for (const original of originals) for (const hit of hitsIn(original, matcher)) if (!take(hit)) return;
	};
	try {
		// Not a sandbox: a script's timeout is the one way to stop synchronous code in the middle of a line.
		runInNewContext("run()", { run }, { timeout: SEARCH_MS });
		return { finished: true, invalid };
	} catch (error) {
		if (isRecord(error) && error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return { finished: false, invalid };
		throw error;
	}
}

function* hitsIn(original: Original, matcher: Matcher): Generator<Hit> {
	const { text } = original;
	let line = 1;
	let counted = 0;
	for (let start = nextCandidate(text, 0, matcher); start < text.length; ) {
		const end = lineEnd(text, start);
		const content = text.slice(start, end > start && text[end - 1] === "\r" ? end - 1 : end);
		if (matcher.test(content)) {
			line += countNewlines(text, counted, start);
			counted = start;
			yield { original, line, start, ...excerpt(content, start, matcher) };
		}
		start = nextCandidate(text, end + 1, matcher);
	}
}

/** The start of the first line from `from` on that can match. */
function nextCandidate(text: string, from: number, { clue }: Matcher): number {
	if (!clue) return from;
	clue.lastIndex = from;
	const found = clue.exec(text);
	return found ? lineStart(text, found.index) : text.length;
}

/** Asking RE2 where a match is takes ten times as long as asking whether there is one, so windows are tried in turn. */
function excerpt(line: string, start: number, matcher: Matcher): Pick<Hit, "text" | "offset"> {
	if (line.length <= EXCERPT_CHARS) return { text: line };
	const window = (at: number): { text: string; offset: number } => {
		const from = boundaryAt(line, at);
		return { text: line.slice(from, boundaryAt(line, at + EXCERPT_CHARS)), offset: start + from };
	};
	for (let at = 0; at < line.length; at += EXCERPT_CHARS / 2) {
		if (!matcher.test(window(at).text)) continue;
		// The match may be at the very end of this window; a later one shows what follows it too.
		const later = window(at + EXCERPT_CHARS / 4);
		return matcher.test(later.text) ? later : window(at);
	}
	return window(0);
}
