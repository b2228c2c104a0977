/**
 * The saving over all sessions. A process adds only what came after it opened its session, so the entries that a resume
 * or a fork starts with are never counted again. A resume estimates them anew, and the sums follow.
 */
import type { Unit } from "../machine/index.ts";
import type { Sums } from "../storage/savings.ts";
import type { SharedStore } from "../storage/shared-store.ts";
import type { Ledger } from "./ledger.ts";
import { NEW_ACCOUNT, type Totals } from "./totals.ts";

/** Their order in a report. */
const UNITS: Unit[] = ["usd", "quota", "seconds", "tokens"];
/** For so many sessions the sums can follow a new estimate. That is some 20 KB, and an older one is seldom resumed. */
const REMEMBERED = 200;
const ROUNDING = 1e-9;

type Figures = Pick<Sums, "spent" | "baseline">;

export class AllSessions {
	readonly #id: string;
	readonly #ledger: Pick<Ledger, "totals" | "atOpening">;
	readonly #store: SharedStore<Sums>;
	/** The session's totals when it was last added. */
	#added: Totals | undefined;

	constructor(sessionId: string, ledger: Pick<Ledger, "totals" | "atOpening">, store: SharedStore<Sums>) {
		this.#id = sessionId;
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

	/** For a change to the session's totals that another process has made, and so has counted. */
	without(change: () => void): void {
		const now = Date.now();
		this.#add(now);
		change();
		this.#added = this.#ledger.totals(now);
	}

	#add(now: number): void {
		const totals = this.#ledger.totals(now);
		const isFirst = !this.#added;
		const before = this.#added ?? this.#ledger.atOpening();
		for (const unit of UNITS) {
			const [from, to] = [before.accounts[unit] ?? NEW_ACCOUNT, totals.accounts[unit] ?? NEW_ACCOUNT];
			const add = (sums: Sums): Sums => withSession(sums, this.#id, from, to, isFirst && from.spent > 0);
			const sums = this.#store.get(unit);
			if (add(sums) !== sums) this.#store.update(unit, add);
		}
		this.#added = totals;
	}
}

/** `isRevised` says that `from` is a new estimate of what the sums may already hold. */
function withSession(sums: Sums, id: string, from: Figures, to: Figures, isRevised: boolean): Sums {
	const { sessions = [] } = sums;
	const known = sessions.find((session) => session.id === id) ?? from;
	const base = isRevised ? known : from;
	const [spent, baseline] = [to.spent - base.spent, to.baseline - base.baseline];
	// Pi does not validate session files, and one figure that is no number would spoil the sums for good.
	if (!Number.isFinite(spent + baseline) || Math.abs(spent) + Math.abs(baseline) < ROUNDING) return sums;
	const own = { id, spent: known.spent + spent, baseline: known.baseline + baseline };
	return {
		...sums,
		spent: sums.spent + spent,
		baseline: sums.baseline + baseline,
		sessions: [...sessions.filter((session) => session !== known), own].slice(-REMEMBERED),
	};
}
