// Anthropic Messages.
import type { Api, Model } from "@earendil-works/pi-ai";
import { partsOf, said } from "../blocks.ts";
import { at, listOf, recordOf } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Block, Checkpoint, Payload, PrefixRules, ReplacedSummary, WireFormat } from "../types.ts";
import { compact } from "./anthropic-compaction.ts";
import { cacheControl, insertCached, joinAtMarker, markedTier, takesMarker } from "./anthropic-markers.ts";
import { aroundSummary, chatItems, textBlock } from "./chat-completions.ts";

/** What Pi leaves for the answer, at least, when thinking shares the output cap. */
const MIN_ANSWER_TOKENS = 1024;
const COMPACTION_BETA = "compact-2026-09-04";

export const anthropic: WireFormat = {
	apis: ["anthropic-messages"],
	...pairsAt(["messages"], {
		blocksOf: "content",
		isReply: ({ role }) => role === "assistant",
		callId: (block) => (block.type === "tool_use" ? block.id : undefined),
		resultId: (block) => (block.type === "tool_result" ? block.tool_use_id : undefined),
		asText({ content, cache_control }) {
			const blocks = noted(content, textBlock);
			return cache_control ? blocks.with(-1, { ...blocks.at(-1), cache_control }) : blocks;
		},
	}),
	prefix,
	checkpoints: {
		needsCheck: true,
		keepsThinking: true,
		async compact(request, model) {
			const shape = (payload: Payload): Payload => withBeta(request.shape(payload));
			const captured = request.captured && withBeta(request.captured);
			return compact({ ...request, shape, captured }, prefix(model), model);
		},
		isCompaction: (block) => at(block, "type") === "compaction" && typeof at(block, "content") === "string",
		replay,
		isRejection: (message) => /^400\b/.test(message) && /compaction|compact-\d/.test(message),
	},
};

function prefix(model: Model<Api>): PrefixRules {
	return {
		...chatItems(["content"]),
		items: ["messages"],
		tools: ["tools"],
		system: ["system"],
		order: ["tools", "system", "setting"],
		blocksOf: (message) =>
			partsOf(at(message, "content")).map((part, slot) => ({
				...blockOf(at(message, "role"), recordOf(part)),
				...(takesMarker(part) && { slot }),
			})),
		markers: cacheControl,
		outputCaps: [["max_tokens"]],
		opaqueKeys: ["signature", "encrypted_content", "data"],
		isSetting: isEffortMarker,
		join: joinAtMarker,
		reconcile: (payload, rebuilt) => fitThinking(payload, rebuilt, model),
		requestedTier: markedTier,
		// The cap must exceed a thinking budget, and another budget is another cache entry.
		refreshCap: (captured) => (thinkingBudget(captured) > 0 ? undefined : 1),
		defersSystemMessages: true,
	};
}

function blockOf(role: unknown, value: Payload): Block {
	switch (value.type) {
		case "thinking":
		case "redacted_thinking":
			return { kind: "thinking", value, words: value.thinking };
		case "tool_use":
			return { kind: "call", value, words: value.input, name: value.name, id: value.id };
		case "tool_result":
			return { kind: "result", value, words: value.content, id: value.tool_use_id };
		default:
			return said(role, value);
	}
}

function isEffortMarker(message: unknown): boolean {
	return at(message, "output_config") !== undefined && listOf(at(message, "content")).length === 0;
}

export function thinkingBudget(fields: unknown): number {
	return Number(at(fields, "thinking", "budget_tokens") ?? 0);
}

/** The output cap that has room for `budget` tokens of thinking and `answer` more. */
export function capBeside(budget: number, answer: number, model: Model<Api>): number {
	return Math.min(budget + Math.max(answer, MIN_ANSWER_TOKENS), model.maxTokens);
}

/** The captured thinking settings are part of the cache key, so the rest of the request has to suit them. */
function fitThinking(payload: Payload, rebuilt: Payload, model: Model<Api>): Payload {
	if (at(payload, "thinking", "type") === "disabled") {
		return { ...payload, messages: listOf(payload.messages).filter((message) => !isEffortMarker(message)) };
	}
	const budget = thinkingBudget(payload);
	if (budget === 0) return payload;
	return { ...payload, max_tokens: capBeside(budget, Number(rebuilt.max_tokens) - thinkingBudget(rebuilt), model) };
}

/** A header would replace Pi's own list. */
function withBeta(payload: Payload): Payload {
	const betas = listOf(payload.betas);
	return betas.includes(COMPACTION_BETA) ? payload : { ...payload, betas: [...betas, COMPACTION_BETA] };
}

/** Kept thinking stays valid only if nothing comes between the block and it. So the notes go after the last of it. */
function replay(payload: Payload, { items }: Checkpoint, summary: ReplacedSummary): Payload | undefined {
	const found = aroundSummary(listOf(payload.messages), summary.narrative, textBlock);
	if (!found) return undefined;
	// The effort of a first kept reply is among what the block covers.
	const kept = found.kept.slice(isEffortMarker(found.kept[0]) ? 1 : 0);
	const thinking = kept.findLastIndex((message) => holds(message, (block) => isSigned(block, summary.keptThinking)));
	const hasResults = holds(kept[thinking + 1], (block) => at(block, "type") === "tool_result");
	const tail =
		thinking < 0 ? [...found.notes, ...found.kept] : insertCached(kept, thinking + (hasResults ? 2 : 1), found.notes);
	return withBeta({ ...payload, messages: [{ role: "assistant", content: items }, ...found.before, ...tail] });
}

function holds(message: unknown, isWanted: (block: unknown) => boolean): boolean {
	return listOf(at(message, "content")).some(isWanted);
}

/** Redacted thinking has its signature under another name. */
function isSigned(block: unknown, signature: string | undefined): boolean {
	return signature !== undefined && (at(block, "signature") ?? at(block, "data")) === signature;
}
