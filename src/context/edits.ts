/** What an edit does to the pieces of its entry. Ours only set their state, and are seen through. Anyone else's stand. */
import { isDeepStrictEqual } from "node:util";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { ContextEditEntry } from "@earendil-works/pi-coding-agent";
import { contentOf, textOf } from "./messages.ts";
import { isEditable, isFoldable, type Piece, type PieceState, piecesOf, sentFor } from "./piece.ts";
import { isPlaceholder, zipHandleIn } from "./placeholder.ts";

type Replacement = ContextEditEntry["replacement"];

/**
 * The state that an edit gives a piece, if it hides nothing. `announced` is what our record said of it. Folds of pi-zip
 * and of earlier releases have no record.
 */
export function stateAfter(piece: Piece, replacement: Replacement, announced?: PieceState): PieceState | undefined {
	const { hidden, edited, placeholder } = piece;
	if (hidden || (edited === "gone" && !announced)) return undefined;
	if (!replacement) return announced === "gone" ? "gone" : undefined;
	if (isDeepStrictEqual(replacement.content, contentOf(piece.message))) return "whole";
	const text = textOf(replacement.content);
	// Whoever changes a placeholder has found something to hide in the lines that it quotes.
	const isAltered = edited === "folded" && text !== placeholder && announced !== "folded" && !zipHandleIn(text);
	return isFoldable(piece) && isPlaceholder(text) && !isAltered ? "folded" : undefined;
}

export function setState(pieces: readonly Piece[], state: PieceState, at: number, placeholder?: string): void {
	for (const piece of pieces) {
		piece.edited = state === "whole" ? undefined : state;
		piece.placeholder = state === "folded" ? placeholder : undefined;
		piece.stored = piece.edited && !isEditable(piece) ? piece.message : undefined;
		if (piece.edited) piece.outAt ??= at;
	}
}

/** Takes an entry out ahead of its edit. Until that comes, Pi's projection still has it. */
export function setGone(pieces: readonly Piece[], at: number): void {
	const [first] = pieces;
	if (!first || first.hidden) return;
	const stored = first.stored ?? sentFor(first);
	setState(pieces, "gone", at);
	first.stored = stored;
}

/** `pieces` are those of the edited entry, and `results` those that answer its calls. */
export function redact(pieces: readonly Piece[], results: readonly Piece[], replacement: Replacement): void {
	const [first] = pieces as [Piece];
	const content = replacement?.content ?? [];
	const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
	const message = { ...first.message, content: blocks } as AgentMessage;
	const [remade, ...calls] = piecesOf(message, first);
	for (const piece of pieces) {
		const place = calls.findIndex(({ call }) => call?.id === piece.call?.id);
		const now = piece === first ? remade : place < 0 ? undefined : calls.splice(place, 1)[0];
		const { size = 0, thinking = 0, imageBytes = 0 } = now ?? {};
		Object.assign(piece, { message, size, thinking, imageBytes, redacted: true, hidden: !replacement || !now });
		if (piece.edited === "folded") Object.assign(piece, { edited: undefined, placeholder: undefined });
		// The rest of its exchange has left with a summary, so it cannot come back alone.
		piece.stored = piece === first && replacement && piece.edited === "gone" ? message : undefined;
		const old = piece.call;
		if (piece.kind !== "call" || !old) continue;
		// A result is titled by its call.
		for (const other of [piece, ...results])
			if (other.call === old) other.call = now?.call ?? { ...old, arguments: {} };
	}
}
