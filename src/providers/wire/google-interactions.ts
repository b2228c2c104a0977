// Google Interactions, the API of the AI Ultra plan.
import { partsOf, said } from "../blocks.ts";
import { recordOf } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Block, WireFormat } from "../types.ts";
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
		tools: ["tools"],
		system: ["system_instruction"],
		order: ["system", "tools", "setting"],
		blocksOf,
		outputCaps: [["generation_config", "max_output_tokens"]],
		opaqueKeys: ["signature", "data"],
		refreshCap: () => 1,
	}),
};

function blocksOf(value: unknown): Block[] {
	const step = recordOf(value);
	const { type, name } = step;
	// Pi puts this before a call that the model did not sign.
	if (step.signature === "skip_thought_signature_validator") return [];
	if (type === "thought") return [{ kind: "thinking", value, words: step.summary }];
	if (type === "function_call") return [{ kind: "call", value, words: step.arguments, name, id: step.id }];
	if (type === "function_result") return [{ kind: "result", value, words: step.result, id: step.call_id }];
	return partsOf(step.content).map((part) => said(type === "model_output" ? "assistant" : "user", part));
}
