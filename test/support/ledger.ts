/** Our ledger and its budgets, held against the simulator's bill. */
import { expect } from "vitest";
import { bill, NO_USAGE } from "../../src/replay/simulator/billing.ts";
import { findModel } from "../../src/replay/simulator/catalog.ts";
import { isCutOff } from "./bill.ts";

const DOLLARS = ["usd", "quota"];
const ROUNDING = 1e-6;
/** A quote is made from estimates of the tokens in and out. */
const QUOTE_SLACK = 1.05;
const USUAL_SUMMARY_TOKENS = 3700;

const costOf = (exchanges) => exchanges.reduce((sum, { cost }) => sum + cost, 0);
const estimatesIn = (entries) =>
	entries.reduce((sum, { customType, data }) => sum + (customType === "thermos:charge" ? data.cost : 0), 0);

/**
 * An extension to load after ours. For each time that a session was open it keeps the ledger's total at the start and
 * the end, with the exchanges and the steps in between. `readLog` gives the decision log.
 */
export function watchLedger(sim, readLog, parked) {
	const openings = [];
	const extension = (pi) => {
		let start: object | undefined;
		const mark = ({ sessionManager }) => ({
			sent: sim().ledger.length,
			estimated: estimatesIn([...sessionManager.getEntries(), ...parked()]),
		});
		pi.on("session_start", (_, ctx) => {
			pi.events.emit("thermos:totals", {
				reply(totals) {
					start = { ...totals, ...mark(ctx) };
				},
			});
		});
		// By now nobody answers that event. The log's last step has the total, with what was booked at closing.
		pi.on("session_shutdown", (_, ctx) => {
			if (!start) return;
			const session = ctx.sessionManager.getSessionId();
			const all = readLog().filter((record) => record.kind === "step" && record.session === session);
			const steps = all.slice(all.findLastIndex(({ index }) => index === 0));
			const end = { ...steps.at(-1), ...mark(ctx) };
			openings.push({ start, end, steps, exchanges: sim().ledger.slice(start.sent, end.sent) });
		});
	};
	return { extension, openings };
}

/**
 * Estimates apart, the total grew by what was billed. A request that was cut off may count in part, and so may a summary
 * of Pi's own. Only dollars can be compared, and only those of a session that never changed its unit and was told the truth.
 */
export function expectTotalBilled({ start, end, steps, exchanges }, authorOf) {
	if (!DOLLARS.includes(start.unit) || steps.some(({ unit = start.unit }) => unit !== start.unit)) return;
	if (exchanges.some(({ misreported }) => misreported)) return;
	const counted = end.spent - start.spent - (end.estimated - start.estimated);
	const owed = exchanges.filter((exchange) => !isCutOff(exchange) && authorOf(exchange) !== "pi");
	expect(counted, "The ledger counts less than the bill").toBeGreaterThan(costOf(owed) - ROUNDING);
	expect(counted, "The ledger counts more than the bill").toBeLessThan(costOf(exchanges) + ROUNDING);
}

/** The steps that granted paid work, by the break that they belong to. */
function grantsByBreak(steps) {
	const breaks = [[]];
	for (const step of steps) {
		const spends = step.effects.some(({ type }) => type === "refresh" || type === "summarize");
		if (step.event.type === "request") breaks.push([]);
		if (step.event.type === "cool" && spends) breaks.at(-1).push(step);
	}
	return breaks.filter((grants) => grants.length > 0);
}

/** What a context of this size costs more when the cache is gone, in the tier that these exchanges have used. */
function rewriteCost(tokens, exchanges, models) {
	const { model, api, request } = exchanges.at(-1);
	const { cost } = findModel(model, api, new URL(request.url), models);
	const wrote = (field) => (exchanges.some((other) => other.model === model && other.usage[field] > 0) ? tokens : 0);
	const written = { cacheWrite: wrote("cacheWrite"), cacheWriteLong: wrote("cacheWriteLong") };
	const prices = { short: 1.25, long: api.endsWith("responses") ? 2.5 : 2 };
	const cold = bill({ ...NO_USAGE, ...written, input: tokens - written.cacheWrite }, cost, prices);
	return cold - bill({ ...NO_USAGE, cacheRead: tokens }, cost, prices);
}

/** No break was granted more than the rewrite that it could save. A grant may overrun by what nobody could foresee. */
export function expectBreaksInBudget({ steps, exchanges }, authorOf, models) {
	const isForeseen = (exchange) =>
		exchange.usage.output <= USUAL_SUMMARY_TOKENS &&
		(authorOf(exchange) === "plain" || exchange.usage.cacheRead > exchange.promptTokens / 2);
	const sentAt = ({ at }) =>
		exchanges.filter((exchange) => exchange.at === at && !["turn", "pi", undefined].includes(authorOf(exchange)));

	for (const grants of grantsByBreak(steps)) {
		const last = grants.at(-1);
		const turns = exchanges.filter((exchange) => exchange.at < last.at && authorOf(exchange) === "turn");
		if (!DOLLARS.includes(last.unit) || turns.length === 0) continue;
		const spent = costOf(grants.flatMap(sentAt).filter(isForeseen));
		const budget = rewriteCost(last.contextTokens, turns, models);
		expect(spent, "A break spent more than its budget").toBeLessThan(budget * QUOTE_SLACK);
	}
}
