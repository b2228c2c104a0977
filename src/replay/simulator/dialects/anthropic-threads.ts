/** Message threads: the server keeps a conversation, and the client sends only what is new. */
import { MINUTE } from "../cache.ts";
import type { Answer, Call } from "../dialect.ts";
import type { Block } from "../prefix.ts";
import { Rejection } from "../rejection.ts";
import type { Message, MessagesBody, Part } from "./anthropic-blocks.ts";

const IDLE_MS = 5 * MINUTE;

interface Thread {
	account: string;
	fingerprint: string;
	endsAt: number;
	/** Gone once the reply has been continued. */
	history?: Pick<MessagesBody, "system" | "tools" | "messages">;
}

export class Threads {
	#byReply = new Map<string, Thread>();

	/** The full request that a continuation stands for. */
	rebuild(body: MessagesBody, call: Call): MessagesBody {
		if (body.thread?.type !== "continue") return body;
		const thread = this.#byReply.get(body.thread.previous_message_id ?? "");
		if (thread?.account !== call.account || call.at >= thread.endsAt + IDLE_MS) {
			throw new Rejection(404, "The thread was not found or has expired.", { code: "thread_not_found" });
		}
		const { history } = thread;
		if (!history) throw conflict("This reply was already continued.", "thread_already_continued");
		if (call.at < thread.endsAt) throw conflict("The reply is still being written.", "thread_continue_in_flight");
		if (thread.fingerprint !== fingerprintOf(body, call)) {
			throw conflict("A setting that is fixed for the thread has changed.", "thread_fingerprint_mismatch");
		}
		return { ...body, ...history, messages: history.messages.concat(body.messages) };
	}

	record(body: MessagesBody, call: Call, reply: { id: string; content: Part[] }, { endsAt }: Answer): void {
		if (!body.thread) return;
		const previous = this.#byReply.get(body.thread.previous_message_id ?? "");
		if (previous) previous.history = undefined;
		for (const [id, thread] of this.#byReply) if (call.at >= thread.endsAt + IDLE_MS) this.#byReply.delete(id);

		const stored =
			body.messages.length - (body.thread.type === "create" ? 0 : (call.body as MessagesBody).messages.length);
		const messages = body.messages.map((message, index) => (index < stored ? message : withoutMarkers(message)));
		messages.push({ role: "assistant", content: reply.content });
		const history = { system: body.system, tools: body.tools, messages };
		this.#byReply.set(reply.id, { account: call.account, fingerprint: fingerprintOf(body, call), endsAt, history });
	}
}

/** Pi then sends the request again without a thread, and makes none for the rest of the session. */
export function validateThread({ thread }: MessagesBody, blocks: Block[]): void {
	if (thread && blocks.some(({ kind }) => kind === "checkpoint")) {
		throw conflict("A thread cannot hold a `compaction` block.", "thread_unsupported_request");
	}
}

function conflict(message: string, code: string): Rejection {
	return new Rejection(400, message, { code });
}

function fingerprintOf({ thinking, output_config, tool_choice }: MessagesBody, { model, headers }: Call): string {
	return JSON.stringify([model.id, thinking, output_config, tool_choice, headers["anthropic-beta"]]);
}

/** The markers of the request that created the thread keep working. A continuation's count only there. */
function withoutMarkers(message: Message): Message {
	const { content } = message;
	if (typeof content === "string" || !content.some((part) => part.cache_control)) return message;
	return { ...message, content: content.map(({ cache_control: _marker, ...part }) => part) };
}
