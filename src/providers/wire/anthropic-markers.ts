// Anthropic's `cache_control` markers, which gateways also take in Chat Completions.
import { at, isRecord, listOf, omit } from "../json.ts";
import type { Payload, Tier } from "../types.ts";

/** The lists of a request, a message or a tool result whose members can carry a marker. */
const MARKED_LISTS = ["tools", "system", "messages", "content"];

function markersIn(node: unknown): Payload[] {
	if (!isRecord(node)) return [];
	const inner = MARKED_LISTS.flatMap((key) => listOf(node[key]).flatMap(markersIn));
	return isRecord(node.cache_control) ? [...inner, node.cache_control] : inner;
}

/** Applies `change` to everything that carries a marker, and copies only the way to what it changed. */
function changeMarked(node: Payload, change: (marked: Payload) => Payload): Payload {
	let result = isRecord(node.cache_control) ? change(node) : node;
	for (const key of MARKED_LISTS) {
		const list = node[key];
		if (!Array.isArray(list)) continue;
		let changed = list;
		for (let index = 0; index < list.length; index++) {
			const member = isRecord(list[index]) ? changeMarked(list[index], change) : list[index];
			if (member !== list[index]) changed = changed.with(index, member);
		}
		if (changed !== list) result = { ...result, [key]: changed };
	}
	return result;
}

/** The tier of the last marker, which is the one that keeps the conversation. */
export function markedTier(payload: Payload): Tier {
	const lastMarked = listOf(payload.messages).findLast((message) => markersIn(message).length > 0);
	return at(payload.cache_control ?? markersIn(lastMarked).at(-1), "ttl") === "1h" ? "long" : "short";
}

/** Every marker has to change, because a 1-hour marker may not follow a 5-minute one. */
export function withHourMarkers(payload: Payload): Payload {
	return changeMarked(payload, (node) => {
		const marker = node.cache_control as Payload;
		return marker.ttl === "1h" ? node : { ...node, cache_control: { ...marker, ttl: "1h" } };
	});
}

/**
 * Leaves the conversation's marker where the cached request had it, and none on the added items. So the entry is hit
 * however long they are, the count of markers stays the same, and nothing is written that nobody will read.
 */
export function joinAtMarker(cached: unknown[], added: unknown[]): unknown[] {
	const marker = added.flatMap(markersIn).at(-1);
	if (!marker) return [...cached, ...added];
	const isMarked = cached.some((item) => markersIn(item).length > 0);
	return [...(isMarked ? cached : markEnd(cached, marker)), ...added.map(unmarked)];
}

/** Puts `added` in at `index`. Behind the conversation's marker they would not be cached, so then it moves to them. */
export function insertCached(items: unknown[], index: number, added: unknown[]): unknown[] {
	const marked = items.findLastIndex((item) => markersIn(item).length > 0);
	const marker = markersIn(items[marked]).at(-1);
	if (!marker || marked >= index || added.length === 0) return items.toSpliced(index, 0, ...added);
	return items.with(marked, unmarked(items[marked])).toSpliced(index, 0, ...markEnd(added, marker));
}

function unmarked(item: unknown): unknown {
	return isRecord(item) ? changeMarked(item, (node) => omit(node, ["cache_control"])) : item;
}

/** Pi marks no message of a request that ends in a reply. An entry ends at the message which that reply answered. */
export function withMarkerBeforeReply(payload: Payload): Payload {
	const messages = listOf(payload.messages);
	const marker = markersIn(payload).at(-1);
	if (!marker || messages.some((message) => markersIn(message).length > 0)) return payload;
	const end = messages.findLastIndex((message) => at(message, "role") === "user") + 1;
	return { ...payload, messages: [...markEnd(messages.slice(0, end), marker), ...messages.slice(end)] };
}

function markEnd(items: unknown[], marker: Payload): unknown[] {
	const index = items.findLastIndex((item) => blocksOf(item).some(takesMarker));
	const item = items[index];
	if (!isRecord(item)) return items;
	const blocks = blocksOf(item);
	const last = blocks.findLastIndex(takesMarker);
	const content = blocks.with(last, { ...(blocks[last] as Payload), cache_control: marker });
	return items.with(index, { ...item, content });
}

function blocksOf(item: unknown): unknown[] {
	const content = at(item, "content");
	return typeof content === "string" && content !== "" ? [{ type: "text", text: content }] : listOf(content);
}

/** Pi marks no Chat Completions image, so no entry ends at one. */
function takesMarker(block: unknown): boolean {
	return isRecord(block) && block.type !== "image_url";
}
