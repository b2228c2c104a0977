/** OpenAI Responses, as served by OpenAI, Azure and the Codex backend. */
import { gptVersion } from "../catalog.ts";
import { type Answer, type Call, type Dialect, namedEvent, type Reading, type Wire } from "../dialect.ts";
import { deltasOf } from "../pace.ts";
import { findUnpaired } from "../pairing.ts";
import type { Block } from "../prefix.ts";
import { invalid, type Rejection } from "../rejection.ts";
import type { Json } from "../types.ts";
import { BREAKPOINTS_SINCE, contextLengthExceeded, errorBody, openAiCacheRule, retentionOf } from "./openai.ts";
import { type InputItem, inputOf, type ResponsesBody, readBlocks } from "./responses-blocks.ts";

const MIN_OUTPUT_TOKENS = 16;
/** Reported by several clients, and not in the guide. */
const MIN_TRIGGER_OUTPUT_TOKENS = 20_000;
/** The first version that binds reasoning to its prefix, and puts `instructions` after the input. */
const BINDING_SINCE = 6.2;
/** The id of a call or a message names its reasoning, if it had any, so that a session outlives its simulator. */
const REASONED_ID = /^(?:fc|msg)_rs([0-9a-f]{24})/;

const INCOMPLETE_REASONS: Partial<Record<Answer["stop"], string>> = {
	length: "max_output_tokens",
	window: "max_output_tokens",
	refusal: "content_filter",
};

export const responses: Dialect = {
	read,
	errorBody,
	errorEvent: ({ code, message }) => {
		return namedEvent("response.failed", { response: { status: "failed", error: { code, message } } });
	},
};

function read(call: Call): Reading {
	const body = call.body as ResponsesBody;
	const input = inputOf(body);
	const version = gptVersion(call.model.id);
	const blocks = readBlocks(body, { instructionsLast: version >= BINDING_SINCE });
	const compacts = call.url.pathname.endsWith("/compact");
	const triggers = input.at(-1)?.type === "compaction_trigger";
	const settings = [body.parallel_tool_calls ?? true, body.text, body.reasoning?.effort, body.service_tier];
	return {
		body,
		blocks,
		maxTokens: body.max_output_tokens,
		wantsCheckpoint: compacts || triggers,
		checkpoints: { acrossModels: false, reject: unverified },
		thinking: {
			currentTurnOnly: version < BREAKPOINTS_SINCE,
			onMismatch: version >= BINDING_SINCE ? "drop" : "keep",
			reject: unverified,
		},
		validate(promptTokens) {
			if (compacts) validateCompact(body, input);
			else validateSettings(body, triggers ? MIN_TRIGGER_OUTPUT_TOKENS : MIN_OUTPUT_TOKENS, call);
			validateCacheFields(body, blocks, call);
			validateInput(input, blocks);
			if (promptTokens > call.model.contextWindow) throw contextLengthExceeded();
		},
		cacheRule: (positions) => openAiCacheRule(call, settings, positions),
		render: (answer) => (compacts ? renderCompaction(answer, input) : render(answer, body, call)),
	};
}

function unverified(): Rejection {
	const reason = "Reason: Encrypted content could not be decrypted or parsed.";
	return invalid(`The encrypted content could not be verified. ${reason}`, "invalid_encrypted_content");
}

function validateCompact(body: Json, input: InputItem[]): void {
	if (body.stream !== undefined) throw invalid("Unknown parameter: 'stream'.", "unknown_parameter");
	if (input.some(({ type }) => type === "configuration_update")) {
		throw invalid("Input items of type 'configuration_update' are not supported by /responses/compact.");
	}
}

function validateSettings(
	{ max_output_tokens: cap, store, stream }: ResponsesBody,
	minCap: number,
	{ api }: Call,
): void {
	if (cap !== undefined && cap < minCap) {
		const expected = `Expected a value >= ${minCap}, but got ${cap} instead.`;
		throw invalid(`Invalid 'max_output_tokens': integer below minimum value. ${expected}`, "integer_below_min_value");
	}
	if (api !== "openai-codex-responses") return;
	if (store !== false) throw invalid("Store must be set to false");
	if (stream !== true) throw invalid("Stream must be set to true");
}

function validateCacheFields({ prompt_cache_options: options }: ResponsesBody, blocks: Block[], call: Call): void {
	const supported = gptVersion(call.model.id) >= BREAKPOINTS_SINCE && call.api !== "openai-codex-responses";
	if (!supported && options) throw invalid("Unsupported parameter: prompt_cache_options", "unsupported_parameter");
	if (!supported && blocks.some(({ marker }) => marker)) {
		throw invalid("Unsupported parameter: prompt_cache_breakpoint", "unsupported_parameter");
	}
	if (options?.ttl !== undefined && options.ttl !== "30m" && options.ttl !== "12h") {
		throw invalid(`Invalid value: '${options.ttl}'. Supported values are: '30m' and '12h'.`, "invalid_value");
	}
}

