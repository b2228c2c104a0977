/**
 * The saving over all sessions. A process adds only what came after it opened its session, so the entries that a resume
 * or a fork starts with are never counted again.
 */
import type { Unit } from "../machine/index.ts";
import type { Sums } from "../storage/savings.ts";
import type { SharedStore } from "../storage/shared-store.ts";
import type { Ledger } from "./ledger.ts";
import { NEW_ACCOUNT, type Totals } from "./totals.ts";

/** Their order in a report. */
const UNITS: Unit[] = ["usd", "quota", "seconds", "tokens"];

export class AllSessions {
	readonly #ledger: Pick<Ledger, "totals" | "atOpening">;
	readonly #store: SharedStore<Sums>;
	/** The session's totals when it was last added. */
	#added: Totals | undefined;

	constructor(ledger: Pick<Ledger, "totals" | "atOpening">, store: SharedStore<Sums>) {
		this.#ledger = ledger;
		this.#store = store;
	}

	/** With this session up to `now`, and what other processes have saved. */
	sums(now: number): [Unit, Sums][] {
		this.#add(now);
		this.#store.reload();
		return UNITS.map((unit): [Unit, Sums] => [unit, this.#store.get(unit)]).filter(([, { spent }]) => spent > 0);
	}

	async save(now: number): Promise<void> {
		this.#add(now);
		await this.#store.flush();
	}

	#add(now: number): void {
		const totals = this.#ledger.totals(now);
		const before = this.#added ?? this.#ledger.atOpening;
		if (!before) return;
		for (const unit of UNITS) {
			const [from, to] = [before.accounts[unit] ?? NEW_ACCOUNT, totals.accounts[unit] ?? NEW_ACCOUNT];
			const [spent, baseline] = [to.spent - from.spent, to.baseline - from.baseline];
			// Pi does not validate session files, and one figure that is no number would spoil the sums for good.
			if (!Number.isFinite(spent + baseline) || (spent === 0 && baseline === 0)) continue;
			this.#store.update(unit, (sums) => ({ ...sums, spent: sums.spent + spent, baseline: sums.baseline + baseline }));
		}
		this.#added = totals;
	}
}
