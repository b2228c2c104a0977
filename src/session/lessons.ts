/** What a request shows of its server and of its cache. */
import type { AssistantMessage, Usage } from "@earendil-works/pi-ai";
import type { TokenUsage } from "../machine/index.ts";
import { type Tier, withHit, withSighting, withSpeeds } from "../policy/index.ts";
import { mayBeSelfHosted } from "../providers/self-hosted.ts";
import { LOCAL_SECONDS } from "../providers/tariff.ts";
import { lifetimeOf } from "./cache.ts";
import type { Metering } from "./input.ts";
import type { Profile } from "./profile.ts";
import type { Reduction } from "./reduction.ts";
import type { LastRequest, Turn } from "./state.ts";

/** In a smaller prefix, a system prompt cached by another session or a provider's minimum would pass for a result. */
export const TELLING_TOKENS = 8192;
/** Over less input or output than this, the fixed cost of a request would pass for slowness. */
const TIMED_TOKENS = { input: 2000, output: 100 };

/** The usage with the reads that a silent server does not report. It has the prefix, unless it took as long as reading it. */
export function readFromCache(
	usage: Usage,
	{ believes, learned }: Profile,
	prefix: LastRequest | undefined,
	firstSeconds: number,
): Usage {
	if (!believes.hidesCache || !prefix || usage.cacheRead + usage.cacheWrite > 0) return usage;
	const cacheRead = Math.min(prefix.tokens, usage.input);
	const each = Math.max(learned.inputSeconds ?? 0, LOCAL_SECONDS.input);
	const readItAll = prefix.tokens >= TELLING_TOKENS && firstSeconds > each * (usage.input - cacheRead / 2);
	return readItAll ? usage : { ...usage, cacheRead, input: usage.input - cacheRead };
}

/** A server's own timings go first. Otherwise the prompt is read until the first event, and the reply written after it. */
export function learnServer(
	r: Reduction,
	{ profile, startedAt }: Turn,
	reply: AssistantMessage,
	usage: TokenUsage,
	metering: Metering,
): void {
	const { now } = r.world;
	const { firstEventAt = now, server } = metering;
	const each = (ms: number, tokens: number, least: number): number | undefined =>
		tokens >= least ? ms / 1000 / tokens : undefined;
	const measured = {
		inputSeconds: each(firstEventAt - startedAt, usage.input + usage.cacheWrite, TIMED_TOKENS.input),
		outputSeconds: each(now - firstEventAt, usage.output, TIMED_TOKENS.output),
	};
	const speeds = server && Object.keys(server.speeds).length > 0 ? server.speeds : measured;
	r.learn(profile, (old) => withSpeeds(old, speeds));

	const { believes, model, learned } = profile;
	if (server && mayBeSelfHosted(model)) r.observe(profile, "selfHosted");
	// Only a service that bills by the token reports writes to its cache.
	else if (believes.selfHosted && reply.usage.cacheWrite > 0) r.observe(profile, "selfHosted", false);
	if (server?.unloads) r.observe(profile, "unloads");
	const mayHide = believes.hidesCache || learned.evidence.hidesCache !== undefined;
	if (mayHide && reply.usage.cacheRead + reply.usage.cacheWrite > 0) r.observe(profile, "hidesCache", false);
}

export interface Reading {
	by: "turn" | "refresh" | "summary";
	/** What the request extended, unchanged, and when it started. */
	prefix: LastRequest;
	startedAt: number;
	hit: boolean;
}

/** Only for a request that had every right to hit. A miss with a known cause says nothing about the cache. */
export function learnCache(r: Reduction, profile: Profile, { by, prefix, startedAt, hit }: Reading): void {
	const sighting = { seconds: (startedAt - prefix.at) / 1000, alive: hit, at: r.world.now };
	const tier: Tier = prefix.reportedTier ?? prefix.tier;
	// A summary request can miss for what it is, so its miss says nothing about time. Nor does the hit of a retry.
	if (hit ? !prefix.mayBeRenewed : by !== "summary") {
		r.learn(profile, (old) => ({
			...old,
			sightings: { ...old.sightings, [tier]: withSighting(old.sightings[tier], sighting) },
		}));
	}
	if (sighting.seconds >= lifetimeOf(prefix, profile).seconds) return;
	const belief = by === "turn" ? "missesTurns" : "missesOurs";
	r.learn(profile, (old) => withHit(old, hit));
	if (!hit || profile.learned.evidence[belief]) r.observe(profile, belief, !hit);
}

/** Whether the cache had most of a prefix. The system prompt alone is no hit: it is cached apart. */
export function isHit({ cacheRead }: TokenUsage, expected: number, fixed: number): boolean {
	return cacheRead >= Math.min((fixed + expected) / 2, expected * 0.9);
}
