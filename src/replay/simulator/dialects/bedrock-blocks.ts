/** The body of a Bedrock Converse request, as the Anthropic Messages request that it stands for. */
import { invalid } from "../rejection.ts";
import type { Json } from "../types.ts";
import type { CacheControl, Message, MessagesBody, Part } from "./anthropic-blocks.ts";

type CachePoint = { cachePoint?: CacheControl };

export type ConversePart = CachePoint & {
	text?: string;
	image?: Json;
	reasoningContent?: { reasoningText?: { text: string; signature?: string } };
	toolUse?: { toolUseId: string; name: string; input: Json };
	toolResult?: { toolUseId: string; content: ConversePart[]; status?: string };
};

export type ConverseBody = {
	system?: ConversePart[];
	messages: { role: "user" | "assistant"; content: ConversePart[] }[];
	toolConfig?: { tools: (CachePoint & { toolSpec?: { name: string } })[]; toolChoice?: Json };
	inferenceConfig?: { maxTokens?: number };
	additionalModelRequestFields?: Pick<MessagesBody, "thinking" | "output_config">;
};

export function asMessages(body: ConverseBody, defaultCap: number): MessagesBody {
	const { system = [], toolConfig, inferenceConfig, additionalModelRequestFields: extra } = body;
	const choice = toolConfig?.toolChoice;
	return {
		max_tokens: inferenceConfig?.maxTokens ?? defaultCap,
		tools: withMarkers(toolConfig?.tools ?? [], ({ toolSpec }) => ({ name: "", ...toolSpec })),
		system: withMarkers(system, asPart),
		messages: merged(body.messages).map(
			({ role, content }): Message => ({ role, content: withMarkers(content, asPart) }),
		),
		tool_choice: choice?.auto ? undefined : choice,
		thinking: extra?.thinking,
		output_config: extra?.output_config,
	};
}

/** Bedrock joins neighbours of one role. */
function merged(messages: ConverseBody["messages"]): ConverseBody["messages"] {
	const joined: ConverseBody["messages"] = [];
	for (const { role, content } of messages) {
		const last = joined.at(-1);
		if (last?.role === role) last.content.push(...content);
		else joined.push({ role, content: [...content] });
	}
	return joined;
}

/** A cache point is a block of its own, and marks the one before it. */
function withMarkers<From extends CachePoint, To extends object>(
	blocks: From[],
	convert: (block: From) => To,
): (To & { cache_control?: CacheControl })[] {
	const converted: (To & { cache_control?: CacheControl })[] = [];
	for (const block of blocks) {
		const last = converted.at(-1);
		if (!block.cachePoint) converted.push(convert(block));
		else if (last && !last.cache_control) last.cache_control = block.cachePoint;
		else throw invalid("There is nothing available to cache. Please remove the invalid cache point and try again.");
	}
	return converted;
}

function asPart(part: ConversePart): Part {
	const { image, reasoningContent, toolUse, toolResult } = part;
	if (image) return { type: "image", source: image };
	if (reasoningContent) {
		const { text, signature } = reasoningContent.reasoningText ?? {};
		return { type: "thinking", thinking: text, signature };
	}
	if (toolUse) return { type: "tool_use", id: toolUse.toolUseId, name: toolUse.name, input: toolUse.input };
	if (toolResult) {
		const { toolUseId, content, status } = toolResult;
		return { type: "tool_result", tool_use_id: toolUseId, content: content.map(asPart), is_error: status === "error" };
	}
	return { type: "text", text: part.text ?? JSON.stringify(part) };
}
