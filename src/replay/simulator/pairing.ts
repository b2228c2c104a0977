import type { Block } from "./prefix.ts";

export interface Unpaired {
	/** An orphan is a result without its call. */
	flaw: "orphan" | "unanswered";
	block: Block;
}

/** The first tool call or result that lacks its partner. `adjacent`: results must directly follow their calls. */
export function findUnpaired(blocks: Block[], { adjacent }: { adjacent: boolean }): Unpaired | undefined {
	const open: Block[] = [];
	for (const block of blocks) {
		if (block.kind === "tool_result") {
			const index = open.findIndex((call) => call.callId === block.callId);
			if (index < 0) return { flaw: "orphan", block };
			open.splice(index, 1);
			continue;
		}
		if (adjacent && open[0] && open[0].message !== block.message) break;
		if (block.kind === "tool_call") open.push(block);
	}
	return open[0] && { flaw: "unanswered", block: open[0] };
}
