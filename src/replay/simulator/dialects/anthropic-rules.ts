/** What Claude refuses in a request, on Anthropic's API and on Bedrock. */
import { claudeVersion } from "../catalog.ts";
import type { Call } from "../dialect.ts";
import { findUnpaired } from "../pairing.ts";
import type { Block } from "../prefix.ts";
import { invalid } from "../rejection.ts";
import { type MessagesBody, markerOf } from "./anthropic-blocks.ts";

const MAX_MARKERS = 4;

export function validateMessagesBody(body: MessagesBody, blocks: Block[], call: Call): void {
	validateSettings(body, call);
	validateMarkers(body, blocks);
	validateMessages(body, blocks, call);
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

function validateMessages({ messages, compaction }: MessagesBody, blocks: Block[], { model }: Call): void {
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
	if (!compaction && last?.role === "assistant" && claudeVersion(model.id).version >= 4.6) {
		throw invalid(
			"This model does not support assistant message prefill. The conversation must end with a user message.",
		);
	}
}
