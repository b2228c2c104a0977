import type { ModelLimits, SimUsage } from "./types.ts";

export const NO_USAGE: SimUsage = { input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 };

/** The price of a cache write, as a multiple of the input price. */
export interface WritePrices {
	short: number;
	long: number;
}

/** What a response says of its usage, if that is not what was billed. */
export function misreported(usage: SimUsage, multiple: number, hidesCache: boolean): SimUsage | undefined {
	if (multiple === 1 && !hidesCache) return undefined;
	const times = (tokens: number): number => Math.round(tokens * multiple);
	const { input, cacheRead, cacheWrite, cacheWriteLong, output } = usage;
	if (hidesCache) return { ...NO_USAGE, input: times(input + cacheRead + cacheWrite), output };
	const writes = { cacheWrite: times(cacheWrite), cacheWriteLong: times(cacheWriteLong) };
	return { input: times(input), cacheRead: times(cacheRead), ...writes, output };
}

/** US dollars. Past a long-context threshold the whole request pays that tier's prices. */
export function bill(usage: SimUsage, cost: ModelLimits["cost"], write: WritePrices): number {
	const prompt = usage.input + usage.cacheRead + usage.cacheWrite;
	const prices = cost.tiers?.findLast((tier) => prompt > tier.inputTokensAbove) ?? cost;
	const written = (usage.cacheWrite - usage.cacheWriteLong) * write.short + usage.cacheWriteLong * write.long;
	// A catalog that lists no price for a read promises no discount.
	const read = prices.cacheRead || prices.input;
	return ((usage.input + written) * prices.input + usage.cacheRead * read + usage.output * prices.output) / 1e6;
}
