// Pi's own format, which a gateway passes to one of Pi's adapters.
import { partsOf, said, toolBlocks } from "../blocks.ts";
import { at, isRecordList, omit, recordOf } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Block, WireFormat } from "../types.ts";
import { MIN_OUTPUT_TOKENS, textBlock } from "./chat-completions.ts";

/** What no adapter passes on to a model. */
const UNSENT_FIELDS = ["timestamp", "usage", "details", "diagnostics"];

export const piMessages: WireFormat = {
	apis: ["pi-messages"],
	...pairsAt(["context", "messages"], {
		openAfter({ role, content, stopReason }, open) {
			if (role !== "assistant" && role !== "user") return open;
			// The adapters leave out a reply that failed.
			const blocks = isRecordList(content) && stopReason !== "error" && stopReason !== "aborted" ? content : [];
			return blocks.filter(({ type }) => type === "toolCall").map(({ id }) => id);
		},
		resultId: ({ role, toolCallId }) => (role === "toolResult" ? toolCallId : undefined),
		asText: ({ content, timestamp }) => ({ role: "user", content: noted(content, textBlock), timestamp }),
	}),
	prefix: () => ({
		model: ["model"],
		items: ["context", "messages"],
		blocksOf,
		outputCaps: [["options", "maxTokens"]],
		opaqueKeys: ["thinkingSignature", "textSignature", "thoughtSignature", "data"],
		headLength: ([first]) => (at(first, "role") === "system" ? 1 : 0),
		bare: (message) => omit(recordOf(message), UNSENT_FIELDS),
		requestedTier: (payload) => (at(payload, "options", "cacheRetention") === "long" ? "long" : "short"),
		// The gateway's adapter may add a thinking budget to the cap.
		refreshCap: (captured) => (at(captured, "options", "reasoning") ? undefined : MIN_OUTPUT_TOKENS),
		defersSystemMessages: true,
	}),
};

function blocksOf(message: unknown): Block[] {
	const sent = omit(recordOf(message), UNSENT_FIELDS);
	const { role, content } = sent;
	if (role === "toolResult") return [{ kind: "result", value: sent, words: content, id: sent.toolCallId }];
	if (role === "system") {
		const words = [...partsOf(content), ...Object.values(recordOf(sent.sections)).filter(Boolean)];
		return [...toolBlocks(sent.toolsAdded), { kind: "system", value: omit(sent, ["toolsAdded"]), words }];
	}
	return partsOf(content).map((value): Block => {
		const { type, thinking, name, id, arguments: words } = recordOf(value);
		if (type === "toolCall") return { kind: "call", value, words, name, id };
		return type === "thinking" ? { kind: "thinking", value, words: thinking } : said(role, value);
	});
}
