/** Anthropic Messages. */
import { claudeVersion } from "../catalog.ts";
import { type Answer, type Call, type Dialect, namedEvent, type Reading, type Wire } from "../dialect.ts";
import { deltasOf, type Pace } from "../pace.ts";
import { findUnpaired } from "../pairing.ts";
import type { Block } from "../prefix.ts";
import { invalid, type Rejection } from "../rejection.ts";
import type { Json } from "../types.ts";
import { type MessagesBody, markerOf, type Part, readBlocks } from "./anthropic-blocks.ts";
import { anthropicCacheRule } from "./anthropic-cache.ts";
import { Threads } from "./anthropic-threads.ts";
import { claudeThinkingRule } from "./claude-thinking.ts";

const MAX_MARKERS = 4;

const ERROR_TYPES: Record<number, string> = {
	400: "invalid_request_error",
	401: "authentication_error",
	403: "permission_error",
	404: "not_found_error",
	413: "request_too_large",
	429: "rate_limit_error",
	500: "api_error",
	529: "overloaded_error",
};

const STOP_REASONS: Record<Answer["stop"], string> = {
	end: "end_turn",
	tools: "tool_use",
	length: "max_tokens",
	window: "model_context_window_exceeded",
	refusal: "refusal",
};

export function createAnthropic(): Dialect {
	const threads = new Threads();
	return {
		read: (call) => read(call, threads),
		errorBody,
		errorEvent: (rejection) => namedEvent("error", errorBody(rejection)),
	};
}

function read(call: Call, threads: Threads): Reading {
	const body = threads.rebuild(call.body as MessagesBody, call);
	const blocks = readBlocks(body);
	return {
		body,
		blocks,
		maxTokens: body.max_tokens,
		thinking: claudeThinkingRule(body.thinking, call),
		validate(promptTokens) {
			validateSettings(body, call);
			validateMarkers(body, blocks);
			validateMessages(body, blocks, call);
			const { contextWindow } = call.model;
			if (promptTokens > contextWindow) {
				throw invalid(`prompt is too long: ${promptTokens} tokens > ${contextWindow} maximum`);
			}
		},
		cacheRule: (positions) => anthropicCacheRule(call.model.id, body, positions),
		render(answer) {
			const reply = { id: `msg_${answer.id}`, content: contentOf(answer) };
			threads.record(body, call, reply, answer);
			return render(reply, answer, body, call);
		},
	};
}

function validateSettings({ max_tokens, stream, thinking }: MessagesBody, { model }: Call): void {
	if (!Number.isInteger(max_tokens) || max_tokens < 0) throw invalid("max_tokens: Input should be a whole number");
	if (max_tokens > model.maxTokens) {
		const limit = `which is the maximum allowed number of output tokens for ${model.id}`;
		throw invalid(`max_tokens: ${max_tokens} > ${model.maxTokens}, ${limit}`);
	}
	if (max_tokens === 0 && stream) throw invalid("max_tokens: 0 cannot be used with streaming");
	if (thinking?.budget_tokens !== undefined && thinking.budget_tokens >= max_tokens) {
		throw invalid("`max_tokens` must be greater than `thinking.budget_tokens`");
	}
	if (thinking?.type === "disabled" && thinking.block_binding) {
		throw invalid("thinking.block_binding: not permitted when thinking is disabled");
	}
}

function validateMarkers(body: MessagesBody, blocks: Block[]): void {
	const markers = blocks.filter(({ marker }) => marker).map(({ marker }) => marker);
	if (body.cache_control) markers.push(markerOf(body.cache_control));
	if (markers.length > MAX_MARKERS) {
		throw invalid(`A maximum of ${MAX_MARKERS} blocks with cache_control may be provided. Found ${markers.length}.`);
	}
	if (markers.includes("short") && markers.lastIndexOf("long") > markers.indexOf("short")) {
		throw invalid("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block");
	}
}

function validateMessages({ messages }: MessagesBody, blocks: Block[], { model }: Call): void {
	if (messages.length === 0) throw invalid("messages: at least one message is required");
	const unpaired = findUnpaired(blocks, { adjacent: true });
	if (unpaired) {
		const problem =
			unpaired.flaw === "orphan"
				? "unexpected `tool_use_id` found in `tool_result` blocks"
				: "`tool_use` ids were found without `tool_result` blocks immediately after";
		throw invalid(`messages.${unpaired.block.message}: ${problem}: ${unpaired.block.callId}`);
	}
	const last = messages.findLast(({ role }) => role !== "system");
	if (last?.role === "assistant" && claudeVersion(model.id).version >= 4.6) {
		throw invalid(
			"This model does not support assistant message prefill. The conversation must end with a user message.",
		);
	}
}

function contentOf({ thinking, text, toolCalls }: Answer): Part[] {
	const content: Part[] = [];
	if (thinking) content.push({ type: "thinking", thinking: thinking.text, signature: thinking.signature });
	if (text) content.push({ type: "text", text });
	for (const { id, name, arguments: input } of toolCalls) content.push({ type: "tool_use", id, name, input });
	return content;
}

function render(reply: { id: string; content: Part[] }, answer: Answer, body: MessagesBody, { model }: Call): Wire {
	const { input, cacheRead, cacheWrite, cacheWriteLong, output } = answer.usage;
	const usage = {
		input_tokens: input,
		cache_read_input_tokens: cacheRead,
		cache_creation_input_tokens: cacheWrite,
		cache_creation: {
			ephemeral_5m_input_tokens: cacheWrite - cacheWriteLong,
			ephemeral_1h_input_tokens: cacheWriteLong,
		},
		output_tokens: output,
	};
	const input_transformations = answer.dropped.map(({ ref }) => {
		return { type: "thinking_dropped", path: ref, reason: "prefix_binding_mismatch" };
	});
	const stop_reason = STOP_REASONS[answer.stop];
	const message = { ...reply, type: "message", role: "assistant", model: model.id, input_transformations };
	if (!body.stream) return { json: { ...message, stop_reason, usage } };
	const opening = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } };
	return {
		opening: namedEvent("message_start", { message: opening }),
		content: reply.content.flatMap((part, index) => blockEvents(part, index, answer.pace)),
		closing: [
			namedEvent("message_delta", { delta: { stop_reason }, usage: { output_tokens: output } }),
			namedEvent("message_stop"),
		],
	};
}

function blockEvents(part: Part, index: number, pace: Pace): string[] {
	const events = (empty: Json, deltas: Json[]): string[] => [
		namedEvent("content_block_start", { index, content_block: { ...part, ...empty } }),
		...deltas.map((delta) => namedEvent("content_block_delta", { index, delta })),
		namedEvent("content_block_stop", { index }),
	];
	const deltas = (type: string, field: string, text = ""): Json[] =>
		deltasOf(text, pace).map((delta) => ({ type, [field]: delta }));
	if (part.type === "text") return events({ text: "" }, deltas("text_delta", "text", part.text));
	if (part.type === "tool_use") {
		return events({ input: {} }, deltas("input_json_delta", "partial_json", JSON.stringify(part.input)));
	}
	return events({ thinking: "", signature: "" }, [
		...deltas("thinking_delta", "thinking", part.thinking),
		{ type: "signature_delta", signature: part.signature },
	]);
}

function errorBody({ status, message, code }: Rejection): Json {
	const details = code?.startsWith("thread_") ? { error_code: code } : undefined;
	return { type: "error", error: { type: ERROR_TYPES[status], message, details } };
}
