/** Reduces the active branch of a Pi session file to a shape. */
import type { AssistantMessage, Message, ToolCall } from "@earendil-works/pi-ai";
import {
	convertToLlm,
	type FileEntry,
	migrateSessionEntries,
	type SessionEntry,
	SessionManager,
	sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { checked, FileError, type Line } from "../files/json-lines.ts";
import { readSessionHeader } from "../files/session-header.ts";
import type { Call, ResultEvent, Shape, ShapeEvent } from "./shape.ts";
import { UseFinder } from "./uses.ts";

/** Pi's own estimate, used to take the first prompt out of the first request's reported size. */
const ESTIMATED_CHARS_PER_TOKEN = 4;

/** No response takes a year. A start in epoch seconds, taken for milliseconds, is decades early. */
const MAX_RESPONSE_MS = 365 * 24 * 60 * 60 * 1000;

const Entry = Type.Object({ type: Type.String(), timestamp: Type.String() });
const TreeNode = Type.Object({ id: Type.String(), parentId: Type.Union([Type.String(), Type.Null()]) });

/** Migrates in memory: `SessionManager.open` would rewrite an old file. */
function activeBranch(header: Line, lines: Line[], damage: FileError[]): Line[] {
	for (const line of lines) checked(Entry, line);
	const entries = [header, ...lines].map((line) => line.value as FileEntry);
	migrateSessionEntries(entries);
	const byId = new Map<string, Line>();
	for (const line of lines) {
		const { id, parentId } = checked(TreeNode, line);
		if (byId.has(id)) throw new FileError(line, "an earlier entry has the same id");
		if (parentId !== null && !byId.has(parentId)) {
			const lost = damage.findLast(({ place }) => (place.number ?? 0) < line.number);
			throw lost ?? new FileError(line, "its parent is not an earlier entry");
		}
		byId.set(id, line);
	}
	const branch = SessionManager.inMemory(undefined, undefined, entries).getBranch();
	return branch.flatMap((entry) => byId.get(entry.id) ?? []);
}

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

class Reducer {
	readonly events: ShapeEvent[] = [];
	/** What the first response with usage tells about the session. */
	origin: Omit<Shape, "id" | "events"> | undefined;
	readonly #uses = new UseFinder<ResultEvent>();
	readonly #targets = new Map<string, number>();
	#callIds: string[] = [];
	#responses = 0;
	#inputChars = 0;
	#start: number | undefined;

	add(entry: SessionEntry): void {
		if (entry.type === "compaction") return;
		for (const original of sessionEntryToContextMessages(entry)) {
			for (const message of convertToLlm([original])) {
				const t = this.#time(Date.parse(entry.timestamp));
				if (message.role === "assistant") this.#addResponse(message, t);
				else if (message.role === "toolResult") this.#addResult(message, t);
				else if (message.role === "user") this.#addInput(message, t, original.role === "user" ? "user" : "note");
			}
		}
	}

	#time(epochMs: number): number {
		if (!Number.isFinite(epochMs)) throw new Error("its timestamp is not a time");
		this.#start ??= epochMs;
		return epochMs - this.#start;
	}

	#addInput(message: Message, t: number, kind: "user" | "note"): void {
		const text = textOf(message);
		this.#uses.addSpeech(text);
		this.#inputChars += text.length;
		this.events.push({ kind, t, chars: text.length, images: imagesIn(message) });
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
		this.events.push(result);
	}

	#addResponse(message: AssistantMessage, end: number): void {
		const { provider, model, usage } = message;
		const t = this.#time(message.timestamp);
		if (end - t > MAX_RESPONSE_MS) throw new Error("its message's timestamp is not in epoch milliseconds");
		const promptTokens = usage.input + usage.cacheRead + usage.cacheWrite;
		if (!Number.isInteger(promptTokens + usage.output)) throw new Error("its usage is not in whole tokens");
		if (promptTokens > 0) {
			const baseTokens = Math.max(0, Math.round(promptTokens - this.#inputChars / ESTIMATED_CHARS_PER_TOKEN));
			this.origin ??= { provider, model, baseTokens };
		}
		const text = textOf(message);
		const calls = message.content.filter((block) => block.type === "toolCall");
		const speech = [text, ...calls.flatMap((call) => stringsIn(call.arguments))].join("\n");
		for (const result of this.#uses.addSpeech(speech)) result.usedAt.push(this.#responses);
		this.#responses++;
		this.#callIds = calls.map((call) => call.id);
		this.events.push({
			kind: "assistant",
			t,
			end,
			textChars: text.length,
			usage: { output: usage.output },
			calls: calls.map((call) => this.#reduceCall(call)),
		});
	}

	#reduceCall({ name, arguments: args }: ToolCall): Call {
		const json = JSON.stringify(args);
		const subject = String(args.path ?? args.command ?? name + json);
		const target = this.#targets.get(subject) ?? this.#targets.size;
		this.#targets.set(subject, target);
		return { tool: name, argChars: json.length, target };
	}
}

/**
 * `damage` is the lines that are not JSON. Pi carries on below a line that a crash tore, so such a line counts only if
 * a later entry builds on it.
 */
export function reduceSession(header: Line, lines: Line[], damage: FileError[]): Shape {
	const { id, version } = readSessionHeader(header);
	// In the first format each entry builds on the line before it.
	if (version === 1 && damage[0]) throw damage[0];
	const reducer = new Reducer();
	for (const line of activeBranch(header, lines, damage)) {
		try {
			reducer.add(line.value as SessionEntry);
		} catch (error) {
			throw new FileError(line, `not a valid session entry: ${(error as Error).message}`);
		}
	}
	if (!reducer.origin) throw damage[0] ?? new FileError({ file: header.file }, "no response to replay");
	return { id, ...reducer.origin, events: reducer.events };
}
