/** Gathers the entries of a session's branch into turns, with their own text. */
import type { AssistantMessage, Message, ToolCall, ToolResultMessage } from "@earendil-works/pi-ai";
import { convertToLlm, type SessionEntry, sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import type { RecordedTurn } from "./needs.ts";
import { type RecordedRequest, requestOf } from "./recording.ts";
import { type Action, CHARS_PER_TOKEN, type Input, writtenChars } from "./script.ts";
import { withoutHeadings } from "./summaries.ts";

/** Pi's own estimate, for the sizes that a file does not report. */
const ESTIMATED_CHARS_PER_TOKEN = 4;
/** No response takes a year. A start in epoch seconds, taken for milliseconds, is decades early. */
const MAX_RESPONSE_MS = 365 * 24 * 60 * 60 * 1000;
/** After these the next request is not meant to start as the last one did. */
const REWRITES = ["compaction", "branch_summary", "context_edit"];

type Blocks = Exclude<Message["content"], string>[number][];

function blocksOf({ content }: Message): Blocks {
	return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function contentOf(message: Message): { text: string; images: number } {
	const blocks = blocksOf(message);
	const text = blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
	return { text: withoutHeadings(text), images: blocks.filter((block) => block.type === "image").length };
}

function thinkingOf(message: Message): string {
	const thoughts = blocksOf(message).flatMap((block) => (block.type === "thinking" ? block.thinking : []));
	return withoutHeadings(thoughts.join("\n"));
}

/** With a name that every provider takes, and that leaves the extension's own tool to the extension. */
function callOf({ name, arguments: args }: ToolCall): Action["call"] {
	const valid = name.replace(/^(?![a-z])|[^\w-]/gi, "_").slice(0, 64);
	return {
		name: valid.replace(/^(thermos_)?recall$/, "recorded_recall"),
		arguments: { ...JSON.parse(withoutHeadings(JSON.stringify(args ?? {}))) },
	};
}

function epochMs(timestamp: string | number): number {
	const ms = new Date(timestamp).getTime();
	if (Number.isNaN(ms)) throw new Error("its timestamp is not a time");
	return ms;
}

/** A role that this Pi does not know comes from an older format or a fork. If it has content, the model saw it. */
function asSent(original: ReturnType<typeof sessionEntryToContextMessages>[number]): Message[] {
	const known = convertToLlm([original]);
	return known.length > 0 || !("content" in original) ? known : [{ ...original, role: "user" } as Message];
}

interface Response extends Omit<RecordedTurn, "actions" | "outputTokens"> {
	request: RecordedRequest;
	calls: (Pick<Action, "call"> & Partial<Action> & { id: string })[];
}

export class Transcript {
	/** The system prompt and the tools, as far as the first request shows. */
	baseTokens: number | undefined;
	/** What the user has called the session. */
	name: string | undefined;
	readonly #responses: Response[] = [];
	/** By entry, how many responses came before it. The first format has no ids, and counts entries from 1. */
	readonly #places = new Map<string | number, number>();
	#inputs: Input[] = [];
	#inputChars = 0;
	#knownFrom = 0;
	#isRewritten = false;
	#lastAt: number | undefined;

	/** Throws for an entry that cannot be read, and is then as it was. */
	add(entry: SessionEntry): void {
		this.#places.set(entry.id ?? this.#places.size + 1, this.#responses.length);
		this.#isRewritten ||= REWRITES.includes(entry.type);
		if (entry.type === "session_info" && typeof entry.name === "string") this.name = entry.name;
		if (entry.type === "compaction") {
			const kept = this.#places.get(entry.firstKeptEntryId ?? Object(entry).firstKeptEntryIndex);
			this.#knownFrom = kept ?? this.#responses.length;
			return;
		}
		// Pi passes over a type that it does not know, but this one was paid for.
		if (entry.type !== "message" && "message" in entry && Object(entry.message).role)
			throw new Error('it holds a message, but its type is not "message"');
		for (const original of sessionEntryToContextMessages(entry)) {
			for (const message of asSent(original)) {
				const at = epochMs(entry.timestamp);
				if (message.role === "assistant") this.#addResponse(message, at);
				else if (message.role === "toolResult") this.#addResult(message, at);
				else if (message.role === "user") this.#addInput(message, original.role === "user" ? "user" : "note");
				this.#lastAt = at;
			}
		}
	}

	/** The responses that gave any output, and the request of each. */
	finish(): { turns: RecordedTurn[]; requests: RecordedRequest[] } {
		const turns = this.#responses.map(({ request, calls, ...response }): RecordedTurn => {
			// A call that was cut off before its result is left out; its tokens count as thinking.
			const actions = calls.flatMap(({ call, result }) => (result ? { call, result } : []));
			// Some agents record the count of a response's first piece only, and some servers report none.
			const written = Math.ceil(writtenChars({ ...response, actions }) / CHARS_PER_TOKEN);
			return { ...response, actions, outputTokens: Math.max(request.usage.output, written) };
		});
		return { turns, requests: this.#responses.map(({ request }) => request) };
	}

	#addInput(message: Message, kind: Input["kind"]): void {
		const { text, images } = contentOf(message);
		this.#inputChars += text.length;
		// Providers refuse an empty message.
		this.#inputs.push({ kind, text: text.trim() === "" ? "." : text, images });
	}

	#addResult(message: ToolResultMessage, at: number): void {
		const result = { ...contentOf(message), isError: message.isError === true };
		const response = this.#responses.at(-1);
		// A scrubber of secrets can make ids equal.
		const asked = response?.calls.find(({ id, result }) => id === message.toolCallId && !result);
		if (!response || !asked) return;
		asked.result = result;
		response.toolsEnd = Math.max(response.toolsEnd, at);
	}

	#addResponse(message: AssistantMessage, end: number): void {
		const start = message.timestamp === undefined ? (this.#lastAt ?? end) : epochMs(message.timestamp);
		if (end - start > MAX_RESPONSE_MS) throw new Error("its message's timestamp is not in epoch milliseconds");
		const request = requestOf(message, { start, end, isRewritten: this.#isRewritten });
		const [{ text }, thinking] = [contentOf(message), thinkingOf(message)];
		const calls = blocksOf(message).flatMap((block) =>
			block.type === "toolCall" ? { id: block.id, call: callOf(block) } : [],
		);
		const typedTokens = this.#inputChars / ESTIMATED_CHARS_PER_TOKEN;
		if (request.prompt > 0) this.baseTokens ??= Math.max(0, Math.round(request.prompt - typedTokens));
		const hasFailed = message.stopReason === "error" || message.stopReason === "aborted";
		if (request.usage.output === 0 && (hasFailed || (text === "" && calls.length === 0))) return;

		const [inputs, knownFrom] = [this.#inputs, this.#knownFrom];
		this.#responses.push({ request, inputs, knownFrom, thinking, text, calls, start, end, toolsEnd: end });
		this.#inputs = [];
		this.#isRewritten = false;
	}
}
