/** The numbers that every decision starts from, and the prices of what is not money. Sizes are tokens. */
import type { Unit } from "../machine/index.ts";
import type { Averages } from "./learning.ts";
import { promptCost, type RateCard, rateAt, uncachedCost } from "./prices.ts";

export type Priority = "context" | "balanced" | "cost";

export interface Economy {
	rates: RateCard;
	unit: Unit;
	priority: Priority;
	pace: Averages;
	/** The next request as it is, its system prompt and tools, and how much of it the provider is expected to have. */
	size: number;
	fixed: number;
	cached: number;
	/** What an edit leaves of that: all before it, the system prompt and tools, or nothing. */
	survives: "prefix" | "head" | "nothing";
	/** An edit frees the thinking after it. */
	bindsThinking: boolean;
	/** The session's replies and prompts, and the replies since the last rewrite. */
	replies: number;
	prompts: number;
	sinceRewrite: number;
	/** The replies for which a break had let the cache expire. */
	coldStarts: number;
	/** Where the context has to shrink: at Pi's threshold, or at the user's cap. */
	limit: number;
	/** The size that Pi's own compaction would leave, and how much more than Pi alone the session may still cost. */
	piLeaves: number;
	spare: number;
}

/**
 * The price of a fetch, in tokens re-read. It stands for the round trip, and for what the model no longer knows to ask
 * for. Re-reading is most of the bill on every model, so in this unit a priority strikes the same balance on all.
 * Balanced is eight requests on a context of 100k tokens.
 */
const FETCH_IN_READS: Record<Priority, number> = { context: 3_400_000, balanced: 800_000, cost: 350_000 };
/** Under a low limit the context is cut more often. At this price it is fetched from no more than after Pi's compactions. */
const TIGHT = { limit: 200_000, times: 1.7 };
/** On a local model re-reading is all but free, so there a read counts as this share of a write. */
const LOCAL_READ_SHARE = 0.01;
/** Waiting this long is as bad as a fetch. Balanced, that is about twenty dollars an hour at a large model's prices. */
const SECONDS_PER_FETCH = 25;
/** Of 2,800 published sessions, one that is young has some forty-five replies ahead, and an older one more. */
const HORIZON = { least: 45, perReply: 0.5 };
/** What stays now is weighed again at the next rewrite, about this many requests on. Need looks as far ahead. */
export const CARRIED_REQUESTS = 60;
/** A session starts as if it had had this many replies with no break, so that its first break is no trend. */
const WARM_REPLIES = 30;
/** The summary instruction, which is never cached. */
const INSTRUCTION_TOKENS = 500;
/** Pi's warmer spends only for a gain of five cents. Without prices, that is this many input tokens of a large model. */
const LEAST_GAIN: Record<Unit, number> = { usd: 0.05, quota: 0.05, tokens: 12_000, seconds: 0 };

/** The requests still to come. A session in its first run may be a single task, which ends with that run. */
export function horizonOf({ replies, prompts }: Pick<Economy, "replies" | "prompts">): number {
	const horizon = HORIZON.least + HORIZON.perReply * replies;
	return prompts > 1 ? horizon : horizon / 2;
}

export function fetchPrice({ rates, unit, priority, limit }: Economy): number {
	const { read, write } = rateAt(rates, 0);
	return (
		FETCH_IN_READS[priority] *
		(limit < TIGHT.limit ? TIGHT.times : 1) *
		(unit === "seconds" ? LOCAL_READ_SHARE * write : read)
	);
}

/** Of one second. Where the cost is time, a request's price is its waiting already. */
export function waitingPrice(economy: Economy): number {
	return economy.unit === "seconds" ? 0 : fetchPrice(economy) / SECONDS_PER_FETCH;
}

/** Of one token in a later request of this size: it is read, or after a break written again. */
export function carryingPrice({ rates, coldStarts, replies }: Economy, size: number): number {
	const { read, write } = rateAt(rates, size);
	return read + ((write - read) * coldStarts) / (replies + WARM_REPLIES);
}

/** Of one token that stays through a rewrite: it is written again, and read with each request. */
export function keepingPrice(economy: Economy): number {
	return (
		rateAt(economy.rates, economy.size).write +
		carryingPrice(economy, economy.size) * Math.min(horizonOf(economy), CARRIED_REQUESTS)
	);
}

export function leastGain(unit: Unit): number {
	return LEAST_GAIN[unit];
}

export function cachedSummaryCost({ rates, size, pace }: Economy): number {
	return promptCost(rates, size + INSTRUCTION_TOKENS, size) + rateAt(rates, size).output * pace.summaryTokens;
}

/** A plain request cuts each tool result short, which leaves about half of a context. */
export function plainSummaryCost({ size, fixed, pace }: Economy, writer: RateCard): number {
	return uncachedCost(writer, (size - fixed) / 2, pace.summaryTokens);
}

export function checkpointCost({ size, rates, pace }: Economy): number {
	const { input, output } = rateAt(rates, size);
	return pace.checkpointShare * input * size + output * pace.summaryTokens;
}
