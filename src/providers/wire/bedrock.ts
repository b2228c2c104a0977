// Bedrock Converse, as the input of the AWS SDK's command.
import type { Api, Model } from "@earendil-works/pi-ai";
import { said } from "../blocks.ts";
import { at, isRecord, listOf, recordOf, withAt } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Block, Payload, WireFormat } from "../types.ts";
import { capBeside, thinkingBudget } from "./anthropic.ts";
import { cachePoints, isPoint, joinAtPoint, lastPoint, takesPoint, withoutPoints } from "./bedrock-points.ts";
import { MIN_OUTPUT_TOKENS } from "./chat-completions.ts";

const OUTPUT_CAP = ["inferenceConfig", "maxTokens"];

export const bedrock: WireFormat = {
	apis: ["bedrock-converse-stream"],
	...pairsAt(["messages"], {
		blocksOf: "content",
		isReply: ({ role }) => role === "assistant",
		callId: ({ toolUse }) => toolUse && at(toolUse, "toolUseId"),
		resultId: ({ toolResult }) => toolResult && at(toolResult, "toolUseId"),
		asText: ({ toolResult }) => noted(at(toolResult, "content"), (text) => ({ text })),
	}),
	prefix: (model) => ({
		model: ["modelId"],
		items: ["messages"],
		tools: ["toolConfig", "tools"],
		system: ["system"],
		order: ["tools", "system", "setting"],
		blocksOf: (message) =>
			listOf(at(message, "content")).flatMap((part, slot) =>
				isPoint(part) ? [] : { ...blockOf(at(message, "role"), recordOf(part)), ...(takesPoint(part) && { slot }) },
			),
		markers: cachePoints,
		outputCaps: [OUTPUT_CAP],
		opaqueKeys: ["signature", "redactedContent", "bytes"],
		bare: (message) => withBytesAsText(withoutPoints(message)),
		join: joinAtPoint,
		reconcile: (payload, rebuilt) => fitThinking(payload, rebuilt, model),
		requestedTier: ({ messages }) => (at(lastPoint(listOf(messages)), "cachePoint", "ttl") === "1h" ? "long" : "short"),
		// The cap must exceed a thinking budget, and another budget is another cache entry.
		refreshCap: (captured) => (budgetOf(captured) > 0 ? undefined : MIN_OUTPUT_TOKENS),
	}),
};

function blockOf(role: unknown, value: Payload): Block {
	const { toolUse: call, toolResult: result, reasoningContent: thinking } = value;
	if (call) return { kind: "call", value, words: at(call, "input"), name: at(call, "name"), id: at(call, "toolUseId") };
	if (result) return { kind: "result", value, words: at(result, "content"), id: at(result, "toolUseId") };
	return thinking ? { kind: "thinking", value, words: at(thinking, "reasoningText", "text") } : said(role, value);
}

/** Images and redacted reasoning are byte arrays, which would otherwise be compared and hashed number by number. */
function withBytesAsText(value: unknown): unknown {
	if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
	if (Array.isArray(value)) return value.map(withBytesAsText);
	if (!isRecord(value)) return value;
	return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withBytesAsText(inner)]));
}

function budgetOf(payload: Payload): number {
	return thinkingBudget(payload.additionalModelRequestFields);
}

/** The captured budget is part of the cache key, so the output cap has to make room for it. */
function fitThinking(payload: Payload, rebuilt: Payload, model: Model<Api>): Payload {
	const budget = budgetOf(payload);
	if (budget === 0) return payload;
	return withAt(payload, OUTPUT_CAP, capBeside(budget, Number(at(rebuilt, ...OUTPUT_CAP)) - budgetOf(rebuilt), model));
}
