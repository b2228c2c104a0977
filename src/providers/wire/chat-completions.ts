// Chat Completions: DeepSeek, GLM, OpenRouter, local servers and most others. Its descendants share the helpers.
import { CACHE_MARKERS, partsOf, said, toolBlocks } from "../blocks.ts";
import { notesAfter } from "../checkpoints.ts";
import { at, compat, isRecord, listOf, omit, recordOf } from "../json.ts";
import { type ItemPairs, noted, pairsAt } from "../pairs.ts";
import type { Block, Payload, PrefixRules, Tier, WireFormat } from "../types.ts";
import { cacheControl, joinAtMarker, markedTier, takesMarker } from "./anthropic-markers.ts";

/** OpenAI refuses a lower output cap, also behind a gateway. */
export const MIN_OUTPUT_TOKENS = 16;

export const chatCompletions: WireFormat = {
	apis: ["openai-completions"],
	...pairsAt(["messages"], toolMessages("tool_calls", "tool_call_id")),
	prefix(model) {
		const takesMarkers = compat(model, "cacheControlFormat") === "anthropic";
		return {
			...chatItems(["content"]),
			items: ["messages"],
			tools: ["tools"],
			order: takesMarkers ? ["tools", "system", "setting"] : undefined,
			blocksOf: (message) => messageBlocks(message, "tool_calls", "tool_call_id"),
			markers: cacheControl,
			outputCaps: [["max_tokens"], ["max_completion_tokens"]],
			opaqueKeys: ["signature", "reasoning_opaque", "encrypted_content", "data", "image_url"],
			join: joinAtMarker,
			requestedTier: takesMarkers ? markedTier : retentionTier,
			// A gateway to Claude derives the thinking budget, which is part of the cache key, from the output cap.
			refreshCap: (captured) => (takesMarkers && thinks(captured) ? undefined : MIN_OUTPUT_TOKENS),
		};
	},
};

function retentionTier(payload: Payload): Tier {
	return payload.prompt_cache_retention === "24h" ? "long" : "short";
}

function thinks(payload: Payload): boolean {
	return (at(payload, "reasoning", "effort") ?? payload.reasoning_effort ?? "none") !== "none";
}

export function textBlock(text: string): Payload {
	return { type: "text", text };
}

/** Pairs in which a reply lists its calls under `calls`, and each result is a message that names one under `callId`. */
export function toolMessages(calls: string, callId: string): ItemPairs {
	return {
		openAfter: (message, open) =>
			message.role === "assistant" ? listOf(message[calls]).map((call) => at(call, "id")) : open,
		resultId: (message) => (message.role === "tool" ? message[callId] : undefined),
		asText: ({ content }) => ({ role: "user", content: noted(content, textBlock) }),
	};
}

/** `calls` and `callId` are as for `toolMessages`. Kimi declares later tools on a message. */
export function messageBlocks(value: unknown, calls: string, callId: string): Block[] {
	const message = recordOf(value);
	const { role, content, reasoning_content, reasoning, reasoning_details, reasoning_opaque } = message;
	const parts = partsOf(content || []);
	if (role === "tool") {
		const slot = parts.findLastIndex(takesMarker);
		return [{ kind: "result", value, words: content, id: message[callId], ...(slot >= 0 && { slot }) }];
	}
	const thinking = [reasoning_content, reasoning, reasoning_details, reasoning_opaque].filter(Boolean);
	const thought: Block = {
		kind: "thinking",
		value: thinking,
		words: reasoning_content || reasoning || reasoning_details,
	};
	return [
		...toolBlocks(message.tools),
		...(thinking.length > 0 ? [thought] : []),
		...parts.map((part, slot): Block => {
			// Mistral's thinking is a part.
			const words = at(part, "thinking");
			return words
				? { kind: "thinking", value: part, words }
				: { ...said(role, part), ...(takesMarker(part) && { slot }) };
		}),
		...listOf(message[calls]).map((call): Block => {
			const { name, arguments: json, input } = recordOf(at(call, "function") ?? at(call, "custom"));
			return { kind: "call", value: call, words: json ?? input, name, id: at(call, "id") };
		}),
	];
}

export function headLength(items: unknown[]): number {
	const first = items.findIndex((item) => at(item, "role") !== "system" && at(item, "role") !== "developer");
	return first < 0 ? items.length : first;
}

/**
 * The rules for items with a role, whose cache ignores markers and takes a lone text block for its string. They keep
 * their blocks in `blockFields`. Tool arguments are left alone: there, a key named like a marker is content.
 */
export function chatItems(blockFields: string[]): Pick<PrefixRules, "model" | "headLength" | "bare" | "bareSettings"> {
	function bare(item: unknown): unknown {
		if (!isRecord(item)) return item;
		const copy = omit(item, CACHE_MARKERS);
		for (const key of blockFields) {
			if (key in copy) copy[key] = bareBlocks(copy[key]);
		}
		return copy;
	}

	function bareBlocks(value: unknown): unknown {
		if (!Array.isArray(value)) return value;
		const blocks = value.map(bare);
		const [only] = blocks;
		const isLoneText = blocks.length === 1 && isRecord(only) && typeof only.text === "string";
		return isLoneText && Object.keys(only).length === 2 ? only.text : blocks;
	}

	const bareSettings = (settings: Payload): Payload =>
		Object.fromEntries(Object.entries(omit(settings, CACHE_MARKERS)).map(([key, value]) => [key, bareBlocks(value)]));
	return { model: ["model"], headLength, bare, bareSettings };
}

/** The text that a user message starts with; empty for any other item. */
export function userText(item: unknown): string {
	const content = at(item, "role") === "user" ? at(item, "content") : undefined;
	const text = Array.isArray(content) ? at(content[0], "text") : content;
	return typeof text === "string" ? text : "";
}

/** The items before and after the summary of this narrative, and as `notes` what else its message holds, if anything. */
export function aroundSummary(
	items: unknown[],
	narrative: string,
	block: (text: string) => Payload,
): Record<"before" | "notes" | "kept", unknown[]> | undefined {
	for (const [index, item] of items.entries()) {
		const text = notesAfter(narrative, userText(item));
		if (text === undefined) continue;
		const content = [...(text === "" ? [] : [block(text)]), ...listOf(at(item, "content")).slice(1)];
		const notes = content.length > 0 ? [{ role: "user", content }] : [];
		return { before: items.slice(0, index), notes, kept: items.slice(index + 1) };
	}
	return undefined;
}
