/** The made-up conversation of `/thermos check`. Nothing in it comes from the user's session or machine. */
import type { AssistantMessage, Message, ToolResultMessage, UserMessage } from "@earendil-works/pi-ai";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { callsOf, textOf } from "../context/messages.ts";

const GOODS = ["lanterns", "kettles", "ropes", "blankets", "hinges", "candles", "buckets"];
const QUAYS = ["north", "east", "south", "west", "river"];
const READ = { name: "read", description: "Reads a file.", parameters: Type.Object({ path: Type.String() }) };
const CALL = { type: "toolCall", id: "manifest1", name: READ.name, arguments: { path: "manifest.txt" } } as const;

/** Each takes a step or two of thought, so that a model that thinks only when it has to does so. */
export const QUESTIONS = {
	first: "How many items are in crates 3, 7 and 12 together, and is that number prime?",
	second: "Take crate 9 away from that sum and multiply by 17. What is left over when you divide by 13?",
	tides: "Read tides.txt, and tell me when the ship can leave.",
	last: "Say the number that you gave last once more.",
};

export function user(text: string): UserMessage {
	return { role: "user", content: [{ type: "text", text }], timestamp: 0 };
}

/** Pi takes it for another model's reply, and so makes it fit any provider as it does after a model switch. */
function madeUp(content: AssistantMessage["content"]): AssistantMessage {
	const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
	const stopReason = callsOf(content).length > 0 ? "toolUse" : "stop";
	return { role: "assistant", content, api: "none", provider: "none", model: "none", usage, stopReason, timestamp: 0 };
}

function result(text: string): ToolResultMessage {
	const content = [{ type: "text" as const, text }];
	return { role: "toolResult", toolCallId: CALL.id, toolName: CALL.name, content, isError: false, timestamp: 0 };
}

function manifest(chars: number): string {
	let text = "";
	for (let crate = 1; text.length < chars; crate++) {
		const goods = `${10 + ((crate * 37) % 89)} ${GOODS[crate % GOODS.length]}`;
		text += `Crate ${crate} holds ${goods} and goes to the ${QUAYS[crate % QUAYS.length]} quay.\n`;
	}
	return text;
}

/** One finished turn with a tool result of this size. `id` makes it new to the provider's cache. */
export function opening(id: string, chars: number): Message[] {
	const content = `Shipment ${id}. You help a harbour clerk. Answer in one short sentence, and read no file twice.`;
	return [
		{ role: "system", content, toolsAdded: [READ], timestamp: 0 },
		user("Read the manifest. I have a few questions about it."),
		madeUp([CALL]),
		result(manifest(chars)),
		madeUp([{ type: "text", text: "I have read it." }]),
	];
}

/** The model's reply, or a stand-in for one that was cut off or wants a tool: a provider may refuse what follows those. */
export function answered(reply: AssistantMessage): AssistantMessage {
	const isWhole = reply.stopReason === "stop" && textOf(reply.content).trim() !== "";
	return isWhole ? reply : madeUp([{ type: "text", text: "I would have to count again." }]);
}

/** What a reply's calls return. */
export function resultsFor({ content }: AssistantMessage): ToolResultMessage[] {
	return callsOf(content).map(({ id, name }) => ({
		...result("High tide is at 14:10."),
		toolCallId: id,
		toolName: name,
	}));
}

export function folded(messages: Message[]): Message[] {
	return messages.map((message) => (message.role === "toolResult" ? result("[folded · read manifest.txt]") : message));
}

/** The messages as Pi sends them once those before `cut` have given way to a summary. */
export function summarized(messages: Message[], cut: number, summary: string): Message[] {
	const entry = convertToLlm([{ role: "compactionSummary", summary, tokensBefore: 0, timestamp: 0 }]);
	return [...messages.slice(0, 1), ...entry, ...messages.slice(cut)];
}
