/** Checks our predictions against the usage that the provider reported, and learns from it. */
import type { Usage } from "@earendil-works/pi-ai";
import { type Averages, withPause, withPrediction, withSamples, withSighting } from "../policy/index.ts";
import { isTrusted } from "./assess.ts";
import type { Sent } from "./cache-watch.ts";
import type { Engine } from "./engine.ts";
import { lifetimeOf, type Profile, promptTokens } from "./profile.ts";

/** In a smaller prefix, a system prompt cached by another session or a provider's minimum would pass for a result. */
const TELLING_TOKENS = 8192;

export function learn(engine: Engine, { key }: Profile, samples: Partial<Averages>): void {
	engine.learned.update(key, (old) => withSamples(old, samples));
}

export function learnPause(engine: Engine, { key }: Profile, seconds: number): void {
	engine.learned.update(key, (old) => ({ ...old, pauses: withPause(old.pauses, seconds) }));
}

/** Whether a request found `prefix` in the cache. The system prompt alone is no hit: it is cached apart. */
function foundCached(prefix: Sent, usage: Usage): boolean {
	const fixed = (prefix.tokens * prefix.fixedChars) / prefix.chars;
	return usage.cacheRead >= (fixed + prefix.tokens) / 2 || usage.cacheRead >= prefix.tokens * 0.9;
}

/** `prefix` is what the request extended, as it stood when the request started. */
export function learnCache(
	engine: Engine,
	profile: Profile,
	request: { kind: "turn" | "refresh" | "summary"; prefix: Sent; startedAt: number; usage: Usage },
): void {
	const { kind, prefix, startedAt, usage } = request;
	if (prefix.tokens < TELLING_TOKENS || !prefix.used || promptTokens(usage) === 0) return;
	const sighting = { seconds: (startedAt - prefix.at) / 1000, alive: foundCached(prefix, usage) };
	const tier = prefix.reportedTier ?? prefix.tier;
	const predicted = sighting.seconds < lifetimeOf(profile, tier, prefix.reportedTier !== undefined).seconds;
	const reader = kind === "turn" ? "turn" : "side";
	// A summary request can miss for what it is, as on a bridge that cannot fork, so its miss says nothing about time.
	const telling = sighting.alive || kind !== "summary";
	const now = Date.now();
	engine.learned.update(profile.key, (old) => ({
		...(predicted ? withPrediction(old, reader, sighting.alive, now) : old),
		...(telling && { sightings: { ...old.sightings, [tier]: withSighting(old.sightings[tier], sighting) } }),
	}));
	if (engine.isOn && !isTrusted({ ...profile, learned: engine.learned.get(profile.key) })) {
		const message = `predicted cache hits keep failing on ${profile.key}. Refreshes and cached summaries stop there, and are tried again within an hour.`;
		engine.tellOnce(`distrust ${profile.key}`, message, "warning");
	}
}
