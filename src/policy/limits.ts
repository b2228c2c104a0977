/** The sizes at which a context has to shrink, and how far a session may fall behind Pi alone. */

/** Pi holds back this much of the window from the output cap. */
export const HELD_BACK_TOKENS = 4096;
/** In a window that is too small for Pi's reserve, a reply still gets this much, or this share of a tiny one. */
const REPLY = { tokens: 4096, share: 1 / 8 };
/** With less room than this, even a tool call is cut off. */
const LEAST_REPLY_TOKENS = 1500;
/** Where the window is unknown, decisions assume that there is this much room left. */
const UNKNOWN_ROOM = 200_000;
/** A summary, its lists and the last few messages. A cap that leaves less beside the system prompt cannot be met. */
const LEAST_ROOM = 16_000;
/** Bedrock refuses a body over 20 MB and Anthropic one over 32 MB, however few tokens it holds. */
export const MAX_IMAGE_BYTES = 16_000_000;
/** An undo pays to send the whole context anew, so it has to buy a stretch of work: until it has grown by half. */
export const GROWTH_AFTER_UNDO = 1.5;

/**
 * Every saving starts as a loss: a summary and a rewrite are paid before the smaller context earns them back. So the
 * session may fall behind Pi alone by this share of Pi's bill.
 */
const ALLOWANCE_SHARE = 0.09;

export interface Window {
	/** `Infinity` if it is unknown. */
	window: number;
	/** Pi asks for a compaction above this, once the messages are more than it would keep. */
	threshold: number;
	piKeeps: number;
}

/** The size at which Pi asks for a compaction, as far as a reply still fits there. */
export function ceilingOf({ window, threshold, piKeeps }: Window, fixed: number, size: number): number {
	if (window === Infinity) return size + UNKNOWN_ROOM;
	const fits = window - HELD_BACK_TOKENS - Math.min(REPLY.tokens, window * REPLY.share);
	return Math.max(threshold, Math.min(fixed + piKeeps, fits), 1);
}

/** The largest request that can still be answered. If the window cut off the reply to one of `cutOffAt`, the next gets twice the room. */
export function largestRequest(window: number, cutOffAt?: number): number {
	const usable = window - HELD_BACK_TOKENS;
	const least = Math.min(LEAST_REPLY_TOKENS, window * REPLY.share);
	return usable - Math.max(least, cutOffAt === undefined ? 0 : 2 * (usable - cutOffAt));
}

/** The least `maxContextTokens` that a summary can meet. */
export function leastCap(fixed: number): number {
	return fixed + LEAST_ROOM;
}

export function allowanceFor(piBill: number): number {
	return ALLOWANCE_SHARE * piBill;
}
