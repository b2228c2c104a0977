// Bedrock Converse, as the input of the AWS SDK's command.
import type { Api, Model } from "@earendil-works/pi-ai";
import { at, isRecord, listOf, recordOf, withAt } from "../json.ts";
import { noted, pairsAt } from "../pairs.ts";
import type { Payload, WireFormat } from "../types.ts";
import { capBeside, thinkingBudget } from "./anthropic.ts";
import { MIN_OUTPUT_TOKENS } from "./chat-completions.ts";

const OUTPUT_CAP = ["inferenceConfig", "maxTokens"];

export const bedrock: WireFormat = {
	apis: ["bedrock-converse-stream"],
	...pairsAt(["messages"], {
		blocksOf: "content",
		isReply: ({ role }) => role === "assistant",
		callId: ({ toolUse }) => toolUse && at(toolUse, "toolUseId"),
		resultId: ({ toolResult }) => toolResult && at(toolResult, "toolUseId"),
		asText: ({ toolResult }) => noted(at(toolResult, "content"), (text) => ({ text })),
	}),
	prefix: (model) => ({
		model: ["modelId"],
		items: ["messages"],
		outputCaps: [OUTPUT_CAP],
		opaqueKeys: ["signature", "redactedContent", "bytes"],
		bare: (message) => withBytesAsText(withoutPoints(message)),
		join: joinAtPoint,
		reconcile: (payload, rebuilt) => fitThinking(payload, rebuilt, model),
		requestedTier: ({ messages }) => (at(lastPoint(listOf(messages)), "cachePoint", "ttl") === "1h" ? "long" : "short"),
		// The cap must exceed a thinking budget, and another budget is another cache entry.
		refreshCap: (captured) => (budgetOf(captured) > 0 ? undefined : MIN_OUTPUT_TOKENS),
	}),
};

function blocksOf(message: unknown): unknown[] {
	return listOf(at(message, "content"));
}

/** A cache marker is a block of its own. */
function isPoint(block: unknown): block is { cachePoint: Payload } {
	return isRecord(block) && isRecord(block.cachePoint);
}

function hasPoint(message: unknown): boolean {
	return blocksOf(message).some(isPoint);
}

function lastPoint(messages: unknown[]): unknown {
	return blocksOf(messages.findLast(hasPoint)).findLast(isPoint);
}

function withBlocks(message: unknown, content: unknown[]): Payload {
	return { ...recordOf(message), content };
}

function withoutPoints(message: unknown): unknown {
	const blocks = blocksOf(message);
	return hasPoint(message)
		? withBlocks(
				message,
				blocks.filter((block) => !isPoint(block)),
			)
		: message;
}

/** Leaves the conversation's marker where the cached request had it, so the entry is hit however much is added. */
function joinAtPoint(cached: unknown[], added: unknown[]): unknown[] {
	const point = lastPoint(added);
	const last = cached.at(-1);
	const marked =
		point && !cached.some(hasPoint) ? cached.with(-1, withBlocks(last, [...blocksOf(last), point])) : cached;
	return [...marked, ...added.map(withoutPoints)];
}

/** Every marker has to change, because a 1-hour marker may not follow a 5-minute one. */
export function withHourPoints(payload: Payload): Payload {
	const isShort = (block: unknown): block is { cachePoint: Payload } => isPoint(block) && block.cachePoint.ttl !== "1h";
	const lengthen = (owner: Payload, ...path: string[]): Payload => {
		const blocks = listOf(at(owner, ...path));
		if (!blocks.some(isShort)) return owner;
		return withAt(
			owner,
			path,
			blocks.map((block) => (isShort(block) ? withAt(block, ["cachePoint", "ttl"], "1h") : block)),
		);
	};
	const head = lengthen(lengthen(payload, "toolConfig", "tools"), "system");
	const messages = listOf(payload.messages);
	if (!messages.some((message) => blocksOf(message).some(isShort))) return head;
	return { ...head, messages: messages.map((message) => (isRecord(message) ? lengthen(message, "content") : message)) };
}

/** Images and redacted reasoning are byte arrays, which would otherwise be compared and hashed number by number. */
function withBytesAsText(value: unknown): unknown {
	if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
	if (Array.isArray(value)) return value.map(withBytesAsText);
	if (!isRecord(value)) return value;
	return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withBytesAsText(inner)]));
}

function budgetOf(payload: Payload): number {
	return thinkingBudget(payload.additionalModelRequestFields);
}

/** The captured budget is part of the cache key, so the output cap has to make room for it. */
function fitThinking(payload: Payload, rebuilt: Payload, model: Model<Api>): Payload {
	const budget = budgetOf(payload);
	if (budget === 0) return payload;
	return withAt(payload, OUTPUT_CAP, capBeside(budget, Number(at(rebuilt, ...OUTPUT_CAP)) - budgetOf(rebuilt), model));
}
