/** What we know of the provider's cache: the request that filled it, and how long it will last. */
import { billedSize, tokensOf } from "../context/weigh.ts";
import type { Evidence } from "../machine/index.ts";
import { type Lifetime, type RateCard, withMisses } from "../policy/index.ts";
import type { Profile } from "./profile.ts";
import type { Cache, LastRequest, State, World } from "./state.ts";

export interface CacheClock {
	lifetime: Lifetime;
	/** When to decide what to do about the expiry. All three are `Infinity` for a cache with no lifetime. */
	coolsAt: number;
	/** A timer that fires after this is late: a request would probably find the cache gone and pay to rewrite it. */
	lateAt: number;
	expiresAt: number;
}

/** As Pi's own warmer: act at 90% of the lifetime, and no closer to its end than ten seconds. */
const ACT_AT_SHARE = 0.9;
const LEAST_MARGIN_MS = 10_000;

/** The last request, if the next one to this model would extend it. */
export function cachedRequest({ last }: Cache, { key }: Profile): LastRequest | undefined {
	return last?.model === key && !last.edited ? last : undefined;
}

export function lifetimeOf({ reportedTier, tier }: LastRequest, { tariff }: Profile): Lifetime {
	return tariff.lifetime(reportedTier ?? tier, reportedTier !== undefined);
}

/** Undefined when nothing is believed to be cached for this model. */
export function clockOf(cache: Cache, profile: Profile): CacheClock | undefined {
	const last = cachedRequest(cache, profile);
	if (!last?.used) return undefined;
	const lifetime = lifetimeOf(last, profile);
	const ms = lifetime.seconds * 1000;
	const margin = ms === Infinity ? 0 : Math.min(Math.max(ms * (1 - ACT_AT_SHARE), LEAST_MARGIN_MS), ms / 2);
	const expiresAt = last.at + Math.round(ms);
	return { lifetime, coolsAt: Math.round(expiresAt - margin), lateAt: expiresAt - margin / 2, expiresAt };
}

export function isAlive(cache: Cache, { profile, now }: Pick<World, "profile" | "now">): boolean {
	return now < (clockOf(cache, profile)?.expiresAt ?? 0);
}

export function isTrusted({ believes }: Profile): boolean {
	return !believes.missesTurns && !believes.missesOurs;
}

/** Whether something changes the start of nearly every request in this run, or of each prompt's first. The next will miss too. */
export function keepsChanging({ misses, run, position }: State): "requests" | "prompts" | undefined {
	const changed = misses.filter(({ cause }) => ["tools", "system", "message", "tail"].includes(cause));
	// A session's first request cannot miss, and the last may be in flight.
	if (changed.filter((miss) => miss.run === run.count).length >= Math.max(run.requests - 2, 2)) return "requests";
	// A run's first request has not shown yet whether it missed.
	const shown = position.running && run.requests <= 1 ? run.count - 1 : run.count;
	return [0, 1].every((ago) => changed.some((miss) => miss.run === shown - ago)) ? "prompts" : undefined;
}

/** The tokens of the next request: the provider's own count for the last one, and an estimate of the rest. */
export function sizeNow(
	{ cache, run }: Pick<State, "cache" | "run">,
	{ context, profile }: Pick<World, "context" | "profile">,
): number {
	const last = cachedRequest(cache, profile);
	const size = billedSize(context, profile.meter) + run.unrecorded;
	return last && size >= last.size
		? last.tokens + tokensOf(size - last.size, profile.meter)
		: tokensOf(size, profile.meter);
}

export function fixedTokens(
	{ run }: Pick<State, "run">,
	{ context, profile }: Pick<World, "context" | "profile">,
): number {
	return tokensOf(context.fixed + run.unrecorded, profile.meter);
}

/** How many tokens the provider is expected to have. A lifetime that is only our guess is an even bet once it is over. */
export function expectedCached(cache: Cache, { profile, now }: Pick<World, "profile" | "now">): number {
	const [last, clock] = [cachedRequest(cache, profile), clockOf(cache, profile)];
	if (!last || !clock) return 0;
	if (now < clock.expiresAt) return last.tokens;
	const idleSeconds = (now - last.at) / 1000;
	const seenGone = profile.learned.sightings[last.tier].some(({ seconds, alive }) => !alive && seconds <= idleSeconds);
	return clock.lifetime.source === "estimated" && !seenGone ? last.tokens / 2 : 0;
}

/** How much of a request is still read from the cache after a new user message, such as the instruction for a summary. */
export function stableTokens(last: LastRequest, profile: Profile, fixed: number, now: number): number {
	const { believes, provider } = profile;
	const { beforeReasoning: earlier, number, tokens } = last;
	if (!earlier || !(believes.dropsReasoning || provider.dropsOldReasoning)) return tokens;
	if (provider.requestsInReach === undefined) return earlier.tokens;
	const isFound =
		number - earlier.number <= provider.requestsInReach && now - earlier.at < lifetimeOf(last, profile).seconds * 1000;
	// The system prompt has an entry of its own.
	return isFound ? earlier.tokens : fixed;
}

export function canRefresh(cache: Cache, profile: Profile): boolean {
	const last = cachedRequest(cache, profile);
	return Boolean(
		last?.payload && last.used && !profile.believes.refusesRefresh && profile.provider.refresh(last.payload),
	);
}

/** With the misses that a cache has by chance. Where it keeps missing, or shows none, each request pays in full. */
export function expectedRates({ last }: Cache, profile: Profile): RateCard {
	const own = last?.model === profile.key ? last : undefined;
	const misses = profile.believes.missesTurns;
	return withMisses(profile.tariff.rates(own?.reportedTier ?? own?.tier ?? "short"), misses ? 0 : profile.hitChance);
}

/** What every weighty step is logged with. */
export function evidenceOf(state: State, world: World): Evidence {
	const { key, tariff } = world.profile;
	const expiresAt = clockOf(state.cache, world.profile)?.expiresAt;
	return {
		model: key,
		unit: tariff.unit,
		contextTokens: sizeNow(state, world),
		expiresAt: expiresAt === Infinity ? undefined : expiresAt,
	};
}

/** For the steps after which the session has all that was charged so far. */
export function totalsOf({ profile, standing: { spent, baseline } }: World): Evidence {
	return { unit: profile.tariff.unit, spent, baseline };
}
