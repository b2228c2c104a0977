/** The transitions that several states share: those that start a job, and those that end one early. */
import { and } from "xstate";
import {
	abandon,
	because,
	carriedReason,
	decides,
	giveUp,
	holdUp,
	note,
	settle,
	startJob,
	type takeRequest,
	tire,
} from "./moves.ts";
import type { FallbackReason } from "./vocabulary.generated.ts";

type JobTable = "whenAsked" | "afterReply" | "beforeExpiry";

/** The four ways in which a table can start a job: from the cache or plain, with or without a checkpoint. */
export function jobStarts(table: JobTable, when: ("turnOpen" | "warm")[], before: typeof takeRequest = []) {
	return (["cached", "plain"] as const).flatMap((source) => [
		{
			guard: and([...when, decides(table, source), "native"]),
			target: "#native",
			actions: [note(table), ...before, ...startJob(source, true)],
		},
		{
			guard: and([...when, decides(table, source)]),
			target: `#${source}`,
			actions: [note(table), ...before, ...startJob(source, false)],
		},
	]);
}

/** A proof that fails hands a requested compaction to Pi, and ends work of our own. */
export function failedProof(reason: FallbackReason & ("prefix_differs" | "cache_expired")) {
	const failed = and(["currentJob", "proving", decides("afterProof", reason)]);
	const ending = [note("afterProof"), abandon(reason)];
	return [
		{ guard: and([failed, "asked"]), target: "#fallback", actions: [...ending, because(reason)] },
		{ guard: failed, target: "#idle", actions: [...ending, ...giveUp(reason)] },
	] as const;
}

export const ownSummaries = {
	reply: jobStarts("afterReply", ["turnOpen"]),
	cool: jobStarts("beforeExpiry", ["warm"]),
};

/** In a window that is too small for Pi's compaction, the request waits for a summary as it would for Pi's. */
export const whenFull = (["cached", "plain"] as const).map((source) => ({
	guard: and(["betweenTurns", decides("whenFull", source)]),
	target: `#${source}`,
	actions: [note("whenFull"), ...startJob(source, false), ...holdUp],
}));

/** What ends a job or a summary that is not yet in the session. */
export const interruptions = {
	invalidate: [
		{ guard: "asked", target: "#fallback", actions: [abandon(carriedReason), because(carriedReason)] },
		{ target: "#idle", actions: abandon(carriedReason) },
	],
	compacted: { guard: "landed", target: "#idle", actions: [abandon("superseded"), ...settle("decline")] },
	escape: { guard: "asked", target: "#idle", actions: [abandon("cancelled"), ...settle("decline"), tire] },
} as const;
