/** Fits a scripted reply to the room that the request leaves for it. */
import type { Answer } from "./dialect.ts";
import { countTokens, cutToTokens } from "./tokens.ts";
import type { Reply, Switches } from "./types.ts";

export interface Output extends Pick<Answer, "text" | "toolCalls" | "stop"> {
	thinking: string;
	tokens: number;
}

/** Tokens left under the output cap and in the context window. */
export interface Room {
	cap: number;
	window: number;
}

export function fitReply(reply: Reply, id: string, room: Room, switches: Switches): Output {
	const { text = "", thinking = "" } = reply;
	const toolCalls = (reply.toolCalls ?? []).map((call, index) => ({ ...call, id: call.id ?? `call_${id}_${index}` }));
	const parts = [thinking, text, ...toolCalls.map((call) => JSON.stringify(call.arguments))];
	const tokens = reply.outputTokens ?? parts.reduce((sum, part) => sum + countTokens(part, switches), 0);
	const limit = Math.min(room.cap, room.window);
	if (tokens <= limit) {
		return { text, thinking, toolCalls, tokens, stop: reply.stop ?? (toolCalls.length > 0 ? "tools" : "end") };
	}
	return {
		thinking: cutToTokens(thinking, limit, switches),
		text: cutToTokens(text, limit - countTokens(thinking, switches), switches),
		toolCalls: [],
		tokens: limit,
		stop: room.window < room.cap ? "window" : "length",
	};
}
