// Mistral: Chat Completions in camelCase, which Pi renames after the payload hook.
import { pairsAt } from "../pairs.ts";
import type { WireFormat } from "../types.ts";
import { chatItems, MIN_OUTPUT_TOKENS, messageBlocks, toolMessages } from "./chat-completions.ts";

export const mistral: WireFormat = {
	apis: ["mistral-conversations"],
	...pairsAt(["messages"], toolMessages("toolCalls", "toolCallId")),
	prefix: () => ({
		...chatItems(["content"]),
		items: ["messages"],
		tools: ["tools"],
		order: ["setting", "system", "tools"],
		blocksOf: (message) => messageBlocks(message, "toolCalls", "toolCallId"),
		outputCaps: [["maxTokens"]],
		opaqueKeys: ["imageUrl"],
		refreshCap: () => MIN_OUTPUT_TOKENS,
	}),
};
