/**
 * Pi fits a request's output cap to the size that the last reply reported, and to what came since. After a shrink that
 * size is stale, and can leave a cap of one token for a request that fits well.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { estimateTokens } from "@earendil-works/pi-coding-agent";
import { isReply } from "./view.ts";

/** The messages with the last reply's size set so that Pi counts `tokens`, if it would count more and over `ceiling`. */
export function recounted(messages: AgentMessage[], tokens: number, ceiling: number): AgentMessage[] {
	const index = messages.findLastIndex(isReply);
	const reply = messages[index];
	if (!isReply(reply)) return messages;
	const since = messages.slice(index + 1).reduce((sum, message) => sum + estimateTokens(message), 0);
	if (reply.usage.totalTokens + since <= Math.max(ceiling, tokens)) return messages;
	// Usage is never sent.
	return messages.with(index, {
		...reply,
		usage: { ...reply.usage, totalTokens: Math.ceil(Math.max(tokens - since, 1)) },
	});
}
