/** Native checkpoints in a conversation, made and replayed as the extension does. */
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { expect } from "vitest";
import { frozen, openConversation } from "./conversation.ts";

export const NOTES = "## Recall index\nr1: a.ts";

export function create(chat, messages, changes = {}) {
	const { send, shape, captured } = chat;
	return chat.provider.checkpoints.create({ send, messages, shape, captured, identity: "me", ...changes });
}

/** Replaces all but the last turn with a summary, as Pi does, and replays the checkpoint from then on. */
export async function compact(chat, narrative, cut = chat.messages.findLastIndex(({ role }) => role === "user")) {
	const result = await create(chat, chat.messages.slice(0, cut));
	expect(result.error).toBeUndefined();
	const stored = frozen(JSON.parse(JSON.stringify(result.checkpoint)));
	const summary = convertToLlm([{ role: "compactionSummary", summary: `${narrative}\n\n${NOTES}`, timestamp: 0 }]);
	chat.messages = [chat.messages[0], ...summary, ...chat.messages.slice(cut)];
	const keptThinking = chat.messages
		.flatMap(({ content }) => content)
		.findLast(({ type }) => type === "thinking")?.thinkingSignature;
	chat.replay = (payload) => chat.provider.checkpoints.replay(payload, stored, { narrative, keptThinking });
	return { ...result, checkpoint: stored, exchange: chat.last() };
}

/** The files whose content the last request shows the model, inside checkpoints and out, in order. */
export function filesSeen(chat) {
	return chat
		.last()
		.request.items.flatMap((item) => (item.kind === "checkpoint" ? chat.simulator.openCheckpoint(item.text) : [item]))
		.filter(({ kind }) => kind === "tool_result")
		.map(({ text }) => text.split(":")[0]);
}

export async function afterTwoTurns(name = "openai/gpt-6.2-sol", options = {}) {
	const chat = await openConversation(name, options);
	await chat.turn("a.ts");
	await chat.turn("b.ts");
	return chat;
}
