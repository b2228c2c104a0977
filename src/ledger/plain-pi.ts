/** What Pi would do without us: when its warmer refreshes, and what its compaction sends and leaves. */
import {
	CACHE_WARMING_MAX_AGE_MS,
	CACHE_WARMING_MAX_IDLE_AGE_MS,
	evaluateCacheWarming,
	getCacheWarmingDelayMs,
	getPromptCacheTtlMs,
	isCacheWarmingReplayable,
} from "@earendil-works/pi-ai";
import { DEFAULT_COMPACTION_SETTINGS } from "@earendil-works/pi-coding-agent";
import { type Profile, promptTokens, rateCard } from "../extension/profile.ts";
import type { TokenUsage } from "../machine/index.ts";
import { rateAt } from "../policy/index.ts";
import type { Tier } from "../providers/index.ts";

export interface Gap {
	ms: number;
	inRun: boolean;
	thinking: boolean;
}

/** Both sides of a comparison are priced here, so that they differ only by their tokens and tiers. */
export function priceOf({ provider }: Profile, usage: Partial<TokenUsage>, tier: Tier = "short"): number {
	const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = usage;
	const rate = rateAt(rateCard(provider, tier), promptTokens({ input, output, cacheRead, cacheWrite }));
	return input * rate.input + output * rate.output + cacheRead * rate.read + cacheWrite * rate.write;
}

/** Pi asks for the long tier only when the environment says so. Where nobody can choose, it gets what we got. */
export function piTier({ provider }: Profile, ours: Tier): Tier {
	if (provider.longRetention === "none") return ours;
	return process.env.PI_CACHE_RETENTION === "long" ? "long" : "short";
}

/** How often Pi's warmer refreshes a prompt of this size in a gap, and for how long that keeps it. */
export function piWarming({ model, warming }: Profile, size: number, gap: Gap): { refreshes: number; ms: number } {
	const delay = getCacheWarmingDelayMs(getPromptCacheTtlMs(model, undefined) ?? 0);
	const warms =
		(warming === "idle" || (warming === "streaming" && gap.inRun)) &&
		isCacheWarmingReplayable(model, { reasoning: gap.thinking ? "medium" : undefined }) &&
		evaluateCacheWarming(model, size, gap.inRun ? "streaming" : "idle").action === "warm";
	if (!delay || !warms) return { refreshes: 0, ms: 0 };
	const horizon = gap.inRun ? CACHE_WARMING_MAX_AGE_MS : CACHE_WARMING_MAX_IDLE_AGE_MS;
	const refreshes = Math.floor(Math.min(gap.ms, horizon) / delay);
	return { refreshes, ms: refreshes * delay };
}

/** The recent messages that Pi's compaction keeps. It counts four characters as a token. */
export function piKeptChars({ tailIsUsers, tailTokens }: Profile): number {
	return 4 * (tailIsUsers ? tailTokens : DEFAULT_COMPACTION_SETTINGS.keepRecentTokens);
}
