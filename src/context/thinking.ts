/** Newer Claude models sign each thinking block over all that came before it, and refuse one whose past has changed. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { isReply } from "./view.ts";

export function hasThinking({ content }: AssistantMessage): boolean {
	return content.some(({ type }) => type === "thinking");
}

/** Of the last thinking in these messages. */
export function lastSignature(messages: AgentMessage[]): string | undefined {
	const blocks = messages
		.filter(isReply)
		.flatMap(({ content }) => content.filter((block) => block.type === "thinking"));
	return blocks.findLast(({ thinkingSignature }) => thinkingSignature)?.thinkingSignature;
}

/** The messages without the thinking of replies from before `time`. It is the same list if they have none. */
export function withoutThinkingBefore(messages: AgentMessage[], time: number): AgentMessage[] {
	const isStale = (message: AgentMessage): message is AssistantMessage =>
		message.role === "assistant" && message.timestamp < time && hasThinking(message);
	if (!messages.some(isStale)) return messages;
	return messages.map((message) => (isStale(message) ? { ...message, content: withoutThinking(message) } : message));
}

/** On Chat Completions a gateway's signed reasoning travels on the tool calls. */
function withoutThinking({ content }: AssistantMessage): AssistantMessage["content"] {
	return content
		.filter(({ type }) => type !== "thinking")
		.map((block) => (block.type === "toolCall" ? { ...block, thoughtSignature: undefined } : block));
}
