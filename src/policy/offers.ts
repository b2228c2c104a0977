/** What a fold or a summary would take out. A piece goes when keeping it costs more than the fetches that it would cause. */
import { sum } from "../context/messages.ts";
import { isClosing, type Weighed } from "../context/piece.ts";
import { type Economy, fetchPrice, keepingPrice } from "./economy.ts";
import { MAX_IMAGE_BYTES } from "./limits.ts";
import { rateAt } from "./prices.ts";

export interface Offer {
	folded: readonly Weighed[];
	gone: readonly Weighed[];
	/** The next request after it, and how much of that is still cached. */
	after: number;
	cached: number;
	/** The thinking that it voids in replies which stay. */
	voided: number;
	/** The fetches that it is expected to cause, and their price. */
	fetches: number;
	risk: number;
}

/** A summary, written or not: the place on the branch from which everything stays, and its size with our lists. */
export interface Cover {
	cutAt: number;
	tokens: number;
}

/** A placeholder that saves less is not worth a recall. */
const LEAST_SAVING = 200;
/** The results of this many replies are still being worked with, so only a lack of room folds them. */
const FRESH_REPLIES = 2;
/** So many times the usual price of keeping a token, for when the context has to get smaller than that would leave it. */
export const PRESSURES = [1, 1.4, 2, 2.8, 4, 5.6, 8, 16, 64, Infinity];
/** The recent messages that a summary leaves as they are, for the thread of the work. Their results may be folded. */
const TAIL = { replies: 6, tokens: 6000, share: 0.15 };

export function offerOf(pieces: readonly Weighed[], economy: Economy, pressure = 1, cover?: Cover): Offer {
	const price = keepingPrice(economy) * pressure;
	const [fetch, { write }] = [fetchPrice(economy), rateAt(economy.rates, economy.size)];
	const riskOf = ({ need, tokens }: Weighed): number => need * (fetch + tokens * write);
	const leastAge = pressure > 2 ? 1 : FRESH_REPLIES;
	const folds = new Set(
		pieces.filter(
			(one) => mayFold(one) && economy.replies - one.piece.replies >= leastAge && savingOf(one) * price > riskOf(one),
		),
	);

	const gone: Weighed[] = [];
	let nextStays = true;
	for (const exchange of cover ? exchangesOf(pieces).reverse() : []) {
		const { piece } = exchange[0] as Weighed;
		const whole = exchange.filter((one) => !folds.has(one));
		const tokens = sum(exchange, (one) => (folds.has(one) ? one.foldedTokens : one.tokens));
		const thinking = economy.bindsThinking ? 0 : sum(exchange, (one) => one.thinkingTokens);
		const isWanted = exchange.some(({ keep }) => keep) || (tokens + thinking) * price <= sum(whole, riskOf);
		// Some providers refuse two replies in a row, so an answer stays only with the message after it.
		const mayStay: boolean =
			piece.kind !== "summary" && (nextStays || !isClosing(piece) || exchange.some(({ pinned }) => pinned));
		nextStays = mayStay && (piece.at >= (cover?.cutAt ?? 0) || isWanted);
		if (!nextStays) gone.push(...exchange);
	}
	for (const one of gone) folds.delete(one);
	const fetches = sum([...folds, ...gone], ({ need }) => need);
	return { ...sizesAfter(pieces, economy, [...folds], gone, cover), fetches, risk: sum([...folds, ...gone], riskOf) };
}

/** The offer that folds just these pieces, whatever their need. */
export function foldingOf(pieces: readonly Weighed[], economy: Economy, folded: readonly Weighed[]): Offer {
	return { ...sizesAfter(pieces, economy, folded, []), fetches: sum(folded, ({ need }) => need), risk: 0 };
}

/**
 * What has to be folded for a request to be taken at all: old results before those of the task, and the new ones last,
 * largest first. Images go down to half of their limit, so that many more fit before the cache is rewritten again.
 */
