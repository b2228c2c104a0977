/**
 * Whether the context shrinks, and how. With room to spare, it does once the dead weight has cost as much as the rewrite
 * would. At a limit, the offer wins that costs least for each request until the next limit.
 */
import type { Weighed } from "../context/piece.ts";
import type { Alternative } from "../machine/index.ts";
import { carryingPrice, type Economy, horizonOf, keepingPrice, waitingPrice } from "./economy.ts";
import { type Cover, type Offer, offerOf, PRESSURES } from "./offers.ts";
import { promptCost, rateAt } from "./prices.ts";

/** One way to shrink, with what must be paid before it can be had. */
export interface Way {
	move: "fold" | "apply" | "summarize";
	cover?: Cover;
	work?: number;
	/** How long the user would wait for that work. */
	seconds?: number;
}

export interface Bid extends Way {
	offer: Offer;
	/** What it costs now, beyond sending the context as it is. */
	outlay: number;
	/** What it loses if it never pays off, and the model fetches the largest piece again. */
	stake: number;
	/** What it saves over the rest of the session, less its outlay, its fetches and the wait. */
	gain: number;
}

export interface Shrinking {
	bid?: Bid;
	/** The context is at its limit, or about to be. */
	isNeeded: boolean;
	alternatives: Alternative[];
}

/** A rewrite that frees less than this share of the messages would only be followed by another. */
const LEAST_SHARE = 0.15;
/** The dead weight must have cost this many rewrites. Above one, the bill hardly moves and fewer things are fetched. */
const PATIENCE = 1.25;
/** At a limit a rewrite leaves at most this share of the room, so that several turns fit before the next. */
const LEFT_AT_LIMIT = 0.75;
/**
 * A model that loses its thinking does some of it again, and no provider says how much. So a stake counts more than we
 * expect: enough that no recorded session loses a tenth, even if the truth is half.
 */
const RETHINK_SHARE = { expected: 0.1, feared: 0.2 };
/** One round of large outputs. Pi caps a result at 50 KB, some 16k tokens. */
const BURST = 16_000;

export function bidOf(offer: Offer, economy: Economy, way: Way): Bid {
	const { rates, size, cached } = economy;
	const rethinking = offer.voided * rateAt(rates, size).output;
	const certain = (way.work ?? 0) + promptCost(rates, offer.after, offer.cached) - promptCost(rates, size, cached);
	const outlay = certain + RETHINK_SHARE.expected * rethinking;
	const largest = Math.max(0, ...[...offer.folded, ...offer.gone].map(({ tokens }) => tokens));
	const stake = certain + RETHINK_SHARE.feared * rethinking + largest * rateAt(rates, size).write;
	const waiting = (way.seconds ?? 0) * waitingPrice(economy);
	const gain = rentOf(offer, economy) * horizonOf(economy) - outlay - offer.risk - waiting;
	return { ...way, offer, outlay, stake, gain };
}

/** Each way at the usual price of keeping, if it frees enough. The best comes first. */
export function bidsOf(pieces: readonly Weighed[], economy: Economy, ways: readonly Way[]): Bid[] {
	return ways
		.map((way) => bidOf(offerOf(pieces, economy, 1, way.cover), economy, way))
		.filter(({ offer }) => freesEnough(economy, offer.after))
		.sort((a, b) => b.gain - a.gain);
}

