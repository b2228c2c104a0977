// The explicit cache breakpoints of GPT-5.6 and later.
import type { Api, Model } from "@earendil-works/pi-ai";
import { at, compat, isRecord, listOf } from "../json.ts";
import type { Markers, Payload } from "../types.ts";
import { headLength } from "./chat-completions.ts";

/** How many earlier user messages and tool results the provider tries as the end of an entry. */
const LOOKBACK = 20;
/** A request writes no more entries, its implicit one included. One breakpoint too many puts the first out of use. */
const MOST_WRITES = 4;
/** It lasts as long as the request's other entries. */
const PLAIN = { mode: "explicit" };

export function takesBreakpoints(model: Model<Api>): boolean {
	return compat(model, "supportsExplicitPromptCacheMode") === true;
}

export function inputText(text: string): Payload {
	return { type: "input_text", text };
}

function partsIn(item: unknown): unknown[] {
	return isRecord(item) ? listOf(item.output ?? item.content) : [];
}

function hasBreakpoint(part: unknown): boolean {
	return isRecord(part) && isRecord(part.prompt_cache_breakpoint);
}

function isOn(item: unknown): boolean {
	return partsIn(item).some(hasBreakpoint);
}

/** How many more breakpoints would be written. */
function roomIn(payload: Payload): number {
	const marked = listOf(payload.input).filter(isOn).flatMap(partsIn).filter(hasBreakpoint);
	return MOST_WRITES - marked.length - (at(payload, "prompt_cache_options", "mode") === "explicit" ? 0 : 1);
}

export function breakpointsOn(model: Model<Api>): Markers {
	return {
		isOn,
		endAt(payload, { index }) {
			if (!takesBreakpoints(model)) return payload;
			// The next request has no breakpoint here, so it finds the entry only at the end of a run of results.
			const end = listOf(payload.input).findLastIndex((item, position, input) => {
				return position <= index && canEndEntry(item) && !(isResult(item) && isResult(input[position + 1]));
			});
			return withBreakpointAt(payload, end);
		},
		isLawful: (payload) =>
			roomIn(payload) >= 0 && !listOf(payload.input).some((item) => isOn(item) && at(item, "role") === "assistant"),
	};
}

export function lastsTwelveHours(item: unknown): boolean {
	return at(partsIn(item).at(-1), "prompt_cache_breakpoint", "ttl") === "12h";
}

/** The tools come first, in an item without content or in the request's own field. */
function systemIndex(payload: Payload): number {
	const input = listOf(payload.input);
	return input.slice(0, headLength(input)).findIndex((item) => at(item, "content") !== undefined);
}

export function withHeadBreakpoint(payload: Payload): Payload {
	return withBreakpointAt(payload, systemIndex(payload));
}

/** Keeps the tools and the system prompt for 12 hours, under a key that other sessions can share. */
export function withSharedHead(payload: Payload, key: string): Payload {
	const index = systemIndex(payload);
	let result = withBreakpointAt(payload, index);
	const input = listOf(result.input);
	if (!hasBreakpoint(partsIn(input[index]).at(-1))) return payload;
	if (!lastsTwelveHours(input[index])) {
		result = { ...result, input: input.with(index, withBreakpoint(input[index], { ...PLAIN, ttl: "12h" })) };
	}
	// A payload without a key is for an endpoint that takes none.
	const isKeyed = payload.prompt_cache_key === undefined || payload.prompt_cache_key === key;
	return isKeyed ? result : { ...result, prompt_cache_key: key };
}

/** The same object if that item ends in a breakpoint, or there is no room for another. */
function withBreakpointAt(payload: Payload, index: number): Payload {
	const input = listOf(payload.input);
	if (index < 0 || hasBreakpoint(partsIn(input[index]).at(-1)) || roomIn(payload) <= 0) return payload;
	return { ...payload, input: input.with(index, withBreakpoint(input[index], PLAIN)) };
}

export function joinAtBreakpoint(cached: unknown[], added: unknown[]): unknown[] {
	const end = cached.findLastIndex(canEndEntry);
	if (end < 0 || added.filter(canEndEntry).length < LOOKBACK) return [...cached, ...added];
	return [...cached.with(end, withBreakpoint(cached[end], PLAIN)), ...added];
}

function isResult(item: unknown): boolean {
	return at(item, "output") !== undefined;
}

function canEndEntry(item: unknown): boolean {
	return at(item, "role") === "user" || isResult(item);
}

/** Only a block can carry a breakpoint, so a string becomes one. */
function withBreakpoint(item: unknown, breakpoint: Payload): unknown {
	if (!isRecord(item)) return item;
	const field = "output" in item ? "output" : "content";
	const blocks = typeof item[field] === "string" ? [inputText(item[field])] : listOf(item[field]);
	const last = blocks.at(-1);
	return isRecord(last)
		? { ...item, [field]: blocks.with(-1, { ...last, prompt_cache_breakpoint: breakpoint }) }
		: item;
}
