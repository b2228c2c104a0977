/** The two ways of looking at a session, and the size of what is in them. Sizes are characters. */
import { isDeepStrictEqual } from "node:util";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage, ImageContent, ToolCall } from "@earendil-works/pi-ai";
import type { ContextEditEntry, ProjectedSessionEntry, SessionEntry } from "@earendil-works/pi-coding-agent";

/** Everything that happened, unedited: `getBranch()`. */
export type Branch = readonly SessionEntry[];

/** What the next request holds, after the latest compaction and all edits: `buildSessionProjection().entries`. */
export type View = readonly ProjectedSessionEntry[];

export type Content = string | readonly (AssistantMessage["content"][number] | ImageContent)[];

/** Pi's own figure for an image, so that both estimates agree. */
const IMAGE_CHARS = 4800;

/** The characters that a message adds to a request. It reads lengths only, so it is cheap on large messages. */
export function sizeOf(message: AgentMessage): number {
	if (!isSent(message)) return 0;
	switch (message.role) {
		case "system":
			return contentSize(message.content) + jsonSize(message.sections) + jsonSize(message.toolsAdded);
		case "bashExecution":
			return message.command.length + message.output.length;
		case "branchSummary":
		case "compactionSummary":
			return message.summary.length;
		default:
			return contentSize(message.content);
	}
}

function contentSize(content: Content): number {
	if (typeof content === "string") return content.length;
	let size = 0;
	for (const block of content) {
		if (block.type === "text") size += block.text.length;
		else if (block.type === "thinking") size += block.thinking.length;
		else if (block.type === "toolCall") size += block.name.length + jsonSize(block.arguments);
		else size += IMAGE_CHARS;
	}
	return size;
}

/** The length of a value as JSON, escapes aside, without building the text. */
function jsonSize(value: unknown): number {
	if (value === undefined) return 0;
	if (typeof value === "string") return value.length + 2;
	if (!isRecord(value)) return String(value).length;
	let size = 1;
	if (Array.isArray(value)) for (const item of value) size += jsonSize(item) + 1;
	else for (const key in value) size += key.length + jsonSize(value[key]) + 4;
	return size;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
	return typeof value === "object" && value !== null;
}

/** Pi keeps failed replies and `!!` commands in the session, but never sends them. */
function isSent(message: AgentMessage): boolean {
	if (message.role === "assistant") return message.stopReason !== "error" && message.stopReason !== "aborted";
	return !(message.role === "bashExecution" && message.excludeFromContext);
}

/** A reply that the provider is shown again. */
export function isReply(message: AgentMessage | undefined): message is AssistantMessage {
	return message?.role === "assistant" && isSent(message);
}

/** The turn of the conversation that an entry stands for: not the system prompt, a summary or metadata. */
export function turnOf(entry: ProjectedSessionEntry): AgentMessage | undefined {
	if (entry.sourceEntry.type === "compaction") return undefined;
	return entry.messages.find((message) => message.role !== "system" && isSent(message));
}

export function turnsOf(view: View): AgentMessage[] {
	return view.flatMap((entry) => turnOf(entry) ?? []);
}

/** The view on each side of a cut. */
export function splitAt(view: View, firstKeptEntryId: string): { replaced: View; kept: View } {
	const index = view.findIndex((entry) => entry.sourceEntry.id === firstKeptEntryId);
	if (index < 0) throw new Error(`Cannot cut at entry ${firstKeptEntryId}: it is not in the context`);
	return { replaced: view.slice(0, index), kept: view.slice(index) };
}

/** What a summary cut there takes out of the context: the turns before it, and the previous summary. */
export function replacedChars(view: View, firstKeptEntryId: string): number {
	return charsOf(splitAt(view, firstKeptEntryId).replaced);
}

/** The size of a part of the context, the system prompt aside. */
export function charsOf(view: View): number {
	return view
		.flatMap((entry) => entry.messages)
		.reduce((sum, message) => sum + (message.role === "system" ? 0 : sizeOf(message)), 0);
}

/** The edit in force for each edited entry. One that puts a tool's result back as it was leaves it unedited. */
export function latestEdits(branch: Branch): Map<string, ContextEditEntry> {
	const edits = new Map<string, ContextEditEntry>();
	for (const entry of branch) {
		if (entry.type !== "context_edit") continue;
		if (edits.has(entry.targetId) && restores(entry, branch)) edits.delete(entry.targetId);
		else edits.set(entry.targetId, entry);
	}
	return edits;
}

function restores({ targetId, replacement }: ContextEditEntry, branch: Branch): boolean {
	const target = branch.findLast(({ id }) => id === targetId);
	const result = target?.type === "message" && target.message.role === "toolResult" && target.message;
	return result && isDeepStrictEqual(result.content, replacement?.content);
}

// Pi does not validate session files, so content and arguments read from the branch can be missing.

export function textOf(content: Content | null | undefined): string {
	if (typeof content === "string") return content;
	return (content ?? []).flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
}

export function imagesOf(content: Content | null | undefined): ImageContent[] {
	return typeof content === "string" ? [] : (content ?? []).filter((block) => block.type === "image");
}

export function callsOf(content: Content | null | undefined): ToolCall[] {
	const calls = typeof content === "string" ? [] : (content ?? []).filter((block) => block.type === "toolCall");
	return calls.map((call) => (call.arguments ? call : { ...call, arguments: {} }));
}
