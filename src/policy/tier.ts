/** Which cache tier to ask for. It is chosen only when the cache is rewritten anyway. */
import { type Choice, cheapest } from "./choice.ts";
import { type Break, planBreak } from "./idle.ts";
import type { Outlook } from "./outlook.ts";
import { stillAway } from "./pauses.ts";
import { rateAt } from "./prices.ts";
import { horizonOf } from "./situation.ts";

export interface TierOffer extends Pick<Break, "canRefresh" | "canSummarize"> {
	/** What the long tier keeps: the whole conversation, or the system prompt and tools alone. */
	covers: "conversation" | "prefix";
	shortSeconds: number;
	longSeconds: number;
	/** What the long tier adds to the price of a written token. */
	premium: number;
}

/** Weighs what the breaks of the rest of the session cost on each tier against the long tier's dearer writes. */
export function chooseTier(outlook: Outlook, offer: TierOffer): Choice<"short" | "long"> {
	const { size, fixed, learned, rates } = outlook.situation;
	const requests = horizonOf(outlook.situation);
	const breaks = requests / learned.requestsPerRun;

	if (offer.covers === "prefix") {
		const { read, write } = rateAt(rates, size);
		const between = stillAway(learned.pauses, offer.shortSeconds) - stillAway(learned.pauses, offer.longSeconds);
		return cheapest({ short: breaks * between * (write - read) * fixed, long: offer.premium * fixed });
	}

	const breakCost = (lifetime: number): number => {
		const pause = { ...offer, awaySeconds: lifetime, intervalSeconds: lifetime, inRun: false, oneOff: false, spent: 0 };
		const away = stillAway(learned.pauses, lifetime);
		const returns = away - stillAway(learned.pauses, Infinity);
		return away * planBreak(outlook, pause).expected - returns * outlook.keeping(size);
	};
	const written = size + requests * learned.growth;
	return cheapest({
		short: breaks * breakCost(offer.shortSeconds),
		long: breaks * breakCost(offer.longSeconds) + offer.premium * written,
	});
}
