/** Checks our predictions against what the provider reported, and learns from it. */
import type { TokenUsage } from "../machine/index.ts";
import { promptTokens, type Tier, withPrediction, withSighting, withSpeeds } from "../policy/index.ts";
import type { ServerReport } from "../providers/self-hosted.ts";
import type { ModelRecord } from "../storage/learned.ts";
import { stableTokens } from "./cache.ts";
import { type Chore, learn, warn } from "./observation.ts";
import { isOn, type ModelScene } from "./scene.ts";
import type { LastRequest } from "./state.ts";

/** In a smaller prefix, a system prompt cached by another session or a provider's minimum would pass for a result. */
const TELLING_TOKENS = 8192;
/** Over less input or output than this, the fixed cost of a request would pass for slowness. */
const TIMED_TOKENS = { input: 2000, output: 100 };
/** A server's count of a prefix can differ from ours by the few tokens that its template puts around a message. */
const TEMPLATE_TOKENS = 64;
/** About the last hundred requests count: enough to tell one miss in twenty, and a provider's bad day passes. */
const HITS_FADE = 0.99;

/** What was seen of a reply while it streamed. */
export interface Metering {
	firstEventAt?: number;
	/** Tokens written at a price that Pi's usage leaves out. */
	longWrites?: number;
	/** For a provider that names the cache tier only in the stream. */
	tier?: Tier;
	server?: ServerReport;
}

export interface Reading {
	/** A prompt and a summary both end in a new user message. */
	kind: "prompt" | "turn" | "refresh" | "summary";
	/** What the request extended, as it stood when the request started. */
	prefix: LastRequest;
	startedAt: number;
	usage: TokenUsage;
}

export function cacheLessons(scene: ModelScene, { kind, prefix, startedAt, usage }: Reading): Chore[] {
	const { profile, now } = scene;
	const newMessage = kind === "prompt" || kind === "summary";
	if (newMessage && showsDroppedReasoning(prefix, usage) && profile.currency === "time") {
		return [learn(profile, (old) => ({ ...old, dropsReasoning: true }))];
	}
	const expected = newMessage ? stableTokens(scene, prefix) : prefix.tokens;
	if (expected < TELLING_TOKENS || !prefix.used || promptTokens(usage) === 0) return [];

	// The system prompt alone is no hit: it is cached apart.
	const fixed = (prefix.tokens * prefix.size.fixedChars) / prefix.size.chars;
	const alive = usage.cacheRead >= Math.min((fixed + expected) / 2, expected * 0.9);
	const sighting = { seconds: (startedAt - prefix.at) / 1000, alive };
	const tier = prefix.reportedTier ?? prefix.tier;
	const predicted = sighting.seconds < profile.tariff.lifetime(tier, prefix.reportedTier !== undefined).seconds;
	const reader = kind === "turn" || kind === "prompt" ? "turn" : "side";
	// A summary request can miss for what it is, so its miss says nothing about time.
	const telling = alive || kind !== "summary";
	const change = (old: ModelRecord): ModelRecord => ({
		...(predicted ? { ...withPrediction(old, reader, alive, now), hits: withHit(old, alive) } : old),
		...(telling && { sightings: { ...old.sightings, [tier]: withSighting(old.sightings[tier], sighting) } }),
	});
	if (!isOn(scene) || now >= change(profile.learned).distrustedUntil) return [learn(profile, change)];
	const message = `predicted cache hits keep failing on ${profile.key}. Refreshes and cached summaries stop there, and are tried again within an hour.`;
	return [learn(profile, change), warn(message, `distrust ${profile.key}`)];
}

function withHit({ hits = { expected: 0, read: 0 } }: ModelRecord, hit: boolean): ModelRecord["hits"] {
	return { expected: hits.expected * HITS_FADE + 1, read: hits.read * HITS_FADE + Number(hit) };
}

/** The hit ends just where the run's first reasoning began, and not where the request did. */
function showsDroppedReasoning({ tokens, beforeReasoning }: LastRequest, { cacheRead }: TokenUsage): boolean {
	const reasoningAt = beforeReasoning?.tokens ?? tokens;
	return tokens - cacheRead > 2 * TEMPLATE_TOKENS && Math.abs(cacheRead - reasoningAt) <= TEMPLATE_TOKENS;
}

/** A server's own timings go first. Otherwise the prompt is read until the first event, and the reply written after it. */
export function speedLessons(
	{ profile, now }: ModelScene,
	usage: TokenUsage,
	startedAt: number,
	metering: Metering,
): Chore[] {
	const { firstEventAt = now, server } = metering;
	const each = (ms: number, tokens: number, least: number): number | undefined =>
		tokens >= least ? ms / 1000 / tokens : undefined;
	const measured = {
		inputSeconds: each(firstEventAt - startedAt, usage.input + usage.cacheWrite, TIMED_TOKENS.input),
		outputSeconds: each(now - firstEventAt, usage.output, TIMED_TOKENS.output),
	};
	const speeds = server && Object.keys(server.speeds).length > 0 ? server.speeds : measured;
	return [learn(profile, (old) => ({ ...withSpeeds(old, speeds), ...(server && { selfHosted: true }) }))];
}
