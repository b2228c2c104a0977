/** The request guard. Providers reject a tool result without its call, now and on every later request. */
import { isRecord } from "./view.ts";

type Item = Record<string, unknown>;

const NOTE = "[Output of a tool call that is no longer in the conversation]";

/** Turns results that lost their call into plain text. A sound or unknown payload comes back as the same object. */
export function guardPayload(payload: Record<string, unknown>): Record<string, unknown> {
	const { messages, contents, input, context } = payload;
	if (isList(messages)) {
		// Each repair sees only its own dialect's results, so the dialect need not be known.
		const repaired = repairToolMessages(repairBlocks(repairBlocks(messages, ANTHROPIC), BEDROCK));
		return repaired === messages ? payload : { ...payload, messages: repaired };
	}
	if (isList(contents)) {
		const repaired = repairBlocks(contents, GEMINI);
		return repaired === contents ? payload : { ...payload, contents: repaired };
	}
	if (isRecord(context) && isList(context.messages)) {
		const repaired = repairPiMessages(context.messages);
		return repaired === context.messages ? payload : { ...payload, context: { ...context, messages: repaired } };
	}
	// When the server holds the earlier turns, the calls are there.
	if (isList(input) && !payload.previous_response_id && !payload.conversation && !payload.previous_interaction_id) {
		const repaired = repairItems(input);
		return repaired === input ? payload : { ...payload, input: repaired };
	}
	return payload;
}

function isList(value: unknown): value is Item[] {
	return Array.isArray(value) && value.every(isRecord);
}

/** Crosses a call off the list of unanswered ones, if it is there. */
function answer(open: unknown[], id: unknown): boolean {
	const index = open.indexOf(id);
	if (index >= 0) open.splice(index, 1);
	return index >= 0;
}

/** A result's content, a string or a list of parts, as parts behind the note. */
function noted(content: unknown, text: (text: string) => Item): Item[] {
	if (isList(content)) return [text(NOTE), ...content];
	return [text(`${NOTE}\n${typeof content === "string" ? content : JSON.stringify(content ?? "")}`)];
}

const typedText = (text: string): Item => ({ type: "text", text });
const bareText = (text: string): Item => ({ text });

/** A dialect in which calls and results are blocks inside messages. */
interface BlockDialect {
	field: string;
	callId(block: Item): unknown;
	resultId(block: Item): unknown;
	plain(block: Item): Item[];
}

const fieldsOf = (value: unknown): Item => (isRecord(value) ? value : {});
const geminiId = (value: unknown): unknown => (isRecord(value) ? (value.id ?? value.name) : undefined);

const ANTHROPIC: BlockDialect = {
	field: "content",
	callId: (block) => (block.type === "tool_use" ? block.id : undefined),
	resultId: (block) => (block.type === "tool_result" ? block.tool_use_id : undefined),
	plain: ({ content, cache_control }) => {
		const blocks = noted(content, typedText);
		return cache_control ? blocks.with(-1, { ...blocks.at(-1), cache_control }) : blocks;
	},
};

const BEDROCK: BlockDialect = {
	field: "content",
	callId: ({ toolUse }) => (isRecord(toolUse) ? toolUse.toolUseId : undefined),
	resultId: ({ toolResult }) => (isRecord(toolResult) ? toolResult.toolUseId : undefined),
	plain: ({ toolResult }) => noted(fieldsOf(toolResult).content, bareText),
};

const GEMINI: BlockDialect = {
	field: "parts",
	callId: (block) => geminiId(block.functionCall),
	resultId: (block) => geminiId(block.functionResponse),
	plain: ({ functionResponse }) => {
		const { response, parts } = fieldsOf(functionResponse);
		const { output, error } = fieldsOf(response);
		return [...noted(output ?? error ?? response, bareText), ...(isList(parts) ? parts : [])];
	},
};

function repairBlocks(messages: Item[], dialect: BlockDialect): Item[] {
	let repaired = messages;
	let open: unknown[] = [];
	const isResult = (block: Item): boolean => dialect.resultId(block) !== undefined;
	const isOrphan = (block: Item): boolean => isResult(block) && !answer(open, dialect.resultId(block));
	for (let index = 0; index < messages.length; index++) {
		const message = messages[index] as Item;
		const blocks = message[dialect.field];
		if (message.role === "assistant" || message.role === "model") {
			open = isList(blocks) ? blocks.map(dialect.callId) : [];
			continue;
		}
		if (!isList(blocks)) continue;
		const orphans = blocks.filter(isOrphan);
		if (orphans.length === 0) continue;
		// Real results must lead their message.
		const results = blocks.filter((block) => isResult(block) && !orphans.includes(block));
		const rest = blocks.filter((block) => !results.includes(block));
		const plain = rest.flatMap((block) => (isResult(block) ? dialect.plain(block) : block));
		repaired = repaired.with(index, { ...message, [dialect.field]: [...results, ...plain] });
	}
	return repaired;
}

/** Chat Completions and Mistral, where each result is a message. */
function repairToolMessages(messages: Item[]): Item[] {
	let open: unknown[] = [];
	const isResult = (message: Item): boolean => message.role === "tool";
	return replaceOrphans(messages, isResult, (message) => {
		const calls = message.tool_calls ?? message.toolCalls;
		if (message.role === "assistant") open = isList(calls) ? calls.map((call) => call.id) : [];
		if (!isResult(message) || answer(open, message.tool_call_id ?? message.toolCallId)) return undefined;
		return { role: "user", content: noted(message.content, typedText) };
	});
}

/** Pi's own format, which a gateway passes to one of Pi's adapters. Those leave out a reply that failed. */
function repairPiMessages(messages: Item[]): Item[] {
	let open: unknown[] = [];
	const isResult = (message: Item): boolean => message.role === "toolResult";
	return replaceOrphans(messages, isResult, (message) => {
		const { role, content, stopReason, timestamp } = message;
		if (role === "assistant" || role === "user") {
			const blocks = isList(content) && stopReason !== "error" && stopReason !== "aborted" ? content : [];
			open = blocks.filter(({ type }) => type === "toolCall").map(({ id }) => id);
		}
		if (!isResult(message) || answer(open, message.toolCallId)) return undefined;
		return { role: "user", content: noted(content, typedText), timestamp };
	});
}

/** Responses and Gemini Interactions, where calls and results are items of one flat list. */
function repairItems(items: Item[]): Item[] {
	const open: unknown[] = [];
	const isResult = ({ type }: Item): boolean =>
		type === "function_call_output" || type === "custom_tool_call_output" || type === "function_result";
	return replaceOrphans(items, isResult, (item) => {
		if (item.type === "function_call" || item.type === "custom_tool_call") open.push(item.call_id ?? item.id);
		if (!isResult(item) || answer(open, item.call_id)) return undefined;
		if (item.type === "function_result") return { type: "user_input", content: noted(item.result, typedText) };
		return { role: "user", content: noted(item.output, (text) => ({ type: "input_text", text })) };
	});
}

/** Real results must follow their call without a gap, so an orphan's replacement waits for the end of their run. */
function replaceOrphans(
	items: Item[],
	isResult: (item: Item) => boolean,
	replacementFor: (item: Item) => Item | undefined,
): Item[] {
	const replacements = items.map(replacementFor);
	if (!replacements.some(Boolean)) return items;
	const waiting: Item[] = [];
	const repaired = items.flatMap((item, index): Item[] => {
		const replacement = replacements[index];
		if (!replacement) return isResult(item) ? [item] : [...waiting.splice(0), item];
		waiting.push(replacement);
		return [];
	});
	return [...repaired, ...waiting];
}
