// OpenAI Responses, which Azure and Codex speak too.
import type { Api, Model } from "@earendil-works/pi-ai";
import { partsOf, said, toolBlocks } from "../blocks.ts";
import { at, listOf, recordOf } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Block, Checkpoint, Payload, PrefixRules, ReplacedSummary, Tier, WireFormat } from "../types.ts";
import { aroundSummary, chatItems, headLength, MIN_OUTPUT_TOKENS } from "./chat-completions.ts";
import {
	breakpointsOn,
	inputText,
	joinAtBreakpoint,
	lastsTwelveHours,
	takesBreakpoints,
} from "./responses-breakpoints.ts";
import { compact } from "./responses-compaction.ts";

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
		tools: ["tools"],
		system: ["instructions"],
		blocksOf,
		markers: breakpointsOn(model),
		isSetting: isEffortMarker,
		join: takesBreakpoints(model) ? joinAtBreakpoint : undefined,
		requestedTier,
		refreshCap: () => MIN_OUTPUT_TOKENS,
	};
}

function blocksOf(value: unknown): Block[] {
	const item = recordOf(value);
	const { type, role, content, name, call_id: id } = item;
	if (item.tools) return toolBlocks(item.tools);
	if (type === "reasoning") return [{ kind: "thinking", value, words: item.summary }];
	if (item.output !== undefined) return [{ kind: "result", value, words: item.output, id, slot: 0 }];
	if (id !== undefined) return [{ kind: "call", value, words: item.arguments ?? item.input, name, id }];
	if (content === undefined) return [{ kind: "reply", value, words: "" }];
	// An entry is found again only at the end of a user's message.
	return partsOf(content).map((part, slot, { length }) => ({
		...said(role, part),
		...(role === "user" && slot === length - 1 && { slot }),
	}));
}

function isEffortMarker(item: unknown): boolean {
	return at(item, "type") === "configuration_update";
}

function requestedTier(payload: Payload): Tier {
	const input = listOf(payload.input);
	const piAsksLong = payload.prompt_cache_retention === "24h" || at(payload, "prompt_cache_options", "ttl");
	return piAsksLong || input.slice(0, headLength(input)).some(lastsTwelveHours) ? "long" : "short";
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
