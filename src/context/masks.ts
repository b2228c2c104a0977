/**
 * Text that other extensions' hooks change or take out of requests. The session keeps the original, so whatever we build
 * from the session would bring it back, in a place where their hooks do not look for it.
 */
import { hash } from "node:crypto";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { type Content, contentOf, isRecord, stringsIn } from "./messages.ts";

/** A text, by its length and digest, and what was sent in its place. Without that, the text is sent again as it is. */
export interface Mask {
	chars: number;
	digest: string;
	shown?: string;
}

/** By length and then by digest, so that most texts need no hashing. */
export type Masks = ReadonlyMap<number, ReadonlyMap<string, string>>;

type Rewrite = (text: string) => string;

export const WITHHELD = "[This was taken out of the context.]";
const WORD = /[\p{L}\p{N}]+/gu;

export function shownFor(text: string, masks: Masks): string | undefined {
	return masks.get(text.length)?.get(digestOf(text));
}

export function maskOf(text: string, shown?: string): Mask {
	return { chars: text.length, digest: digestOf(text), shown };
}

export function addMask(masks: Map<number, Map<string, string>>, { chars, digest, shown }: Mask): void {
	if (shown !== undefined) masks.set(chars, (masks.get(chars) ?? new Map()).set(digest, shown));
	else if (masks.get(chars)?.delete(digest) && masks.get(chars)?.size === 0) masks.delete(chars);
}

/** A hook may leave history out of some requests only. What it has redacted in place stays so, even if one model may see it. */
export function liftedBy(sent: readonly string[], masks: Masks): Mask[] {
	return [...new Set(sent.filter((text) => shownFor(text, masks) === WITHHELD))].map((text) => maskOf(text));
}

/** The message as the model was shown it. */
export function masked(message: AgentMessage, masks: Masks): AgentMessage {
	return masks.size === 0 ? message : rewritten(message, (text) => shownFor(text, masks) ?? text);
}

/** What the user, the model and the tools wrote in these messages, and their images. */
export function textsIn(messages: readonly AgentMessage[]): string[] {
	const texts: string[] = [];
	for (const message of messages) {
		if (message.role === "bashExecution") texts.push(message.command);
		const content = message.role === "system" ? [] : contentOf(message);
		if (!Array.isArray(content)) stringsIn(content, texts);
		else for (const block of content) stringsIn(block.text ?? block.data ?? block.arguments, texts);
	}
	return texts;
}

/** Compares requests before and after the hooks. It remembers each change, so only new ones cost more than a look. */
export class MaskFinder {
	readonly #known = new Map<string, string>();

	/** A mask for each text that `given` holds and `hooked` does not, not even as a part. `texts` lists the conversation's. One that is `recorded` is given again only when it hides more: a hook may word it anew each time. */
	find(
		given: readonly string[],
		hooked: readonly string[],
		texts: () => string[],
		recorded: Masks = new Map(),
	): Mask[] {
		const [before, after] = this.#withoutKnown(given, hooked);
		if (before.length === 0) return [];
		const kept = new Set(after);
		const isNews = (text: string, known = this.#known.get(text)): boolean =>
			known === undefined || (known !== WITHHELD && !kept.has(known));
		const lost = before.flatMap((text, index) =>
			!kept.has(text) && isNews(text) && !hooked.includes(text) ? { text, index } : [],
		);
		if (lost.length === 0) return [];

		const gained = [...kept.difference(new Set(before)).difference(new Set(this.#known.values()))];
		const own = new Set(texts());
		return lost.flatMap(({ text, index }) => {
			const inPlace = after.length === before.length ? after[index] : undefined;
			const shown = inPlace !== undefined && isMostlyIn(text, inPlace) ? inPlace : successorOf(text, gained);
			this.#known.set(text, shown);
			const parts = own.has(text) ? [text] : [...own].filter((part) => holds(text, part) && !kept.has(part));
			return parts
				.filter((part) => !holds(shown, part) && hidesMore(part, shown, shownFor(part, recorded)))
				.map((part) => maskOf(part, shown));
		});
	}

	/** Most hooks only add, or make the changes that they made the last time. What follows the first other change is left. */
	#withoutKnown(given: readonly string[], hooked: readonly string[]): [readonly string[], string[]] {
		let matched = 0;
		const others = hooked.filter((text) => {
			const original = given[matched];
			const isKnown = original !== undefined && (text === original || text === this.#known.get(original));
			if (isKnown) matched++;
			return !isKnown;
		});
		return [given.slice(matched), others];
	}
}

function hidesMore(text: string, shown: string, before: string | undefined): boolean {
	if (before === undefined) return true;
	const [own, now] = [new Set(text.match(WORD)), new Set(shown.match(WORD))];
	return (before.match(WORD) ?? []).some((word) => own.has(word) && !now.has(word));
}

/** An adapter may join several texts into one string, or write a call's arguments as JSON. */
function holds(text: string, part: string): boolean {
	return text.includes(part) || (text.startsWith("{") && text.includes(JSON.stringify(part)));
}

/** The new text that holds the old one, or else begins and ends most like it. */
function successorOf(text: string, gained: readonly string[]): string {
	let best = { shown: WITHHELD, shared: 0 };
	for (const shown of gained) {
		if (shown.includes(text)) return shown;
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

/** The system prompt is left alone: we copy it nowhere. */
export function rewritten(message: AgentMessage, rewrite: Rewrite): AgentMessage {
	if (message.role === "bashExecution") {
		return { ...message, command: rewrite(message.command), output: rewrite(message.output) };
	}
	if ("summary" in message) return { ...message, summary: rewrite(message.summary) };
	if (message.role === "system") return message;
	return { ...message, content: rewrittenContent(message.content, rewrite) } as AgentMessage;
}

function rewrittenContent(content: Content, rewrite: Rewrite): Content {
	if (!Array.isArray(content)) return rewrittenValue(content, rewrite);
	return content.map((block) => {
		if (block.type === "text") return { ...block, text: rewrittenValue(block.text, rewrite) };
		if (block.type === "image") return rewrite(block.data) === block.data ? block : { type: "text", text: WITHHELD };
		return block.type === "toolCall" ? { ...block, arguments: rewrittenValue(block.arguments, rewrite) } : block;
	});
}

function rewrittenValue<T>(value: T, rewrite: Rewrite): T {
	if (typeof value === "string") return rewrite(value) as T;
	if (Array.isArray(value)) return value.map((item) => rewrittenValue(item, rewrite)) as T;
	if (!isRecord(value)) return value;
	return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rewrittenValue(item, rewrite)])) as T;
}
