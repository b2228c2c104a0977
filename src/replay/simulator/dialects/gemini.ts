/** The Gemini API and Vertex, with their implicit cache. */
import { MINUTE } from "../cache.ts";
import { type Answer, type Call, type Dialect, dataEvent, type Reading, type Wire } from "../dialect.ts";
import { MISS_RATES } from "../misses.ts";
import { deltasOf, whole } from "../pace.ts";
import { type Block, HEAD } from "../prefix.ts";
import { invalid, type Rejection } from "../rejection.ts";
import type { Json } from "../types.ts";
import { signCall, validateOrder, validateSignatures } from "./gemini-rules.ts";

type Part = {
	text?: string;
	thought?: boolean;
	thoughtSignature?: string;
	inlineData?: Json;
	functionCall?: { id?: string; name: string; args?: Json };
	functionResponse?: { id?: string; name: string; response: { output?: string; error?: string }; parts?: Part[] };
};

type GeminiBody = {
	systemInstruction?: { parts: Part[] };
	tools?: { functionDeclarations?: { name: string }[] }[];
	contents: { role: string; parts: Part[] }[];
	generationConfig?: { maxOutputTokens?: number; thinkingConfig?: Json };
	toolConfig?: Json;
};

/** Google states no lifetime and no block size, so both are assumed. */
const LIFETIME_MS = 5 * MINUTE;
const INTERVAL = 128;
/** Recorded hits cover 80% to 94% of prompts of about 4,500 tokens. Longer prompts are assumed to fare the same. */
const HIT_SHARE = 0.87;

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
	503: "UNAVAILABLE",
	529: "UNAVAILABLE",
};

export const gemini: Dialect = { read, errorBody, errorEvent: (rejection) => dataEvent(errorBody(rejection)) };

function read(call: Call): Reading {
	const { model } = call;
	const body = call.body as GeminiBody;
	const blocks = readBlocks(body);
	return {
		body,
		blocks,
		maxTokens: body.generationConfig?.maxOutputTokens,
		thinking: { currentTurnOnly: false, onMismatch: "keep" },
		validate(promptTokens, positions) {
			validateOrder(blocks);
			if (!isGemini2(call)) validateSignatures(positions, call);
			if (promptTokens > model.contextWindow) {
				const limit = `the maximum number of tokens allowed (${model.contextWindow})`;
				throw invalid(`The input token count (${promptTokens}) exceeds ${limit}.`);
			}
		},
		cacheRule: () => ({
			// Whether these two miss is not documented.
			settings: JSON.stringify([body.toolConfig, body.generationConfig?.thinkingConfig]),
			minimum: minimumTokens(call),
			interval: INTERVAL,
			hitShare: HIT_SHARE,
			missRate: MISS_RATES.unkeyed,
			long: false,
			lifetimes: { shortMs: LIFETIME_MS, longMs: LIFETIME_MS },
		}),
		render: (answer) => render(answer, call),
	};
}

function isGemini2({ model }: Call): boolean {
	return model.id.includes("gemini-2");
}

function minimumTokens(call: Call): number {
	if (isGemini2(call)) return 2048;
	const needsMore = /gemini-(3-flash-preview|3\.1-pro-preview|3\.[78]-flash)/.test(call.model.id);
	return call.api === "google-vertex" && needsMore ? 6144 : 4096;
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
		return {
			role,
			kind: "tool_call",
			text: "",
			json: args,
			callId: id ?? name,
			name,
			detail: part.thoughtSignature,
			message,
		};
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

function partsOf(answer: Answer, cut: (text: string) => string[]): Part[] {
	const { thinking, text, toolCalls } = answer;
	return [
		...(thinking ? cut(thinking.text).map((piece) => ({ text: piece, thought: true })) : []),
		...(text ? cut(text).map((piece) => ({ text: piece })) : []),
		...toolCalls.map(({ id, name, arguments: args }, index) => {
			return { functionCall: { id, name, args }, thoughtSignature: index === 0 ? signCall(answer) : undefined };
		}),
	];
}

function render(answer: Answer, { url }: Call): Wire {
	const { usage, promptTokens } = answer;
	const usageMetadata = {
		promptTokenCount: promptTokens,
		cachedContentTokenCount: usage.cacheRead || undefined,
		candidatesTokenCount: usage.output,
		totalTokenCount: promptTokens + usage.output,
	};
	const response = (parts: Part[], finishReason?: string): Json => ({
		responseId: answer.id,
		candidates: [{ content: { role: "model", parts }, finishReason }],
		usageMetadata: finishReason && usageMetadata,
	});
	const finishReason = FINISH_REASONS[answer.stop];
	if (url.pathname.endsWith(":generateContent")) return { json: response(partsOf(answer, whole), finishReason) };
	return {
		opening: dataEvent(response([])),
		content: partsOf(answer, (text) => deltasOf(text, answer.pace)).map((part) => dataEvent(response([part]))),
		closing: [dataEvent(response([], finishReason))],
	};
}

function errorBody({ status, message }: Rejection): Json {
	return { error: { code: status, message, status: STATUSES[status] ?? "INVALID_ARGUMENT" } };
}
