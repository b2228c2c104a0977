/** The decision before each expiry: let the cache lapse, refresh it, or write a summary and hold it. */
import { type Choice, cheapest } from "./choice.ts";
import type { Learned } from "./learning.ts";
import { waitingPrice } from "./loss.ts";
import { isWorthShrinking } from "./moves.ts";
import type { Outlook } from "./outlook.ts";
import { stillAway } from "./pauses.ts";
import { promptCost, type RateCard } from "./prices.ts";

export interface Break {
	awaySeconds: number;
	/** A slow tool, after which the run goes on for certain. */
	inRun: boolean;
	/** A headless session that has had one run, which is often all that it was started for. */
	oneOff: boolean;
	/** From one touch of the cache to the next decision. */
	intervalSeconds: number;
	/** What this break has cost so far. */
	spent: number;
	canRefresh: boolean;
	canSummarize: boolean;
	/** The cache may not lapse now if it can be kept. */
	mustKeep?: boolean;
	/** The size that a held summary would leave. */
	held?: number;
}

export type IdleMove = "lapse" | "refresh" | "summarize";

export interface IdleChoice extends Choice<IdleMove> {
	/** The expected cost from here on, the rest of the session included. */
	expected: number;
	affordable: boolean;
}

/** The budget ends a break's spending long before this many decisions. */
const STEPS = 48;
/** The chance that a one-off session is over when its run ends, beside the chance that any session is. */
const ONE_OFF_ENDS = 0.2;
/**
 * Spending while the user is away is a bet on odds that a few pauses have taught. Near break-even it gains nothing on
 * average and can lose in any one session, so it must promise this many times its price. A run's return is no bet.
 */
const STAKE_WEIGHT = 2;

/** Solves backwards over the expiries to come, with and without a new summary in hand. */
export function planBreak(outlook: Outlook, pause: Break): IdleChoice {
	const { rates, size, source } = outlook.situation;
	const refresh = promptCost(rates, size, size);
	const call = outlook.summaryCall(size);
	const mayWrite = pause.canSummarize && isWorthShrinking(outlook, outlook.floor);
	const asIs = returnCosts(outlook, pause.held);
	const written = returnCosts(outlook, outlook.floor);

	const weight = pause.inRun ? 1 : STAKE_WEIGHT;
	let later = { asIs: 0, written: 0 };
	let choice: Choice<IdleMove> | undefined;
	for (let step = STEPS; step >= 0; step--) {
		const { soon, ever } = returnChances(outlook, pause, step);
		const staysWarm = (warm: number, next: number): number | undefined =>
			step < STEPS ? soon * warm + (1 - soon) * next : undefined;
		const paying = (price: number, rest: number | undefined): number | undefined =>
			rest === undefined ? undefined : weight * price + rest;
		const refreshing = (warm: number, next: number): number | undefined =>
			pause.canRefresh ? paying(refresh, staysWarm(warm, next)) : undefined;

		const inHand = Math.min(ever * written.cold, refreshing(written.warm, later.written) ?? Infinity);
		// A cached summary reads the whole prefix, so it is a refresh as well.
		const afterCall = source === "cached" ? staysWarm(written.warm, later.written) : inHand;
		choice = cheapest({
			lapse: step === 0 && pause.mustKeep && pause.canRefresh ? undefined : ever * asIs.cold,
			refresh: refreshing(asIs.warm, later.asIs),
			summarize: mayWrite ? paying(call, afterCall) : undefined,
		});
		later = { asIs: choice.alternatives[0]?.cost ?? 0, written: inHand };
	}

	const { move, alternatives } = choice as Choice<IdleMove>;
	const price = { lapse: 0, refresh, summarize: call }[move];
	return { move, alternatives, expected: later.asIs, affordable: pause.spent + price <= breakBudget(rates, size) };
}

/** One break never spends more than the rewrite that it could save. */
export function breakBudget(rates: RateCard, size: number): number {
	return promptCost(rates, size, 0) - promptCost(rates, size, size);
}

/**
 * Whether an exit should wait for a summary that has run for this long, so that the next process starts from it.
 * A session that has had one run is often all that it was started for.
 */
export function isWorthFinishing(outlook: Outlook, seconds: number): boolean {
	const { situation } = outlook;
	const { learned, runs, size } = situation;
	const returns = runs > 1 ? 1 - stillAway(learned.pauses, Infinity) : 0;
	const delay = waitingPrice(situation) * Math.max(learned.summarySeconds - seconds, 0);
	return returns * (outlook.keeping(size) - outlook.shrinking(outlook.floor, size)) > delay;
}

/** The share of requests that come after a pause which outlasts the cache. */
export function coldShareOf({ pauses, requestsPerRun }: Learned, lifetimeSeconds: number): number {
	const never = stillAway(pauses, Infinity);
	return (stillAway(pauses, lifetimeSeconds) - never) / (1 - never) / requestsPerRun;
}

/** The cost from the user's return on, with a summary that leaves `after` or with none. */
function returnCosts(outlook: Outlook, after: number | undefined): { warm: number; cold: number } {
	const cold = outlook.keeping(0);
	return {
		warm: outlook.keeping(outlook.situation.size),
		cold: after === undefined ? cold : Math.min(cold, outlook.shrinking(after, 0)),
	};
}

/** For a user who is still away at this step: the chance of a return before the next one, and of any return. */
function returnChances({ situation }: Outlook, pause: Break, step: number): { soon: number; ever: number } {
	const { pauses } = situation.learned;
	const never = stillAway(pauses, Infinity);
	const seconds = pause.awaySeconds + step * pause.intervalSeconds;
	const now = stillAway(pauses, seconds);
	const over = pause.oneOff ? ONE_OFF_ENDS / (1 - ONE_OFF_ENDS) : 0;
	const open = pause.inRun ? now - never : now + over;
	if (open <= 0) return { soon: 0, ever: 1 };
	return { soon: (now - stillAway(pauses, seconds + pause.intervalSeconds)) / open, ever: (now - never) / open };
}
