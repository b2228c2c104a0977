// Mistral: Chat Completions in camelCase, which Pi renames after the payload hook.
import { pairsAt } from "../pairs.ts";
import type { WireFormat } from "../types.ts";
import { toolMessages } from "./chat-completions.ts";

export const mistral: WireFormat = {
	apis: ["mistral-conversations"],
	...pairsAt(["messages"], toolMessages("toolCalls", "toolCallId")),
};
