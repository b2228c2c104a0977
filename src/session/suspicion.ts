/** What we hold against each change of ours: whether a request leaves it out, and how an error counts against it. */
import type { Belief } from "../policy/index.ts";
import type { Change } from "../providers/index.ts";
import type { Profile } from "./profile.ts";
import type { Withdrawal } from "./state.ts";

export const CHANGES: Record<Change, { belief: Belief; words: string }> = {
	longCache: { belief: "refusesLongCache", words: "the longer cache" },
	routingId: { belief: "refusesRoutingId", words: "metadata.user_id" },
	marker: { belief: "refusesMarkers", words: "an added cache marker" },
	checkpoint: { belief: "refusesCheckpoint", words: "the native checkpoint" },
	keptPieces: { belief: "refusesKeptPieces", words: "older messages in their places behind a summary" },
	note: { belief: "refusesNote", words: "a note that the context was shortened" },
	pairs: { belief: "refusesPairs", words: "a tool result as text" },
};

/**
 * How much an error counts against a change once the request has succeeded without it. A belief takes three, in a row,
 * since any error may have been chance.
 */
export const WEIGHT = { named: 3, refusal: 2, passing: 1 };

/** One checkpoint says nothing of the next, so a refused one is retired instead. */
export function isLeftOut(change: Change, { believes }: Profile, withdrawn: readonly Withdrawal[]): boolean {
	const isRefused = change !== "checkpoint" && believes[CHANGES[change].belief];
	return isRefused || withdrawn.some(({ changes }) => changes.includes(change));
}

/** What has been counted against it since a request last succeeded with it. */
export function countAgainst(belief: Belief, { learned }: Profile): number {
	return Math.max(learned.evidence[belief]?.count ?? 0, 0);
}

export function isSuspect(change: Change, profile: Profile): boolean {
	return countAgainst(CHANGES[change].belief, profile) > 0;
}
