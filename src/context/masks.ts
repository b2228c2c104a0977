/**
 * Text that other extensions' hooks change or take out of requests. The session keeps the original, so whatever we build
 * from the session would bring it back, in a place where their hooks do not look for it.
 */
import { hash } from "node:crypto";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Branch, type Content, isRecord, isReply, type View } from "./view.ts";

/** A text, by its length and digest, and what was sent in its place. */
export interface Mask {
	chars: number;
	digest: string;
	shown: string;
}

type Rewrite = (text: string) => string;

const WORD = /[\p{L}\p{N}]+/gu;
const WITHHELD = "[Withheld by another extension.]";

/** Every string in a value, in order. */
export function stringsIn(value: unknown, found: string[] = []): string[] {
	if (typeof value === "string") found.push(value);
	else if (Array.isArray(value)) for (const item of value) stringsIn(item, found);
	else if (isRecord(value) && !ArrayBuffer.isView(value)) for (const key in value) stringsIn(value[key], found);
	return found;
}

/** What the user, the model and the tools wrote in these messages. */
export function textsIn(messages: readonly AgentMessage[]): string[] {
	const texts: string[] = [];
	const collect: Rewrite = (text) => {
		texts.push(text);
		return text;
	};
	for (const message of messages) rewritten(message, collect);
	return texts;
}

/** A mask for each text of the messages that was in `before` and is not in `after`, not even as a part. */
export function findMasks(messages: readonly AgentMessage[], before: string[], after: string[]): Mask[] {
	// This runs at every request, and most hooks only add.
	const inOrder = after.reduce((count, text) => count + Number(text === before[count]), 0);
	if (inOrder === before.length) return [];
	const kept = new Set(after);
	const lost = before.filter((text) => !kept.has(text));
	const gained = [...kept.difference(new Set(before))];
	const isIn = (texts: string[], text: string): boolean =>
		texts.includes(text) || texts.some((whole) => whole.includes(text));
	return [...new Set(textsIn(messages)).difference(kept)]
		.filter((text) => isIn(lost, text) && !isIn(gained, text))
		.map((text) => ({ chars: text.length, digest: digestOf(text), shown: successorOf(text, gained) }));
}

/** The new text that begins and ends most like the old one. */
function successorOf(text: string, gained: readonly string[]): string {
	let best = { shown: WITHHELD, shared: 0 };
	for (const shown of gained) {
		const most = Math.min(text.length, shown.length);
		let [head, tail] = [0, 0];
		while (head < most && text[head] === shown[head]) head++;
		while (head + tail < most && text.at(-1 - tail) === shown.at(-1 - tail)) tail++;
		if (head + tail > best.shared && isMostlyIn(text, shown)) best = { shown, shared: head + tail };
	}
	return best.shown;
}

/** An unrelated text can begin alike too. */
function isMostlyIn(text: string, shown: string): boolean {
	const known = new Set(text.match(WORD));
	const words = shown.match(WORD) ?? [];
	return words.filter((word) => known.has(word)).length * 2 >= words.length;
}

function digestOf(text: string): string {
	return hash("sha256", text, "base64url");
}

function masking(masks: ReadonlyMap<string, Mask>): Rewrite {
	const lengths = new Set(masks.values().map(({ chars }) => chars));
	return (text) => (lengths.has(text.length) ? (masks.get(digestOf(text))?.shown ?? text) : text);
}

export function maskedBranch(branch: Branch, masks: ReadonlyMap<string, Mask>): Branch {
	if (masks.size === 0) return branch;
	const mask = masking(masks);
	return branch.map((entry): SessionEntry => {
		if (entry.type === "custom_message") return { ...entry, content: rewrittenContent(entry.content, mask) };
		return entry.type === "message" ? { ...entry, message: rewritten(entry.message, mask) } : entry;
	});
}

/** Nobody knows yet what would be hidden in the messages after the last reply, so all of it is. */
export function maskedView(view: View, masks: ReadonlyMap<string, Mask>): View {
	const mask = masking(masks);
	const lastReply = view.findLastIndex(({ messages }) => messages.some(isReply));
	return view.map((entry, index) => ({
		...entry,
		messages: entry.messages.map((message) => {
			const isUnseen = index > lastReply && message.role !== "assistant";
			return rewritten(message, isUnseen ? () => "[Not shown here.]" : mask);
		}),
	}));
}

/** Summaries and the system prompt are left alone: we copy neither into a place where hooks would miss it. */
function rewritten(message: AgentMessage, rewrite: Rewrite): AgentMessage {
	if (message.role === "bashExecution") {
		return { ...message, command: rewrite(message.command), output: rewrite(message.output) };
	}
	if (message.role === "system" || !("content" in message)) return message;
	return { ...message, content: rewrittenContent(message.content, rewrite) } as AgentMessage;
}

function rewrittenContent<T extends Content>(content: T, rewrite: Rewrite): T {
	if (!Array.isArray(content)) return rewrittenValue(content, rewrite);
	return content.map((block) => {
		if (block.type === "text") return { ...block, text: rewrittenValue(block.text, rewrite) };
		return block.type === "toolCall" ? { ...block, arguments: rewrittenValue(block.arguments, rewrite) } : block;
	}) as Content as T;
}

function rewrittenValue<T>(value: T, rewrite: Rewrite): T {
	if (typeof value === "string") return rewrite(value) as T;
	if (Array.isArray(value)) return value.map((item) => rewrittenValue(item, rewrite)) as T;
	if (!isRecord(value)) return value;
	return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rewrittenValue(item, rewrite)])) as T;
}
