/** Pieces as the user is shown them. All of their text comes through `titleOf` and `textIn`, so what is hidden stays so. */
import { type Context, type Piece, textIn, titleOf, type Weighed } from "../context/piece.ts";
import { head, oneLine } from "../context/text.ts";
import { tokens } from "./format.ts";
import { muted, type Phrase, span } from "./panel.ts";

/** Enough to tell one message from another. */
const EXCERPT_CHARS = 40;

export function sizeOf({ tokens, thinkingTokens }: Weighed): number {
	return tokens + thinkingTokens;
}

export function largestFirst(pieces: readonly Weighed[]): Weighed[] {
	return pieces.toSorted((a, b) => sizeOf(b) - sizeOf(a));
}

export function nameOf(piece: Piece, { masks }: Context): string {
	const isTalk = piece.kind === "prompt" || piece.kind === "reply";
	const excerpt = isTalk && oneLine(head(textIn(piece, masks), 4 * EXCERPT_CHARS), EXCERPT_CHARS);
	return excerpt ? `${titleOf(piece, masks)} "${excerpt}"` : titleOf(piece, masks);
}

export function standingOf({ piece, pinned }: Weighed): string | undefined {
	return piece.state === "folded" ? "folded" : pinned ? "pinned" : undefined;
}

export function pieceLine(one: Weighed, context: Context): Phrase[] {
	const standing = standingOf(one);
	return [
		[tokens(sizeOf(one)).padStart("9.9k".length), "  ", nameOf(one.piece, context)],
		span("dim", one.piece.id),
		standing && muted(standing),
	];
}
