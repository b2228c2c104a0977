/** The numbers that every decision starts from. Sizes are tokens. */
import type { Source, Unit } from "../machine/index.ts";
import type { Learned } from "./learning.ts";
import type { RateCard } from "./prices.ts";

export type Priority = "context" | "balanced" | "cost";

export interface Situation {
	rates: RateCard;
	/** The rates of the model that writes plain summaries. */
	plainRates: RateCard;
	learned: Learned;
	priority: Priority;
	/** The context as it is. */
	size: number;
	/** The system prompt and tools, which no move removes. */
	fixed: number;
	/** What a summary keeps beside its narrative: the recent messages, the working set and the other additions. */
	kept: number;
	/** How often the results that a move now would drop are expected to be needed again. */
	lostUses: number;
	/** Where the context has to shrink: at Pi's threshold, or above it in a window that is too small for that. */
	ceiling: number;
	minSize: number;
	maxSize: number;
	/** How a summary would be written now. */
	source: Source;
	/** The requests and runs of the session so far. */
	requests: number;
	runs: number;
	/** What the rates are in. */
	unit?: Unit;
	/** The most that a summary keeps, unless more than that arrives while it is written. */
	keptAtMost?: number;
	/** The share of the messages that folding can take out, and how much of that would stay all the same. */
	fold?: { share: number; kept: number };
	/** A summary can be written while the work goes on. Default: true. */
	ahead?: boolean;
	/** The process ends with its run. */
	exits?: boolean;
	/** The cache's lifetime has passed, although the provider may still have it. */
	expired?: boolean;
	/** The share of requests that follow a break in which nothing keeps the cache. */
	coldShare?: number;
}

/** A move that frees less than this share of the messages would only be followed by another. */
export const LEAST_GAIN = 0.15;
/** One round of large outputs. Pi caps a result at 50 KB, some 16k tokens. */
const BURST = 16_000;
/** Even a young session has about a run or two ahead of it. */
const SHORTEST_HORIZON = 20;
/** Published sessions go on about as long again as they have lasted. They were chosen for their length, so expect less. */
const LASTS_AGAIN = 0.6;

/** The context right after a summary. */
export function floorOf({ fixed, kept, learned }: Situation): number {
	return fixed + learned.summaryTokens + kept;
}

/** How much the context may grow while a summary is written, with room for twice the usual and a burst. */
export function leadOf(situation: Situation): number {
	const { learned, ceiling } = situation;
	const usual = learned.growth * requestsPerSummary(situation);
	return Math.min(2 * usual + Math.max(BURST, learned.burst ?? 0), ceiling / 3);
}

export function requestsPerSummary({ learned }: Situation): number {
	return learned.summarySeconds / learned.requestSeconds;
}

export function isNearCeiling(situation: Situation, size: number): boolean {
	return size + leadOf(situation) >= situation.ceiling;
}

/** At the ceiling, or at the user's cap. */
export function isDue({ ceiling, maxSize }: Situation, size: number): boolean {
	return size >= Math.min(ceiling, maxSize);
}

export function isWorthIt({ fixed }: Pick<Situation, "fixed">, size: number, after: number): boolean {
	return after < size && after - fixed <= (size - fixed) * (1 - LEAST_GAIN);
}

/**
 * The requests still to come. The longer a session has lasted, the longer it tends to go on. One that is still in
 * its first run may be a single task, which ends with that run.
 */
export function horizonOf({ requests, runs }: Situation | Pick<Situation, "requests" | "runs">): number {
	return Math.max(SHORTEST_HORIZON, LASTS_AGAIN * (runs > 1 ? requests : requests / 2));
}
