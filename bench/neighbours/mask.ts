/** Another extension, which hides a word in every tool result of every request. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Each made-up result has it. */
const SECRET = "resolveBuffer";

export default function mask(pi: ExtensionAPI): void {
	pi.on("context", ({ messages }) => ({
		messages: messages.map((message) => {
			if (message.role !== "toolResult") return message;
			const content = message.content.map((block) =>
				block.type === "text" ? { ...block, text: block.text.replaceAll(SECRET, "[hidden]") } : block,
			);
			return { ...message, content };
		}),
	}));
}
