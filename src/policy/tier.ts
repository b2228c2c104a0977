/** Which cache tier to ask for. It is chosen only when the cache is rewritten anyway. */
import { type Economy, horizonOf, leastGain } from "./economy.ts";
import { planBreak } from "./idle.ts";
import { type Pauses, stillAway } from "./pauses.ts";
import { promptCost, rateAt } from "./prices.ts";
import type { Tariff } from "./tariff.ts";

/** How long GPT-5.6 and later keep a system prompt that asks for it. */
const PREFIX_SECONDS = 12 * 60 * 60;

/** Weighs what the breaks of the rest of the session cost on each tier against the long tier's dearer writes. */
export function longCachePays(economy: Economy, tariff: Tariff, pauses: Pauses, canRefresh: boolean): boolean {
	const { size, fixed, pace, rates } = economy;
	const requests = horizonOf(economy);
	const breaks = requests / pace.requestsPerRun;
	const premium = tariff.longPremium(size);
	const short = tariff.lifetime("short", false).seconds;
	const isWorth = (saving: number, written: number): boolean =>
		breaks * saving - premium * written > leastGain(tariff.unit);
	if (tariff.longCovers === "prefix") {
		const { read, write } = rateAt(rates, size);
		return isWorth((stillAway(pauses, short) - stillAway(pauses, PREFIX_SECONDS)) * (write - read) * fixed, fixed);
	}

	const back = { warm: 0, cold: promptCost(rates, size, 0) - promptCost(rates, size, size) };
	const breakCost = (seconds: number): number => {
		const pause = { pauses, awaySeconds: seconds, intervalSeconds: seconds, inRun: false, oneOff: false, canRefresh };
		return stillAway(pauses, seconds) * (planBreak(economy, pause, back).alternatives[0]?.cost ?? 0);
	};
	return isWorth(breakCost(short) - breakCost(tariff.lifetime("long", false).seconds), size + requests * pace.growth);
}
