// Anthropic's `cache_control` markers, which gateways also take in Chat Completions.
import { partsOf } from "../blocks.ts";
import { at, isRecord, listOf, omit, recordOf } from "../json.ts";
import type { Markers, Payload, Tier } from "../types.ts";

/** The lists of a request, a message or a tool result whose members can carry a marker. */
const MARKED_LISTS = ["tools", "system", "messages", "content", "tool_calls"];
const MOST_MARKERS = 4;

/** All that carries a marker, in the prompt's order. It runs on whole requests, so it builds no other list. */
function markedIn(node: unknown, found: Payload[] = []): Payload[] {
	if (!isRecord(node)) return found;
	for (const key of MARKED_LISTS) {
		const list = node[key];
		if (Array.isArray(list)) for (const member of list) markedIn(member, found);
	}
	if (isRecord(node.cache_control)) found.push(node);
	return found;
}

function markersIn(node: unknown): Payload[] {
	return markedIn(node).map(({ cache_control }) => cache_control as Payload);
}

/** Claude's rules on every route: four at most, and none of an hour after one of five minutes. */
export function areLawful(markers: unknown[]): boolean {
	const isLong = markers.map((marker) => at(marker, "ttl") === "1h");
	return markers.length <= MOST_MARKERS && isLong.every((long, index) => !long || isLong[index - 1] !== false);
}

export const cacheControl: Markers = {
	isOn: (item) => markedIn(item).length > 0,
	isLawful(payload) {
		const marked = markedIn(payload);
		return marked.every(mayCarryMarker) && areLawful(marked.map(({ cache_control }) => cache_control));
	},
	/** The markers behind `place` give way to one. A marker on the request itself stands for one on its last block. */
	endAt(payload, { index, slot }) {
		const messages = listOf(payload.messages);
		const blocks = blocksOf(messages[index]);
		const [rest, later] = [blocks.slice(slot + 1), messages.slice(index + 1)];
		const marker = markersIn({ content: [...rest, ...later], cache_control: payload.cache_control }).at(-1);
		if (!marker) return payload;
		const end = { ...recordOf(blocks[slot]), cache_control: at(blocks[slot], "cache_control") ?? marker };
		const item = { ...recordOf(messages[index]), content: [...blocks.slice(0, slot), end, ...rest.map(unmarked)] };
		return {
			...omit(payload, ["cache_control"]),
			messages: messages.slice(0, index).concat(item, later.map(unmarked)),
		};
	},
};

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
	return partsOf(at(item, "content"));
}

function mayCarryMarker({ type, text }: Payload): boolean {
	return type !== "thinking" && type !== "redacted_thinking" && text !== "";
}

/** Pi marks no Chat Completions image, so no entry ends at one. */
export function takesMarker(block: unknown): boolean {
	return isRecord(block) && mayCarryMarker(block) && block.type !== "image_url";
}
