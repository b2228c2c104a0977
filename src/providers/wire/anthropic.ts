// Anthropic Messages.
import type { Api, Model } from "@earendil-works/pi-ai";
import { at, listOf } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Payload, WireFormat } from "../types.ts";
import { joinAtMarker, markedTier } from "./anthropic-markers.ts";
import { chatItems, textBlock } from "./chat-completions.ts";

/** What Pi leaves for the answer, at least, when thinking shares the output cap. */
const MIN_ANSWER_TOKENS = 1024;

export const anthropic: WireFormat = {
	apis: ["anthropic-messages"],
	...pairsAt(["messages"], {
		blocksOf: "content",
		isReply: ({ role }) => role === "assistant",
		callId: (block) => (block.type === "tool_use" ? block.id : undefined),
		resultId: (block) => (block.type === "tool_result" ? block.tool_use_id : undefined),
		asText({ content, cache_control }) {
			const blocks = noted(content, textBlock);
			return cache_control ? blocks.with(-1, { ...blocks.at(-1), cache_control }) : blocks;
		},
	}),
	prefix: (model) => ({
		...chatItems(["content"]),
		items: ["messages"],
		outputCaps: [["max_tokens"]],
		opaqueKeys: ["signature", "encrypted_content", "data"],
		isSetting: isEffortMarker,
		join: joinAtMarker,
		reconcile: (payload, rebuilt) => fitThinking(payload, rebuilt, model),
		requestedTier: markedTier,
		// The cap must exceed a thinking budget, and another budget is another cache entry.
		refreshCap: (captured) => (thinkingBudget(captured) > 0 ? undefined : 1),
		defersSystemMessages: true,
	}),
};

function isEffortMarker(message: unknown): boolean {
	return at(message, "output_config") !== undefined && listOf(at(message, "content")).length === 0;
}

export function thinkingBudget(fields: unknown): number {
	return Number(at(fields, "thinking", "budget_tokens") ?? 0);
}

/** The output cap that has room for `budget` tokens of thinking and `answer` more. */
export function capBeside(budget: number, answer: number, model: Model<Api>): number {
	return Math.min(budget + Math.max(answer, MIN_ANSWER_TOKENS), model.maxTokens);
}

/** The captured thinking settings are part of the cache key, so the rest of the request has to suit them. */
function fitThinking(payload: Payload, rebuilt: Payload, model: Model<Api>): Payload {
	if (at(payload, "thinking", "type") === "disabled") {
		return { ...payload, messages: listOf(payload.messages).filter((message) => !isEffortMarker(message)) };
	}
	const budget = thinkingBudget(payload);
	if (budget === 0) return payload;
	return { ...payload, max_tokens: capBeside(budget, Number(rebuilt.max_tokens) - thinkingBudget(rebuilt), model) };
}
