/** The tool results of a branch, each with its call and its place in time. */
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import { type Call, callBehind } from "./calls.ts";
import { type FileAction, fileActionsOf } from "./files.ts";
import type { Branch } from "./view.ts";

/** A point on the branch, by how much came before it. */
export interface Moment {
	replies: number;
	prompts: number;
}

export interface Output {
	/** The id of its entry, which is also its handle. */
	id: string;
	/** Its place in the branch. */
	index: number;
	at: Moment;
	call: Call;
	/** The handle of the call's arguments. */
	callHandle: string;
	result: ToolResultMessage;
	files: FileAction[];
}

export interface History {
	outputs: Output[];
	replies: { index: number; at: Moment }[];
	now: Moment;
}

/** One pass that reads no text, so it stays quick on a long branch. */
export function historyOf(branch: Branch): History {
	const history: History = { outputs: [], replies: [], now: { replies: 0, prompts: 0 } };
	for (const [index, entry] of branch.entries()) {
		if (entry.type !== "message") continue;
		const { message } = entry;
		const { replies, prompts } = history.now;
		if (message.role === "user") {
			history.now = { replies, prompts: prompts + 1 };
		} else if (message.role === "assistant") {
			history.now = { replies: replies + 1, prompts };
			history.replies.push({ index, at: history.now });
		} else if (message.role === "toolResult") {
			const { call, handle: callHandle = entry.id } = callBehind(branch, index, message);
			const files = fileActionsOf(call, message);
			history.outputs.push({ id: entry.id, index, at: history.now, call, callHandle, result: message, files });
		}
	}
	return history;
}
