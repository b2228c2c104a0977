/** One job: a summary request, cached or plain, and perhaps a native checkpoint beside it. */
import type { AssistantMessage, Message } from "@earendil-works/pi-ai";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { plainPieces, plainRequest } from "../context/plain.ts";
import { judgeSummary, type Verdict } from "../context/verdict.ts";
import { replacedChars, splitAt } from "../context/view.ts";
import type { Job, Source } from "../machine/index.ts";
import { type CheckpointResult, type Payload, type PrefixProof, providerFor, type Tier } from "../providers/index.ts";
import { plainModel } from "./assess.ts";
import type { Sent } from "./cache-watch.ts";
import type { Engine } from "./engine.ts";
import type { Order } from "./order.ts";
import { basisOf, identityOf, type Shaper, shaperFor, withdrawRefused } from "./payload.ts";
import { costOf, toChars, windowOf } from "./profile.ts";
import { type Bill, billOf, sendAsSession, sendTo, touch } from "./side-request.ts";

/** Summaries take under a minute, and several with much thinking. Past this the provider is taken to hang. */
const TIMEOUT_MS = 5 * 60 * 1000;
/** Far above any good summary with its thinking. A tight cap makes every attempt fail. */
const MAX_OUTPUT_TOKENS = 32_000;
/** A piece of a plain request leaves this much of the window for the summaries in and out, and for a poor estimate. */
const PIECE_SHARE = 0.6;

export interface Written {
	verdict: Verdict;
	/** Plain, if the proof failed. */
	source: Source;
	checkpoint?: CheckpointResult;
}

export class SummaryJob {
	readonly id: number;
	readonly order: Order;
	readonly startedAt = Date.now();
	/** The summary's requests so far. */
	readonly bills: Bill[] = [];
	/** Of all of its requests so far. */
	cost = 0;
	readonly #engine: Engine;
	readonly #tier: Tier;
	readonly #giveUp = new AbortController();
	readonly #signal: AbortSignal;
	#checkpoint: Promise<CheckpointResult> | undefined;
	#shaper: Promise<Shaper> | undefined;

	constructor(engine: Engine, order: Order, { id, signal }: Job) {
		this.id = id;
		this.order = order;
		this.#engine = engine;
		this.#tier = order.sent?.tier ?? "short";
		this.#signal = AbortSignal.any([signal, this.#giveUp.signal]);
	}

