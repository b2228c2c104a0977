/** What the simulated provider's ledger says of a replay. */
import { bill } from "./simulator/billing.ts";
import type { Exchange, ModelLimits, Reply } from "./simulator/index.ts";
import { isWholeSummary } from "./summaries.ts";

/** US dollars. The first three are the session's own requests; `writes` includes input that no cache keeps. */
export type CostByKind = Record<"reads" | "writes" | "output" | "summaries" | "refreshes", number>;

export interface Bill {
	cost: number;
	costByKind: CostByKind;
	/** How long the session's own requests took. Only on a local server does that depend on the policy. */
	replyMs: number;
	/** Summaries that were paid for. */
	summariesWritten: number;
	/** Requests that the provider found invalid or too long. */
	refused: number;
}

function splitCost(
	ledger: Exchange[],
	isSummary: (exchange: Exchange) => boolean,
	prices: ModelLimits["cost"],
): CostByKind {
	const total = { reads: 0, writes: 0, output: 0, summaries: 0, refreshes: 0 };
	for (const exchange of ledger) {
		const { kind, cost, usage } = exchange;
		if (kind === "refresh") total.refreshes += cost;
		else if (kind === "checkpoint" || isSummary(exchange)) total.summaries += cost;
		else {
			// The same request with free writes, which keeps it in its long-context tier.
			const free = { ...usage, input: 0, cacheWrite: usage.input + usage.cacheWrite };
			const billWith = (output: number): number => bill({ ...free, output }, prices, { short: 0, long: 0 });
			total.reads += billWith(0);
			total.output += billWith(usage.output) - billWith(0);
			total.writes += cost - billWith(usage.output);
		}
	}
	return total;
}

export function billOf(
	ledger: Exchange[],
	summaryIn: (exchange: Exchange) => Reply | undefined,
	prices: ModelLimits["cost"],
): Bill {
	const isSummary = (exchange: Exchange): boolean => summaryIn(exchange) !== undefined;
	const own = ledger.filter((exchange) => !isSummary(exchange) && exchange.kind !== "refresh");
	return {
		cost: ledger.reduce((sum, exchange) => sum + exchange.cost, 0),
		costByKind: splitCost(ledger, isSummary, prices),
		replyMs: own.reduce((sum, { at, endedAt = at }) => sum + endedAt - at, 0),
		summariesWritten: ledger.flatMap((exchange) => summaryIn(exchange) ?? []).filter(isWholeSummary).length,
		refused: ledger.filter((exchange) => exchange.refused).length,
	};
}
