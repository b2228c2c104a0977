/** What sessions booked, held against what the simulator billed. */
import { expect } from "vitest";

const PROMPT = ["input", "cacheRead", "cacheWrite"];
const FIELDS = [...PROMPT, "output"];

const sum = (usages, field) => usages.reduce((total, usage) => total + usage[field], 0);
const totalOf = (usages) => Object.fromEntries(FIELDS.map((field) => [field, sum(usages, field)]));
const isSame = (fields, a, b) => fields.every((field) => a[field] === b[field]);
const hasTokens = (usage) => usage !== undefined && FIELDS.some((field) => usage[field] > 0);
export const isCutOff = ({ aborted, endedAt, error }) => aborted || endedAt === undefined || error !== undefined;

/** An extension that sees every session that Pi opens. `added()` is what was appended to them since, on any branch. */
export function watchEntries() {
	const lengths = new Map();
	return {
		extension: (pi) =>
			pi.on("session_start", (_, { sessionManager }) => {
				if (!lengths.has(sessionManager)) lengths.set(sessionManager, sessionManager.getEntries().length);
			}),
		added: () => [...lengths].flatMap(([manager, length]) => manager.getEntries().slice(length)),
	};
}

/** Removes the first item that passes, and tells whether there was one. */
function take(items, passes) {
	const index = items.findIndex(passes);
	return index >= 0 && items.splice(index, 1).length > 0;
}

/** Those of the `exchanges` whose prompts add up to `rest`, and whose outputs cover it. */
function explaining(rest, exchanges) {
	if (PROMPT.some((field) => rest[field] < 0)) return undefined;
	if (PROMPT.every((field) => rest[field] === 0)) return rest.output <= 0 ? [] : undefined;
	for (const [index, exchange] of exchanges.entries()) {
		const less = Object.fromEntries(FIELDS.map((field) => [field, rest[field] - exchange.usage[field]]));
		const others = explaining(less, exchanges.slice(index + 1));
		if (others) return [exchange, ...others];
	}
}

/**
 * Every request that was answered in full is booked once, to the token, and nothing else is, with two exceptions that
 * are booked once or not at all: a request that was cut off, and a summary of Pi's own, which it drops when it fails.
 * One booking may be the sum of several requests.
 */
export function expectBillBooked(entries, ledger, authorOf) {
	const booked = entries.map((entry) => entry.usage ?? entry.message?.usage).filter(hasTokens);
	const told = ledger.map((exchange) => ({ ...exchange, usage: exchange.misreported ?? exchange.usage }));
	const billed = told.filter(({ usage }) => hasTokens(usage));
	const whole = billed.filter((exchange) => !isCutOff(exchange));
	const merged = whole.filter(({ usage }) => !take(booked, (booking) => isSame(FIELDS, booking, usage)));
	const owed = merged.filter((exchange) => authorOf(exchange) !== "pi");
	const isPart = (booking, usage) => isSame(PROMPT, booking, usage) && booking.output <= usage.output;
	const unreported = billed.filter(isCutOff).filter(({ usage }) => !take(booked, (booking) => isPart(booking, usage)));

	const [inSession, inBill] = [totalOf(booked), totalOf(owed.map(({ usage }) => usage))];
	const rest = Object.fromEntries(FIELDS.map((field) => [field, inSession[field] - inBill[field]]));
	const optional = [...unreported, ...merged.filter((exchange) => !owed.includes(exchange))];
	const included = rest.output >= 0 ? explaining(rest, optional) : undefined;
	if (included?.length) return;
	const authors = owed.map(authorOf).join(", ");
	expect(inSession, `What the session booked differs from the bill (for: ${authors})`).toEqual(inBill);
}
