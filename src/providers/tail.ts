// The last blocks of a request, where a note that is never stored would take the cache entry with it.
// All of this runs on every request, so it reads nothing but the end.
import { blocksIn, isSameBlock, itemsOf } from "./blocks.ts";
import { textOf } from "./quote.ts";
import type { Block, Payload, PrefixRules } from "./types.ts";

/** Room for the notes of several extensions. More than that is a change of the history. */
const MOST_BLOCKS = 8;

function spoken(rules: PrefixRules, item: unknown): Block[] {
	return blocksIn(rules, item).filter(({ kind }) => kind !== "setting");
}

/** The blocks of the conversation from the last to the first, each with the index of its item. */
function* backwards(rules: PrefixRules, payload: Payload): Generator<{ block: Block; index: number }> {
	const { items, start } = itemsOf(rules, payload);
	for (let index = items.length - 1; index >= start; index--) {
		for (const block of spoken(rules, items[index]).reverse()) yield { block, index };
	}
}

/** At most `count` blocks, from an item of the conversation on. */
function forwards(rules: PrefixRules, payload: Payload, from: number, count = Infinity): Block[] {
	const { items, start } = itemsOf(rules, payload);
	const blocks: Block[] = [];
	for (let index = start + from; index < items.length && blocks.length < count; index++) {
		blocks.push(...spoken(rules, items[index]));
	}
	return blocks.slice(0, count);
}

/** How many items of the conversation lie wholly before its last `blocks` blocks, and whether the next one partly does. */
export function cutBefore(rules: PrefixRules, payload: Payload, blocks: number): { whole: number; isInside: boolean } {
	const last = [...backwards(rules, payload).take(blocks + 1)];
	const index = last[blocks - 1]?.index;
	if (index === undefined) return { whole: 0, isInside: false };
	return { whole: index - itemsOf(rules, payload).start, isInside: last[blocks]?.index === index };
}

export function vanishedTail(rules: PrefixRules, before: Payload, after: Payload): number {
	const { whole } = cutBefore(rules, before, MOST_BLOCKS + 1);
	const old = forwards(rules, before, whole);
	const now = forwards(rules, after, whole, old.length);
	if (isSameBlock(old.at(-1), now[old.length - 1])) return 0;
	const first = old.findIndex((block, index) => !isSameBlock(block, now[index]));
	const tail = old.slice(first);
	// Notes come after the model's last words. Its own are gone only if they are nowhere near, and what led to them stays.
	const isMoved = (block: Block): boolean => first === 0 || now.slice(first).some((it) => isSameBlock(block, it));
	return tail.length > MOST_BLOCKS || tail.filter(isModels).some(isMoved) ? 0 : tail.length;
}

function isModels({ kind }: Block): boolean {
	return kind === "reply" || kind === "thinking" || kind === "call";
}

export function blocksAfter(rules: PrefixRules, payload: Payload, text: string): number {
	let count = 0;
	for (const { block } of backwards(rules, payload).take(MOST_BLOCKS + 1)) {
		const words = isModels(block) ? "" : textOf(block.words);
		if (words.startsWith(text)) return count + Number(words.length > text.length);
		count++;
	}
	return 0;
}

export function tailText(rules: PrefixRules, payload: Payload, blocks: number): string {
	return [...backwards(rules, payload).take(blocks)].map(({ block }) => textOf(block.words)).join("");
}

export function isMarkedBefore(rules: PrefixRules, payload: Payload, blocks: number): boolean {
	const { items, start } = itemsOf(rules, payload);
	const isMarked = items.findLastIndex((item) => rules.markers?.isOn(item)) >= start;
	return isMarked && withMarkerBefore(rules, payload, blocks) === payload;
}

export function withMarkerBefore(rules: PrefixRules, payload: Payload, blocks: number): Payload {
	if (!rules.markers || !(blocks > 0)) return payload;
	for (const { block, index } of backwards(rules, payload).drop(blocks)) {
		if (block.slot !== undefined) return rules.markers.endAt(payload, { index, slot: block.slot });
	}
	return payload;
}
