/** Finds what each response of a recorded session repeats of earlier calls and results. It misses paraphrase. */
import { type Need, type Turn, textOfPart } from "./script.ts";

/** Shorter text repeats by chance. */
export const MIN_QUOTE_CHARS = 24;
const LONG_NAME = new RegExp(`[\\w./-]{${MIN_QUOTE_CHARS},}`, "g");
/** Rulers and rows of figures are not remembered from anywhere. */
const ENOUGH_LETTERS = /^(?:\P{L}*\p{L}){8}/u;
/** What tools put before a file's line: its number, perhaps after the file's name or with a hash of the line. */
const LINE_LABEL = /^(?:[\w./@-]+[:-])?\d+(?:#\w+)?[:|\t-]\s*/;

/** The whole lines, names and paths in `text` that are long enough to tell where they came from. */
export function quotesIn(text: string): string[] {
	const lines = text.split("\n").map((line) => line.trim().replace(LINE_LABEL, ""));
	const found = [...lines, ...(text.match(LONG_NAME) ?? [])];
	return found.filter((quote) => quote.length >= MIN_QUOTE_CHARS && ENOUGH_LETTERS.test(quote));
}

export interface RecordedTurn extends Omit<Turn, "needs"> {
	/** The first turn that the recorded model still saw. What it had lost to a compaction, it did not need. */
	knownFrom: number;
}

type Origin = Omit<Need, "quotes">;

/** A quote is credited to the latest call or result that held it. */
export function withNeeds(turns: RecordedTurn[]): Turn[] {
	const origins = new Map<string, Origin>();
	return turns.map(({ knownFrom, ...turn }, step) => {
		const quotesOf = (part: Need["part"]): string[][] =>
			turn.actions.map((action) => quotesIn(textOfPart(action, part)));
		const held = { arguments: quotesOf("arguments"), result: quotesOf("result") };
		const repeated = Map.groupBy(new Set([quotesIn(turn.text), ...held.arguments].flat()), (quote) =>
			origins.get(quote),
		);
		for (const part of ["arguments", "result"] as const) {
			for (const [action, quotes] of held[part].entries()) {
				const origin = { step, action, part };
				for (const quote of quotes) origins.set(quote, origin);
			}
		}
		const needs = [...repeated].flatMap(([origin, quotes]) =>
			origin && origin.step >= knownFrom ? { ...origin, quotes } : [],
		);
		return { ...turn, needs };
	});
}
