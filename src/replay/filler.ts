/** Made-up text of exact sizes. It depends on sizes alone, so nothing in it tells which lines will be used later. */
import { MIN_QUOTE_CHARS } from "./needs.ts";

const WORDS =
	"the parser keeps each token until its buffer is flushed and then checks whether a later call needs that value " +
	"before it returns an error to whoever opened this stream so we update our tests for both paths and run them again ";
const NAMES = [
	"resolveBufferState",
	"collectRouteParams",
	"validateUserRecord",
	"renderSummaryTable",
	"mergeConfigEntries",
];
/** The narrowest statement that holds a whole name and its semicolon. */
const QUOTABLE_WIDTH = MIN_QUOTE_CHARS + 1;
/** A line of more than twice this is several statements, as minified code is, so that a quote stays short. */
const STATEMENT_WIDTH = 80;
const GOLDEN_SECTION = 0.382;
const ID_DIGITS = 5;
/** Shares no factor with 36, so multiplying by it shuffles the ids without repeating one. */
const ID_STRIDE = 15_485_863;

export interface Output {
	text: string;
	/** What a response could repeat: whole lines, or statements of a very long line. */
	quotes: string[];
}

/** `total` split into `parts` whole numbers that differ by one at most. */
function share(total: number, parts: number): number[] {
	return Array.from({ length: parts }, (_, index) => Math.floor((total + index) / parts));
}

/** Even widths; where those would be too short to quote, half of the characters go to longer lines in the middle. */
function lineWidths(chars: number, wantedLines: number): number[] {
	const lines = Math.min(Math.max(wantedLines, 1), chars + 1);
	const total = chars - (lines - 1);
	if (total >= lines * QUOTABLE_WIDTH || total < QUOTABLE_WIDTH) return share(total, lines);
	const long = Math.max(1, Math.floor(total / 2 / QUOTABLE_WIDTH));
	const short = share(total - long * QUOTABLE_WIDTH, lines - long);
	const middle = short.length >> 1;
	return [...short.slice(0, middle), ...share(long * QUOTABLE_WIDTH, long), ...short.slice(middle)];
}

/** The ends and the middle of a text are where a placeholder's evenly spread lines fall, so quotes start elsewhere. */
function fromOffCentre<T>(items: T[]): T[] {
	const start = Math.floor(items.length * GOLDEN_SECTION);
	return [...items.slice(start), ...items.slice(0, start)];
}

export class Filler {
	#count = 0;

	#id(): string {
		return ((++this.#count * ID_STRIDE) % 36 ** ID_DIGITS).toString(36).padStart(ID_DIGITS, "0");
	}

	#fill(start: string, chars: number, last: string): string {
		if (chars <= 0) return "";
		const words = WORDS.slice(WORDS.indexOf(" ", this.#count % 100)) + WORDS;
		return start.padEnd(chars, words).slice(0, chars - 1) + last;
	}

	#statement(width: number): string {
		return this.#fill(`${this.#id()}_${NAMES[this.#count % NAMES.length]}`, width, ";");
	}

	/** One paragraph that no other equals. */
	prose(chars: number): string {
		return this.#fill(`On ${this.#id()}`, chars, ".");
	}

	/** Lines that are all distinct, as far as their widths allow. */
	output(chars: number, lines: number): Output {
		const rows = lineWidths(chars, lines).map((width) => {
			const parts = width > 2 * STATEMENT_WIDTH ? Math.floor(width / STATEMENT_WIDTH) : 1;
			return share(width - (parts - 1), parts).map((part) => this.#statement(part));
		});
		return {
			text: rows.map((row) => row.join(" ")).join("\n"),
			quotes: fromOffCentre(rows.flat().filter((statement) => statement.length >= QUOTABLE_WIDTH)),
		};
	}
}
