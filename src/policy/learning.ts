/** What is learned about one model and kept across sessions. Every update is a pure function of the old record. */
import { NO_PAUSES, type Pauses } from "./pauses.ts";
import type { Sighting } from "./survival.ts";

export interface Averages {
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

/** A session's own request, or one of ours beside it: a refresh or a cached summary. */
export type Reader = "turn" | "side";

export interface Learned extends Averages {
	pauses: Pauses;
	/** By cache tier. */
	sightings: Record<"short" | "long", readonly Sighting[]>;
	/** Predicted cache hits that failed in a row. */
	misses: Record<Reader, number>;
	/** Epoch milliseconds. Until then we do not count on reading this model's cache. */
	distrustedUntil: number;
	/** The relay refused our routing id. */
	routingRefused: boolean;
	/** Epoch milliseconds. The provider refused a refresh, so until then breaks are planned without one. */
	refreshRefusedUntil?: number;
	/** A request failed while another was running, so the server takes one at a time. */
	serial?: boolean;
	/** The server's replies show it to be one that people run themselves. */
	selfHosted?: boolean;
	/** Its chat template takes earlier reasoning out of the prompt at each new user message. */
	dropsReasoning?: boolean;
	/** The most that one request has added of late. */
	burst?: number;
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
	misses: { turn: 0, side: 0 },
	distrustedUntil: 0,
	routingRefused: false,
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
/** A burst is half forgotten after some thirty requests. */
const BURST_FADES = 0.98;
const SPEED_STEP = 0.3;
/** One huge output or slow tool must not pass for a trend. */
const OUTLIER = 10;
/** Providers miss at random now and then. A miss of ours is paid for nothing, so it takes fewer of them. */
export const MISS_LIMIT: Record<Reader, number> = { turn: 3, side: 2 };
/** Long enough for an outage to pass, and a wasted request an hour is little. */
const DISTRUST_MS = 60 * 60 * 1000;

/** `count` is how many such samples the session has had, these included. */
export function withSamples(learned: Learned, samples: Partial<Averages>, count: number = Infinity): Learned {
	const next = { ...learned };
	if (samples.growth && samples.growth > 0) next.burst = Math.max(samples.growth, BURST_FADES * (learned.burst ?? 0));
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

/** Checks a predicted cache hit against what the provider reported. */
export function withPrediction(learned: Learned, reader: Reader, hit: boolean, now: number): Learned {
	const misses = { ...learned.misses, [reader]: hit ? 0 : learned.misses[reader] + 1 };
	const keepsFailing = misses[reader] >= MISS_LIMIT[reader];
	// The session's own requests go on testing the cache for free, so their first hit ends the doubt that they raised.
	const recovered = hit && learned.misses[reader] >= MISS_LIMIT[reader];
	return {
		...learned,
		misses,
		distrustedUntil: keepsFailing ? now + DISTRUST_MS : recovered ? 0 : learned.distrustedUntil,
	};
}
