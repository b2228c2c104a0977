/** The numbers that every decision starts from. Sizes are tokens. */
import type { Source } from "../machine/index.ts";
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
	/** Where Pi compacts. */
	ceiling: number;
	minSize: number;
	maxSize: number;
	/** How a summary would be written now. */
	source: Source;
	/** The requests and runs of the session so far. */
	requests: number;
	runs: number;
}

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
export function leadOf({ learned, ceiling }: Situation): number {
	const usual = (learned.growth * learned.summarySeconds) / learned.requestSeconds;
	return Math.min(2 * usual + BURST, ceiling / 3);
}

/**
 * The requests still to come. The longer a session has lasted, the longer it tends to go on. One that is still in
 * its first run may be a single task, which ends with that run.
 */
export function horizonOf({ requests, runs }: Situation): number {
	return Math.max(SHORTEST_HORIZON, LASTS_AGAIN * (runs > 1 ? requests : requests / 2));
}
