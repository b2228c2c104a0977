/**
 * Stands between Pi and the real server. It dictates each reply, and lets it take the virtual time that an ordinary
 * machine would need for the tokens that the server counted. Template, cache, slots and errors stay the server's.
 */
import { randomUUID } from "node:crypto";
import { LOCAL_SPEED } from "../../src/replay/local.ts";
import type { Reply } from "../../src/replay/simulator/index.ts";
import type { LlamaServer } from "./llama-server.ts";

export interface ChatRequest {
	messages: { role: string; content: string | { text?: string }[] | null }[];
}

interface Completion {
	choices: [{ finish_reason: string; message: { content: string } }];
	usage: unknown;
	timings: { cache_n: number; prompt_n: number; predicted_n: number };
}

const CHAT = "/v1/chat/completions";

/** The reply as the template will show it in the next prompt, so that the cache goes on to match. */
function spelled({ thinking, text = "", toolCalls = [] }: Reply): string {
	const calls = toolCalls.map((call) => `<call>${call.name} ${JSON.stringify(call.arguments)}</call>`);
	return [thinking ? `<think>${thinking}</think>` : "", text, ...calls].join("");
}

function eventsOf(reply: Reply, { choices: [choice], usage, timings }: Completion): string {
	const tool_calls = reply.toolCalls?.map(({ name, arguments: given }, index) => {
		return { index, id: randomUUID(), type: "function", function: { name, arguments: JSON.stringify(given) } };
	});
	const whole = choice.finish_reason === "stop";
	const delta = whole ? { content: reply.text, reasoning_content: reply.thinking, tool_calls } : choice.message;
	const finish_reason = whole && tool_calls ? "tool_calls" : choice.finish_reason;
	const chunks = [{ choices: [{ index: 0, delta, finish_reason }] }, { choices: [], usage, timings }];
	return [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
}

/** Takes virtual time, and ends early if the signal aborts. */
function pass(ms: number, signal: AbortSignal): Promise<void> {
	return new Promise((resolve) => {
		const timer = setTimeout(resolve, signal.aborted ? 0 : ms);
		signal.addEventListener("abort", () => resolve(clearTimeout(timer)), { once: true });
	});
}

export class SlowMachine {
	readonly tally = { evaluated: 0, generated: 0, failed: 0 };
	readonly #server: LlamaServer;
	readonly #slots: number;
	readonly #script: (request: ChatRequest) => Reply;
	/** The machine works through its requests in order, however many slots hold them. */
	#free: Promise<unknown> = Promise.resolve();
	/** The request that is being worked on in virtual time, which the real server has long finished. */
	#current: object | undefined;
	/** Tokens that the real server has cached, although their request was given up before it got to them. */
	#unearned = { from: 0, to: 0 };

	constructor(server: LlamaServer, slots: number, script: (request: ChatRequest) => Reply) {
		this.#server = server;
		this.#slots = slots;
		this.#script = script;
	}

	readonly fetch: typeof fetch = async (input, init) => {
		const request = new Request(input, init);
		const { origin, pathname, search } = new URL(request.url);
		if (origin !== this.#server.url) throw new Error(`A request went to ${origin}, which is not the rig's server`);
		const body = request.body ? await request.json() : undefined;
		if (pathname !== CHAT) return this.#server.ask(pathname + search, body);

		const reply = this.#script(body);
		// Token ids, because random weights would spell the same text in other tokens than the next prompt has.
		const ids = await this.#server.tokenize(spelled(reply));
		const grammar = `root ::= ${ids.map((id) => `<[${id}]>`).join(" ")}`;
		// The server refuses a grammar beside tools that may be called. The prompt is the same without the choice.
		const dictated = { ...body, grammar, tool_choice: "none", stream: false };
		const signal = init?.signal ?? request.signal;
		const { promise, resolve, reject } = Promise.withResolvers<Response>();
		signal.addEventListener("abort", () => reject(signal.reason), { once: true });
		if (signal.aborted) reject(signal.reason);
		else this.#enqueue(dictated, reply, signal, resolve).catch(reject);
		return promise;
	};

	#enqueue(body: object, reply: Reply, signal: AbortSignal, answer: (response: Response) => void): Promise<void> {
		const early = this.#slots > 1 && this.#current ? this.#askBeside(this.#current, body) : undefined;
		this.#current ??= body;
		const served = this.#free.then(async () => {
			this.#current = body;
			try {
				if (!signal.aborted) await this.#serve(await (early ?? this.#server.ask(CHAT, body)), reply, signal, answer);
			} finally {
				this.#current = undefined;
			}
		});
		this.#free = served.catch(() => {});
		return served;
	}

	/** Sends the earlier request again, so that it really holds its slot while the later one arrives. */
	#askBeside(earlier: object, later: object): Promise<Response> {
		return this.#server.holdingClock(async () => {
			const holder = await this.#server.send(CHAT, { ...earlier, stream: true });
			return this.#server.ask(CHAT, later).finally(() => holder.destroy());
		});
	}

	async #serve(real: Response, reply: Reply, signal: AbortSignal, answer: (response: Response) => void): Promise<void> {
		if (!real.ok) {
			this.tally.failed++;
			return answer(real);
		}
		const completion: Completion = await real.json();
		const { cache_n, prompt_n, predicted_n } = completion.timings;
		const owed = Math.max(0, Math.min(cache_n, this.#unearned.to) - this.#unearned.from);
		const prompt_ms = ((prompt_n + owed) / LOCAL_SPEED.evaluated) * 1000;
		const predicted_ms = (predicted_n / LOCAL_SPEED.generated) * 1000;
		const rates = { prompt_per_second: LOCAL_SPEED.evaluated, predicted_per_second: LOCAL_SPEED.generated };
		const timings = { cache_n, prompt_n, prompt_ms, predicted_n, predicted_ms, ...rates };

		const start = Date.now();
		await pass(prompt_ms, signal);
		const evaluated = signal.aborted ? ((Date.now() - start) / 1000) * LOCAL_SPEED.evaluated : prompt_n + owed;
		this.tally.evaluated += evaluated;
		this.#unearned = { from: cache_n - owed + evaluated, to: cache_n + prompt_n };
		if (signal.aborted) return;

		// The server sends its headers with the first token.
		const generated = pass(predicted_ms, signal);
		const stream = new ReadableStream({
			async start(controller) {
				await generated;
				signal.throwIfAborted();
				controller.enqueue(Buffer.from(eventsOf(reply, { ...completion, timings })));
				controller.close();
			},
		});
		answer(new Response(stream, { headers: { "content-type": "text/event-stream" } }));
		await generated;
		this.tally.generated += ((Date.now() - start - prompt_ms) / 1000) * LOCAL_SPEED.generated;
	}
}
