// Chat Completions: DeepSeek, GLM, OpenRouter, local servers and most others. Its descendants share the helpers.
import { notesAfter } from "../checkpoints.ts";
import { at, compat, isRecord, listOf, omit } from "../json.ts";
import { type ItemPairs, noted, pairsAt } from "../pairs.ts";
import type { Payload, PrefixRules, Tier, WireFormat } from "../types.ts";
import { joinAtMarker, markedTier } from "./anthropic-markers.ts";

/** OpenAI refuses a lower output cap, also behind a gateway. */
export const MIN_OUTPUT_TOKENS = 16;
/** Gateways take Anthropic's and OpenAI's in each other's formats. */
const CACHE_MARKERS = ["cache_control", "prompt_cache_breakpoint"];

export const chatCompletions: WireFormat = {
	apis: ["openai-completions"],
	...pairsAt(["messages"], toolMessages("tool_calls", "tool_call_id")),
	prefix(model) {
		const takesMarkers = compat(model, "cacheControlFormat") === "anthropic";
		return {
			...chatItems(["content"]),
			items: ["messages"],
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
