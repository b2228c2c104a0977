/** The price of lost context, which is what the `priority` setting chooses. */
import { MISS_LIMIT } from "./learning.ts";
import { rateAt } from "./prices.ts";
import type { Priority, Situation } from "./situation.ts";

/**
 * The price of needing something that is out of view, in tokens re-read. It stands for the recall, and for what the
 * model no longer knows to ask for. Re-reading is most of the bill on every model, so in this unit a priority strikes
 * the same balance on all of them. Balanced is about fourteen requests on a context of 100k tokens.
 */
const PRICE_IN_READS: Record<Priority, number> = { context: 10_000_000, balanced: 1_400_000, cost: 350_000 };
/** Later work mostly needs recent output, so the first tokens dropped are the dearest: this many carry half the loss. */
const HALF_LOSS_TOKENS = 5000;
/** A summary drops about one expected use. The estimate for one summary is noisy, so it moves the loss only a little. */
export const USUAL_LOST_USES = 1;
const ESTIMATE_WEIGHT = 0.2;
const MOST_LOST_USES = 2;
/** About how many requests a carried result is re-read before the next summary. */
const CARRIED_REQUESTS = 70;
/** Fixed caps, so that summaries never grow. They seldom bind: most results do not earn their place. */
const WORKING_SET_CAP: Record<Priority, number> = { context: 100_000, balanced: 50_000, cost: 50_000 };
/** Whatever is needed, a move must still free most of the context. */
const WORKING_SET_SHARE = 0.3;

type Terms = Pick<Situation, "rates" | "learned" | "priority">;

/** The price of re-reading a token. Where the cache keeps missing, every request pays to write it. */
export function rentAt({ rates, learned }: Terms, size: number): number {
	const { read, write } = rateAt(rates, size);
	return learned.misses.turn >= MISS_LIMIT.turn ? write : read;
}

function priceOfUse(terms: Terms): number {
	return PRICE_IN_READS[terms.priority] * rentAt(terms, 0);
}

export function lossOf(terms: Terms, droppedTokens: number, lostUses: number): number {
	const dropped = Math.max(droppedTokens, 0);
	const uses = USUAL_LOST_USES + ESTIMATE_WEIGHT * (Math.min(lostUses, MOST_LOST_USES) - USUAL_LOST_USES);
	return (priceOfUse(terms) * uses * dropped) / (dropped + HALF_LOSS_TOKENS);
}

/** A result stays in view if the uses expected of it are worth more than writing and re-reading it. */
export function workingSetTerms(terms: Terms, messageTokens: number): { maxTokens: number; minNeedPerToken: number } {
	return {
		maxTokens: Math.min(WORKING_SET_CAP[terms.priority], messageTokens * WORKING_SET_SHARE),
		minNeedPerToken: (rateAt(terms.rates, 0).write + CARRIED_REQUESTS * rentAt(terms, 0)) / priceOfUse(terms),
	};
}
