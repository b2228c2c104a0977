/**
 * Originals and their handles. A handle is the id of a session entry, which Pi keeps through resumes and forks, so
 * nothing has to be stored. `<id>.<n>` is the arguments of the nth tool call in a reply.
 */
import type { ImageContent, ToolResultMessage } from "@earendil-works/pi-ai";
import { convertToLlm, sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import { argumentsText, type Call, callBehind, labelOf } from "./calls.ts";
import { zipHandleIn } from "./placeholder.ts";
import { narrativeOf } from "./sections.ts";
import { type Branch, type Content, callsOf, imagesOf, isRecord, textOf } from "./view.ts";

/** The second is for when another extension has the first. */
export const RECALL_TOOL_NAMES = ["recall", "thermos_recall"] as const;

export interface Original {
	handle: string;
	label: string;
	text: string;
	images: ImageContent[];
	/** A call to recall, or its answer: it would only repeat other matches in a search. */
	isEcho: boolean;
	/** For a tool result. */
	output?: { call: Call; result: ToolResultMessage };
}

/** What a recall showed of one original. */
export interface Recalled {
	handle: string;
	label: string;
	lines: number;
	totalLines: number;
	/** All of it, unfiltered. */
	whole: boolean;
}

/** The `details` of a recall result, as stored in the session. */
export interface RecallDetails {
	/** The version of this format. */
	thermosRecall: 1;
	items: Recalled[];
	grep?: string;
	/** There is another page, or the search ran out of time. */
	more: boolean;
}

/** What a tool result recalled, if it is an answer of ours. */
export function recalledBy({ details }: ToolResultMessage): Recalled[] | undefined {
	const stored: unknown = details;
	return isRecord(stored) && stored.thermosRecall === 1 && Array.isArray(stored.items) ? stored.items : undefined;
}

/** Every original on the branch, newest first. Each is made when asked for, so no index is held. */
export function* originalsOf(branch: Branch): Generator<Original> {
	for (let index = branch.length - 1; index >= 0; index--) yield* originalsAt(branch, index).reverse();
}

export function findOriginal(branch: Branch, handle: string): Original | undefined {
	const id = handle.replace(/\.\d+$/, "");
	const own = originalsAt(
		branch,
		branch.findLastIndex((entry) => entry.id === id),
	).find((original) => original.handle === handle);
	if (own) return own;

	// pi-zip's handles are a hash of its own, but its placeholders say which entry each one stands for.
	const edit = branch.findLast(
		(entry) => entry.type === "context_edit" && zipHandleIn(textOf(entry.replacement?.content)) === handle,
	);
	if (edit?.type !== "context_edit") return undefined;
	const target = branch.findLastIndex((entry) => entry.id === edit.targetId);
	return originalsAt(branch, target)[0];
}

/** Thinking is left out, as models refuse requests that hold it as text; so are `!!` commands, which are private. */
function originalsAt(branch: Branch, index: number): Original[] {
	const entry = branch[index];
	if (!entry) return [];
	if (entry.type === "compaction") return [original(entry.id, "summary", narrativeOf(entry.summary))];
	const [message] = convertToLlm(sessionEntryToContextMessages(entry));
	switch (message?.role) {
		case "user": {
			const typed = entry.type === "message" && entry.message.role === "user";
			return [original(entry.id, typed ? "user message" : "note", message.content)];
		}
		case "toolResult": {
			const { call } = callBehind(branch, index, message);
			const isEcho = recalledBy(message) !== undefined;
			return [{ ...original(entry.id, labelOf(call), message.content, isEcho), output: { call, result: message } }];
		}
		case "assistant": {
			const calls = callsOf(message.content).map((call, nth) => {
				const isEcho = RECALL_TOOL_NAMES.some((name) => name === call.name);
				return original(`${entry.id}.${nth + 1}`, `call to ${labelOf(call)}`, argumentsText(call), isEcho);
			});
			return [original(entry.id, "assistant message", message.content), ...calls];
		}
		default:
			return [];
	}
}

function original(handle: string, label: string, content: Content, isEcho = false): Original {
	return { handle, label, text: textOf(content), images: imagesOf(content), isEcho };
}