	async write(source: Source): Promise<Written> {
		// The step that started us must end before we send an event of our own.
		await undefined;
		try {
			const cached = source === "cached" ? await this.#cached() : undefined;
			const verdict = cached ?? (await this.#plain());
			if ("flaw" in verdict) this.#giveUp.abort();
			return { verdict, source: cached ? "cached" : "plain", checkpoint: await this.#checkpoint };
		} finally {
			this.#giveUp.abort();
		}
	}

	/** The checkpoint covers what the summary covers, so the kept messages follow either one as they are. */
	addCheckpoint(): void {
		const { profile, view, firstKeptEntryId, sent } = this.order;
		const create = async (): Promise<CheckpointResult> => {
			const identity = await identityOf(this.#engine, profile);
			if (!identity || !profile.provider.checkpoints) return { error: "no credentials for this model" };
			const result = await profile.provider.checkpoints.create({
				send: (context, options) => sendAsSession(this.#engine, profile, context, options),
				messages: convertToLlm(splitAt(view, firstKeptEntryId).replaced.flatMap((entry) => entry.messages)),
				shape: (await this.#shaped()).shape,
				captured: sent?.payload,
				identity,
				signal: this.#signal,
			});
			if (result.usage) this.cost += costOf(profile.provider, result.usage, "short");
			return result;
		};
		this.#checkpoint = create().catch((error) => ({ error: String(error) }));
	}

	#shaped(): Promise<Shaper> {
		this.#shaper ??= shaperFor(this.#engine, this.order.profile, this.#tier, basisOf(this.#engine.history.compaction));
		return this.#shaper;
	}

	/** Undefined when the statechart did not let the request go out. */
	async #cached(): Promise<Verdict | undefined> {
		const engine = this.#engine;
		const { profile, sent, instruction, messages } = this.order;
		if (!sent || !instruction) throw new Error("A cached summary needs a last request and a boundary to quote");
		const shaper = await this.#shaped();
		let replied: ((reply: AssistantMessage) => void) | undefined;
		const prove = (proof?: PrefixProof): void => {
			const mismatch = proof && "mismatch" in proof ? proof.mismatch : undefined;
			engine.cache.unprovable = mismatch && profile.key;
			engine.enter(() => {
				engine.catchUp();
				const event = { type: "proof", job: this.id, same: !mismatch, plain: this.order.plain } as const;
				if (engine.send(event, { mismatch }).includes("send")) replied = touch(engine, profile, sent, "summary");
			});
		};
		let failure: { error: unknown } | undefined;
		const onPayload = (rebuilt: unknown): Payload => {
			try {
				const proof = this.#compare(sent, shaper.shape(rebuilt as Payload));
				if (!replied) prove(proof);
				if (replied && "payload" in proof) return proof.payload;
			} catch (error) {
				failure = { error };
			}
			// Throwing here is the only way to keep Pi's adapter from sending.
			throw new Error("Not sent");
		};

		const byBridge = profile.provider.proof === "bridge";
		if (byBridge) prove();
		if (byBridge && !replied) return undefined;
		const ask: Message = { role: "user", content: [{ type: "text", text: instruction }], timestamp: Date.now() };
		const context = { messages: [...convertToLlm(messages), ask] };
		const maxTokens = Math.min(profile.model.maxTokens, MAX_OUTPUT_TOKENS);
		const reply = await this.#timed((signal) =>
			sendAsSession(engine, profile, context, { signal, maxTokens, onPayload: byBridge ? undefined : onPayload }),
		);
		if (failure) throw failure.error;
		if (!replied && !engine.position.proving) return undefined;

		this.#pay(billOf(profile.model, reply.usage), costOf(profile.provider, reply.usage, this.#tier));
		engine.enter(() => {
			replied?.(reply);
			if (reply.errorMessage) withdrawRefused(engine, profile, shaper, reply.errorMessage);
		});
		return this.#judge(reply);
	}

	#compare({ payload, fingerprint }: Sent, rebuilt: Payload): PrefixProof {
		const { provider } = this.order.profile;
		if (payload) return provider.extend(payload, rebuilt);
		if (fingerprint) return provider.extendFrom(fingerprint, rebuilt);
		throw new Error("A proof needs the last request or its fingerprint");
	}

	async #plain(): Promise<Verdict> {
		if (this.#signal.aborted) return { flaw: "provider_error", detail: "cancelled" };
		const { profile, view, firstKeptEntryId, focus } = this.order;
		const model = plainModel(this.#engine, profile);
		if (!model) return { flaw: "provider_error", detail: `${profile.settings.summaryModel} is unknown or has no key` };
		const level = profile.settings.summaryThinkingLevel;
		const options = {
			cacheRetention: "none",
			reasoning: level === "off" ? undefined : level,
			maxTokens: Math.min(model.maxTokens || Infinity, MAX_OUTPUT_TOKENS),
		} as const;

		const history = plainPieces(view, firstKeptEntryId, toChars(profile, windowOf(model) * PIECE_SHARE));
		let narrative = history.previous;
		for (const piece of history.pieces) {
			const context = plainRequest(piece, narrative, focus);
			const reply = await this.#timed((signal) => sendTo(this.#engine, model, context, { ...options, signal }));
			const writer = providerFor(model);
			const sameUnit = writer.rates().priced === profile.provider.rates().priced;
			this.#pay(billOf(model, reply.usage), costOf(sameUnit ? writer : profile.provider, reply.usage, "short"));
			const verdict = this.#judge(reply);
			if ("flaw" in verdict) return verdict;
			narrative = verdict.narrative;
		}
		return narrative ? { narrative } : { flaw: "summary_empty" };
	}

	/** The request gets a signal of its own, because pi-claude-bridge holds on to a query until it is aborted. */
	async #timed(request: (signal: AbortSignal) => Promise<AssistantMessage>): Promise<AssistantMessage> {
		const end = new AbortController();
		const timer = setTimeout(() => end.abort(), TIMEOUT_MS).unref();
		try {
			const reply = await request(AbortSignal.any([this.#signal, end.signal]));
			return end.signal.aborted ? { ...reply, errorMessage: `no answer in ${TIMEOUT_MS / 1000} s` } : reply;
		} finally {
			clearTimeout(timer);
			end.abort();
		}
	}

	#pay(bill: Bill, cost: number): void {
		this.bills.push(bill);
		this.cost += cost;
	}

	#judge(reply: AssistantMessage): Verdict {
		return judgeSummary(reply, replacedChars(this.order.view, this.order.firstKeptEntryId));
	}
}
