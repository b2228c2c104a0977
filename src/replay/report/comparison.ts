/** The figures of a replay, and their totals over sessions. */

import type { CostByKind } from "../bill.ts";
import type { Misses } from "../misses.ts";
import { TALLY_COUNTS } from "../player.ts";
import type { Policy, Unit } from "../policies.ts";
import type { Outcome } from "../replay.ts";

export const COMPARISON_VERSION = 1;

export type Totals = Omit<Outcome, "context" | "sessionFile" | "estimate" | "failure">;

export interface SessionResult {
	/** The file that it came from. */
	name: string;
	/** What a reader knows it by. */
	title: string;
	/** What it was replayed on. */
	model: string;
	/** Costs are dollars at API prices whatever the unit. */
	unit: Unit;
	/** Set if that is not the session's own model, as the end of "The session was …". */
	standIn?: string;
	/** For a fork: its first responses, which are counted in another session. */
	inherited?: number;
	/** The responses at its end that were not replayed. */
	unplayed?: number;
	/** Says which lines of the file could not be read. */
	skipped?: string;
	/** What the recording lost to cache misses: in dollars, or in seconds if the unit is time. */
	misses?: Misses;
	/** By policy id. */
	outcomes: Record<string, Outcome>;
}

/** What `--json` prints. */
export interface Comparison {
	version: typeof COMPARISON_VERSION;
	policies: (Policy & { pooled: Totals })[];
	/** Only those that every policy finished, so that the totals cover the same work. */
	sessions: SessionResult[];
	problems: string[];
}

const COUNTS = [...TALLY_COUNTS, "cost", "replyMs", "summariesWritten", "compactions", "folds", "refused"] as const;
const COST_KINDS = ["reads", "writes", "output", "summaries", "refreshes"] as const;

function sums<Key extends string>(keys: readonly Key[], records: Record<Key, number>[]): Record<Key, number> {
	const sum = (key: Key): number => records.reduce((total, record) => total + record[key], 0);
	return Object.fromEntries(keys.map((key) => [key, sum(key)])) as Record<Key, number>;
}

export function pool(outcomes: Totals[]): Totals {
	const costs: CostByKind[] = outcomes.map(({ costByKind }) => costByKind);
	return { ...sums(COUNTS, outcomes), costByKind: sums(COST_KINDS, costs) };
}

export function compare(policies: Policy[], sessions: SessionResult[], problems: string[]): Comparison {
	const pooled = (id: string): Totals => pool(sessions.flatMap((session) => session.outcomes[id] ?? []));
	return {
		version: COMPARISON_VERSION,
		policies: policies.map((policy) => ({ ...policy, pooled: pooled(policy.id) })),
		sessions,
		problems,
	};
}

export function inView({ uses, usesInView }: Pick<Totals, "uses" | "usesInView">): number {
	return uses === 0 ? 1 : usesInView / uses;
}

/** In 100 responses. */
export function fetchRate({ fetches, responses }: Pick<Totals, "fetches" | "responses">): number {
	return responses === 0 ? 0 : (100 * fetches) / responses;
}