/** `mayChoose` is false where only a limit may shrink the context. */
export function choose(
	pieces: readonly Weighed[],
	economy: Economy,
	ways: readonly Way[],
	mayChoose: boolean,
): Shrinking {
	const bids = bidsOf(pieces, economy, ways);
	const forced = isPressing(economy) ? atLimit(pieces, economy, ways) : undefined;
	const weighed = forced ? [forced, ...bids.filter(({ move }) => move !== forced.move)] : bids;
	const keeping =
		promptCost(economy.rates, economy.size, economy.cached) + rentOf({ after: 0 }, economy) * horizonOf(economy);
	const alternatives = [
		{ move: "keep", cost: keeping },
		...weighed.map(({ move, gain }) => ({ move, cost: keeping - gain })),
	];
	alternatives.sort((a, b) => a.cost - b.cost);

	// A summary has to start early to be ready in time. The others can wait for the limit itself.
	if (forced && (economy.size >= economy.limit || forced.move === "summarize"))
		return { bid: forced, isNeeded: true, alternatives };
	const [best] = bids;
	const pays = mayChoose && best !== undefined && best.gain > 0 && isDue(best, economy);
	return { bid: pays ? best : undefined, isNeeded: false, alternatives };
}

/** The best bid that leaves at most `most`, with no wait if that can be, or else the smallest, if that frees enough. */
export function atLimit(
	pieces: readonly Weighed[],
	economy: Economy,
	ways: readonly Way[],
	most = mostAtLimit(economy),
): Bid | undefined {
	// Whatever stays beyond Pi's tail costs more than Pi alone pays, so it comes out of the savings and the allowance.
	const affordable = economy.piLeaves + Math.max(economy.spare, 0) / keepingPrice(economy);
	const bids = ways.flatMap((way) => {
		const offers = PRESSURES.map((pressure) => offerOf(pieces, economy, pressure, way.cover));
		const allowed = Math.max(affordable, ...offers.slice(-1).map(({ after }) => after));
		return offers.filter(({ after }) => after <= allowed).map((offer) => bidOf(offer, economy, way));
	});
	// Where the cost is time, a wait is in the price already.
	const waits = ({ seconds = 0 }: Bid): number => Number(seconds * waitingPrice(economy) > 0);
	const fitting = bids
		.filter(({ offer }) => offer.after <= most)
		.sort((a, b) => waits(a) - waits(b) || costPerRequest(a, economy) - costPerRequest(b, economy));
	const [smallest] = bids.sort((a, b) => a.offer.after - b.offer.after);
	return fitting[0] ?? (smallest && freesEnough(economy, smallest.offer.after) ? smallest : undefined);
}

export function mostAtLimit({ fixed, limit }: Economy): number {
	return fixed + LEFT_AT_LIMIT * (limit - fixed);
}

export function freesEnough({ size, fixed }: Pick<Economy, "size" | "fixed">, after: number): boolean {
	return after < size && size - after >= (size - fixed) * LEAST_SHARE;
}

/** Whether the limit could be reached while a summary is written, with room for twice the usual growth and a burst. */
export function isPressing({ size, fixed, limit, pace }: Economy): boolean {
	const usual = (pace.growth * pace.summarySeconds) / pace.requestSeconds;
	return size + Math.min(2 * usual + BURST, (limit - fixed) / 3) >= limit;
}

/** Dead weight gathers evenly, so since the last rewrite half of it has been carried on average. */
function isDue({ offer, outlay, cover }: Bid, economy: Economy): boolean {
	// At a cold start a fold is free, so it need not come before one. A summary has to.
	const rent = rentOf(offer, cover ? economy : { ...economy, coldStarts: 0 });
	return (rent * economy.sinceRewrite) / 2 >= PATIENCE * outlay;
}

/** What each later request saves. A long context may be in a dearer tier of prices. */
function rentOf({ after }: Pick<Offer, "after">, economy: Economy): number {
	return carryingPrice(economy, economy.size) * economy.size - carryingPrice(economy, after) * after;
}

function costPerRequest({ offer, outlay, seconds = 0 }: Bid, economy: Economy): number {
	const { limit, pace } = economy;
	const requests = Math.min(Math.max((limit - offer.after) / pace.growth, 1), horizonOf(economy));
	const carried = offer.after + (pace.growth * requests) / 2;
	return (outlay + offer.risk + seconds * waitingPrice(economy)) / requests + carryingPrice(economy, carried) * carried;
}
