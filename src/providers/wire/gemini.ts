// The Gemini API and Vertex, as the parameters of Google's SDK.
import { said } from "../blocks.ts";
import { at, isRecordList, listOf, recordOf } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Block, Payload, WireFormat } from "../types.ts";

export const gemini: WireFormat = {
	apis: ["google-generative-ai", "google-vertex"],
	...pairsAt(["contents"], {
		blocksOf: "parts",
		isReply: ({ role }) => role === "model",
		callId: ({ functionCall }) => idOf(functionCall),
		resultId: ({ functionResponse }) => idOf(functionResponse),
		asText({ functionResponse }) {
			const { response, parts } = recordOf(functionResponse);
			return [...noted(outputOf(response), (text) => ({ text })), ...(isRecordList(parts) ? parts : [])];
		},
	}),
	prefix: () => ({
		model: ["model"],
		items: ["contents"],
		tools: ["config", "tools"],
		system: ["config", "systemInstruction"],
		order: ["system", "tools", "setting"],
		blocksOf: (content) => listOf(at(content, "parts")).map((part) => blockOf(at(content, "role"), recordOf(part))),
		outputCaps: [["config", "maxOutputTokens"]],
		// With the turn's own signal, Escape would cancel a side request, and nothing of ours could.
		perRequest: [["config", "abortSignal"]],
		opaqueKeys: ["thoughtSignature", "data"],
		// Thoughts count against the cap, whatever their budget.
		refreshCap: () => 1,
	}),
};

function blockOf(role: unknown, value: Payload): Block {
	const { functionCall: call, functionResponse: result } = value;
	if (call) return { kind: "call", value, words: at(call, "args"), name: at(call, "name"), id: idOf(call) };
	if (result) return { kind: "result", value, words: outputOf(at(result, "response")), id: idOf(result) };
	return value.thought
		? { kind: "thinking", value, words: value.text }
		: said(role === "model" ? "assistant" : role, value);
}

function outputOf(response: unknown): unknown {
	return at(response, "output") ?? at(response, "error") ?? response;
}

/** Before Gemini 3, a call is known by its name alone. */
function idOf(callOrResult: unknown): unknown {
	return at(callOrResult, "id") ?? at(callOrResult, "name");
}
