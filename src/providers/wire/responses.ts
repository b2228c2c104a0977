// OpenAI Responses, which Azure and Codex speak too.
import type { Api, Model } from "@earendil-works/pi-ai";
import { at, compat, isRecord, listOf } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Checkpoint, Payload, PrefixRules, ReplacedSummary, Tier, WireFormat } from "../types.ts";
import { aroundSummary, chatItems, headLength, MIN_OUTPUT_TOKENS } from "./chat-completions.ts";
import { compact } from "./responses-compaction.ts";

/** How many earlier user messages and tool results the provider tries as the end of an entry. */
const LOOKBACK = 20;

const pairs = pairsAt(["input"], {
	openAfter: ({ type, call_id }, open) =>
		type === "function_call" || type === "custom_tool_call" ? [...open, call_id] : open,
	resultId: ({ type, call_id }) =>
		type === "function_call_output" || type === "custom_tool_call_output" ? call_id : undefined,
	asText: ({ output }) => ({ role: "user", content: noted(output, inputText) }),
});

export const responses: WireFormat = {
	apis: ["openai-responses", "azure-openai-responses", "openai-codex-responses"],
	// When the server holds the earlier turns, the calls are there.
	recognizes: (payload) => pairs.recognizes(payload) && !payload.previous_response_id && !payload.conversation,
	repairPairs: pairs.repairPairs,
	prefix,
	checkpoints: {
		compact: async (request, model) => compact(request, prefix(model)),
		isCompaction: (item) => at(item, "type") === "compaction" && typeof at(item, "encrypted_content") === "string",
		replay,
		// Reasoning items (rs_...) are encrypted too, and their refusal says nothing about the checkpoint.
		isRejection: (message) => /encrypted[ _]content|compaction item/i.test(message) && !/\brs_\w/.test(message),
	},
};

function prefix(model: Model<Api>): PrefixRules {
	return {
		...chatItems(["content", "output"]),
		items: ["input"],
		outputCaps: [["max_output_tokens"]],
		opaqueKeys: ["encrypted_content", "image_url"],
		isSetting: isEffortMarker,
		join: takesBreakpoints(model) ? joinAtBreakpoint : undefined,
		requestedTier,
		refreshCap: () => MIN_OUTPUT_TOKENS,
	};
}

export function takesBreakpoints(model: Model<Api>): boolean {
	return compat(model, "supportsExplicitPromptCacheMode") === true;
}

function inputText(text: string): Payload {
	return { type: "input_text", text };
}

function isEffortMarker(item: unknown): boolean {
	return at(item, "type") === "configuration_update";
}

function requestedTier(payload: Payload): Tier {
	const input = listOf(payload.input);
	const piAsksLong = payload.prompt_cache_retention === "24h" || at(payload, "prompt_cache_options", "ttl");
	return piAsksLong || input.slice(0, headLength(input)).some(lastsTwelveHours) ? "long" : "short";
}

function lastsTwelveHours(item: unknown): boolean {
	return at(listOf(at(item, "content")).at(-1), "prompt_cache_breakpoint", "ttl") === "12h";
}

/** Keeps the tools and the system prompt for 12 hours, under a key that other sessions can share. */
export function withSharedHead(payload: Payload, key: string): Payload {
	const input = listOf(payload.input);
	// The tools come first, in an item without content or in the request's own field.
	const index = input.slice(0, headLength(input)).findIndex((item) => at(item, "content") !== undefined);
	if (index < 0) return payload;
	let result = payload;
	if (!lastsTwelveHours(input[index])) {
		result = { ...result, input: input.with(index, withBreakpoint(input[index], { mode: "explicit", ttl: "12h" })) };
	}
	// A payload without a key is for an endpoint that takes none.
	const isKeyed = payload.prompt_cache_key === undefined || payload.prompt_cache_key === key;
	return isKeyed ? result : { ...result, prompt_cache_key: key };
}

function joinAtBreakpoint(cached: unknown[], added: unknown[]): unknown[] {
	const end = cached.findLastIndex(canEndEntry);
	if (end < 0 || added.filter(canEndEntry).length < LOOKBACK) return [...cached, ...added];
	return [...cached.with(end, withBreakpoint(cached[end], { mode: "explicit" })), ...added];
}

function canEndEntry(item: unknown): boolean {
	return at(item, "role") === "user" || at(item, "output") !== undefined;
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

/** Anchors on the summary item alone, so breakpoints before it and folds after it do not matter. */
function replay(payload: Payload, checkpoint: Checkpoint, { narrative }: ReplacedSummary): Payload | undefined {
	const found = aroundSummary(listOf(payload.input), narrative, inputText);
	if (!found) return undefined;
	const { before, notes, kept } = found;
	const after = [...notes, ...kept];
	const items = checkpoint.items.flatMap((stored): unknown[] => {
		if (Object.keys(stored).length > 1) return [stored];
		return isEffortMarker(stored)
			? effortBefore(after, payload)
			: before.filter((old) => at(old, "type") === stored.type);
	});
	return { ...payload, input: [...before, ...items, ...after] };
}

/** A marker with the effort of the first reply among `items`. No later change of effort moves it, so it stays cached. */
function effortBefore(items: unknown[], payload: Payload): unknown[] {
	const first = items.find((item) => at(item, "role") === undefined || at(item, "role") === "assistant");
	const effort = at(isEffortMarker(first) ? first : payload, "reasoning", "effort") ?? "none";
	if (effort === "none" || isEffortMarker(items[0])) return [];
	return [{ type: "configuration_update", reasoning: { effort } }];
}
