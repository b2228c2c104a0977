/**
 * Pi fits a request's output cap to the size that the last reply reported. After a fold that size is stale, and on a
 * model with a smaller window it can leave a cap of one token for a request that fits well.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { isReply } from "./view.ts";

/** The messages with the last reply's size set to `tokens`, if only the stale size is over `ceiling`. Usage is never sent. */
export function recounted(messages: AgentMessage[], tokens: number, ceiling: number): AgentMessage[] {
	const index = messages.findLastIndex(isReply);
	const reply = messages[index];
	if (!isReply(reply) || reply.usage.totalTokens <= ceiling || tokens > ceiling) return messages;
	return messages.with(index, { ...reply, usage: { ...reply.usage, totalTokens: Math.ceil(tokens) } });
}
