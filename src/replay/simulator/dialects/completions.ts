/** Chat Completions, with the caches of the providers that speak it. */
import { type CacheRule, HOUR, MINUTE } from "../cache.ts";
import { gptVersion } from "../catalog.ts";
import { type Answer, type Call, type Dialect, dataEvent, type Reading, type Wire } from "../dialect.ts";
import { MISS_RATES, missRateOf } from "../misses.ts";
import { deltasOf, endMs, whole } from "../pace.ts";
import { findUnpaired } from "../pairing.ts";
import type { Block } from "../prefix.ts";
import type { Position, ThinkingRule } from "../prompt.ts";
import { invalid } from "../rejection.ts";
import type { Json } from "../types.ts";
import type { MessagesBody } from "./anthropic-blocks.ts";
import { anthropicCacheRule } from "./anthropic-cache.ts";
import { markersOf, validateMarkers } from "./anthropic-markers.ts";
import { claudeThinkingRule } from "./claude-thinking.ts";
import { type CompletionsBody, readBlocks } from "./completions-blocks.ts";
import { contextLengthExceeded, errorBody, openAiCacheRule } from "./openai.ts";

/** The rules follow the model's maker, also behind a gateway. */
type Maker = "openai" | "claude" | "kimi" | "deepseek" | "glm" | "mistral" | "local" | "other";

const FINISH_REASONS: Record<Answer["stop"], string> = {
	end: "stop",
	tools: "tool_calls",
	length: "length",
	window: "length",
	refusal: "content_filter",
};

export const completions: Dialect = { read, errorBody, errorEvent: (rejection) => dataEvent(errorBody(rejection)) };

function read(call: Call): Reading {
	const body = call.body as CompletionsBody;
	const blocks = readBlocks(body);
	const maxTokens = body.max_completion_tokens ?? body.max_tokens;
	const maker = makerOf(call);
	return {
		body,
		blocks,
		maxTokens,
		thinking: thinkingRule(body, maker, call),
		validate(promptTokens) {
			validateMessages(body, blocks, maker);
			if (maker === "claude") validateMarkers(markersOf(body as MessagesBody));
			if (maker === "mistral" && call.switches.strictRoleOrder) validateRoleOrder(body);
			validateLifetime(body, maker);
			validateLength(promptTokens, maxTokens ?? 0, maker, call);
		},
		cacheRule: (positions) => cacheRule(body, maker, call, positions),
		render: (answer) => render(answer, body, maker, call),
	};
}

function makerOf({ api, model: { id, local } }: Call): Maker {
	if (local) return "local";
	if (api === "mistral-conversations" || /[sx]tral/i.test(id)) return "mistral";
	if (gptVersion(id) > 0) return "openai";
	return (["claude", "kimi", "deepseek", "glm"] as const).find((name) => id.toLowerCase().includes(name)) ?? "other";
}

/** This format has no way to ask Claude for a drop. */
function thinkingRule({ reasoning, reasoning_effort }: CompletionsBody, maker: Maker, call: Call): ThinkingRule {
	if (maker !== "claude") return { currentTurnOnly: call.model.local?.dropsReasoning ?? false, onMismatch: "keep" };
	const isOff = (reasoning?.effort ?? reasoning_effort) === "none" || reasoning?.enabled === false;
	return claudeThinkingRule({ type: isOff ? "disabled" : "adaptive" }, call);
}

/** No maker but OpenAI and Anthropic documents its block size, and only Kimi its lifetime: the rest are assumed. */
function cacheRule(body: CompletionsBody, maker: Maker, call: Call, positions: Position[]): CacheRule {
	const missRate = MISS_RATES.unkeyed;
	const lasting = (ms: number) => ({ settings: "", missRate, long: false, lifetimes: { shortMs: ms, longMs: ms } });
	switch (maker) {
		case "openai": {
			const { parallel_tool_calls = true, response_format, reasoning_effort, service_tier } = body;
			return openAiCacheRule(call, [parallel_tool_calls, response_format, reasoning_effort, service_tier], positions);
		}
		case "claude":
			return anthropicCacheRule(call.model.id, {}, positions);
		case "kimi":
			return {
				settings: "",
				missRate,
				minimum: 256,
				interval: 256,
				long: body.prompt_cache_options?.ttl === "1h",
				lifetimes: { shortMs: 5 * MINUTE, longMs: HOUR },
				writePrices: { short: 1, long: 2 },
			};
		case "deepseek":
			return { ...lasting(6 * HOUR), minimum: 64, interval: 4096, exactEnds: true };
		case "mistral": {
			// The documented block is 64 tokens, but recorded hits are multiples of 32.
			const settings = JSON.stringify([body.prompt_cache_key, call.headers["x-affinity"], body.reasoning_effort]);
			return {
				...lasting(5 * MINUTE),
				settings,
				missRate: missRateOf(body.prompt_cache_key),
				minimum: 64,
				interval: 32,
			};
		}
		default:
			return { ...lasting(10 * MINUTE), minimum: 128, interval: 128 };
	}
}

function validateMessages({ messages, thinking }: CompletionsBody, blocks: Block[], maker: Maker): void {
	const unpaired = findUnpaired(blocks, { adjacent: true });
	if (unpaired?.flaw === "orphan") {
		throw invalid("Messages with role 'tool' must be a response to a preceding message with 'tool_calls'.");
	}
	if (unpaired) {
		const rule = "An assistant message with 'tool_calls' must be followed by tool messages responding to each";
		throw invalid(`${rule} 'tool_call_id'. Missing: ${unpaired.block.callId}`);
	}
	if (maker !== "deepseek" || thinking?.type !== "enabled") return;
	if (messages.some((message) => message.tool_calls && message.reasoning_content === undefined)) {
		throw invalid("The `reasoning_content` in the thinking mode must be passed back to the API.");
	}
}

