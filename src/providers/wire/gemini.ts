// The Gemini API and Vertex, as the parameters of Google's SDK.
import { at, isRecordList, recordOf } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { WireFormat } from "../types.ts";

export const gemini: WireFormat = {
	apis: ["google-generative-ai", "google-vertex"],
	...pairsAt(["contents"], {
		blocksOf: "parts",
		isReply: ({ role }) => role === "model",
		callId: ({ functionCall }) => idOf(functionCall),
		resultId: ({ functionResponse }) => idOf(functionResponse),
		asText({ functionResponse }) {
			const { response, parts } = recordOf(functionResponse);
			const content = at(response, "output") ?? at(response, "error") ?? response;
			return [...noted(content, (text) => ({ text })), ...(isRecordList(parts) ? parts : [])];
		},
	}),
	prefix: () => ({
		model: ["model"],
		items: ["contents"],
		outputCaps: [["config", "maxOutputTokens"]],
		// With the turn's own signal, Escape would cancel a side request, and nothing of ours could.
		perRequest: [["config", "abortSignal"]],
		opaqueKeys: ["thoughtSignature", "data"],
		// Thoughts count against the cap, whatever their budget.
		refreshCap: () => 1,
	}),
};

/** Before Gemini 3, a call is known by its name alone. */
function idOf(callOrResult: unknown): unknown {
	return at(callOrResult, "id") ?? at(callOrResult, "name");
}
