/** What a recall's result records of itself in the session. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { isRecord } from "../messages.ts";

/** The second is for when another extension has the first. */
export const RECALL_TOOL_NAMES = ["recall", "thermos_recall"] as const;

/** What a recall showed of one original. */
export interface Recalled {
	handle: string;
	label: string;
	lines: number;
	totalLines: number;
	/** All of it, unfiltered. */
	whole: boolean;
}

export interface RecallDetails {
	/** The version of this format. */
	thermosRecall: 1;
	items: Recalled[];
	grep?: string;
	/** There is another page, or the search ran out of time. */
	more: boolean;
}

/** What a message recalled, if it is an answer of ours. */
export function recalledBy(message: AgentMessage): Recalled[] | undefined {
	const stored: unknown = message.role === "toolResult" && message.details;
	return isRecord(stored) && stored.thermosRecall === 1 && Array.isArray(stored.items) ? stored.items : undefined;
}
