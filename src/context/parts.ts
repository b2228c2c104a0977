/** What fills a context, part by part. Sizes are characters. */
import { labelOf } from "./calls.ts";
import { historyOf } from "./outputs.ts";
import { isPlaceholder } from "./placeholder.ts";
import { sectionSizes } from "./sections.ts";
import { type Branch, sizeOf, textOf, turnOf, type View } from "./view.ts";

export type Part = "system" | "tools" | "summary" | "pinned" | "workingSet" | "conversation" | "results" | "folded";

export interface Result {
	handle: string;
	label: string;
	chars: number;
}

export function partsOf(view: View): Record<Part, number> {
	const parts = { system: 0, tools: 0, summary: 0, pinned: 0, workingSet: 0, conversation: 0, results: 0, folded: 0 };
	const messages = view.flatMap((entry) => entry.messages);
	for (const message of messages) {
		const size = sizeOf(message);
		if (message.role === "system") {
			const text = sizeOf({ ...message, toolsAdded: undefined });
			parts.system += text;
			parts.tools += size - text;
		} else if (message.role === "compactionSummary") {
			const sections = sectionSizes(message.summary);
			const pinned = (sections["pinned-outputs"] ?? 0) + (sections["standing-instructions"] ?? 0);
			const workingSet = sections["working-set"] ?? 0;
			Object.assign(parts, { pinned, workingSet, summary: size - pinned - workingSet });
		} else if (message.role === "toolResult") {
			parts[isPlaceholder(textOf(message.content)) ? "folded" : "results"] += size;
		} else {
			parts.conversation += size;
		}
	}
	return parts;
}

/** The tool results that this part of a context shows, largest first. */
export function resultsIn(view: View, branch: Branch): Result[] {
	const calls = new Map(historyOf(branch).outputs.map(({ id, call }) => [id, call]));
	const results = view.flatMap((entry) => {
		const handle = entry.sourceEntry.id;
		const [turn, call] = [turnOf(entry), calls.get(handle)];
		if (!call || turn?.role !== "toolResult" || isPlaceholder(textOf(turn.content))) return [];
		return { handle, label: labelOf(call), chars: sizeOf(turn) };
	});
	return results.sort((a, b) => b.chars - a.chars);
}