function validateInput(input: InputItem[], blocks: Block[]): void {
	const unpaired = findUnpaired(blocks, { adjacent: false });
	if (unpaired?.flaw === "orphan") {
		throw invalid(`No tool call found for function call output with call_id ${unpaired.block.callId}.`);
	}
	if (unpaired) throw invalid(`No tool output found for function call ${unpaired.block.callId}.`);
	const lone = blocks.find(({ kind }, index) => kind === "thinking" && blocks[index + 1]?.role !== "assistant");
	if (lone) throw invalid(`Item '${lone.ref}' of type 'reasoning' was provided without its required following item.`);
	validateReasoningOwners(input);
	if (blocks.some(({ role, marker }) => role === "assistant" && marker)) {
		throw invalid("Unknown parameter: 'prompt_cache_breakpoint' on output text.", "unknown_parameter");
	}
	const trigger = input.findIndex(({ type }) => type === "compaction_trigger");
	if (trigger >= 0 && trigger < input.length - 1) throw invalid("'compaction_trigger' must be the last input item.");
}

/** An item that keeps its id must come with the reasoning that led to it. */
function validateReasoningOwners(input: InputItem[]): void {
	const ids = new Set(input.map(({ id }) => id));
	for (const { id = "", type } of input) {
		const reasoning = REASONED_ID.exec(id)?.[1];
		if (!reasoning || ids.has(`rs_${reasoning}`)) continue;
		throw invalid(
			`Item '${id}' of type '${type}' was provided without its required 'reasoning' item: 'rs_${reasoning}'.`,
		);
	}
}

function usageOf({ usage, promptTokens }: Answer): Json {
	const { cacheRead, cacheWrite, cacheWriteLong, output } = usage;
	return {
		input_tokens: promptTokens,
		input_tokens_details: {
			cached_tokens: cacheRead,
			cache_write_tokens: cacheWrite,
			cache_write_tokens_details: { ttl_30m_tokens: cacheWrite - cacheWriteLong, ttl_12h_tokens: cacheWriteLong },
		},
		output_tokens: output,
		total_tokens: promptTokens + output,
	};
}

/** An output item, with the form that opens it and the event that fills it. */
interface OutputItem {
	item: Json;
	empty?: Json;
	delta?: { type: string; delta: string };
}

function outputOf({ id, checkpoint, thinking, text, toolCalls }: Answer): OutputItem[] {
	if (checkpoint) return [{ item: { type: "compaction", id: `cmp_${id}`, encrypted_content: checkpoint } }];
	const output: OutputItem[] = [];
	const stem = thinking ? `rs${id}` : id;
	if (thinking) {
		const summary = [{ type: "summary_text", text: thinking.text }];
		output.push({
			item: { type: "reasoning", id: `rs_${id}`, summary, encrypted_content: thinking.signature },
			empty: { summary: [] },
			delta: { type: "response.reasoning_summary_text.delta", delta: thinking.text },
		});
	}
	// Reasoning is always followed by an item, without which it could not be replayed.
	if (text || (thinking && toolCalls.length === 0)) {
		const content = [{ type: "output_text", text, annotations: [] }];
		output.push({
			item: { type: "message", id: `msg_${stem}`, role: "assistant", status: "completed", content },
			empty: { status: "in_progress", content: [] },
			delta: { type: "response.output_text.delta", delta: text },
		});
	}
	toolCalls.forEach(({ id: call_id, name, arguments: values }, index) => {
		const json = JSON.stringify(values);
		output.push({
			item: { type: "function_call", id: `fc_${stem}_${index}`, call_id, name, arguments: json, status: "completed" },
			empty: { status: "in_progress", arguments: "" },
			delta: { type: "response.function_call_arguments.delta", delta: json },
		});
	});
	return output;
}

function renderCompaction(answer: Answer, input: InputItem[]): Wire {
	const output = [...input.filter(({ role }) => role === "user"), ...outputOf(answer).map(({ item }) => item)];
	const created_at = Math.floor(answer.endsAt / 1000);
	return {
		json: { id: `resp_${answer.id}`, object: "response.compaction", created_at, output, usage: usageOf(answer) },
	};
}

function render(answer: Answer, { stream }: ResponsesBody, call: Call): Wire {
	const output = outputOf(answer);
	const reason = INCOMPLETE_REASONS[answer.stop];
	const head = {
		id: `resp_${answer.id}`,
		object: "response",
		model: call.model.id,
		prompt_cache_retention: retentionOf(call),
	};
	const response = {
		...head,
		status: reason ? "incomplete" : "completed",
		incomplete_details: reason ? { reason } : null,
		output: output.map(({ item }) => item),
		usage: usageOf(answer),
		input_transformations: answer.dropped.map(({ ref }) => {
			return { type: "reasoning", id: ref, action: "removed", reason: "prefix_mismatch" };
		}),
	};
	if (!stream) return { json: response };
	return {
		opening: namedEvent("response.created", { response: { ...head, status: "in_progress", output: [] } }),
		content: output.flatMap(({ item, empty, delta }, output_index) => [
			namedEvent("response.output_item.added", { output_index, item: { ...item, ...empty } }),
			...(delta
				? deltasOf(delta.delta, answer.pace).map((piece) =>
						namedEvent(delta.type, { output_index, item_id: item.id, delta: piece }),
					)
				: []),
			namedEvent("response.output_item.done", { output_index, item }),
		]),
		closing: [namedEvent(`response.${response.status}`, { response })],
	};
}
