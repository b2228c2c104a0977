/**
 * The one look of all that we print: a title and labelled rows beside a bar. Text is made inert here and nowhere else,
 * and gets its colour only afterwards, so nothing from a session can reach the terminal as a code.
 */
import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { inert } from "./notify.ts";

export interface Span {
	text: string;
	color: ThemeColor;
}

/** Stays on one line if it can. Anything falsy is left out. */
export type Phrase = string | Span | (string | Span)[] | false | undefined;

export interface Row {
	label?: string;
	phrases: Phrase[];
}

export interface Panel {
	/** Of the bar. */
	color?: ThemeColor;
	title: Phrase[];
	rows: Row[];
}

export type Paint = Pick<Theme, "fg" | "bold">;

export const NO_COLOR: Paint = { fg: (_color, text) => text, bold: (text) => text };

const NAME = "thermos";
const BAR = "▎";
/** The name and the labels share one column. */
const LABEL_WIDTH = NAME.length + 2;
/** Below this the label column would leave too little room for words. */
const NARROW = 30;
/** Longer lines are hard to read. */
const WIDEST = 110;

export function span(color: ThemeColor, text: string): Span {
	return { text, color };
}

export function muted(text: string): Span {
	return span("muted", text);
}

export function row(label: string, ...phrases: Phrase[]): Row {
	return { label, phrases };
}

/** Rows under one label. */
export function section(label: string, lines: Phrase[][]): Row[] {
	return lines.map((phrases, index) => row(index === 0 ? label : "", ...phrases));
}

export function paintPhrases(phrases: Phrase[], paint: Paint): string[] {
	const paintSpan = (part: string | Span): string => {
		const { text, color } = typeof part === "string" ? span("text", part) : part;
		return paint.fg(color, inert(text).replaceAll("\n", " "));
	};
	return phrases.flatMap((phrase) => (phrase ? [phrase].flat().map(paintSpan).join("") : []));
}

export function separator(paint: Paint): string {
	return paint.fg("dim", " · ");
}

/** Breaks between phrases, and inside one only when it is longer than a line. */
function wrap(phrases: Phrase[], width: number, paint: Paint): string[] {
	const lines: string[] = [];
	for (const phrase of paintPhrases(phrases, paint)) {
		const joined = `${lines.at(-1)}${separator(paint)}${phrase}`;
		if (lines.length > 0 && visibleWidth(joined) <= width) lines[lines.length - 1] = joined;
		else lines.push(...(visibleWidth(phrase) <= width ? [phrase] : wrapTextWithAnsi(phrase, width)));
	}
	return lines;
}

function layOut({ title, rows }: Panel, width: number, paint: Paint): string[] {
	const indent = width < NARROW ? 0 : LABEL_WIDTH;
	const block = (label: string, phrases: Phrase[]): string[] =>
		wrap(phrases, Math.max(width - indent, 1), paint).map((line, index) =>
			indent > 0 && index === 0 ? label + line : " ".repeat(indent) + line,
		);
	return [
		...block(paint.bold(paint.fg("accent", NAME.padEnd(indent))), title),
		...rows.flatMap(({ label = "", phrases }) => block(paint.fg("muted", label.padEnd(indent)), phrases)),
	];
}

/** For a pipe or an RPC client, which wraps lines itself. */
export function plainText(panel: Panel): string {
	return layOut(panel, Infinity, NO_COLOR).join("\n");
}

/** No line is wider than `width`: Pi stops on one that is. */
export function draw(panel: Panel, width: number, paint: Paint): string[] {
	const bar = `${paint.fg(panel.color ?? "borderMuted", BAR)} `;
	const lines = layOut(panel, Math.min(width, WIDEST) - visibleWidth(bar), paint);
	return lines.map((line) => truncateToWidth(bar + line, width, ""));
}

/** Pi renders the whole transcript for each frame, so the lines are kept until the width changes. */
export class PanelView implements Component {
	#panel: Panel;
	readonly #paint: Paint;
	#drawn: { width: number; lines: string[] } | undefined;

	constructor(panel: Panel, paint: Paint) {
		this.#panel = panel;
		this.#paint = paint;
	}

	show(panel: Panel): void {
		this.#panel = panel;
		this.invalidate();
	}

	render(width: number): string[] {
		if (this.#drawn?.width !== width) {
			// A column on each side, as Pi's own messages have.
			const pad = width > 2 ? " " : "";
			const lines = draw(this.#panel, width - 2 * pad.length, this.#paint).map((line) => pad + line);
			this.#drawn = { width, lines };
		}
		return this.#drawn.lines;
	}

	invalidate(): void {
		this.#drawn = undefined;
	}
}
