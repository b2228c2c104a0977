/** Originals by the page: one line that says what follows, then the text exactly. */
import type { TextContent } from "@earendil-works/pi-ai";
import { bytesOf } from "../messages.ts";
import { titleOf } from "../piece.ts";
import { boundaryAt, countLines, countNewlines, lineEnd, plural } from "../text.ts";
import type { Recalled } from "./details.ts";
import type { Original, Shelf } from "./originals.ts";
import type { Paging, RecallAnswer } from "./recall.ts";

export const CHANGED = "OUTDATED: the file has changed since, so read it for its present text";

/** Several originals share the limit and the room; what a short one leaves goes to the longer ones. */
export function pages(originals: readonly Original[], paging: Paging, shelf: Shelf): RecallAnswer {
	const limits = shares(originals, paging.limit, ({ text }) => text.length);
	const rooms = shares(originals, paging.room, ({ text }) => bytesOf(text));
	const parts = originals.map((one) =>
		page(one, { ...paging, limit: limits.get(one) ?? 0, room: rooms.get(one) ?? 0 }, shelf),
	);
	return {
		content: parts.flatMap((part) => part.content),
		details: { thermosRecall: 1, items: parts.map((part) => part.item), more: parts.some((part) => part.more) },
	};
}

function shares(originals: readonly Original[], all: number, sizeOf: (one: Original) => number): Map<Original, number> {
	const given = new Map<Original, number>();
	let left = all;
	for (const [original, size] of originals.map((one) => [one, sizeOf(one)] as const).sort(([, a], [, b]) => a - b)) {
		const share = Math.min(size, Math.floor(left / (originals.length - given.size)));
		given.set(original, share);
		left -= share;
	}
	return given;
}

function page(
	original: Original,
	{ lines, offset, limit, room, hasChanged }: Paging,
	shelf: Shelf,
): { content: RecallAnswer["content"]; item: Recalled; more: boolean } {
	const { handle, label, text, images, firstLine, piece } = original;
	const from = startOfLine(text, lines.first - firstLine + 1);
	const to = startOfLine(text, lines.last - firstLine + 2);
	const start = Math.min(boundaryAt(text, from + offset), to);
	const wanted = text.slice(start, start + limit);
	const { read } = new TextEncoder().encodeInto(wanted, new Uint8Array(Math.min(room, bytesOf(wanted))));
	const stop = boundaryAt(text, start + Math.max(1, read));
	// A page holds at least one character, so paging always ends.
	const end = Math.min(stop > start ? stop : start + 2, to);
	const body = text.slice(start, end);
	const totalLines = countLines(text);
	const item = { handle, label, lines: countLines(body), totalLines, whole: body.length === text.length };

	const span = (first: number, count: number): string => `lines ${first}-${first + count - 1}`;
	const size = `${firstLine > 1 ? span(firstLine, totalLines) : plural(totalLines, "line")}, ${plural(text.length, "char")}`;
	const part = body
		? `${plural(body.length, "char")} from ${span(firstLine + countNewlines(text, 0, start), item.lines)}`
		: "nothing there";
	const facts = [handle, label, item.whole ? size : `${part}, of ${size}`];
	if (hasChanged(piece)) facts.push(CHANGED);
	if (end < to) facts.push(`more with offset=${end - from}`);
	if (!body.isWellFormed()) facts.push("as a JSON string, because it has unpaired surrogates");
	const block: TextContent = { type: "text", text: `[${facts.join(" · ")}]\n${sendable(body)}` };
	return { content: start === 0 ? [block, ...images, ...relatives(original, shelf)] : [block], item, more: end < to };
}

/** A reply leads to its calls and their results. */
function relatives({ piece }: Original, { pieces, masks }: Shelf): TextContent[] {
	const others = piece.kind === "reply" ? pieces.filter((other) => other.exchange === piece.id && other !== piece) : [];
	const rows = others.map(
		(other) => `[${other.id}] ${other.kind === "result" ? "result of " : ""}${titleOf(other, masks)}`,
	);
	return rows.length > 0 ? [{ type: "text", text: rows.join("\n") }] : [];
}

/** Pi's adapters drop unpaired surrogates from a request. JSON escapes them, so they arrive. */
export function sendable(text: string): string {
	return text.isWellFormed() ? text : JSON.stringify(text);
}

function startOfLine(text: string, line: number): number {
	if (line === Infinity) return text.length;
	let start = 0;
	for (let at = 1; at < line && start < text.length; at++) start = lineEnd(text, start) + 1;
	return Math.min(start, text.length);
}
