/** The body of an OpenAI Responses request, and its blocks. */
import { type Block, HEAD } from "../prefix.ts";
import { invalid } from "../rejection.ts";
import type { Json } from "../types.ts";
import type { CacheFields } from "./openai.ts";

type Part = { type?: string; text?: string; image_url?: string; prompt_cache_breakpoint?: { ttl?: string } };
type Tool = { name?: string };

export type InputItem = {
	type?: string;
	role?: "user" | "assistant" | "system" | "developer";
	content?: string | Part[];
	id?: string;
	call_id?: string;
	name?: string;
	status?: string;
	arguments?: string;
	input?: string;
	output?: string | Part[];
	summary?: Part[];
	encrypted_content?: string;
	reasoning?: { effort?: string };
	tools?: Tool[];
};

export type ResponsesBody = CacheFields & {
	input: string | InputItem[];
	instructions?: string;
	tools?: Tool[];
	stream?: boolean;
	store?: boolean;
	max_output_tokens?: number;
	reasoning?: { effort?: string };
	text?: Json;
	parallel_tool_calls?: boolean;
	service_tier?: string;
};

export function inputOf({ input }: ResponsesBody): InputItem[] {
	return typeof input === "string" ? [{ role: "user", content: input }] : input;
}

/** `instructionsLast`: from GPT-6.2 on, `instructions` follow the input. */
export function readBlocks(body: ResponsesBody, { instructionsLast }: { instructionsLast: boolean }): Block[] {
	const blocks = toolBlocks(body.tools, HEAD);
	const instructions: Block[] = body.instructions
		? [{ role: "system", kind: "text", text: body.instructions, message: HEAD }]
		: [];
	if (!instructionsLast) blocks.push(...instructions);
	inputOf(body).forEach((item, message) => {
		blocks.push(...readItem(item, message, body.prompt_cache_options?.ttl));
	});
	if (instructionsLast) blocks.push(...instructions);
	return blocks;
}

function toolBlocks(tools: Tool[] | undefined, message: number): Block[] {
	return (tools ?? []).map((json) => ({ role: "system", kind: "tool", text: "", name: json.name, json, message }));
}

function readItem(item: InputItem, message: number, ttl: string | undefined): Block[] {
	const { type = "message", call_id: callId, name } = item;
	switch (type) {
		case "message": {
			const role = item.role === "user" || item.role === "assistant" ? item.role : "system";
			return partsOf(item.content).map((part) => {
				const marker = markerOf(part, ttl);
				if (part.image_url)
					return { role, kind: "image", text: "", images: 1, detail: part.image_url, message, marker };
				return { role, kind: "text", text: part.text ?? "", message, marker };
			});
		}
		case "reasoning": {
			const text = textOf(item.summary ?? []);
			return [{ role: "assistant", kind: "thinking", text, signature: item.encrypted_content, ref: item.id, message }];
		}
		case "function_call":
		case "custom_tool_call": {
			const text = item.arguments ?? item.input ?? "";
			return [{ role: "assistant", kind: "tool_call", text, callId, name, detail: item.status, message }];
		}
		case "function_call_output":
		case "custom_tool_call_output":
			return [readOutput(item, message, ttl)];
		case "additional_tools":
		case "tool_search_output":
			return toolBlocks(item.tools, message);
		case "configuration_update":
			return [{ role: "system", kind: "effort", text: String(item.reasoning?.effort), message }];
		case "compaction":
			return [{ role: "assistant", kind: "checkpoint", text: item.encrypted_content ?? "", message }];
		case "tool_search_call":
		case "compaction_trigger":
			return [];
		default:
			throw invalid(`Invalid value: '${type}' for 'input[${message}].type'.`, "invalid_value");
	}
}

function readOutput({ output = "", call_id: callId }: InputItem, message: number, ttl: string | undefined): Block {
	if (typeof output === "string") return { role: "tool", kind: "tool_result", text: output, callId, message };
	const urls = output.flatMap((part) => part.image_url ?? []);
	const images = urls.length > 0 ? { images: urls.length, detail: urls } : {};
	const marker = output.map((part) => markerOf(part, ttl)).findLast(Boolean);
	return { role: "tool", kind: "tool_result", text: textOf(output), callId, ...images, message, marker };
}

function partsOf(content: InputItem["content"]): Part[] {
	return typeof content === "string" ? [{ text: content }] : (content ?? []);
}

function textOf(parts: Part[]): string {
	return parts.length === 1 ? (parts[0]?.text ?? "") : parts.flatMap((part) => part.text ?? []).join("\n");
}

function markerOf({ prompt_cache_breakpoint: breakpoint }: Part, requestTtl: string | undefined): Block["marker"] {
	if (!breakpoint) return undefined;
	return (breakpoint.ttl ?? requestTtl) === "12h" ? "long" : "short";
}
