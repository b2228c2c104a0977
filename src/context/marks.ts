/** Marks: the lines, names and paths of a text that are too long to be repeated by chance. */
import { headAndTail } from "./text.ts";

const MARK_CHARS = 24;
/** Rules, tables of numbers and dates have fewer letters. */
const ENOUGH_LETTERS = /^(?:\P{L}*\p{L}){8}/u;
const NAME = new RegExp(`[\\w./-]{${MARK_CHARS},}`, "g");
const ONLY_A_NAME = /^[\w./-]+$/;
/** As searches and some read tools begin their lines. */
const LINE_NUMBER = /^(?:[\w./@-]{1,200}[:-])?\d+(?:#\w+)?[:|\t-]\s*/;
/** Twice the most that Pi's own tools return. It bounds the work on a huge text. */
const SCANNED_CHARS = 100_000;

export function marksIn(text: string): Set<string> {
	const scanned = headAndTail(text, SCANNED_CHARS);
	const marks = new Set(namesIn(scanned));
	for (const line of scanned.split("\n")) {
		if (line.length < MARK_CHARS) continue;
		const bare = line.trim().replace(LINE_NUMBER, "");
		if (bare.length >= MARK_CHARS && ENOUGH_LETTERS.test(bare)) marks.add(bare);
	}
	return marks;
}

export function namesIn(text: string): string[] {
	return (headAndTail(text, SCANNED_CHARS).match(NAME) ?? []).filter((name) => ENOUGH_LETTERS.test(name));
}

export function isName(mark: string): boolean {
	return ONLY_A_NAME.test(mark);
}
