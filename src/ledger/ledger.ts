/** Grants every paid request before it is sent, books it once however it ends, and knows what Pi alone would have paid. */
import type { Usage } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Facts, TokenUsage } from "../machine/index.ts";
import { NO_USAGE, promptTokens, type Tariff, type Tier } from "../policy/index.ts";
import { Audit, type AuditSources } from "./audit.ts";
import type { Terms } from "./plain-pi.ts";
import { type Account, allowanceOf, isDollars, NEW_ACCOUNT, type Totals } from "./totals.ts";

/** The price of one piece of work: a refresh, or a summary with all of its requests and its checkpoint. */
export interface Quote {
	kind: "summary" | "refresh" | "resend" | "long_cache" | "check";
	tariff: Tariff;
	cost: number;
	/** How far it leaves us behind Pi alone if it never pays off. Undefined if Pi or the user would spend the same. */
	stake?: number;
	/** A limit on all the work that names the same id. */
	budget?: { id: string; cost?: number; grants?: number };
}

export interface Grant {
	readonly quote: Quote;
	/** Its requests that have ended. */
	readonly charges: readonly Charge[];
}

/** A request that is about to go out. */
export interface Order {
	terms: Terms;
	tier: Tier;
	expected: TokenUsage;
}

export interface Charge {
	kind: Quote["kind"];
	terms: Terms;
	reported?: Usage;
	/** What a request that was cut off is taken to have used beyond that. */
	estimated?: { usage: TokenUsage; cost: number };
	/** Of both, in the unit of the grant. */
	cost: number;
}

/** `whole` says that the provider had its last word, so that nothing is missing from `usage`. */
export type Settle = (outcome: { usage: Usage | undefined; whole: boolean }) => void;

export interface LedgerSources extends AuditSources {
	/** The entries that were written since the last call, on any branch. */
	newEntries(): Iterable<SessionEntry>;
	/** When the session was opened, and how many entries it had then. */
	opened: { at: number; entries: number };
}

/** What the engine and the terminal may do with the ledger. */
export type LedgerView = Pick<Ledger, "affords" | "canLose" | "spentIn" | "totals" | "standing">;

interface OpenGrant extends Grant {
	charges: Charge[];
}

export class Ledger {
	readonly #sources: LedgerSources;
	readonly #audit: Audit;
	/** Grants that may still send. */
	readonly #open = new Map<Grant, OpenGrant>();
	readonly #byBudget = new Map<string, Grant[]>();
	readonly #unbooked = new Set<Charge>();
	#entriesRead = 0;
	#atOpening: Totals | undefined;

	constructor(sources: LedgerSources) {
		this.#sources = sources;
		this.#audit = new Audit(sources);
	}

