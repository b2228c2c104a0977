/**
 * The one rule. A move costs what it spends now, plus what it loses from view, plus the expected cost of the rest of
 * the session from the size that it leaves. The rest is rent, the re-reading of the context on every request, until
 * the session ends or shrinks again at the best size for that. docs/decisions.md derives it.
 */
import { lossOf, rentAt, USUAL_LOST_USES } from "./loss.ts";
import { promptCost, rateAt, uncachedCost } from "./prices.ts";
import { floorOf, horizonOf, type Situation } from "./situation.ts";

/** The summary instruction, which is never cached. */
const INSTRUCTION = 500;
/** A plain request cuts each tool result short, which leaves about half of a context. */
const PLAIN_SHARE = 0.5;
/** Sizes are compared in steps of 4%. Cost is flat near its least, so finer steps gain nothing. */
const GRID = 1.04;
/** A share of an empty context is no step at all. */
const LEAST_STEP = 100;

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
		const { rates, size, fixed, lostUses } = this.situation;
		const loss = lossOf(this.situation, size - after, lostUses);
		return promptCost(rates, after, Math.min(cached, fixed)) + loss + this.from(after);
	}

	summaryCall(size: number): number {
		const { rates, plainRates, source, fixed, learned } = this.situation;
		if (source === "plain") return uncachedCost(plainRates, (size - fixed) * PLAIN_SHARE, learned.summaryTokens);
		return promptCost(rates, size + INSTRUCTION, size) + rateAt(rates, size).output * learned.summaryTokens;
	}

	/** Tries each later size as the one at which to shrink. `total` gets the cost until then and the chance to get there. */
	#leastOverStops(start: number, total: (cost: number, lasts: number) => number): number {
		const { rates, fixed, learned, ceiling, maxSize, minSize, priority } = this.situation;
		const last = Math.min(ceiling, maxSize);
		const rewrite = promptCost(rates, this.floor, fixed) - promptCost(rates, this.floor, this.floor);
		let least = Infinity;
		let rent = 0;
		let lasts = 1;
		let size = Math.max(start, 0);
		do {
			const step = Math.max(size * (GRID - 1), LEAST_STEP);
			const goesOn = Math.exp(-step / learned.growth / this.#horizon);
			rent += lasts * (1 - goesOn) * this.#horizon * (size + step / 2) * rentAt(this.situation, size);
			lasts *= goesOn;
			size += step;
			if (size >= last || (size >= minSize && priority !== "context")) {
				const shrink = this.summaryCall(size) + rewrite + lossOf(this.situation, size - this.floor, USUAL_LOST_USES);
				least = Math.min(least, total(rent + lasts * shrink, lasts));
			}
		} while (size < last);
		return least;
	}
}
