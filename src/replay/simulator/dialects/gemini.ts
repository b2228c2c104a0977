/** Gemini's streaming endpoint, with its implicit cache. Thought signatures are not simulated. */
import { MINUTE } from "../cache.ts";
import { type Answer, type Call, type Dialect, dataEvent, type Reading, type Wire } from "../dialect.ts";
import { deltasOf } from "../pace.ts";
import { findUnpaired } from "../pairing.ts";
import { type Block, HEAD } from "../prefix.ts";
import { invalid, type Rejection } from "../rejection.ts";
import type { Json } from "../types.ts";

type Part = {
	text?: string;
	thought?: boolean;
	inlineData?: Json;
	functionCall?: { id?: string; name: string; args?: Json };
	functionResponse?: { id?: string; name: string; response: { output?: string; error?: string }; parts?: Part[] };
};

type GeminiBody = {
	systemInstruction?: { parts: Part[] };
	tools?: { functionDeclarations?: { name: string }[] }[];
	contents: { role: string; parts: Part[] }[];
	generationConfig?: { maxOutputTokens?: number };
};

/** Google states no lifetime and no block size, so both are assumed. */
const LIFETIME_MS = 5 * MINUTE;
const INTERVAL = 128;

const FINISH_REASONS: Record<Answer["stop"], string> = {
	end: "STOP",
	tools: "STOP",
	length: "MAX_TOKENS",
	window: "MAX_TOKENS",
	refusal: "SAFETY",
};

const STATUSES: Record<number, string> = {
	401: "UNAUTHENTICATED",
	403: "PERMISSION_DENIED",
	404: "NOT_FOUND",
	429: "RESOURCE_EXHAUSTED",
	500: "INTERNAL",
	529: "UNAVAILABLE",
};

export const gemini: Dialect = { read, errorBody, errorEvent: (rejection) => dataEvent(errorBody(rejection)) };

function read({ body, model }: Call): Reading {
	const blocks = readBlocks(body as GeminiBody);
	return {
		body,
		blocks,
		maxTokens: (body as GeminiBody).generationConfig?.maxOutputTokens,
		thinking: { currentTurnOnly: false, onMismatch: "keep" },
		validate(promptTokens) {
			if (findUnpaired(blocks, { adjacent: true })) {
				throw invalid("Please ensure that function response turn comes immediately after a function call turn.");
			}
			if (promptTokens > model.contextWindow) {
				const limit = `the maximum number of tokens allowed (${model.contextWindow})`;
				throw invalid(`The input token count (${promptTokens}) exceeds ${limit}.`);
			}
		},
		cacheRule: () => ({
			settings: "",
			minimum: model.id.includes("gemini-2.5") ? 2048 : 4096,
			interval: INTERVAL,
			long: false,
			lifetimes: { shortMs: LIFETIME_MS, longMs: LIFETIME_MS },
		}),
		render,
	};
}

function readBlocks({ systemInstruction, tools = [], contents }: GeminiBody): Block[] {
	const declarations = tools.flatMap((tool) => tool.functionDeclarations ?? []);
	return [
		...declarations.map(
			(json): Block => ({ role: "system", kind: "tool", text: "", name: json.name, json, message: HEAD }),
		),
		...(systemInstruction?.parts ?? []).map((part) => readPart(part, "system", HEAD)),
		...contents.flatMap(({ role, parts }, message) => {
			return parts.map((part) => readPart(part, role === "model" ? "assistant" : "user", message));
		}),
	];
}

function readPart(part: Part, role: Block["role"], message: number): Block {
	if (part.functionCall) {
		const { id, name, args = {} } = part.functionCall;
		return { role, kind: "tool_call", text: "", json: args, callId: id ?? name, name, message };
	}
	if (part.functionResponse) {
		const { id, name, response, parts } = part.functionResponse;
		const text = response.output ?? response.error ?? JSON.stringify(response);
		return {
			role: "tool",
			kind: "tool_result",
			text,
			callId: id ?? name,
			images: parts?.length,
			detail: parts,
			message,
		};
	}
	if (part.inlineData) return { role, kind: "image", text: "", images: 1, detail: part.inlineData, message };
	return { role, kind: part.thought ? "thinking" : "text", text: part.text ?? "", message };
}

function render({ id: responseId, thinking, text, toolCalls, stop, usage, promptTokens, pace }: Answer): Wire {
	const parts: Part[] = [
		...(thinking ? deltasOf(thinking.text, pace).map((delta) => ({ text: delta, thought: true })) : []),
		...(text ? deltasOf(text, pace).map((delta) => ({ text: delta })) : []),
		...toolCalls.map(({ id, name, arguments: args }) => ({ functionCall: { id, name, args } })),
	];
	const usageMetadata = {
		promptTokenCount: promptTokens,
		cachedContentTokenCount: usage.cacheRead,
		candidatesTokenCount: usage.output,
		totalTokenCount: promptTokens + usage.output,
	};
	const ending = { content: { role: "model", parts: [] }, finishReason: FINISH_REASONS[stop] };
	const event = (sent: Part[]): string =>
		dataEvent({ responseId, candidates: [{ content: { role: "model", parts: sent } }] });
	return {
		opening: event([]),
		content: parts.map((part) => event([part])),
		closing: [dataEvent({ responseId, candidates: [ending], usageMetadata })],
	};
}

function errorBody({ status, message }: Rejection): Json {
	return { error: { code: status, message, status: STATUSES[status] ?? "INVALID_ARGUMENT" } };
}