export function leastFolds(
	pieces: readonly Weighed[],
	{ size, replies }: Economy,
	largest: number,
	imageBytes: number,
): Weighed[] {
	const foldable = pieces.filter((one) => !one.pinned && savingOf(one) > 0);
	const isNew = ({ piece }: Weighed): boolean => piece.replies === replies;
	const folded = new Set(size > largest ? foldable.filter((one) => !isNew(one) && mayFold(one)) : []);
	const rest = foldable
		.filter((one) => !folded.has(one))
		.sort((a, b) => Number(isNew(a)) - Number(isNew(b)) || b.tokens - a.tokens);
	for (const one of rest) if (size - sum(folded, savingOf) > largest) folded.add(one);

	const images = foldable.filter(({ piece }) => piece.imageBytes > 0);
	// Beside images that cannot be folded, every new one would go unseen, and so would its recall.
	const spared = imageBytes > sum(images, ({ piece }) => piece.imageBytes) ? images.at(-1) : undefined;
	for (const one of imageBytes > MAX_IMAGE_BYTES ? images : []) {
		const left = imageBytes - sum(folded, ({ piece }) => piece.imageBytes);
		if (isNew(one) ? left > MAX_IMAGE_BYTES && one !== spared : left > MAX_IMAGE_BYTES / 2) folded.add(one);
	}
	return pieces.filter((one) => folded.has(one));
}

export function mayFold(one: Weighed): boolean {
	return one.keep !== "whole" && savingOf(one) >= LEAST_SAVING;
}

export function savingOf({ tokens, foldedTokens }: Weighed): number {
	return tokens - foldedTokens;
}

/** Where a summary written now would end. `wanted` is the user's own size for the tail. Undefined if it would cover nothing. */
export function cutOf(pieces: readonly Weighed[], economy: Economy, wanted?: number): Weighed | undefined {
	const exchanges = exchangesOf(pieces).filter(([first]) => first?.piece.kind !== "summary");
	const most = wanted ?? Math.min(TAIL.tokens, (economy.limit - economy.fixed) * TAIL.share);
	const replies = Math.min(TAIL.replies, pieces.filter(({ piece }) => piece.kind === "reply").length / 2);
	let [cut, tokens] = [undefined as Weighed | undefined, 0];
	for (const exchange of exchanges.slice(1).reverse()) {
		const [first] = exchange as [Weighed];
		const age = economy.replies - first.piece.replies;
		tokens += sum(exchange, (one) => (wanted ? one.tokens : Math.min(one.tokens, one.foldedTokens)));
		// The last reply and what follows it always stay: the model has not seen those results.
		const hasLastReply = cut !== undefined && (cut.piece.kind === "reply" || age > 0);
		if (hasLastReply && (tokens > most || (!wanted && age >= replies))) break;
		cut = first;
	}
	return cut;
}

function exchangesOf(pieces: readonly Weighed[]): Weighed[][] {
	return [...Map.groupBy(pieces, ({ piece }) => piece.exchange).values()];
}

function sizesAfter(
	pieces: readonly Weighed[],
	economy: Economy,
	folded: readonly Weighed[],
	gone: readonly Weighed[],
	cover?: Cover,
): Omit<Offer, "fetches" | "risk"> {
	const { size, fixed, survives, bindsThinking } = economy;
	const firstEdit = cover ? 0 : folded[0] ? pieces.indexOf(folded[0]) : pieces.length;
	const thinking = sum(bindsThinking ? pieces.slice(firstEdit) : gone, ({ thinkingTokens }) => thinkingTokens);
	const freed = sum(folded, savingOf) + sum(gone, ({ tokens }) => tokens) + thinking - (cover?.tokens ?? 0);
	const before = sum(pieces.slice(0, firstEdit), ({ tokens, thinkingTokens }) => tokens + thinkingTokens);
	const cached = Math.min(economy.cached, { prefix: fixed + before, head: fixed, nothing: 0 }[survives]);
	const voided = bindsThinking ? thinking - sum(gone, ({ thinkingTokens }) => thinkingTokens) : 0;
	return { folded, gone, voided, after: Math.max(size - freed, fixed), cached };
}
