/** What a session has spent and saved, and how far it may fall behind Pi alone. */
import type { Unit } from "../machine/index.ts";
import { NO_USAGE, type Tariff } from "../policy/index.ts";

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
	/** It fell further behind than its allowance, and has not been ahead since. */
	behind: boolean;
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
	behind: false,
};

export const NO_TOTALS: Totals = {
	accounts: {},
	counts: { compactions: 0, fallbacks: 0, refreshes: 0, folds: 0, foldedTokens: 0, recalls: 0 },
};

/**
 * Every saving starts as a loss: a summary and a rewrite are paid before the smaller context earns them back. So the
 * session may fall behind Pi alone by this share of Pi's bill, and always by the price of this much output, which is
 * about a summary and a few refreshes.
 */
const ALLOWANCE = { share: 0.09, outputTokens: 8000 };

export function allowanceOf({ baseline, chosen }: Account, tariff: Tariff): number {
	const least = tariff.cost({ ...NO_USAGE, output: ALLOWANCE.outputTokens }, "short");
	return chosen + Math.max(ALLOWANCE.share * baseline, least);
}

export function isDollars({ unit }: Tariff): boolean {
	return unit === "usd" || unit === "quota";
}

type Amounts<T> = Partial<Omit<T, "behind">>;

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

/** Call it when both sides have paid for the same requests. */
export function reviewed(totals: Totals, tariff: Tariff): Totals {
	const account = totals.accounts[tariff.unit] ?? NEW_ACCOUNT;
	const behind = account.spent - account.baseline > (account.behind ? account.chosen : allowanceOf(account, tariff));
	return behind === account.behind
		? totals
		: { ...totals, accounts: { ...totals.accounts, [tariff.unit]: { ...account, behind } } };
}
