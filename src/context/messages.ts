/** Reading Pi's messages, and their size. A size is UTF-8 bytes, which follow tokens more evenly across scripts than characters. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage, ImageContent, ToolCall } from "@earendil-works/pi-ai";

export type Content = string | readonly (AssistantMessage["content"][number] | ImageContent)[];

/** Pi's own figure for an image, so that both estimates agree. */
const IMAGE_SIZE = 4800;
/** A call's id and the words that a provider puts around it. */
const CALL_FRAME = 50;

export function bytesOf(text: string): number {
	return Buffer.byteLength(text);
}

/** What a message adds to a request. */
export function sizeOf(message: AgentMessage): number {
	if (!isSent(message)) return 0;
	switch (message.role) {
		case "system":
			return contentSize(message.content) + jsonSize(message.sections) + jsonSize(message.toolsAdded);
		case "bashExecution":
			return bytesOf(message.command) + bytesOf(message.output);
		case "branchSummary":
		case "compactionSummary":
			return bytesOf(message.summary);
		default:
			return contentSize(message.content);
	}
}

export function contentSize(content: Content | null | undefined): number {
	if (typeof content === "string") return bytesOf(content);
	let size = 0;
	for (const block of content ?? []) {
		if (block.type === "text") size += bytesOf(block.text ?? "");
		else if (block.type === "thinking") size += bytesOf(block.thinking ?? "");
		else if (block.type === "toolCall") size += CALL_FRAME + jsonSize(block.arguments);
		else size += IMAGE_SIZE;
	}
	return size;
}

/** The size of a value as JSON, escapes aside, without building the text. */
function jsonSize(value: unknown): number {
	if (value === undefined) return 0;
	if (typeof value === "string") return bytesOf(value) + 2;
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
export function isSent(message: AgentMessage): boolean {
	if (message.role === "assistant") return message.stopReason !== "error" && message.stopReason !== "aborted";
	return !(message.role === "bashExecution" && message.excludeFromContext);
}

/** A reply that the provider is shown again. */
export function isReply(message: AgentMessage | undefined): message is AssistantMessage {
	return message?.role === "assistant" && isSent(message);
}

/** What a message says, whatever its role. */
export function contentOf(message: AgentMessage): Content {
	if (message.role === "bashExecution") return message.output;
	return "summary" in message ? message.summary : message.content;
}

/** Tells a message from the others of a request, also in the copies that Pi hands to hooks. */
export function identityOf(message: AgentMessage): string {
	const { toolCallId, command, customType } = message as { toolCallId?: string; command?: string; customType?: string };
	return `${message.role} ${message.timestamp} ${toolCallId ?? command ?? customType}`;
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

export function hasThinking({ content }: AssistantMessage): boolean {
	return content.some(({ type }) => type === "thinking");
}

/** Every string in a value, in order. */
export function stringsIn(value: unknown, found: string[] = []): string[] {
	if (typeof value === "string") found.push(value);
	else if (Array.isArray(value)) for (const item of value) stringsIn(item, found);
	else if (isRecord(value) && !ArrayBuffer.isView(value)) for (const key in value) stringsIn(value[key], found);
	return found;
}

export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
	let total = 0;
	for (const item of items) total += amountOf(item);
	return total;
}
