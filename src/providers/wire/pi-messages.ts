// Pi's own format, which a gateway passes to one of Pi's adapters.
import { isRecordList } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { WireFormat } from "../types.ts";
import { textBlock } from "./chat-completions.ts";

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
};
