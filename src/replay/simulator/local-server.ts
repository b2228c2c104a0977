/** A server on a user's machine: one cached prompt, kept while the model is loaded, and one request worked on at a time. */
import { MINUTE } from "./cache.ts";
import type { Call } from "./dialect.ts";
import type { Output } from "./output.ts";
import type { Prompt } from "./prompt.ts";
import { Rejection } from "./rejection.ts";
import type { Exchange, LocalSetup, Reply } from "./types.ts";

/** What the last request left in the cache. */
interface Held {
	hashes: string[];
	/** The parts of its reply, which are reused if they come back as they were written. */
	reply: string[];
	/** Where it was given up, if it was. */
	maxTokens: number;
}

const NOTHING: Held = { hashes: [], reply: [], maxTokens: 0 };
/** Ollama's default `keep_alive`. */
const OLLAMA_IDLE_MS = 5 * MINUTE;

interface Turn {
	exchange: Exchange;
	/** It came while another request had the slot with the cache. */
	isBeside: boolean;
	begin(isWanted: boolean): void;
	/** How many tokens of its prompt are in the cache by a given time. */
	evaluatedBy?(at: number): number;
}

export interface Work extends Required<Pick<Reply, "firstByteMs" | "latencyMs">> {
	cacheRead: number;
}

export class LocalServer {
	#held = NOTHING;
	#idleSince = 0;
	/** The first is being worked on. */
	readonly #turns: Turn[] = [];

	unload(): void {
		this.#held = NOTHING;
	}

	/** Waits for the machine. False if the client gave up first. */
	async wait(exchange: Exchange, { model }: Call): Promise<boolean> {
		if (exchange.aborted) return false;
		const idleMs = this.#turns.length > 0 ? 0 : exchange.at - this.#idleSince;
		if (model.local?.ollama && idleMs >= OLLAMA_IDLE_MS) this.unload();
		const isBeside = model.local?.slots === "shared" && this.#turns.length > 0;
		const tokens = this.#turns.reduce((sum, turn) => sum + turn.exchange.promptTokens, exchange.promptTokens);
		if (isBeside && tokens > model.contextWindow) {
			throw new Rejection(500, "Context size has been exceeded.", { code: "server_error", refused: true });
		}
		const { promise, resolve: begin } = Promise.withResolvers<boolean>();
		if (this.#turns.push({ exchange, isBeside, begin }) === 1) begin(true);
		return (await promise) && !exchange.aborted;
	}

	/** Does the work of the request whose turn it is. */
	work(prompt: Prompt, output: Output, { evaluated, generated }: LocalSetup, isCold: boolean): Work {
		const [turn] = this.#turns;
		// The last token is always evaluated, since the reply is drawn from it.
		const cacheRead = isCold || turn?.isBeside ? 0 : Math.min(reused(this.#held, prompt), prompt.tokens - 1);
		const start = Date.now();
		if (turn) turn.evaluatedBy = (at) => Math.min(prompt.tokens, cacheRead + ((at - start) * evaluated) / 1000);
		const calls = output.toolCalls.map((call) => JSON.stringify(call.arguments));
		this.#held = {
			hashes: prompt.positions.map(({ hash }) => hash),
			reply: [output.thinking, output.text, ...calls].filter(Boolean),
			maxTokens: Number.POSITIVE_INFINITY,
		};
		// The headers come with the first token.
		const firstByteMs = Math.round(((prompt.tokens - cacheRead) * 1000) / evaluated);
		return { cacheRead, firstByteMs, latencyMs: firstByteMs + Math.round((output.tokens * 1000) / generated) };
	}

	release(exchange: Exchange): void {
		const index = this.#turns.findIndex((turn) => turn.exchange === exchange);
		const [turn] = index < 0 ? [] : this.#turns.splice(index, 1);
		if (exchange.aborted && turn?.evaluatedBy) {
			this.#held = { ...this.#held, maxTokens: Math.floor(turn.evaluatedBy(Date.now())) };
		}
		if (turn) this.#idleSince = Date.now();
		turn?.begin(false);
		this.#turns[0]?.begin(true);
	}
}

/** The tokens before the first block that differs. */
function reused({ hashes, reply, maxTokens }: Held, { positions, items, tokens }: Prompt): number {
	const differs = positions.findIndex(({ hash, block }, index) => {
		if (index < hashes.length) return hash !== hashes[index];
		return block.role !== "assistant" || items[index]?.text !== reply[index - hashes.length];
	});
	return Math.min(maxTokens, differs < 0 ? tokens : (positions[differs - 1]?.end ?? 0));
}
