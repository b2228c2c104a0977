/** What each way of going on from a context of some size costs, and where it leads. outlook.ts chains them. */
import { lossOf, rentAt, waitingPrice } from "./loss.ts";
import { promptCost, rateAt, uncachedCost } from "./prices.ts";
import { floorOf, horizonOf, leadOf, requestsPerSummary, type Situation } from "./situation.ts";

/** The summary instruction, which is never cached. */
const INSTRUCTION = 500;
/** A plain request cuts each tool result short, which leaves about half of a context. */
const PLAIN_SHARE = 0.5;
/** That a burst comes while a summary is written: about one round in eight has large outputs, and it takes three. */
const BURST_CHANCE = 0.35;

export interface Step {
	cost: number;
	/** The chance that the session gets as far as the request that ends the step. */
	lasts: number;
	/** The size of that request. */
	after: number;
}

/** So many more requests, from a context of this size. */
export function goingOn(situation: Situation, size: number, requests: number): Step {
	const { rates, learned, coldShare = 0 } = situation;
	const horizon = horizonOf(situation);
	const lasts = Math.exp(-requests / horizon);
	const mean = size + (learned.growth * (requests - 1)) / 2;
	const { read, write } = rateAt(rates, mean);
	const each = rentAt(situation, mean) * mean + (write - read) * (learned.growth + coldShare * mean);
	return { cost: ((1 - lasts) / (1 - Math.exp(-1 / horizon))) * each, lasts, after: size + learned.growth * requests };
}

/** The request that goes out on a context shrunk from `size` to `after`. An edit rewrites every message. */
export function rewriting(situation: Situation, size: number, after: number, cached: number, lostUses: number): number {
	const { rates, fixed } = situation;
	return promptCost(rates, after, Math.min(cached, fixed)) + lossOf(situation, size - after, lostUses);
}

export function summaryCall({ rates, plainRates, source, fixed, learned }: Situation, size: number): number {
	if (source === "plain") return uncachedCost(plainRates, (size - fixed) * PLAIN_SHARE, learned.summaryTokens);
	return promptCost(rates, size + INSTRUCTION, size) + rateAt(rates, size).output * learned.summaryTokens;
}

/** The size that folding a context of this size would leave. */
export function foldedSize({ fold, fixed }: Situation, size: number): number {
	return fold ? size - Math.max(0, fold.share * (size - fixed) - fold.kept) : size;
}

/** A summary that starts at this size. The work goes on meanwhile, until it has to wait at the ceiling or at an exit. */
export function summarizing(situation: Situation, size: number, lostUses: number): Step {
	const { learned, ceiling, ahead = true } = situation;
	const room = ahead ? Math.max(ceiling - size, 0) : 0;
	const meanwhile = goingOn(situation, size, Math.min(requestsPerSummary(situation), room / learned.growth));
	const after = landingSize(situation, meanwhile.after - size);
	const waited = Math.max(shareAtCeiling(situation, room), shareAtExit(situation)) * learned.summarySeconds;
	const start = summaryCall(situation, size) + waitingPrice(situation) * waited;
	const applied = rewriting(situation, meanwhile.after, after, size, lostUses);
	return { cost: start + meanwhile.cost + meanwhile.lasts * applied, lasts: meanwhile.lasts, after };
}

/** All that arrives while a summary is written stays. It displaces the working set only where that is at its limit. */
function landingSize(situation: Situation, arrived: number): number {
	const { kept, keptAtMost = Infinity } = situation;
	return floorOf(situation) - kept + Math.max(arrived, Math.min(kept + arrived, Math.max(kept, keptAtMost)));
}

/** How much of a summary's time is spent waiting at the ceiling: for certain at the usual growth, or after a burst. */
function shareAtCeiling(situation: Situation, room: number): number {
	const usual = situation.learned.growth * requestsPerSummary(situation);
	const certain = Math.max(1 - room / usual, 0);
	return certain + (1 - certain) * BURST_CHANCE * Math.max(1 - room / leadOf(situation), 0);
}

/** The same for a process that exits with its run, which is as likely to end at one request as at the next. */
function shareAtExit(situation: Situation): number {
	const runs = requestsPerSummary(situation) / situation.learned.requestsPerRun;
	return situation.exits ? 1 - (1 - Math.exp(-runs)) / runs : 0;
}
