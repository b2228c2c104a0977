/** What a request costs. The unit is a dollar, or one input token for a model without prices. */

/** Prices a token, for prompts of more than `above` tokens. */
export interface Rate {
	above: number;
	input: number;
	output: number;
	read: number;
	write: number;
}

/** Ascending by `above`, from 0. */
export type RateCard<R extends Rate = Rate> = readonly R[];

/** A long-context tier reprices the whole request, not only the tokens above it. */
export function rateAt<R extends Rate>(card: RateCard<R>, promptTokens: number): R {
	const rate = card.findLast(({ above }) => promptTokens > above) ?? card[0];
	if (!rate) throw new RangeError("Expected at least one rate, got an empty card");
	return rate;
}

/** Sending a prompt of which `cached` tokens are read and the rest is written. */
export function promptCost(card: RateCard, tokens: number, cached: number): number {
	const { read, write } = rateAt(card, tokens);
	const hit = Math.min(cached, tokens);
	return read * hit + write * (tokens - hit);
}

/** A request that neither reads nor writes the cache. */
export function uncachedCost(card: RateCard, tokens: number, outputTokens: number): number {
	const { input, output } = rateAt(card, tokens);
	return input * tokens + output * outputTokens;
}

/** The expected prices where the cache is only hit with this chance. */
export function withMisses(card: RateCard, hitChance: number): RateCard {
	return card.map((rate) => ({ ...rate, read: hitChance * rate.read + (1 - hitChance) * rate.write }));
}
