/** What we know of the provider's cache: the request that filled it, and how long it will last. */
import { type Lifetime, promptTokens, type RateCard, withMisses } from "../policy/index.ts";
import type { Payload } from "../providers/index.ts";
import type { Observation } from "./observation.ts";
import { toTokens } from "./profile.ts";
import { hasModel, type ModelScene, type Scene } from "./scene.ts";
import type { Cache, LastRequest } from "./state.ts";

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

export function markEdited(cache: Cache): Cache {
	const { last, before } = cache;
	return { ...cache, last: last && { ...last, edited: true }, before: before && { ...before, edited: true } };
}

/** Changes what is known of one request, whether it is the last or the one before a request in flight. */
export function amended(cache: Cache, number: number, changes: Partial<LastRequest>): Cache {
	const amend = (request: LastRequest | undefined) =>
		request?.number === number ? { ...request, ...changes } : request;
	return { ...cache, last: amend(cache.last), before: amend(cache.before) };
}

/** The last request, if the next one to this model would extend it. */
export function cachedRequest({ state: { cache }, profile }: ModelScene): LastRequest | undefined {
	return cache.last?.model === profile.key && !cache.last.edited ? cache.last : undefined;
}

/** Undefined when nothing is believed to be cached for this model. */
export function clockOf(scene: ModelScene): CacheClock | undefined {
	const last = cachedRequest(scene);
	if (!last?.used) return undefined;
	const lifetime = scene.profile.tariff.lifetime(last.reportedTier ?? last.tier, last.reportedTier !== undefined);
	const ms = lifetime.seconds * 1000;
	const margin = ms === Infinity ? 0 : Math.min(Math.max(ms * (1 - ACT_AT_SHARE), LEAST_MARGIN_MS), ms / 2);
	const expiresAt = last.at + Math.round(ms);
	return { lifetime, coolsAt: Math.round(expiresAt - margin), lateAt: expiresAt - margin / 2, expiresAt };
}

export function isAlive(scene: Scene): boolean {
	return hasModel(scene) && scene.now < (clockOf(scene)?.expiresAt ?? 0);
}

/** For the log, which cannot hold an infinite time. */
export function expiryOf(scene: ModelScene): number | undefined {
	const expiresAt = clockOf(scene)?.expiresAt;
	return expiresAt === Infinity ? undefined : expiresAt;
}

export function isTrusted({ profile, now }: ModelScene): boolean {
	return now >= profile.learned.distrustedUntil;
}

/** The tokens of a context of this size: the provider's own count for the last request, and an estimate of the rest. */
export function estimate(scene: ModelScene, chars: number): number {
	const last = cachedRequest(scene);
	const known =
		last && chars >= last.size.chars
			? { tokens: last.tokens, chars: last.size.chars }
			: { tokens: 0, chars: -scene.state.unrecordedChars };
	return known.tokens + toTokens(scene.profile, chars - known.chars);
}

/** How much of a request is still read from the cache after a new user message, such as the instruction for a summary. */
export function stableTokens({ profile, now }: ModelScene, last: LastRequest): number {
	const { learned, provider, tariff } = profile;
	const { beforeReasoning: earlier, number, tokens, size, reportedTier, tier } = last;
	if (!earlier || !(learned.dropsReasoning || provider.dropsOldReasoning)) return tokens;
	if (provider.requestsInReach === undefined) return earlier.tokens;
	const { seconds } = tariff.lifetime(reportedTier ?? tier, reportedTier !== undefined);
	const isFound = number - earlier.number <= provider.requestsInReach && now - earlier.at < seconds * 1000;
	// The system prompt has an entry of its own.
	return isFound ? earlier.tokens : Math.round((tokens * size.fixedChars) / size.chars);
}

/** The last request with the least output, where that would renew its cache. */
export function refreshPayload(scene: ModelScene): Payload | undefined {
	const { provider, learned } = scene.profile;
	const last = cachedRequest(scene);
	const refused = scene.now < (learned.refreshRefusedUntil ?? 0);
	return last?.payload && last.used && !refused ? provider.refresh(last.payload) : undefined;
}

export function observeExpiry(scene: Scene): Observation | undefined {
	return scene.position.cache !== "cold" && !isAlive(scene) ? { event: { type: "expire" } } : undefined;
}

/** Tells the statechart that the cache is alive, if its clock says so. */
export function observeWarmth(scene: Scene): Observation | undefined {
	if (!hasModel(scene) || !isAlive(scene)) return undefined;
	return { event: { type: "warmed" }, evidence: { expiresAt: expiryOf(scene) } };
}

/** A request on the prefix of `last` went out at `at`, which restarts the cache's clock. */
export function observeRenewal({ state }: Scene, last: LastRequest, at: number): Observation {
	return { seen: { cache: amended(state.cache, last.number, { at: Math.max(last.at, at) }) }, next: [observeWarmth] };
}

/** Puts the clock back if that request never reached the provider, and nothing has renewed the cache since. */
export function unlessLost(
	cache: Cache,
	last: LastRequest,
	at: number,
	usage: Parameters<typeof promptTokens>[0],
): Cache {
	const current = [cache.last, cache.before].find((request) => request?.number === last.number);
	return promptTokens(usage) === 0 && current?.at === at ? amended(cache, last.number, { at: last.at }) : cache;
}

/** How many tokens the provider is expected to have. A lifetime that is only our guess is an even bet once it is over. */
export function expectedCached(scene: ModelScene): number {
	const last = cachedRequest(scene);
	const clock = clockOf(scene);
	if (!last || !clock) return 0;
	if (scene.now < clock.expiresAt) return last.tokens;
	const idleSeconds = (scene.now - last.at) / 1000;
	const seenGone = scene.profile.learned.sightings[last.tier].some(
		({ seconds, alive }) => !alive && seconds <= idleSeconds,
	);
	return clock.lifetime.source === "estimated" && !seenGone ? last.tokens / 2 : 0;
}

export function ratesOf(scene: ModelScene): RateCard {
	const last = cachedRequest(scene);
	return scene.profile.tariff.rates(last?.reportedTier ?? last?.tier ?? "short");
}

/** With the misses that a best-effort cache has by chance. */
export function expectedRates(scene: ModelScene): RateCard {
	return withMisses(ratesOf(scene), scene.profile.hitChance);
}
