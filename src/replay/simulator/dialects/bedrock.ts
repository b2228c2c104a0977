/** Bedrock Converse. Claude keeps Anthropic's rules here, but for the differences that AWS documents. */
import { type CacheRule, MINUTE } from "../cache.ts";
import { claudeVersion, gptVersion } from "../catalog.ts";
import type { Answer, Call, Dialect, Frame, Pace, Reading, Wire } from "../dialect.ts";
import { MISS_RATES } from "../misses.ts";
import { deltasOf } from "../pace.ts";
import type { Block } from "../prefix.ts";
import type { Position } from "../prompt.ts";
import { invalid } from "../rejection.ts";
import type { Json } from "../types.ts";
import { type MessagesBody, readBlocks } from "./anthropic-blocks.ts";
import { anthropicCacheRule } from "./anthropic-cache.ts";
import { markersOf, validateMarkers } from "./anthropic-markers.ts";
import { validateMessagesBody } from "./anthropic-rules.ts";
import { awsEvent } from "./aws-events.ts";
import { asMessages, type ConverseBody, type ConversePart } from "./bedrock-blocks.ts";
import { claudeThinkingRule } from "./claude-thinking.ts";
import { openAiCacheRule } from "./openai.ts";

const NOVA_MAX_CACHED = 20_000;

const STOP_REASONS: Record<Answer["stop"], string> = {
	end: "end_turn",
	tools: "tool_use",
	length: "max_tokens",
	window: "model_context_window_exceeded",
	refusal: "content_filtered",
};

const EXCEPTIONS: Record<number, string> = {
	401: "AccessDeniedException",
	403: "AccessDeniedException",
	404: "ResourceNotFoundException",
	429: "ThrottlingException",
	500: "InternalServerException",
	503: "ServiceUnavailableException",
	529: "ServiceUnavailableException",
};

export const bedrock: Dialect = {
	read,
	errorBody: ({ status, message }) => ({ __type: EXCEPTIONS[status] ?? "ValidationException", message }),
	errorEvent: ({ message }) => awsEvent("exception", "serviceUnavailableException", { message }),
};

function read(call: Call): Reading {
	const body = call.body as ConverseBody;
	const messages = asMessages(body, call.model.maxTokens);
	const blocks = readBlocks(messages);
	return {
		body,
		blocks,
		maxTokens: body.inferenceConfig?.maxTokens,
		thinking: claudeThinkingRule(messages.thinking, call),
		validate(promptTokens) {
			validateMarkers(markersOf(messages));
			validateMessagesBody(messages, blocks, call);
			validateConverse(body, blocks, call);
			if (promptTokens > call.model.contextWindow) throw invalid("Input is too long for requested model.");
		},
		cacheRule: (positions) => cacheRule(messages, call, positions),
		render: (answer) => render(answer, call),
	};
}

function validateConverse({ toolConfig, messages }: ConverseBody, blocks: Block[], { model, switches }: Call): void {
	if (messages[0]?.role !== "user") throw invalid("A conversation must start with a user message.");
	if (!toolConfig && blocks.some(({ kind }) => kind === "tool_call")) {
		throw invalid("The toolConfig field must be defined when using toolUse and toolResult content blocks.");
	}
	if (claudeVersion(model.id).version < 4.5 && blocks.some(({ marker }) => marker === "long")) {
		throw invalid("This model does not support the ttl field of a cache point.");
	}
	if (!switches.strictRoleOrder || !/llama|mistral/.test(model.id)) return;
	if (blocks.some(({ role }, index) => role === "user" && blocks[index - 1]?.role === "tool")) {
		throw invalid("Conversation blocks and tool result blocks cannot be provided in the same turn.");
	}
}

function cacheRule(body: MessagesBody, call: Call, positions: Position[]): CacheRule {
	const { id } = call.model;
	if (gptVersion(id) > 0) return openAiCacheRule(call, [call.body.additionalModelRequestFields], positions);
	const { family, version } = claudeVersion(id);
	if (family) {
		// Only Anthropic's own API is documented to count a run of calls as one position.
		const rule = anthropicCacheRule(id, body, positions, { mergesRuns: false });
		const minimum = family === "opus" && version === 4.7 ? 4096 : rule.minimum;
		return { ...rule, minimum, missRate: MISS_RATES.keyed };
	}
	// Nova's block size is assumed. The other models have no documented cache.
	const maximum = id.includes("amazon.nova") ? NOVA_MAX_CACHED : 0;
	const lifetimes = { shortMs: 5 * MINUTE, longMs: 5 * MINUTE };
	return { settings: "", minimum: 1024, maximum, interval: 128, long: false, lifetimes, missRate: MISS_RATES.unkeyed };
}

function contentOf({ thinking, text, toolCalls }: Answer): ConversePart[] {
	return [
		...(thinking ? [{ reasoningContent: { reasoningText: thinking } }] : []),
		...(text ? [{ text }] : []),
		...toolCalls.map(({ id, name, arguments: input }) => ({ toolUse: { toolUseId: id, name, input } })),
	];
}

function render(answer: Answer, { url }: Call): Wire {
	const { input, cacheRead, cacheWrite, cacheWriteLong, output } = answer.usage;
	const usage = {
		inputTokens: input,
		outputTokens: output,
		totalTokens: answer.promptTokens + output,
		cacheReadInputTokens: cacheRead,
		cacheWriteInputTokens: cacheWrite,
		cacheDetails: [
			{ ttl: "1h", inputTokens: cacheWriteLong },
			{ ttl: "5m", inputTokens: cacheWrite - cacheWriteLong },
		].filter(({ inputTokens }) => inputTokens > 0),
	};
	const content = contentOf(answer);
	const stopReason = STOP_REASONS[answer.stop];
	if (url.pathname.endsWith("/converse")) {
		return { json: { output: { message: { role: "assistant", content } }, stopReason, usage } };
	}
	return {
		headers: { "content-type": "application/vnd.amazon.eventstream" },
		opening: awsEvent("event", "messageStart", { role: "assistant" }),
		content: content.flatMap((part, index) => blockEvents(part, index, answer.pace)),
		closing: [awsEvent("event", "messageStop", { stopReason }), awsEvent("event", "metadata", { usage })],
	};
}

function blockEvents({ text, reasoningContent, toolUse }: ConversePart, index: number, pace: Pace): Frame[] {
	const event = (name: string, data: Json = {}): Frame =>
		awsEvent("event", name, { contentBlockIndex: index, ...data });
	const delta = (data: Json): Frame => event("contentBlockDelta", { delta: data });
	const stop = event("contentBlockStop");
	if (toolUse) {
		const { input, ...named } = toolUse;
		const pieces = deltasOf(JSON.stringify(input), pace).map((piece) => delta({ toolUse: { input: piece } }));
		return [event("contentBlockStart", { start: { toolUse: named } }), ...pieces, stop];
	}
	const thinking = reasoningContent?.reasoningText;
	if (!thinking) return [...deltasOf(text ?? "", pace).map((piece) => delta({ text: piece })), stop];
	const pieces = deltasOf(thinking.text, pace).map((piece) => delta({ reasoningContent: { text: piece } }));
	return [...pieces, delta({ reasoningContent: { signature: thinking.signature } }), stop];
}