function validateRoleOrder({ messages }: CompletionsBody): void {
	if (messages.some(({ role }, index) => role === "user" && messages[index - 1]?.role === "tool")) {
		throw invalid("Unexpected role 'user' after role 'tool'", "3230");
	}
}

function validateLifetime({ prompt_cache_options: options }: CompletionsBody, maker: Maker): void {
	if (options?.ttl === undefined || (maker !== "kimi" && maker !== "openai")) return;
	const allowed = maker === "kimi" ? ["5m", "1h"] : ["30m"];
	if (!allowed.includes(options.ttl)) {
		throw invalid(`Invalid value: '${options.ttl}'. Supported values are: ${allowed.join(", ")}.`, "invalid_value");
	}
}

function validateLength(promptTokens: number, maxTokens: number, maker: Maker, { model }: Call): void {
	const { contextWindow, provider } = model;
	const requested = promptTokens + (provider === "openrouter" ? maxTokens : 0);
	if (requested <= contextWindow) return;
	if (provider !== "openrouter") {
		if (maker === "openai") throw contextLengthExceeded();
		if (maker === "local") {
			const sizes = `request (${requested} tokens) exceeds the available context size (${contextWindow} tokens)`;
			throw invalid(`${sizes}, try increasing it`, "exceed_context_size_error");
		}
		if (maker === "glm") throw invalid("Prompt too long", "1261");
		if (maker === "mistral") {
			throw invalid(
				`Prompt contains ${requested} tokens, too large for model with ${contextWindow} maximum context length`,
			);
		}
		if (maker === "kimi") throw invalid(`Your request exceeded model token limit: ${contextWindow}`);
	}
	throw invalid(`This model's maximum context length is ${contextWindow} tokens. However, you requested ${requested}.`);
}

function usageOf({ usage, promptTokens, cost }: Answer, maker: Maker, { model, switches }: Call): Json {
	const { cacheRead, cacheWrite, output } = usage;
	return {
		prompt_tokens: promptTokens,
		completion_tokens: output,
		total_tokens: promptTokens + output,
		...(!switches.hidesCache && {
			prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
		}),
		...(maker === "deepseek" && { prompt_cache_hit_tokens: cacheRead, prompt_cache_miss_tokens: usage.input }),
		...(model.provider === "openrouter" && { cost }),
	};
}

/** What llama.cpp sends beside the usage. */
function timingsOf({ usage, pace }: Answer): Json {
	const generation = { predicted_n: usage.output, predicted_ms: endMs(pace) - pace.firstByteMs };
	return { cache_n: usage.cacheRead, prompt_n: usage.input, prompt_ms: pace.firstByteMs, ...generation };
}

/** The parts of the reply, with its texts cut by `cut`. */
function partsOf(
	{ thinking, text, toolCalls }: Answer,
	maker: Maker,
	{ api }: Call,
	cut: (text: string) => string[],
): Json[] {
	const thought = (piece: string): Json => {
		if (api === "mistral-conversations")
			return { content: [{ type: "thinking", thinking: [{ type: "text", text: piece }] }] };
		if (maker !== "claude") return { reasoning_content: piece };
		const detail = { type: "reasoning.text", index: 0, text: piece, signature: thinking?.signature };
		return { reasoning: piece, reasoning_details: [detail] };
	};
	const calls = toolCalls.map(({ id, name, arguments: values }, index) => {
		return { index, id, type: "function", function: { name, arguments: JSON.stringify(values) } };
	});
	return [
		...(thinking ? cut(thinking.text).map(thought) : []),
		...(text ? cut(text).map((content) => ({ content })) : []),
		...(calls.length > 0 ? [{ tool_calls: calls }] : []),
	];
}

function render(answer: Answer, { stream }: CompletionsBody, maker: Maker, call: Call): Wire {
	const { id: model, local } = call.model;
	const head = { id: `chatcmpl-${answer.id}`, model, ...(local?.ollama && { system_fingerprint: "fp_ollama" }) };
	const isTimed = local && !local.ollama && !call.switches.hidesCache;
	const totals = { usage: usageOf(answer, maker, call), ...(isTimed && { timings: timingsOf(answer) }) };
	const finish_reason = FINISH_REASONS[answer.stop];
	const empty = { role: "assistant", content: "" };
	if (!stream) {
		const message = Object.assign(empty, ...partsOf(answer, maker, call, whole));
		return { json: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], ...totals } };
	}
	const chunk = (fields: Json): string => dataEvent({ ...head, object: "chat.completion.chunk", ...fields });
	const event = (delta: Json): string => chunk({ choices: [{ index: 0, delta, finish_reason: null }] });
	const { cacheWrite, cacheWriteLong } = answer.usage;
	const kimiHeaders = {
		"msh-usage-cache-write-tokens-5m": String(cacheWrite - cacheWriteLong),
		"msh-usage-cache-write-tokens-1h": String(cacheWriteLong),
	};
	return {
		headers: maker === "kimi" ? kimiHeaders : undefined,
		opening: event(empty),
		content: partsOf(answer, maker, call, (text) => deltasOf(text, answer.pace)).map(event),
		closing: [
			chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
			chunk({ choices: [], ...totals }),
			"data: [DONE]\n\n",
		],
	};
}
