/** When each part of a response is sent. */
import type { Frame, Pace, Stream } from "./dialect.ts";
import type { Reply } from "./types.ts";

/** Providers send their headers within about a second, however long the answer takes. */
const MAX_FIRST_BYTE_MS = 1000;
/** Real pieces come many times a second. This keeps long replays cheap, and still shows that a stream is alive. */
const PIECE_MS = 15_000;

export interface Chunk {
	atMs: number;
	frames: Frame[];
}

export const AT_ONCE: Pace = { firstByteMs: 0, piecesMs: [0] };

export function paceOf({ latencyMs = 0, firstByteMs = Math.min(latencyMs, MAX_FIRST_BYTE_MS), stall }: Reply): Pace {
	const writingMs = Math.max(0, latencyMs - firstByteMs);
	const count = Math.max(1, Math.ceil(writingMs / PIECE_MS));
	const piecesMs = Array.from({ length: count }, (_, index) => {
		const atMs = firstByteMs + Math.round((writingMs * (index + 1)) / count);
		return stall && atMs > stall.afterMs ? atMs + stall.forMs : atMs;
	});
	return { firstByteMs, piecesMs };
}

export function endMs({ piecesMs }: Pace): number {
	return piecesMs.at(-1) ?? 0;
}

/** Cuts text into a delta for each piece or a few more, if it has that many characters. */
export function deltasOf(text: string, { piecesMs }: Pace): string[] {
	if (piecesMs.length === 1) return [text];
	const size = Math.max(1, Math.floor(text.length / piecesMs.length));
	return text.match(new RegExp(`.{1,${size}}`, "gsu")) ?? [text];
}

/** In place of `deltasOf`, for a response that is not streamed. */
export function whole(text: string): string[] {
	return [text];
}

/** Sends the opening with the headers, the content evenly, and the closing with the last piece. */
export function schedule({ opening, content, closing }: Stream, { firstByteMs, piecesMs }: Pace): Chunk[] {
	const sentBy = (pieces: number): number => Math.ceil((content.length * pieces) / piecesMs.length);
	const pieces = piecesMs.map((atMs, index) => ({ atMs, frames: content.slice(sentBy(index), sentBy(index + 1)) }));
	pieces.at(-1)?.frames.push(...closing);
	return [{ atMs: firstByteMs, frames: [opening] }, ...pieces.filter(({ frames }) => frames.length > 0)];
}
