/** The body of an Anthropic Messages request, and its blocks. */
import { type Block, HEAD } from "../prefix.ts";
import type { Json } from "../types.ts";

export type CacheControl = { ttl?: string };

export type Part = {
	type: string;
	text?: string;
	thinking?: string;
	signature?: string;
	id?: string;
	name?: string;
	input?: Json;
	tool_use_id?: string;
	content?: string | Part[] | null;
	encrypted_content?: string | null;
	is_error?: boolean;
	source?: Json;
	tool?: { definition?: { name: string } };
	cache_control?: CacheControl;
};

export type Message = { role: "user" | "assistant" | "system"; content: string | Part[]; output_config?: Json };

export type MessagesBody = {
	max_tokens: number;
	stream?: boolean;
	system?: string | Part[];
	tools?: { name: string; strict?: boolean; defer_loading?: boolean; cache_control?: CacheControl }[];
	messages: Message[];
	thinking?: { type: string; budget_tokens?: number; block_binding?: { prefix_mismatch_behavior?: string } };
	output_config?: { effort?: string; format?: Json };
	tool_choice?: Json;
	stop_sequences?: string[];
	compaction?: { type: string; instructions?: string };
	context_management?: Json;
	speed?: string;
	cache_control?: CacheControl;
	thread?: { type: "create" | "continue"; previous_message_id?: string };
};

export function markerOf(control: CacheControl | undefined): Block["marker"] {
	if (!control) return undefined;
	return control.ttl === "1h" ? "long" : "short";
}

export function readBlocks(body: MessagesBody): Block[] {
	const blocks = (body.tools ?? []).map(({ cache_control, ...json }): Block => {
		// The model cannot call a deferred tool, so it gets no name.
		const name = json.defer_loading ? undefined : json.name;
		return { role: "system", kind: "tool", text: "", name, json, message: HEAD, marker: markerOf(cache_control) };
	});
	const add = (content: Message["content"], role: Message["role"], message: number): void => {
		partsOf(content).forEach((part, index) => {
			// Compaction at a threshold leaves plain text, where the one on demand leaves a signed checkpoint.
			const isPlain = part.type === "compaction" && !part.signature && body.context_management;
			const block = readPart(isPlain ? { type: "text", text: String(part.content) } : part, role, message, index);
			const inner = Array.isArray(part.content) ? part.content.at(-1)?.cache_control : undefined;
			if (part.cache_control ?? inner) block.marker = markerOf(part.cache_control ?? inner);
			blocks.push(block);
		});
	};
	add(body.system ?? [], "system", HEAD);
	body.messages.forEach(({ role, content, output_config }, message) => {
		add(content, role, message);
		if (output_config) blocks.push({ role: "system", kind: "effort", text: String(output_config.effort), message });
	});
	return blocks;
}

function partsOf(content: string | Part[]): Part[] {
	return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function readPart(part: Part, role: Message["role"], message: number, index: number): Block {
	switch (part.type) {
		case "text":
			return { role, kind: "text", text: part.text ?? "", message };
		case "image":
			return { role, kind: "image", text: "", images: 1, detail: part.source, message };
		case "thinking":
		case "redacted_thinking": {
			const ref = `messages.${message}.content.${index}`;
			return { role, kind: "thinking", text: part.thinking ?? "", signature: part.signature, ref, message };
		}
		case "tool_use":
			return { role, kind: "tool_call", text: "", json: part.input, callId: part.id, name: part.name, message };
		case "tool_result":
			return readResult(part, message);
		case "compaction": {
			const { encrypted_content, signature, content: detail } = part;
			return { role, kind: "checkpoint", text: encrypted_content ?? "", signature, detail, message };
		}
		default: {
			const { cache_control: _marker, ...json } = part;
			const name = part.tool?.definition?.name;
			return { role, kind: name ? "tool" : "text", text: "", json, name, message };
		}
	}
}

function readResult(part: Part, message: number): Block {
	const { tool_use_id: callId, is_error = false } = part;
	const content = part.content ?? "";
	if (typeof content === "string") {
		return { role: "tool", kind: "tool_result", text: content, callId, detail: is_error, message };
	}
	const text = content.flatMap((inner) => inner.text ?? []).join("\n");
	const sources = content.flatMap((inner) => inner.source ?? []);
	const detail = sources.length > 0 ? [is_error, sources] : is_error;
	return { role: "tool", kind: "tool_result", text, callId, images: sources.length, detail, message };
}
