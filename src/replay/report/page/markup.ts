/** What the parts of the page share. */
import { PLAIN_PI, type Policy } from "../../policies.ts";
import type { Table } from "../format.ts";

export function escapeHtml(text: string): string {
	return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Nothing, if there is no text. */
export function element(tag: string, text: string | undefined): string {
	return text === undefined ? "" : `<${tag}>${escapeHtml(text)}</${tag}>`;
}

export function table(rows: Table): string {
	const lines = rows.map(
		(row, index) => `<tr>${row.map((cell) => element(index === 0 ? "th" : "td", cell)).join("")}</tr>`,
	);
	return `<div class="table" tabindex="0"><table>${lines.join("\n")}</table></div>`;
}

/** The class that gives a policy its colour. Every mark is labelled, so three colours are enough. */
export function familyOf({ id, thermos }: Policy): "pi" | "thermos" | "tuned" {
	if (thermos) return "thermos";
	return id === PLAIN_PI.id ? "pi" : "tuned";
}

/** About `count` round numbers that cover `low` to `high`, which must differ. */
export function ticksOver(low: number, high: number, count: number): number[] {
	const rough = (high - low) / count;
	const power = 10 ** Math.floor(Math.log10(rough));
	const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
	const first = Math.floor(low / step);
	return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** Maps the range of `ticks` onto `from` to `to`. */
export function scale(ticks: number[], from: number, to: number): (value: number) => number {
	const [low, high] = [Math.min(...ticks), Math.max(...ticks)];
	return (value) => Math.round(100 * (from + ((value - low) / (high - low)) * (to - from))) / 100;
}

/**
 * Charts have no viewBox: they are placed in percent across and in pixels down, so that their text keeps its size at
 * any width. Labels stand outside, in the margins that the style sheet leaves.
 */
export function gridLine(y: number, label: string, widthPercent = 100): string {
	return `<line class="grid" x2="${widthPercent}%" y1="${y}" y2="${y}"/><text class="up" x="-8" y="${y}">${label}</text>`;
}
