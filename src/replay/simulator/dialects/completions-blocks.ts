/** The body of a Chat Completions request, and its blocks. */
import { type Block, HEAD } from "../prefix.ts";
import type { Json } from "../types.ts";
import { type CacheControl, markerOf } from "./anthropic-blocks.ts";
import type { CacheFields } from "./openai.ts";

type Part = {
	text?: string;
	thinking?: Part[];
	image_url?: Json | string;
	cache_control?: CacheControl;
	prompt_cache_breakpoint?: Json;
};
type Tool = { function?: { name: string }; custom?: { name: string }; cache_control?: CacheControl };

export type Message = {
	role: "system" | "developer" | "user" | "assistant" | "tool";
	content?: string | Part[] | null;
	reasoning_content?: string;
	/** How a gateway carries Claude's signed thinking. */
	reasoning_details?: { text?: string; signature?: string }[];
	tool_calls?: {
		id: string;
		function?: { name: string; arguments: string };
		custom?: { name: string; input: string };
	}[];
	tool_call_id?: string;
	/** Kimi declares later tools on a system message. */
	tools?: Tool[];
};

export type CompletionsBody = CacheFields & {
	messages: Message[];
	tools?: Tool[];
	stream?: boolean;
	max_tokens?: number;
	max_completion_tokens?: number;
	reasoning_effort?: string;
	reasoning?: { effort?: string; enabled?: boolean };
	thinking?: { type: string };
	response_format?: Json;
	parallel_tool_calls?: boolean;
	service_tier?: string;
};

export function readBlocks({ tools, messages }: CompletionsBody): Block[] {
	const blocks = toolBlocks(tools, HEAD);
	messages.forEach((message, index) => {
		blocks.push(...readMessage(message, index));
	});
	return blocks;
}

function toolBlocks(tools: Tool[] | undefined, message: number): Block[] {
	return (tools ?? []).map(({ cache_control, ...json }) => {
		const name = (json.function ?? json.custom)?.name;
		return { role: "system", kind: "tool", text: "", name, json, message, marker: markerOf(cache_control) };
	});
}

function readMessage(source: Message, message: number): Block[] {
	const { content, reasoning_content } = source;
	const role = source.role === "developer" ? "system" : source.role;
	const parts: Part[] = typeof content === "string" ? [{ text: content }] : (content ?? []);
	if (role === "tool") {
		const text = typeof content === "string" ? content : textOf(parts);
		const marker = parts.map(partMarker).findLast(Boolean);
		const urls = parts.flatMap((part) => part.image_url ?? []);
		const images = urls.length > 0 && { images: urls.length, detail: urls };
		return [{ role, kind: "tool_result", text, callId: source.tool_call_id, ...images, message, marker }];
	}
	const blocks = toolBlocks(source.tools, message);
	if (reasoning_content) blocks.push({ role, kind: "thinking", text: reasoning_content, message });
	source.reasoning_details?.forEach(({ text = "", signature }, index) => {
		blocks.push({ role, kind: "thinking", text, signature, ref: `messages.${message}.content.${index}`, message });
	});
	for (const part of parts) {
		const marker = partMarker(part);
		if (part.image_url)
			blocks.push({ role, kind: "image", text: "", images: 1, detail: part.image_url, message, marker });
		else if (part.thinking) blocks.push({ role, kind: "thinking", text: textOf(part.thinking), message });
		else if (part.text) blocks.push({ role, kind: "text", text: part.text, message, marker });
	}
	for (const { id: callId, function: called, custom } of source.tool_calls ?? []) {
		const text = called?.arguments ?? custom?.input ?? "";
		blocks.push({ role, kind: "tool_call", text, callId, name: (called ?? custom)?.name, message });
	}
	return blocks;
}

function textOf(parts: Part[]): string {
	return parts.flatMap((part) => part.text ?? []).join("\n");
}

function partMarker(part: Part): Block["marker"] {
	return part.prompt_cache_breakpoint ? "short" : markerOf(part.cache_control);
}
