// Bedrock Converse, as the input of the AWS SDK's command.
import { at } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { WireFormat } from "../types.ts";

export const bedrock: WireFormat = {
	apis: ["bedrock-converse-stream"],
	...pairsAt(["messages"], {
		blocksOf: "content",
		isReply: ({ role }) => role === "assistant",
		callId: ({ toolUse }) => toolUse && at(toolUse, "toolUseId"),
		resultId: ({ toolResult }) => toolResult && at(toolResult, "toolUseId"),
		asText: ({ toolResult }) => noted(at(toolResult, "content"), (text) => ({ text })),
	}),
};
