/** What a session has cost, and what Pi alone would have paid: from its entries, and those that wait to be written. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { allowanceFor, type Tariff } from "../policy/index.ts";
import type { Unwritten } from "../storage/stored.ts";
import { Audit, type AuditSources } from "./audit.ts";
import { type Account, NEW_ACCOUNT, type Totals } from "./totals.ts";

export interface Standing extends Account {
	/** How far `spent` may exceed `baseline`. */
	allowance: number;
	/** The time from which Pi alone has all messages. Zero until it has compacted. */
	keptSince: number;
	/** The tokens of its last request. */
	size: number;
}

export const NO_STANDING: Standing = { ...NEW_ACCOUNT, allowance: 0, keptSince: 0, size: 0 };

export interface LedgerSources extends AuditSources {
	/** The entries that were written since the last call, on any branch. */
	newEntries(): readonly SessionEntry[];
	parked(): readonly Unwritten[];
	/** When the session was opened, and what it had then. */
	opened: { at: number; entries: number; parked: readonly Unwritten[] };
}

export class Ledger {
	readonly #sources: LedgerSources;
	readonly #audit: Audit;
	#atOpening: Totals | undefined;

	constructor(sources: LedgerSources) {
		this.#sources = sources;
		this.#audit = new Audit(sources);
	}

	totals(now: number): Totals {
		this.#readNews();
		return this.#audit.totalsAt(now, this.#sources.parked());
	}

	/** The totals that the session was opened with. */
	atOpening(): Totals {
		return this.#readNews();
	}

	standing({ unit }: Tariff, now: number): Standing {
		const account = this.totals(now).accounts[unit] ?? NEW_ACCOUNT;
		return {
			...account,
			allowance: account.chosen + allowanceFor(account.baseline),
			...this.#audit.context(),
		};
	}

	/** Gives the totals at the opening, which the first call passes on its way. */
	#readNews(): Totals {
		const { opened } = this.#sources;
		const entries = this.#sources.newEntries();
		const known = this.#atOpening ? 0 : opened.entries;
		this.#audit.read(entries.slice(0, known));
		this.#atOpening ??= this.#audit.totalsAt(opened.at, opened.parked);
		this.#audit.read(entries.slice(known));
		return this.#atOpening;
	}
}

/** Whether the session would stay within its allowance of Pi alone, if it lost this much more. */
export function canLose({ spent, baseline, allowance }: Standing, stake: number): boolean {
	return stake <= 0 || spent + stake <= baseline + allowance;
}
