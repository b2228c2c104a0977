// Pi's catalog prices, with what it gets wrong about cache writes put right.
import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import type { Provider, Rates, RateTier } from "../types.ts";

type CatalogRates = Pick<Model<Api>["cost"], "input" | "output" | "cacheRead" | "cacheWrite">;

export interface LongTier {
	/** The price of a long write, as a multiple of the input price. */
	multiple: number;
	/** Whether a request for the long tier pays that for all of its writes. */
	coversAllWrites: boolean;
}

/** The 1-hour cache, which costs the same at Anthropic and Moonshot. */
export const HOUR_TIER: LongTier = { multiple: 2, coversAllWrites: true };
/** The ratios that most priced models have, for weighing a subscription or local model in input tokens. */
const TYPICAL: CatalogRates = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 };
const CATALOG_UNIT = 1_000_000;

export function pricing(model: Model<Api>, long?: LongTier): Pick<Provider, "rates" | "cost"> {
	return {
		rates: () => ratesOf(model, long),
		cost(usage, tier, longWrites) {
			if (usage.cost.totalFromProvider) return usage.cost.total;
			const { priced, tiers } = ratesOf(model, long);
			const assumed = tier === "long" && long?.coversAllWrites ? usage.cacheWrite : 0;
			return priced ? bill(usage, tiers, longWrites ?? usage.cacheWrite1h ?? assumed) : 0;
		},
	};
}

function ratesOf({ cost }: Model<Api>, long: LongTier | undefined): Rates {
	if (cost.input <= 0) return { priced: false, tiers: [mend(TYPICAL, 0, 1, long)] };
	const higher = (cost.tiers ?? []).map((tier) => mend(tier, tier.inputTokensAbove, CATALOG_UNIT, long));
	return { priced: true, tiers: [mend(cost, 0, CATALOG_UNIT, long), ...higher.sort((a, b) => a.above - b.above)] };
}

/** A cache price of 0 in the catalog means "no price of its own": those tokens are billed as input. */
function mend(rates: CatalogRates, above: number, unit: number, long: LongTier | undefined): RateTier {
	const input = rates.input / unit;
	const write = rates.cacheWrite / unit || input;
	const writeLong = long ? input * long.multiple : write;
	return { above, input, output: rates.output / unit, read: rates.cacheRead / unit || input, write, writeLong };
}

function bill(usage: Usage, tiers: RateTier[], longWrites: number): number {
	const prompt = usage.input + usage.cacheRead + usage.cacheWrite;
	const rate = tiers.reduce((chosen, tier) => (prompt > tier.above ? tier : chosen));
	const long = Math.min(longWrites, usage.cacheWrite);
	const output = usage.output * rate.output;
	const writes = (usage.cacheWrite - long) * rate.write + long * rate.writeLong;
	// Only Pi knows the service tier or fallback model that answered. Its price for the output shows the factor.
	const factor = output > 0 && usage.cost.output > 0 ? usage.cost.output / output : 1;
	return factor * (usage.input * rate.input + usage.cacheRead * rate.read + writes + output);
}
