/** Gives each piece in view its tokens, its need, and whether it must stay. Above this, sizes are tokens. */
import { bytesOf } from "./messages.ts";
import { needOf } from "./need.ts";
import { type Context, isFoldable, type Piece, type Weighed } from "./piece.ts";
import { placeholderSize } from "./placeholder.ts";
import { markTask } from "./task.ts";
import { fitting } from "./text.ts";

/** The one meter: how a model counts a size. */
export interface Meter {
	tokensPerByte: number;
	/** Thinking from before a rewrite is dropped, and not billed. */
	bindsThinking: boolean;
}

/** What pins and the task may each take of the room for messages, so that a summary always frees most of it. */
const ROOM_SHARE = { pins: 0.25, task: 0.25 };
/** In a huge window, more pinned text than this would cost more to carry than the rest of the work. */
const MOST_PINNED_TOKENS = 100_000;

export function tokensOf(size: number, { tokensPerByte }: Meter): number {
	return Math.round(size * tokensPerByte);
}

/** The size of the next request as the provider will bill it. */
export function billedSize({ size, staleThinking }: Context, meter: Meter): number {
	return meter.bindsThinking ? size - staleThinking : size;
}

/** Those of the pinned pieces, newest first, that stay in a context with so much room. */
export function pinsThatFit(pinned: readonly Piece[], room: number, meter: Meter): Piece[] {
	return fitting(pinned, pinnedCap(room), ({ size }) => tokensOf(size, meter));
}

export function pinnedCap(room: number): number {
	return Math.min(room * ROOM_SHARE.pins, MOST_PINNED_TOKENS);
}

/** `room` is the tokens that messages may take in this model's window. */
export function weigh(context: Context, meter: Meter, pinned: readonly Piece[], room: number): Weighed[] {
	const [wanted, staying] = [new Set(pinned), new Set(pinsThatFit(pinned, room, meter))];
	const pieces = context.shown.map((piece): Weighed => {
		const tokens = tokensOf(piece.state === "folded" ? bytesOf(piece.placeholder ?? "") : piece.size, meter);
		const mayFold = piece.state === "whole" && isFoldable(piece);
		return {
			piece,
			tokens,
			foldedTokens: mayFold ? tokensOf(placeholderSize(piece), meter) : tokens,
			thinkingTokens: piece.stale && meter.bindsThinking ? 0 : tokensOf(piece.thinking, meter),
			need: needOf(piece, context),
			pinned: staying.has(piece),
			wanted: wanted.has(piece),
		};
	});
	markTask(pieces, room * ROOM_SHARE.task);
	for (const weighed of pieces) if (weighed.pinned) weighed.keep = "whole";
	return pieces;
}
