/**
 * Anthropic takes a system message only before a reply or at the very end, and Pi's adapter moves it there. So a request
 * that ended in one can be extended only by a reply. While its own is still open, or has failed, a stand-in takes the place.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import { isReply } from "../context/view.ts";
import { sumUsage } from "./side-request.ts";

/** What has to go between a request's messages and the later ones, so that it stays a prefix. */
export function standInReply(model: Model<Api>, sent: AgentMessage[], later: AgentMessage[]): AssistantMessage[] {
	// The message at 0 is the system prompt itself.
	const endsInUpdate = sent.findLastIndex(({ role }) => role === "system") > Math.max(0, sent.findLastIndex(isReply));
	if (!endsInUpdate || isReply(later[0])) return [];
	const author = { api: model.api, provider: model.provider, model: model.id };
	const content = [{ type: "text" as const, text: "Noted." }];
	return [{ role: "assistant", content, ...author, usage: sumUsage([]), stopReason: "stop", timestamp: Date.now() }];
}