	/** The ledger's facts for the `maySpend` table. */
	affords({ tariff, cost, stake, budget }: Quote, now: number): Required<Pick<Facts, "inBudget" | "withinAllowance">> {
		const { id = "", cost: most = Infinity, grants = Infinity } = budget ?? {};
		const inBudget = this.spentIn(id) + cost <= most && (this.#byBudget.get(id)?.length ?? 0) < grants;
		return { inBudget, withinAllowance: this.canLose(stake, tariff, now) };
	}

	/** Whether the session would stay within its allowance of Pi alone, if it lost this much more. */
	canLose(stake: number | undefined, tariff: Tariff, now: number): boolean {
		if (stake === undefined) return true;
		const { spent, reserved, baseline, allowance, behind } = this.standing(tariff, now);
		return !behind && spent + reserved + stake <= baseline + allowance;
	}

	/** Reserves the quote until `release`. Only effects call this. */
	grant(quote: Quote): Grant {
		const grant: OpenGrant = { quote, charges: [] };
		this.#open.set(grant, grant);
		if (quote.budget) this.#byBudget.set(quote.budget.id, [...(this.#byBudget.get(quote.budget.id) ?? []), grant]);
		return grant;
	}

	/** Admits one request under a grant. Only the first call of the result counts. */
	admit(grant: Grant, order: Order): Settle {
		const open = this.#open.get(grant);
		if (!open) throw new Error("A request needs a grant that is still open");
		let settled = false;
		return (outcome) => {
			if (settled) return;
			settled = true;
			const charge = chargeFor(grant.quote, order, outcome);
			open.charges.push(charge);
			this.#unbooked.add(charge);
		};
	}

	release(grant: Grant): void {
		this.#open.delete(grant);
	}

	isUnbooked({ charges }: Grant): boolean {
		return charges.some((charge) => this.#unbooked.has(charge));
	}

	/** Hands out each charge once, to be written into the session: those of one grant, or all. */
	takeUnbooked(grant?: Grant): Charge[] {
		return [...(grant?.charges ?? this.#unbooked)].filter((charge) => this.#unbooked.delete(charge));
	}

	/** What the work under one budget has cost, or is expected to while it runs. */
	spentIn(budget: string): number {
		const grants = this.#byBudget.get(budget) ?? [];
		return grants.reduce((sum, grant) => sum + (this.#open.has(grant) ? grant.quote.cost : costOf(grant)), 0);
	}

	totals(now: number): Totals {
		const { opened } = this.#sources;
		for (const entry of this.#sources.newEntries()) {
			if (this.#entriesRead++ === opened.entries) this.#atOpening = this.#audit.totalsAt(opened.at);
			this.#audit.read(entry);
		}
		return this.#audit.totalsAt(now);
	}

	/** The totals that the session was opened with. Undefined until `totals` has read a later entry. */
	get atOpening(): Totals | undefined {
		return this.#atOpening;
	}

	/** The account in a tariff's unit, with what is reserved for work that has not ended. */
	standing(tariff: Tariff, now: number): Account & { reserved: number; allowance: number } {
		const account = this.totals(now).accounts[tariff.unit] ?? NEW_ACCOUNT;
		const quotes = [...this.#open.keys()]
			.map(({ quote }) => quote)
			.filter((quote) => quote.tariff.unit === tariff.unit);
		const reserved = quotes.reduce((sum, { cost }) => sum + cost, 0);
		return { ...account, reserved, allowance: allowanceOf(account, tariff) };
	}
}

export function costOf({ charges }: Grant): number {
	return charges.reduce((sum, { cost }) => sum + cost, 0);
}

function chargeFor(quote: Quote, { terms, tier, expected }: Order, { usage, whole }: Parameters<Settle>[0]): Charge {
	// Dollars cannot be weighed against tokens, so a summary model in another unit counts at the session's rates.
	const tariff = terms.tariff.unit === quote.tariff.unit ? terms.tariff : quote.tariff;
	const reported = usage && promptTokens(usage) > 0 ? repriced(usage, terms.tariff, tier) : undefined;
	const charge = { kind: quote.kind, terms, reported, cost: reported ? tariff.cost(reported, tier) : 0 };
	// A provider that was left in mid-reply may still write, and bill, all of it.
	const missing = reported ? { ...NO_USAGE, output: Math.max(expected.output - reported.output, 0) } : expected;
	const cost = whole ? 0 : tariff.cost(missing, tier);
	return cost > 0 ? { ...charge, estimated: { usage: missing, cost }, cost: charge.cost + cost } : charge;
}

/** Pi's catalog has the wrong price for some cache writes, and a compaction entry names no model to price them by. */
function repriced(usage: Usage, tariff: Tariff, tier: Tier): Usage {
	if (!isDollars(tariff)) return usage;
	const { cost } = usage;
	const total = tariff.cost(usage, tier);
	return { ...usage, cost: { ...cost, cacheWrite: Math.max(cost.cacheWrite + total - cost.total, 0), total } };
}

export function sumUsage(usages: readonly Usage[]): Usage {
	const sum = (field: (usage: Usage) => number | undefined): number =>
		usages.reduce((total, usage) => total + (field(usage) ?? 0), 0);
	const parts = (of: (usage: Usage) => Usage | Usage["cost"]) => ({
		input: sum((usage) => of(usage).input),
		output: sum((usage) => of(usage).output),
		cacheRead: sum((usage) => of(usage).cacheRead),
		cacheWrite: sum((usage) => of(usage).cacheWrite),
	});
	return {
		...parts((usage) => usage),
		totalTokens: sum((usage) => usage.totalTokens),
		cost: { ...parts((usage) => usage.cost), total: sum((usage) => usage.cost.total) },
	};
}

/** What the provider reported for a grant's requests. Undefined if it reported nothing. */
export function reportedUsage({ charges }: Grant): Usage | undefined {
	const usages = charges.flatMap(({ reported }) => reported ?? []);
	return usages.length > 0 ? sumUsage(usages) : undefined;
}
