/** What is learned about one model and kept across sessions. Every update is a pure function of the old record. */
import type { Evidence } from "./beliefs.ts";
import { NO_PAUSES, type Pauses } from "./pauses.ts";
import type { Sighting } from "./survival.ts";

export interface Averages {
	/** For each byte, which in English is a character. */
	tokensPerChar: number;
	/** Tokens that a request adds to the one before. */
	growth: number;
	/** Between the requests of one run. */
	requestSeconds: number;
	requestsPerRun: number;
	summaryTokens: number;
	summarySeconds: number;
	/** What a native checkpoint costs, as a share of sending its context uncached. */
	checkpointShare: number;
}

export interface Learned extends Averages {
	pauses: Pauses;
	/** By cache tier. */
	sightings: Record<"short" | "long", readonly Sighting[]>;
	evidence: Evidence;
	/** Requests that were expected to read the cache, and those that did. Older ones count less. */
	hits?: { expected: number; read: number };
	/** Seconds to read an uncached token, and to write one. */
	inputSeconds?: number;
	outputSeconds?: number;
}

export type Speeds = Pick<Learned, "inputSeconds" | "outputSeconds">;

/** Round figures from published Pi sessions. */
export const PRIORS: Learned = {
	tokensPerChar: 0.3,
	growth: 1500,
	requestSeconds: 15,
	requestsPerRun: 12,
	summaryTokens: 4000,
	summarySeconds: 45,
	checkpointShare: 1,
	pauses: NO_PAUSES,
	sightings: { short: [], long: [] },
	evidence: {},
};

/** The weight of one sample: small where samples are many and noisy, large where they are few or exact. */
const STEP: Averages = {
	tokensPerChar: 0.5,
	growth: 0.02,
	requestSeconds: 0.05,
	requestsPerRun: 0.1,
	summaryTokens: 0.3,
	summarySeconds: 0.3,
	checkpointShare: 0.5,
};
/** These differ from one session to the next, so a session's first samples count for more. */
const PACE: readonly (keyof Averages)[] = ["growth", "requestSeconds", "requestsPerRun"];
/** Against a session's own pace, what was learned before counts as this many samples. */
const EARLIER_SAMPLES = 3;
const SPEED_STEP = 0.3;
/** One huge output or slow tool must not pass for a trend. */
const OUTLIER = 10;
/** About the last hundred requests count: enough to tell one miss in twenty, and a provider's bad day passes. */
const HITS_FADE = 0.99;
/** The provider's own chance of a hit counts as this many requests. */
const PRIOR_REQUESTS = 30;

/** `count` is how many such samples the session has had, these included. */
export function withSamples(learned: Learned, samples: Partial<Averages>, count: number = Infinity): Learned {
	const next = { ...learned };
	for (const [name, sample] of Object.entries(samples) as [keyof Averages, number][]) {
		if (!(sample > 0)) continue;
		const step = Math.max(STEP[name], PACE.includes(name) ? 1 / (EARLIER_SAMPLES + count) : 0);
		next[name] += step * (Math.min(sample, OUTLIER * learned[name]) - learned[name]);
	}
	return next;
}

/** The first sample stands alone: no prior fits both a laptop and a data centre. */
export function withSpeeds(learned: Learned, samples: Speeds): Learned {
	const next = { ...learned };
	for (const [name, sample] of Object.entries(samples) as [keyof Speeds, number][]) {
		const old = learned[name] ?? sample;
		if (sample > 0 && Number.isFinite(sample)) next[name] = old + SPEED_STEP * (Math.min(sample, OUTLIER * old) - old);
	}
	return next;
}

export function withHit(learned: Learned, hit: boolean): Learned {
	const { expected = 0, read = 0 } = learned.hits ?? {};
	return { ...learned, hits: { expected: expected * HITS_FADE + 1, read: read * HITS_FADE + Number(hit) } };
}

/** The chance that an unchanged prefix is read within its lifetime. */
export function hitChanceOf({ hits = { expected: 0, read: 0 } }: Learned, prior: number): number {
	return prior === 0 ? 0 : (hits.read + prior * PRIOR_REQUESTS) / (hits.expected + PRIOR_REQUESTS);
}
