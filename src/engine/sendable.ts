/** Keeps a context that was rewritten acceptable to the provider. This holds while we are off too, or the session would end. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { withoutThinkingBefore } from "../context/thinking.ts";
import type { ModelScene } from "./scene.ts";

/** Where the provider would refuse thinking from before the last rewrite, every request goes without it. */
export function sendable(
	{ profile, host, state: { history } }: ModelScene,
	messages: AgentMessage[],
	rewrittenAt: number = history.rewrittenAt,
): AgentMessage[] {
	if (rewrittenAt === 0) return messages;
	const isTaken = !history.unbound && profile.provider.keepsStaleThinking(host.thinkingLevel() !== "off");
	return isTaken ? messages : withoutThinkingBefore(messages, rewrittenAt);
}
