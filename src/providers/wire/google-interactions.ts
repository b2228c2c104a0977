// Google Interactions, the API of the AI Ultra plan.
import { noted, pairsAt } from "../pairs.ts";
import type { WireFormat } from "../types.ts";
import { textBlock } from "./chat-completions.ts";

const pairs = pairsAt(["input"], {
	openAfter: (step, open) => (step.type === "function_call" && !step.call_id ? [...open, step.id] : open),
	resultId: (step) => (step.type === "function_result" ? step.call_id : undefined),
	asText: ({ result }) => ({ type: "user_input", content: noted(result, textBlock) }),
});

export const googleInteractions: WireFormat = {
	apis: ["google-interactions"],
	// When the server holds the earlier turns, the calls are there.
	recognizes: (payload) => pairs.recognizes(payload) && !payload.previous_interaction_id,
	repairPairs: pairs.repairPairs,
	prefix: () => ({
		model: ["model"],
		items: ["input"],
		outputCaps: [["generation_config", "max_output_tokens"]],
		opaqueKeys: ["signature", "data"],
		refreshCap: () => 1,
	}),
};
