/** Reduces the active branch of a Pi session file to a shape, one line at a time. */
import { hash } from "node:crypto";
import type { AssistantMessage, Message, ToolCall } from "@earendil-works/pi-ai";
import { convertToLlm, type SessionEntry, sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import { damageList, FileError, type Line, readLines } from "../files/json-lines.ts";
import { readSessionHeader } from "../files/session-header.ts";
import { activeBranch } from "./branch.ts";
import { type ModelUse, noteUse, type Recording, tokensOf } from "./recording.ts";
import type { AssistantEvent, Call, ResultEvent, Shape, ShapeEvent } from "./shape.ts";
import { UseFinder } from "./uses.ts";

/** Pi's own estimate, for the sizes that a file does not report. */
const ESTIMATED_CHARS_PER_TOKEN = 4;

/** No response takes a year. A start in epoch seconds, taken for milliseconds, is decades early. */
const MAX_RESPONSE_MS = 365 * 24 * 60 * 60 * 1000;

function textOf({ content }: Message): string {
	if (typeof content === "string") return content;
	return content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
}

function imagesIn({ content }: Message): number {
	return typeof content === "string" ? 0 : content.filter((block) => block.type === "image").length;
}

function stringsIn(value: unknown): string[] {
	if (typeof value === "string") return [value];
	return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** A role that this Pi does not know comes from an older format or a fork. If it has content, the model saw it. */
function asSent(original: ReturnType<typeof sessionEntryToContextMessages>[number]): Message[] {
	const known = convertToLlm([original]);
	return known.length > 0 || !("content" in original) ? known : [{ ...original, role: "user" } as Message];
}

class Reducer {
	readonly #events: ShapeEvent[] = [];
	readonly #responseKeys: string[] = [];
	readonly #models = new Map<string, ModelUse>();
	readonly #uses = new UseFinder<ResultEvent>();
	readonly #targets = new Map<string, number>();
	#callIds: string[] = [];
	#inputChars = 0;
	#baseTokens: number | undefined;
	#start: number | undefined;

	add(entry: SessionEntry): void {
		if (entry.type === "compaction") return;
		// Pi passes over a type that it does not know, but this one was paid for.
		if (entry.type !== "message" && "message" in entry && Object(entry.message).role)
			throw new Error('it holds a message, but its type is not "message"');
		for (const original of sessionEntryToContextMessages(entry)) {
			for (const message of asSent(original)) {
				const t = this.#time(entry.timestamp);
				if (message.role === "assistant") this.#addResponse(message, t);
				else if (message.role === "toolResult") this.#addResult(message, t);
				else if (message.role === "user") this.#addInput(message, t, original.role === "user" ? "user" : "note");
			}
		}
	}

	/** The session is replayed on the model that read the most. Undefined if nothing was answered. */
	finish(id: string): { shape: Shape; recording: Recording } | undefined {
		const [main] = [...this.#models.values()].sort((a, b) => b.tokens - a.tokens);
		const responses = this.#events.filter((event) => event.kind === "assistant");
		// Some local servers report no usage at all.
		if (main?.tokens === 0) for (const response of responses) response.usage.output ||= estimatedOutput(response);
		if (!main || responses.every(({ usage }) => usage.output === 0)) return undefined;
		const { provider, model, api, prices, largestPrompt } = main;
		return {
			shape: { id, provider, model, api, baseTokens: this.#baseTokens ?? 0, events: this.#events },
			recording: { prices, largestPrompt, responseKeys: this.#responseKeys },
		};
	}

	#time(timestamp: string | number): number {
		const epochMs = new Date(timestamp).getTime();
		if (Number.isNaN(epochMs)) throw new Error("its timestamp is not a time");
		this.#start ??= epochMs;
		return epochMs - this.#start;
	}

	#addInput(message: Message, t: number, kind: "user" | "note"): void {
		const text = textOf(message);
		this.#uses.addSpeech(text);
		this.#inputChars += text.length;
		this.#events.push({ kind, t, chars: text.length, images: imagesIn(message) });
	}

	#addResult(message: Extract<Message, { role: "toolResult" }>, t: number): void {
		const text = textOf(message);
		const result: ResultEvent = {
			kind: "result",
			t,
			call: this.#callIds.indexOf(message.toolCallId),
			chars: text.length,
			lines: text.split("\n").length,
			isError: message.isError === true,
			images: imagesIn(message),
			usedAt: [],
		};
		this.#uses.addResult(text, result);
		this.#events.push(result);
	}

	#addResponse(message: AssistantMessage, end: number): void {
		const t = message.timestamp === undefined ? (this.#events.at(-1)?.t ?? end) : this.#time(message.timestamp);
		if (end - t > MAX_RESPONSE_MS) throw new Error("its message's timestamp is not in epoch milliseconds");
		const { prompt, output } = tokensOf(message);
		const text = textOf(message);
		const calls =
			typeof message.content === "string" ? [] : message.content.filter((block) => block.type === "toolCall");
		const reduced = calls.map((call) => this.#reduceCall(call));
		if (prompt > 0) this.#baseTokens ??= Math.max(0, Math.round(prompt - this.#inputChars / ESTIMATED_CHARS_PER_TOKEN));
		noteUse(this.#models, message);
		const speech = [text, ...calls.flatMap((call) => stringsIn(call.arguments))].join("\n");
		for (const result of this.#uses.addSpeech(speech)) result.usedAt.push(this.#responseKeys.length);
		this.#responseKeys.push(`${(this.#start ?? 0) + end} ${prompt} ${output}`);
		this.#callIds = calls.map((call) => call.id);
		this.#events.push({ kind: "assistant", t, end, textChars: text.length, usage: { output }, calls: reduced });
	}

	#reduceCall({ name, arguments: args }: ToolCall): Call {
		const json = JSON.stringify(args ?? {});
		const subject = hash("sha1", String(args?.path ?? args?.command ?? name + json));
		const target = this.#targets.get(subject) ?? this.#targets.size;
		this.#targets.set(subject, target);
		return { tool: name, argChars: json.length, target };
	}
}

function estimatedOutput({ textChars, calls }: AssistantEvent): number {
	return Math.ceil(calls.reduce((sum, call) => sum + call.argChars, textChars) / ESTIMATED_CHARS_PER_TOKEN);
}

/** `damage` is the lines that were left out, in the file's order. Undefined for a sound session with no response. */
export function reduceSession(header: Line): { shape: Shape; recording: Recording; damage: FileError[] } | undefined {
	const { id, forkedAt } = readSessionHeader(header);
	const { damage, onDamage } = damageList();
	const branch = activeBranch(header.file, header.number, onDamage);
	const reducer = new Reducer();
	// The first pass has reported the lines that are not JSON.
	for (const line of branch.size > 0 ? readLines(header.file, () => {}) : []) {
		try {
			if (branch.has(line.number)) reducer.add(line.value as SessionEntry);
		} catch (error) {
			const cause = error instanceof TypeError ? "a part of it is missing" : (error as Error).message;
			onDamage(new FileError(line, `not a valid session entry: ${cause}`));
		}
	}
	damage.sort((a, b) => (a.place.number ?? 0) - (b.place.number ?? 0));
	const reduced = reducer.finish(id);
	if (!reduced && damage[0]) throw damage[0];
	return reduced && { shape: reduced.shape, recording: { ...reduced.recording, forkedAt }, damage };
}
