/** The figures of a replay, pooled over sessions, and the ratios drawn from them. */
import { PLAIN_PI, type Policy, type Unit } from "./policies.ts";
import type { CostByKind, Outcome } from "./replay.ts";

export const COMPARISON_VERSION = 1;

export type Totals = Omit<Outcome, "context" | "sessionFile" | "estimate" | "failure">;

export interface SessionResult {
	/** The file that it came from. */
	name: string;
	/** What it was replayed on. */
	model: string;
	/** Default: money. Costs are dollars at API prices whatever the unit. */
	unit?: Unit;
	/** Set if that is not the session's own model, as the end of "The session was …". */
	standIn?: string;
	/** For a fork: its first responses, which are counted in another session. */
	inherited?: number;
	/** Says which lines of the file could not be read. */
	skipped?: string;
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

export function pool(outcomes: Totals[]): Totals {
	const sum = (key: Exclude<keyof Totals, "costByKind">): number => outcomes.reduce((all, one) => all + one[key], 0);
	const kind = (key: keyof CostByKind): number => outcomes.reduce((all, one) => all + one.costByKind[key], 0);
	return {
		cost: sum("cost"),
		costByKind: {
			reads: kind("reads"),
			writes: kind("writes"),
			output: kind("output"),
			summaries: kind("summaries"),
			refreshes: kind("refreshes"),
		},
		replyMs: sum("replyMs"),
		responses: sum("responses"),
		uses: sum("uses"),
		usesInView: sum("usesInView"),
		recallMisses: sum("recallMisses"),
		waitedMs: sum("waitedMs"),
		compactions: sum("compactions"),
		folds: sum("folds"),
		refused: sum("refused"),
		overflows: sum("overflows"),
	};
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

export function plainPi({ policies }: Comparison): Totals | undefined {
	return policies.find((policy) => policy.id === PLAIN_PI.id)?.pooled;
}
