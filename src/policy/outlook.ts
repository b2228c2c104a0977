/**
 * The one rule. A move costs what it spends now, plus the waiting that it causes, plus what it loses from view, plus
 * the expected cost of the rest of the session from the size that it leaves. In that rest, every request re-reads the
 * context, and the context shrinks again whenever and however that is cheapest. docs/decisions.md explains it.
 */
import { lostUsesNow, USUAL_LOST_USES } from "./loss.ts";
import { promptCost } from "./prices.ts";
import { floorOf, isDue, isNearCeiling, isWorthIt, type Situation } from "./situation.ts";
import { foldedSize, goingOn, rewriting, type Step, summarizing, summaryCall } from "./steps.ts";

/** Sizes are compared in steps of 4%, or of one request if that is more. Cost is flat near its least. */
const STEP_SHARE = 0.04;
/** A share of an empty context is no step at all. */
const LEAST_STEP = 100;
/** The costs have settled when a round changes them by less than this share. The limit is for absurd inputs. */
const SETTLED = 1e-5;
const MOST_ROUNDS = 1000;

export class Outlook {
	readonly situation: Situation;
	readonly floor: number;
	#rest: ((size: number) => number) | undefined;

	constructor(situation: Situation) {
		this.situation = situation;
		this.floor = floorOf(situation);
	}

	/** The rest of the session, after a request of this size. */
	from(size: number): number {
		this.#rest ??= restOfSession(this.situation);
		return this.#rest(size);
	}

	/** The next request on the context as it is, and all that follows. */
	keeping(cached: number): number {
		const { rates, size } = this.situation;
		return promptCost(rates, size, cached) + this.from(size);
	}

	/** The next request on a context that was shrunk to `after`, and all that follows. */
	shrinking(after: number, cached: number): number {
		const { situation } = this;
		return rewriting(situation, situation.size, after, cached, lostUsesNow(situation, cached)) + this.from(after);
	}

	/** A summary that starts now, and all that follows. */
	summarizing(): number {
		const { cost, lasts, after } = summarizing(this.situation, this.situation.size, this.situation.lostUses);
		return cost + lasts * this.from(after);
	}

	summaryCall(size: number): number {
		return summaryCall(this.situation, size);
	}
}

/** From the smallest context to the first one that has to shrink, with the present size among them. */
function sizesOf({ size, fixed, ceiling, maxSize, learned }: Situation): number[] {
	const stepAt = (at: number): number => Math.max(at * STEP_SHARE, learned.growth, LEAST_STEP);
	const sizes = [size];
	for (let at = size; at > Math.max(fixed, 0); sizes.unshift(at)) at = Math.max(at - stepAt(at), 0);
	const last = Math.max(Math.min(ceiling, maxSize), size + 1);
	for (let at = size; at < last; sizes.push(at)) at += stepAt(at);
	return sizes;
}

/** What can be done about a request of this size. Each step includes that request. */
function stepsAt(situation: Situation, size: number): Step[] {
	const { priority, minSize, ahead = true } = situation;
	const lostUses = Math.max(situation.lostUses, USUAL_LOST_USES);
	const due = isDue(situation, size);
	const allowed = due || isNearCeiling(situation, size) || (size >= minSize && priority !== "context");
	const after = foldedSize(situation, size);
	const shrinks = [
		...(allowed ? [{ cost: rewriting(situation, size, after, size, lostUses), lasts: 1, after }] : []),
		...(due || (allowed && ahead) ? [summarizing(situation, size, lostUses)] : []),
	].filter((step) => isWorthIt(situation, size, step.after));
	const keep = { cost: goingOn(situation, size, 1).cost, lasts: 1, after: size };
	return due && shrinks.length > 0 ? shrinks : [keep, ...shrinks];
}

/** Solves for the cost from each size on. A shrink leads back to a smaller size, so it goes round until that settles. */
function restOfSession(situation: Situation): (size: number) => number {
	const sizes = sizesOf(situation);
	const costs = sizes.map(() => 0);
	const reader = (size: number): (() => number) => {
		let index = 0;
		while (index < sizes.length - 2 && (sizes[index + 1] ?? 0) <= size) index++;
		const [low = 0, high = 0] = [sizes[index], sizes[index + 1]];
		const share = Math.min(Math.max((size - low) / (high - low), 0), 1);
		return () => (1 - share) * (costs[index] ?? 0) + share * (costs[index + 1] ?? 0);
	};
	const { growth } = situation.learned;
	const goesOn = goingOn(situation, 0, 1).lasts;
	const points = sizes.map((size, index) => {
		const next = sizes[index + 1] ?? size;
		const between = goingOn(situation, size + growth, Math.max((next - size) / growth - 1, 0));
		const steps = stepsAt(situation, next).map(({ cost, lasts, after }) => ({ cost, lasts, rest: reader(after) }));
		return { index, between, steps };
	});
	points.reverse();

	for (let round = 0, change = Infinity; change > SETTLED * (costs[0] ?? 0) && round < MOST_ROUNDS; round++) {
		change = 0;
		for (const { index, between, steps } of points) {
			let least = Infinity;
			for (const { cost, lasts, rest } of steps) least = Math.min(least, cost + lasts * rest());
			const cost = goesOn * (between.cost + between.lasts * least);
			change = Math.max(change, cost - (costs[index] ?? 0));
			costs[index] = cost;
		}
	}
	return (size) => reader(size)();
}
