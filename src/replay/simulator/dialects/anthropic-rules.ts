/** What Claude refuses in a request, on Anthropic's API and on Bedrock. */
import { claudeVersion } from "../catalog.ts";
import type { Call } from "../dialect.ts";
import { findUnpaired } from "../pairing.ts";
import type { Block } from "../prefix.ts";
import { invalid, Rejection } from "../rejection.ts";
import type { MessagesBody } from "./anthropic-blocks.ts";
import { validateOpenTurn } from "./claude-thinking.ts";

/** OpenAPI's additions to a schema. A property of that name has a schema for its value. */
const FOREIGN_KEYWORD = /"(nullable|x-[\w-]+)":(?!\{)/;

export function validateMessagesBody(body: MessagesBody, blocks: Block[], call: Call): void {
	validateSettings(body, call);
	validateStrictTools(body, call);
	validateMessages(body, blocks, call);
	validateOpenTurn(body.thinking, blocks, call);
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

/** Pi cannot know these limits, and sends the request again without strict tools. */
function validateStrictTools({ tools = [] }: MessagesBody, { model, switches }: Call): void {
	const strict = tools.filter((tool) => tool.strict);
	if (strict.length > switches.maxStrictTools) {
		throw new Rejection(400, `Too many strict tools (${strict.length}). The maximum is ${switches.maxStrictTools}.`);
	}
	if (claudeVersion(model.id).version < 5.6) return;
	for (const tool of strict) {
		const keyword = FOREIGN_KEYWORD.exec(JSON.stringify(tool))?.[1];
		const problem = "is not supported, because it is not a JSON Schema keyword. Remove it.";
		if (keyword) throw new Rejection(400, `tools.${tool.name}.input_schema: property '${keyword}' ${problem}`);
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
