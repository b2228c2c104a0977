/**
 * Our additions for a summary that Pi or another extension wrote. A stored compaction cannot be edited, so they are
 * stored beside it, once, and follow its text in every request.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { buildSessionProjection, type CompactionEntry } from "@earendil-works/pi-coding-agent";
import { type Additions, withAdditions } from "./summary.ts";
import type { Branch, View } from "./view.ts";

/** The two sides of the compaction that `view` begins with. */
export function sidesOf(compaction: CompactionEntry, branch: Branch, view: View): { replaced: View; kept: View } {
	const kept = view.filter(({ sourceEntry }) => sourceEntry.type !== "compaction");
	const keptIds = new Set(kept.map(({ sourceEntry }) => sourceEntry.id));
	const before = buildSessionProjection(branch.slice(0, indexOf(compaction.id, branch))).entries;
	return { replaced: before.filter(({ sourceEntry }) => !keptIds.has(sourceEntry.id)), kept };
}

export function supplementFor(
	compaction: CompactionEntry,
	sides: { replaced: View; kept: View },
	additions: Additions,
): string {
	const first = indexOf(compaction.firstKeptEntryId, additions.branch);
	// Pi keeps nothing from before a compaction whose first kept entry it cannot find.
	const cut = first < 0 ? indexOf(compaction.id, additions.branch) : first;
	const hasFileLists = /^<(read|modified)-files>$/m.test(compaction.summary);
	const { summary, additionsAt } = withAdditions(compaction.summary, { cut, ...sides }, { ...additions, hasFileLists });
	return summary.slice(additionsAt);
}

function indexOf(id: string, branch: Branch): number {
	return branch.findLastIndex((entry) => entry.id === id);
}

export function withSupplement(messages: AgentMessage[], text: string | undefined): AgentMessage[] {
	if (!text) return messages;
	return messages.map((message) =>
		message.role === "compactionSummary" ? { ...message, summary: message.summary + text } : message,
	);
}
