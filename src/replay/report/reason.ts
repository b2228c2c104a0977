/** Why a session gained or lost, in one sentence. */
import { PLAIN_PI } from "../policies.ts";
import type { Outcome } from "../replay.ts";
import type { SessionResult } from "./comparison.ts";
import { amountFor, balanceOf, type Standing } from "./standing.ts";
import { type Kind, kindsOf } from "./tables.ts";

/** A second cause is named if it is at least this share of the first. */
const SECOND_CAUSE = 0.25;

const GAINED_FROM: Record<Kind, string> = {
	reads: "less context to read again",
	writes: "less input that the cache did not hold",
	output: "less output",
	summaries: "paying less for summaries",
	refreshes: "paying less for cache refreshes",
	replies: "quicker replies",
	waits: "less waiting for summaries",
};

function lostTo(kind: Kind, own: Outcome): string {
	const unused = own.summariesWritten - own.compactions;
	const wasted = unused === 1 ? "a summary that was never used" : `${unused} summaries that were never used`;
	const summaries = own.compactions === 0 ? wasted : `summaries, ${unused} of them never used`;
	return {
		reads: "more context to read again",
		writes: "paying for input that the cache did not hold",
		output: "more output",
		summaries: unused > 0 ? summaries : "summaries",
		refreshes: "cache refreshes",
		replies: "slower replies",
		waits: "waiting for summaries",
	}[kind];
}

/** Whether the extension changed nothing, and the loss is no more than its tool adds to the first request. */
function isOnlyTheTool(own: Outcome, pi: Outcome, lostShare: number): boolean {
	const [ours = 0, alone = 0] = [own, pi].map(({ context }) => context[0]?.[1]);
	const isIdle = own.folds + own.summariesWritten + own.costByKind.refreshes === 0;
	return isIdle && lostShare <= ours / alone - 1;
}

/** `standing` is over this session alone. Undefined if there is nothing to compare. */
export function reasonFor({ outcomes }: SessionResult, standing: Standing): string | undefined {
	const [own, pi] = [outcomes[standing.policy.id], outcomes[PLAIN_PI.id]];
	if (!own || !pi || standing.policy.id === PLAIN_PI.id) return undefined;
	const { saved, share } = balanceOf(standing);
	if (saved === 0) return "It did nothing that changed the total.";
	if (saved < 0 && standing.policy.thermos && isOnlyTheTool(own, pi, -share)) {
		return "It shrank nothing, and its recall tool makes each request a little longer.";
	}
	const [first, second] = kindsOf(standing.unit)
		.map(({ kind, of }) => ({ kind, change: Math.sign(saved) * (of(pi) - of(own)) }))
		.sort((a, b) => b.change - a.change);
	const causes = [first, second].flatMap((cause) => {
		if (!cause || cause.change < SECOND_CAUSE * (first?.change ?? 0)) return [];
		const size = amountFor(standing, cause.change);
		return saved > 0 ? `${GAINED_FROM[cause.kind]} (${size} less)` : `${lostTo(cause.kind, own)} (${size} more)`;
	});
	return saved > 0 ? `It gained mostly from ${causes.join(" and ")}.` : `It lost mostly to ${causes.join(" and to ")}.`;
}
