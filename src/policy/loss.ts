/** The prices of what is not money: lost context and waiting. The `priority` setting chooses them. */
import { MISS_LIMIT } from "./learning.ts";
import { rateAt } from "./prices.ts";
import type { Priority, Situation } from "./situation.ts";

/**
 * The price of needing something that is out of view, in tokens re-read. It stands for the recall, and for what the
 * model no longer knows to ask for. Re-reading is most of the bill on every model, so in this unit a priority strikes
 * the same balance on all of them. Balanced is about fourteen requests on a context of 100k tokens.
 */
const PRICE_IN_READS: Record<Priority, number> = { context: 10_000_000, balanced: 1_400_000, cost: 350_000 };
/** Where re-reading is all but free, as on a local model, a read counts as this share of a write. */
const LEAST_READ_SHARE = 0.04;
/** Waiting this long is as bad as a lost use. Balanced, that is about ten dollars an hour at a large model's prices. */
const SECONDS_PER_USE = 100;
/** Later work mostly needs recent output, so the first tokens dropped are the dearest: this many carry half the loss. */
const HALF_LOSS_TOKENS = 5000;
/** A summary drops about one expected use. */
export const USUAL_LOST_USES = 1;
/** The next shrink would have dropped some of the same, so only this share of a usual loss is this one's doing. */
const OWN_SHARE = 0.6;
/** The estimate for one shrink is noisy, so up to twice the usual it counts little. A fast-growing context loses far more. */
const ESTIMATE = { noise: 2, weightWithin: 0.2, weightBeyond: 0.6 };
/** About how many requests a carried result is re-read before the next shrink, if the window and the session last. */
const CARRIED_REQUESTS = 100;
/** Fixed caps, so that summaries never grow. They seldom bind: most results do not earn their place. */
const WORKING_SET_CAP: Record<Priority, number> = { context: 100_000, balanced: 50_000, cost: 50_000 };
/** Whatever is needed, a move must still free most of the context. */
const WORKING_SET_SHARE = 0.42;

type Terms = Pick<Situation, "rates" | "learned" | "priority">;

/** The price of re-reading a token. Where the cache keeps missing, every request pays to write it. */
export function rentAt({ rates, learned }: Terms, size: number): number {
	const { read, write } = rateAt(rates, size);
	return learned.misses.turn >= MISS_LIMIT.turn ? write : read;
}

function priceOfUse(terms: Terms): number {
	const read = Math.max(rentAt(terms, 0), LEAST_READ_SHARE * rateAt(terms.rates, 0).write);
	return PRICE_IN_READS[terms.priority] * read;
}

/** Of one second. Where the cost is time, a request's price is its waiting already. */
export function waitingPrice(situation: Situation): number {
	return situation.unit === "seconds" ? 0 : priceOfUse(situation) / SECONDS_PER_USE;
}

/** Somebody who let the cache expire was away for long, so what the last run read is no longer fresh. */
export function lostUsesNow({ lostUses, exits, expired }: Situation, cached: number): number {
	return (cached === 0 || expired) && !exits ? Math.min(lostUses, USUAL_LOST_USES) : lostUses;
}

export function expectedUses(lostUses: number): number {
	const usual = USUAL_LOST_USES + ESTIMATE.weightWithin * (Math.min(lostUses, ESTIMATE.noise) - USUAL_LOST_USES);
	return OWN_SHARE * usual + ESTIMATE.weightBeyond * Math.max(lostUses - ESTIMATE.noise, 0);
}

export function lossOf(terms: Terms, droppedTokens: number, lostUses: number): number {
	const dropped = Math.max(droppedTokens, 0);
	return (priceOfUse(terms) * expectedUses(lostUses) * dropped) / (dropped + HALF_LOSS_TOKENS);
}

/** A result stays in view if the uses expected of it are worth more than writing it and re-reading it for `requests`. */
export function workingSetTerms(
	terms: Terms,
	messageTokens: number,
	requests: number = CARRIED_REQUESTS,
): { maxTokens: number; minNeedPerToken: number } {
	const rent = Math.min(requests, CARRIED_REQUESTS) * rentAt(terms, 0);
	return {
		maxTokens: Math.min(WORKING_SET_CAP[terms.priority], messageTokens * WORKING_SET_SHARE),
		minNeedPerToken: (rateAt(terms.rates, 0).write + rent) / priceOfUse(terms),
	};
}

/** In place of Pi's compaction a summary keeps as much as Pi would, and what half the price of its text pays for. */
export function keptInPisPlace({ rates, learned }: Terms, piKeeps: number): number {
	const { output, write } = rateAt(rates, 0);
	return piKeeps + (learned.summaryTokens * output) / write / 2;
}
