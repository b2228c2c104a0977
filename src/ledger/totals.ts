/** What a session has spent and saved. */
import type { Unit } from "../machine/index.ts";
import type { Tariff } from "../policy/index.ts";

/** Costs in one unit. */
export interface Account {
	/** All that the session cost, the four below included. */
	spent: number;
	summaries: number;
	refreshes: number;
	/** Requests whose reply only recalled. What a recall adds to later requests is in `spent`. */
	recalls: number;
	/** The long cache's premium where the user's setting asked for it. That is no bet of ours, so it is always allowed. */
	chosen: number;
	/** The estimate for Pi alone. */
	baseline: number;
}

export interface Counts {
	compactions: number;
	fallbacks: number;
	refreshes: number;
	folds: number;
	foldedTokens: number;
	recalls: number;
}

export interface Totals {
	accounts: Partial<Record<Unit, Account>>;
	counts: Counts;
}

export const NEW_ACCOUNT: Account = {
	spent: 0,
	summaries: 0,
	refreshes: 0,
	recalls: 0,
	chosen: 0,
	baseline: 0,
};

export const NO_TOTALS: Totals = {
	accounts: {},
	counts: { compactions: 0, fallbacks: 0, refreshes: 0, folds: 0, foldedTokens: 0, recalls: 0 },
};

export function isDollars({ unit }: Tariff): boolean {
	return unit === "usd" || unit === "quota";
}

type Amounts<T> = Partial<T>;

function sum<T extends object>(base: T, amounts: Amounts<T>): T {
	const total = { ...base } as Record<string, number>;
	for (const [name, amount] of Object.entries(amounts) as [string, number][]) total[name] = (total[name] ?? 0) + amount;
	return total as T;
}

export function counting(totals: Totals, counts: Amounts<Counts>): Totals {
	return { ...totals, counts: sum(totals.counts, counts) };
}

export function adding(totals: Totals, { unit }: Tariff, amounts: Amounts<Account>): Totals {
	return { ...totals, accounts: { ...totals.accounts, [unit]: sum(totals.accounts[unit] ?? NEW_ACCOUNT, amounts) } };
}
