/** The decision before each expiry: let the cache lapse, refresh it, or write a summary and hold it. */
import type { Weighed } from "../context/piece.ts";
import { type Choice, cheapest } from "./choice.ts";
import { bidsOf, type Way } from "./choose.ts";
import { type Economy, leastGain } from "./economy.ts";
import { type Pauses, stillAway } from "./pauses.ts";
import { promptCost } from "./prices.ts";

export interface Break {
	pauses: Pauses;
	awaySeconds: number;
	/** From one touch of the cache to the next decision. */
	intervalSeconds: number;
	/** A slow tool, after which the run goes on for certain. */
	inRun: boolean;
	/** A headless session that has had one run, which is often all that it was started for. */
	oneOff: boolean;
	canRefresh: boolean;
	/** The cache may not lapse now if it can be kept. */
	mustKeep?: boolean;
}

/** What the return will cost with the cache and without it, less what the best rewrite then gains. */
export interface Return {
	warm: number;
	cold: number;
}

/** A summary that could be written now. One from the cache is a refresh as well. */
export interface Writing extends Return {
	price: number;
	refreshes: boolean;
}

export type IdleMove = "lapse" | "refresh" | "summarize";

/** The budget ends a break's spending long before this many decisions. */
const STEPS = 48;
/** The chance that a one-off session is over when its run ends, beside the chance that any session is. */
const ONE_OFF_ENDS = 0.2;
/**
 * Spending while the user is away is a bet on odds that a few pauses have taught. Near break-even it gains nothing on
 * average and can lose in any one session, so it must promise this many times its price. A run's return is no bet.
 */
const STAKE_WEIGHT = 1.5;

export function returnOf(pieces: readonly Weighed[], economy: Economy, ways: readonly Way[]): Return {
	const costWith = (cached: number): number => {
		const [best] = bidsOf(pieces, { ...economy, cached }, ways);
		return promptCost(economy.rates, economy.size, cached) - Math.max(best?.gain ?? 0, 0);
	};
	return { warm: costWith(economy.size), cold: costWith(0) };
}

/** Solves backwards over the expiries to come, with and without a new summary in hand. */
export function planBreak(economy: Economy, pause: Break, asIs: Return, writing?: Writing): Choice<IdleMove> {
	const refresh = promptCost(economy.rates, economy.size, economy.size);
	const weight = pause.inRun ? 1 : STAKE_WEIGHT;
	let later = { asIs: 0, written: 0 };
	let costs: Record<IdleMove, number | undefined> = { lapse: 0, refresh: undefined, summarize: undefined };
	for (let step = STEPS; step >= 0; step--) {
		const { soon, ever } = returnChances(pause, step);
		const staysWarm = (warm: number, next: number): number =>
			step < STEPS ? soon * warm + (1 - soon) * next : Infinity;
		const refreshing = (warm: number, next: number): number =>
			pause.canRefresh ? weight * refresh + staysWarm(warm, next) : Infinity;
		const inHand = writing ? Math.min(ever * writing.cold, refreshing(writing.warm, later.written)) : 0;
		const afterWriting = writing?.refreshes ? staysWarm(writing.warm, later.written) : inHand;
		costs = {
			lapse: ever * asIs.cold,
			refresh: pause.canRefresh ? refreshing(asIs.warm, later.asIs) : undefined,
			summarize: writing && weight * writing.price + afterWriting,
		};
		later = { asIs: cheapest(costs).alternatives[0]?.cost ?? 0, written: inHand };
	}
	const { alternatives } = cheapest(costs);
	const toll = pause.mustKeep && pause.canRefresh ? -Infinity : leastGain(economy.unit);
	return { alternatives, move: cheapest({ ...costs, lapse: (costs.lapse ?? 0) - toll }).move };
}

/** One break never spends more than the rewrite that it could save, unless Pi's own warmer would. */
export function breakBudget({ rates, size }: Economy): number {
	return promptCost(rates, size, 0) - promptCost(rates, size, size);
}

/** For a user who is still away at this step: the chance of a return before the next one, and of any return. */
function returnChances(pause: Break, step: number): { soon: number; ever: number } {
	const { pauses } = pause;
	const never = stillAway(pauses, Infinity);
	const seconds = pause.awaySeconds + step * pause.intervalSeconds;
	const now = stillAway(pauses, seconds);
	const over = pause.oneOff ? ONE_OFF_ENDS / (1 - ONE_OFF_ENDS) : 0;
	const open = pause.inRun ? now - never : now + over;
	if (open <= 0) return { soon: 0, ever: 1 };
	return { soon: (now - stillAway(pauses, seconds + pause.intervalSeconds)) / open, ever: (now - never) / open };
}
