/** Claude's rules for cache markers, on every route to it. */
import { invalid } from "../rejection.ts";
import type { CacheControl, MessagesBody, Part } from "./anthropic-blocks.ts";

const MAX_MARKERS = 4;

type Markable = Partial<Pick<Part, "type" | "text" | "content" | "cache_control">>;
type Marked = Markable & { cache_control: CacheControl };

/** Whatever carries a marker, in the prompt's order. The request's own goes on its last block. */
export function markersOf({ tools, system, messages, cache_control }: MessagesBody): Marked[] {
	return [...markedIn(tools), ...markedIn(system), ...markedIn(messages), ...markedIn([{ cache_control }])];
}

function markedIn(nodes: Markable[] | string | null | undefined, found: Marked[] = []): Marked[] {
	for (const node of Array.isArray(nodes) ? nodes : []) {
		markedIn(node.content, found);
		if (node.cache_control) found.push(node as Marked);
	}
	return found;
}

export function validateMarkers(marked: Marked[]): void {
	if (marked.length > MAX_MARKERS) {
		throw invalid(`A maximum of ${MAX_MARKERS} blocks with cache_control may be provided. Found ${marked.length}.`);
	}
	const isLong = marked.map(({ cache_control }) => cache_control.ttl === "1h");
	if (isLong.includes(false) && isLong.lastIndexOf(true) > isLong.indexOf(false)) {
		throw invalid("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block");
	}
	for (const { type, text } of marked) {
		if (type?.endsWith("thinking")) throw invalid(`${type}.cache_control: Extra inputs are not permitted`);
		if (text === "") throw invalid("cache_control cannot be set for empty text blocks");
	}
}
