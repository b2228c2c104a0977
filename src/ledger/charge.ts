/** What a request of ours cost, however it ended, and the entries that book it. */
import type { Usage } from "@earendil-works/pi-ai";
import type { TokenUsage } from "../machine/index.ts";
import { NO_USAGE, promptTokens, type Tariff, type Tier } from "../policy/index.ts";
import { CHECK_USAGE, draftOf, REFRESH_NOTE, SUMMARY_USAGE, type Unwritten, WAITED_NOTE } from "../storage/stored.ts";
import type { Terms } from "./plain-pi.ts";
import { isDollars } from "./totals.ts";

/** A request that is about to go out. `tariff` is the session's, in whose unit it counts. */
export interface Order {
	kind: "summary" | "refresh" | "check";
	terms: Pick<Terms, "key" | "model" | "tariff">;
	tariff: Tariff;
	tier: Tier;
	expected: TokenUsage;
}

export interface Charge extends Pick<Order, "kind" | "terms"> {
	reported?: Usage;
	/** What a request that was cut off is taken to have used beyond that. */
	estimated?: { usage: TokenUsage; cost: number };
	/** Of both. */
	cost: number;
}

const BOOKED_AS = {
	summary: { kind: SUMMARY_USAGE },
	refresh: { kind: "cache_warm", note: REFRESH_NOTE },
	check: { kind: CHECK_USAGE },
};

/** `isWhole` says that the provider had its last word, so that nothing is missing from `usage`. */
export function chargeFor(order: Order, usage: Usage | undefined, isWhole: boolean): Charge {
	const { kind, terms, tier, expected } = order;
	// Dollars cannot be weighed against tokens, so a summary model in another unit counts at the session's rates.
	const tariff = terms.tariff.unit === order.tariff.unit ? terms.tariff : order.tariff;
	const reported = usage && promptTokens(usage) > 0 ? repriced(usage, terms.tariff, tier) : undefined;
	const charge = { kind, terms, reported, cost: reported ? tariff.cost(reported, tier) : 0 };
	// A provider that was left in mid-reply may still write, and bill, all of it.
	const missing = reported ? { ...NO_USAGE, output: Math.max(expected.output - reported.output, 0) } : expected;
	const cost = isWhole ? 0 : tariff.cost(missing, tier);
	return cost > 0 ? { ...charge, estimated: { usage: missing, cost }, cost: charge.cost + cost } : charge;
}

export function entriesFor({ kind, terms, reported, estimated }: Charge, wasWaitedFor: boolean): Unwritten[] {
	const { provider, id: model } = terms.model;
	const note = wasWaitedFor ? { note: WAITED_NOTE } : {};
	return [
		...(reported ? [{ type: "usage", ...note, ...BOOKED_AS[kind], provider, model, usage: reported } as const] : []),
		...(estimated ? [draftOf("thermos:charge", { estimated: true, kind, model: terms.key, ...estimated })] : []),
	];
}

/** Pi's catalog has the wrong price for some cache writes. */
function repriced(usage: Usage, tariff: Tariff, tier: Tier): Usage {
	if (!isDollars(tariff)) return usage;
	const { cost } = usage;
	const total = tariff.cost(usage, tier);
	return { ...usage, cost: { ...cost, cacheWrite: Math.max(cost.cacheWrite + total - cost.total, 0), total } };
}
