// A provider's prices and lifetimes as the policy sees them: in the user's own unit, and corrected by what was learned.
import type { Usage } from "@earendil-works/pi-ai";
import {
	type BilledUsage,
	type Learned,
	type Lifetime,
	learnedLifetime,
	promptTokens,
	type RateCard,
	rateAt,
	type Sighting,
	type Tariff,
	type Tier,
} from "../policy/index.ts";
import type { Provider } from "./types.ts";

/** What a request costs the user. */
export type Currency = "money" | "quota" | "time";

/** A mid-sized model on one consumer GPU, until the server has shown its own speed. */
export const LOCAL_SECONDS = { input: 1 / 500, output: 1 / 25 };
/** A server finds a cached prefix at once. A long one still slows each new token a little. */
const LOCAL_READ_SHARE = 0.001;
const NO_EXPIRY: Lifetime = { seconds: Infinity, source: "documented" };
/** Ollama's default. Its users can change that, so it is only a guess. */
const UNLOADS: Lifetime = { seconds: 300, source: "estimated" };

/** `learned` should hold only the sightings that still count. */
export function tariffOf(provider: Provider, learned: Learned, currency: Currency, unloads = false): Tariff {
	return currency === "time"
		? inSeconds(learned, unloads ? UNLOADS : NO_EXPIRY)
		: atListedPrices(provider, learned, currency);
}

function corrected(stated: Lifetime, sightings: readonly Sighting[]): Lifetime {
	const seconds = learnedLifetime(sightings, stated.seconds, stated.source === "estimated" ? "guessed" : "stated");
	return seconds === stated.seconds ? stated : { seconds, source: "estimated" };
}

function atListedPrices(provider: Provider, learned: Learned, currency: Currency): Tariff {
	const { priced, tiers } = provider.rates();
	const allLong = tiers.map((rate) => ({ ...rate, write: rate.writeLong }));
	const rates = (tier: Tier): RateCard => (tier === "long" && provider.longRetention !== "prefix" ? allLong : tiers);
	const billedTier = (usage: BilledUsage): Tier | undefined => provider.reportedTier(usage as Usage);
	return {
		unit: !priced ? "tokens" : currency === "quota" ? "quota" : "usd",
		rates,
		losesHead: provider.losesHead,
		longCovers: provider.longRetention,
		longPremium: (tokens) => rateAt(tiers, tokens).writeLong - rateAt(tiers, tokens).write,
		lifetime: (tier, reported) => corrected(provider.lifetime(tier, reported), learned.sightings[tier]),
		billedTier,
		cost: (usage, tier) =>
			priced && "cost" in usage
				? provider.cost(usage as Usage, tier, usage.longWrites)
				: costAt(rates(billedTier(usage) ?? tier), usage),
	};
}

function inSeconds(learned: Learned, stated: Lifetime): Tariff {
	const { inputSeconds = LOCAL_SECONDS.input, outputSeconds = LOCAL_SECONDS.output } = learned;
	const read = inputSeconds * LOCAL_READ_SHARE;
	const card = [{ above: 0, input: inputSeconds, write: inputSeconds, read, output: outputSeconds }];
	return {
		unit: "seconds",
		rates: () => card,
		longCovers: "none",
		longPremium: () => 0,
		lifetime: () => corrected(stated, learned.sightings.short),
		billedTier: () => undefined,
		cost: (usage) => costAt(card, usage),
	};
}

function costAt(card: RateCard, usage: BilledUsage): number {
	const { input, output, read, write } = rateAt(card, promptTokens(usage));
	return usage.input * input + usage.output * output + usage.cacheRead * read + usage.cacheWrite * write;
}
