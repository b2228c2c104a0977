/** Anthropic Messages. */
import { NO_USAGE } from "../billing.ts";
import type { Pace } from "../dialect.ts";
import { type Answer, type Call, type Dialect, namedEvent, type Reading, type Wire } from "../dialect.ts";
import { deltasOf } from "../pace.ts";
import { invalid, type Rejection } from "../rejection.ts";
import type { Json, SimUsage } from "../types.ts";
import { type MessagesBody, type Part, readBlocks } from "./anthropic-blocks.ts";
import { anthropicCacheRule } from "./anthropic-cache.ts";
import { badCompactionSignature, compactionBlock, validateCompaction } from "./anthropic-compaction.ts";
import { markersOf, validateMarkers } from "./anthropic-markers.ts";
import { validateMessagesBody } from "./anthropic-rules.ts";
import { Threads, validateThread } from "./anthropic-threads.ts";
import { claudeThinkingRule } from "./claude-thinking.ts";

const ERROR_TYPES: Record<number, string> = {
	400: "invalid_request_error",
	401: "authentication_error",
	403: "permission_error",
	404: "not_found_error",
	413: "request_too_large",
	429: "rate_limit_error",
	500: "api_error",
	503: "api_error",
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
		wantsCheckpoint: body.compaction !== undefined,
		checkpoints: { acrossModels: true, reject: badCompactionSignature },
		thinking: claudeThinkingRule(body.thinking, call),
		validate(promptTokens) {
			// A thread's stored markers keep working, and do not count against those of a continuation.
			validateMarkers(markersOf(call.body as MessagesBody));
			validateMessagesBody(body, blocks, call);
			validateCompaction(body, blocks, call);
			validateThread(body, blocks);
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

function contentOf(answer: Answer): Part[] {
	if (answer.kind === "checkpoint") return [compactionBlock(answer)];
	const { thinking, text, toolCalls } = answer;
	const content: Part[] = [];
	if (thinking) content.push({ type: "thinking", thinking: thinking.text, signature: thinking.signature });
	if (text) content.push({ type: "text", text });
	for (const { id, name, arguments: input } of toolCalls) content.push({ type: "tool_use", id, name, input });
	return content;
}

function usageOf({ input, cacheRead, cacheWrite, cacheWriteLong, output }: SimUsage): Json {
	return {
		input_tokens: input,
		cache_read_input_tokens: cacheRead,
		cache_creation_input_tokens: cacheWrite,
		cache_creation: {
			ephemeral_5m_input_tokens: cacheWrite - cacheWriteLong,
			ephemeral_1h_input_tokens: cacheWriteLong,
		},
		output_tokens: output,
	};
}

function render(reply: { id: string; content: Part[] }, answer: Answer, body: MessagesBody, { model }: Call): Wire {
	const compacts = answer.kind === "checkpoint";
	// A compaction's whole bill is in its iteration.
	const usage = usageOf(compacts ? NO_USAGE : answer.usage);
	const iterations = compacts ? [{ type: "compaction", ...usageOf(answer.usage) }] : undefined;
	const input_transformations = answer.dropped.map(({ ref }) => {
		return { type: "thinking_dropped", path: ref, reason: "prefix_binding_mismatch" };
	});
	const stop_reason = compacts && answer.stop === "end" ? "compaction" : STOP_REASONS[answer.stop];
	const message = { ...reply, type: "message", role: "assistant", model: model.id, input_transformations };
	if (!body.stream) return { json: { ...message, stop_reason, usage: { ...usage, iterations } } };
	const opening = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } };
	return {
		opening: namedEvent("message_start", { message: opening }),
		content: reply.content.flatMap((part, index) => blockEvents(part, index, answer.pace)),
		closing: [
			namedEvent("message_delta", {
				delta: { stop_reason },
				usage: { output_tokens: usage.output_tokens, iterations },
			}),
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
	if (part.type === "compaction") {
		// The block comes whole and last. Until then there are only pings, which Pi's adapter passes on to nobody.
		return [...pace.piecesMs.slice(1).map(() => namedEvent("ping")), events({}, []).join("")];
	}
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
	const details = /^(thread|compaction)_/.test(code ?? "") ? { error_code: code } : undefined;
	return { type: "error", error: { type: ERROR_TYPES[status], message, details } };
}
