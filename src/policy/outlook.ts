/**
 * The one rule. A move costs what it spends now, plus what it loses from view, plus the expected cost of the rest of
 * the session from the size that it leaves. The rest is rent, the re-reading of the context on every request, until
 * the session ends or shrinks again at the best size for that. docs/decisions.md derives it.
 */
import { MISS_LIMIT } from "./learning.ts";
import { promptCost, rateAt, uncachedCost } from "./prices.ts";
import { floorOf, horizonOf, type Priority, type Situation } from "./situation.ts";

/**
 * The price of dropping a long history from view, in uncached input tokens. It stands for the recalls that follow and
 * for the details that the model no longer knows to ask for. This is the `priority` setting.
 */
const LOSS: Record<Priority, number> = { context: 1_000_000, balanced: 200_000, cost: 40_000 };
/** Later work mostly needs recent output, so the first tokens dropped are the dearest: this many carry half the loss. */
const HALF_LOSS_TOKENS = 40_000;
/** Half of the later uses of an output come within this many requests. A session that ends sooner misses fewer. */
const HALF_LOSS_REQUESTS = 40;
/** The summary instruction, which is never cached. */
const INSTRUCTION = 500;
/** A plain request cuts each tool result short, which leaves about half of a context. */
const PLAIN_SHARE = 0.5;
/** Sizes are compared in steps of 4%. Cost is flat near its least, so finer steps gain nothing. */
const GRID = 1.04;

export class Outlook {
	readonly situation: Situation;
	readonly floor: number;
	readonly #horizon: number;
	/** The expected cost of the rest of the session, right after a summary. */
	readonly #fromFloor: number;

	constructor(situation: Situation) {
		this.situation = situation;
		this.floor = floorOf(situation);
		this.#horizon = horizonOf(situation);
		// Each cycle returns to the floor if the session lasts, so x = cost + lasts * x.
		this.#fromFloor = this.#leastOverStops(this.floor, (cost, lasts) => cost / (1 - lasts));
	}

	/** The rest of the session from a cached context of this size, if it does not shrink at once. */
	from(size: number): number {
		return this.#leastOverStops(size, (cost, lasts) => cost + lasts * this.#fromFloor);
	}

	/** The next request on the context as it is, and all that follows. */
	keeping(cached: number): number {
		const { rates, size } = this.situation;
		return promptCost(rates, size, cached) + this.from(size);
	}

	/** The next request on a context that was shrunk to `after`, and all that follows. An edit rewrites every message. */
	shrinking(after: number, cached: number): number {
		const { rates, size, fixed } = this.situation;
		return promptCost(rates, after, Math.min(cached, fixed)) + this.loss(size - after) + this.from(after);
	}

	loss(dropped: number): number {
		const { priority, rates } = this.situation;
		const amount = Math.max(dropped, 0) / (Math.max(dropped, 0) + HALF_LOSS_TOKENS);
		const chance = this.#horizon / (this.#horizon + HALF_LOSS_REQUESTS);
		return LOSS[priority] * rateAt(rates, 0).input * amount * chance;
	}

	summaryCall(size: number): number {
		const { rates, plainRates, source, fixed, learned } = this.situation;
		if (source === "plain") return uncachedCost(plainRates, (size - fixed) * PLAIN_SHARE, learned.summaryTokens);
		return promptCost(rates, size + INSTRUCTION, size) + rateAt(rates, size).output * learned.summaryTokens;
	}

	/** One request's re-reading. Where the cache keeps missing, every request pays to write it. */
	#rent(size: number): number {
		const { rates, learned } = this.situation;
		return promptCost(rates, size, learned.misses.turn >= MISS_LIMIT.turn ? 0 : size);
	}

	/** Tries each later size as the one at which to shrink. `total` gets the cost until then and the chance to get there. */
	#leastOverStops(start: number, total: (cost: number, lasts: number) => number): number {
		const { rates, fixed, learned, ceiling, maxSize, minSize, priority } = this.situation;
		const last = Math.min(ceiling, maxSize);
		const rewrite = promptCost(rates, this.floor, fixed) - promptCost(rates, this.floor, this.floor);
		let least = Infinity;
		let rent = 0;
		let lasts = 1;
		let size = start;
		do {
			const step = size * (GRID - 1);
			const goesOn = Math.exp(-step / learned.growth / this.#horizon);
			rent += lasts * (1 - goesOn) * this.#horizon * this.#rent(size + step / 2);
			lasts *= goesOn;
			size += step;
			if (size >= last || (size >= minSize && priority !== "context")) {
				const shrink = this.summaryCall(size) + rewrite + this.loss(size - this.floor);
				least = Math.min(least, total(rent + lasts * shrink, lasts));
			}
		} while (size < last);
		return least;
	}
}
