/** A reply that stands in where a provider takes no user message, so that a summary can be asked for there. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import { isReply } from "./messages.ts";

/**
 * Anthropic takes a system message only before a reply or at the very end, and Pi's adapter moves it there. So a request
 * that ended in one stays a prefix only if a reply follows. Its own may still be open, or have failed.
 */
export function standInReply(model: Model<Api>, sent: AgentMessage[], later: AgentMessage[]): AssistantMessage[] {
	// The message at 0 is the system prompt itself.
	const endsInUpdate = sent.findLastIndex(({ role }) => role === "system") > Math.max(0, sent.findLastIndex(isReply));
	return endsInUpdate && !isReply(later[0]) ? [standIn(model)] : [];
}

/** For servers that refuse a user message right after a tool result. */
export function replyAfterResult(model: Model<Api>, messages: AgentMessage[]): AssistantMessage[] {
	return messages.at(-1)?.role === "toolResult" ? [standIn(model)] : [];
}

export function standIn(model: Model<Api>): AssistantMessage {
	const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
	const author = { api: model.api, provider: model.provider, model: model.id };
	const content = [{ type: "text" as const, text: "Noted." }];
	return { role: "assistant", content, ...author, usage, stopReason: "stop", timestamp: 0 };
}
