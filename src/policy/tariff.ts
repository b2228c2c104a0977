/** The policy's only view of a provider: what its requests cost the user, and how long it keeps a prompt. */
import type { TokenUsage, Unit } from "../machine/index.ts";
import type { RateCard } from "./prices.ts";

export type Tier = "short" | "long";

export interface Lifetime {
	/** `Infinity` for a cache that lasts until another prompt takes its place. */
	seconds: number;
	source: "declared" | "reported" | "documented" | "estimated";
}

/** Token counts, and whatever else Pi or the provider said about their price. */
export interface BilledUsage extends TokenUsage {
	/** Tokens written at a price that Pi's usage leaves out. */
	longWrites?: number;
}

export interface Tariff {
	/** Costs in different units are never summed. */
	unit: Unit;
	rates(tier: Tier): RateCard;
	/** A compaction loses the cached system prompt too. */
	losesHead?: boolean;
	/** What the long tier keeps: the whole conversation, the system prompt and tools, or nothing to choose. */
	longCovers: "conversation" | "prefix" | "none";
	/** What the long tier adds to the price of a written token, in a prompt of this size. */
	longPremium(promptTokens: number): number;
	/** `reported` says that the provider named the tier, where we could only ask for it. */
	lifetime(tier: Tier, reported: boolean): Lifetime;
	/** The tier that a reply was billed at, if its usage shows that. */
	billedTier(usage: BilledUsage): Tier | undefined;
	cost(usage: BilledUsage, tier: Tier): number;
}

export const NO_USAGE: TokenUsage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function promptTokens({ input, cacheRead, cacheWrite }: TokenUsage): number {
	return input + cacheRead + cacheWrite;
}

/** The four counts alone, for a log or a card. */
export function tokenUsage({ input, output, cacheRead, cacheWrite }: TokenUsage): TokenUsage {
	return { input, output, cacheRead, cacheWrite };
}
