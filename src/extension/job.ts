/** One job: a summary request, cached or plain, and perhaps a native checkpoint beside it. */
import { randomUUID } from "node:crypto";
import type { AssistantMessage, Context, Message } from "@earendil-works/pi-ai";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { plainPieces, plainRequest } from "../context/plain.ts";
import { judgeSummary, type Verdict } from "../context/verdict.ts";
import { replacedChars, splitAt } from "../context/view.ts";
import { observeRenewal } from "../engine/cache.ts";
import { type JobRecord, observeCachedReply, observeJobEnd, observeProof, type Written } from "../engine/job-result.ts";
import { toChars, toTokens } from "../engine/profile.ts";
import { observeRefusal } from "../engine/refusals.ts";
import { activeSummaryIn } from "../engine/request.ts";
import { sendable } from "../engine/sendable.ts";
import type { LastRequest } from "../engine/state.ts";
import type { Source } from "../machine/index.ts";
import { NO_USAGE, promptTokens } from "../policy/index.ts";
import type { CheckpointResult, Payload, PrefixProof, SendOptions } from "../providers/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { editorFor, identityOf, type PayloadEditor } from "./payload.ts";
import type { Port } from "./port.ts";

/** Far above any good summary with its thinking. A tight cap makes every attempt fail. */
const MAX_OUTPUT_TOKENS = 32_000;
/** A piece of a plain request leaves this much of the window for the summaries in and out, and for a poor estimate. */
const PIECE_SHARE = 0.6;
const CANCELLED: Verdict = { flaw: "provider_error", detail: "cancelled" };

export class SummaryJob {
	/** Resolves when the statechart has its result. */
	readonly ended: Promise<void>;
	readonly #port: Port;
	readonly #record: JobRecord;
	readonly #giveUp = new AbortController();
	readonly #signal: AbortSignal;
	readonly #editor: Promise<PayloadEditor>;
	readonly #replies: AssistantMessage[] = [];
	/** How the statechart lets it send. A cached job may not send before its proof. */
	#allowed: Source | undefined;
	#checkpoint: Promise<CheckpointResult> | undefined;

	constructor(port: Port, record: JobRecord, source: Source, cancelled: AbortSignal) {
		const { profile, last } = record.plan;
		this.#port = port;
		this.#record = record;
		this.#signal = AbortSignal.any([cancelled, this.#giveUp.signal]);
		this.#allowed = source === "plain" ? source : undefined;
		this.#editor = editorFor(
			port,
			profile,
			last?.tier ?? "short",
			activeSummaryIn(port.scene().state.history.compaction),
		);
		this.ended = this.#write(source)
			.catch((error: unknown) => new Error(safeError(error)))
			.then((written) => {
				this.#giveUp.abort();
				port.ledger.release(record.grant);
				port.dispatch(observeJobEnd, record, written);
			});
	}

	allow(source: Source): void {
		this.#allowed = source;
	}

	/** The checkpoint covers what the summary covers, so the kept messages follow either one as they are. */
	addCheckpoint(): void {
		const { profile, view, firstKeptEntryId, last } = this.#record.plan;
		const create = async (): Promise<CheckpointResult> => {
			const identity = await identityOf(this.#port, profile);
			if (!identity || !profile.provider.checkpoints) return { error: "no credentials for this model" };
			const replaced = splitAt(view, firstKeptEntryId).replaced.flatMap((entry) => entry.messages);
			return profile.provider.checkpoints.create({
				send: (context, options) => this.#sendAsSession(context, options),
				messages: convertToLlm(sendable({ ...this.#port.scene(), profile }, replaced)),
				shape: (await this.#editor).edit,
				captured: last?.payload,
				identity,
				signal: this.#signal,
			});
		};
		this.#checkpoint = create().catch((error) => ({ error: String(error) }));
	}

	async #write(source: Source): Promise<Written> {
		const editor = await this.#editor;
		const cached = source === "cached" ? await this.#cached(editor) : undefined;
		const verdict = cached ?? (this.#allowed === "plain" && !this.#signal.aborted ? await this.#plain() : CANCELLED);
		if ("flaw" in verdict) this.#giveUp.abort();
		return { verdict, source: cached ? "cached" : "plain", replies: this.#replies, checkpoint: await this.#checkpoint };
	}

	/** Undefined when the statechart did not let the request go out. */
	async #cached(editor: PayloadEditor): Promise<Verdict | undefined> {
		const port = this.#port;
		const { plan } = this.#record;
		const { profile, last, instruction, messages } = plan;
		if (!last || !instruction) throw new Error("A cached summary needs a last request and a boundary to quote");
		let startedAt: number | undefined;
		let proved = false;
		let failure: { error: unknown } | undefined;
		const onPayload = (rebuilt: unknown): Payload => {
			try {
				const proof = this.#compare(last, editor.edit(rebuilt as Payload));
				if (!proved) port.dispatch(observeProof, this.#record, "mismatch" in proof ? proof.mismatch : undefined);
				proved = true;
				if (this.#allowed === "cached" && "payload" in proof) {
					startedAt = Date.now();
					port.take(observeRenewal, last, startedAt);
					return proof.payload;
				}
			} catch (error) {
				failure = { error };
			}
			// Throwing here is the only way to keep Pi's adapter from sending.
			throw new Error("Not sent");
		};

		const ask: Message = { role: "user", content: [{ type: "text", text: instruction }], timestamp: Date.now() };
		const maxTokens = Math.min(profile.model.maxTokens, MAX_OUTPUT_TOKENS);
		const context = { messages: [...convertToLlm(messages), ask] };
		const reply = await this.#sendAsSession(context, { signal: this.#signal, maxTokens, onPayload });
		if (failure) throw failure.error;
		if (proved && startedAt === undefined) return undefined;

		if (startedAt !== undefined) port.take(observeCachedReply, plan, { prefix: last, startedAt, usage: reply.usage });
		if (reply.errorMessage) port.take(observeRefusal, { ...editor, profile, error: reply.errorMessage }, "side");
		return this.#judge(reply, promptTokens(plan.expected));
	}

	#compare({ payload, fingerprint }: LastRequest, rebuilt: Payload): PrefixProof {
		const { provider } = this.#record.plan.profile;
		if (payload) return provider.extend(payload, rebuilt);
		if (fingerprint) return provider.extendFrom(fingerprint, rebuilt);
		throw new Error("A proof needs the last request or its fingerprint");
	}

	async #plain(): Promise<Verdict> {
		const { plan, grant } = this.#record;
		const { profile, writer, view, firstKeptEntryId, focus } = plan;
		if (!writer) return { flaw: "provider_error", detail: `${profile.settings.summaryModel} is unknown or has no key` };
		const level = profile.settings.summaryThinkingLevel;
		const options = {
			signal: this.#signal,
			// As for Pi's own summaries: some gateways need an id, and this request shares no cache with the session.
			sessionId: randomUUID(),
			cacheRetention: "none",
			reasoning: level === "off" ? undefined : level,
			maxTokens: Math.min(writer.model.maxTokens || Infinity, MAX_OUTPUT_TOKENS),
		} as const;

		const history = plainPieces(view, firstKeptEntryId, toChars(profile, writer.window * PIECE_SHARE));
		let narrative = history.previous;
		for (const piece of history.pieces) {
			const expected = { ...NO_USAGE, input: toTokens(profile, piece.length), output: plan.expected.output };
			const context = plainRequest(piece, narrative, focus, plan.brief);
			const reply = await this.#port.side.send(grant, { profile: writer, context, options, tier: "short", expected });
			if (reply.errorMessage) this.#port.take(observeRefusal, { profile: writer, error: reply.errorMessage }, "side");
			const verdict = this.#judge(reply, expected.input);
			if ("flaw" in verdict) return verdict;
			narrative = verdict.narrative;
		}
		return narrative ? { narrative } : { flaw: "summary_empty" };
	}

	#sendAsSession(context: Context, options: SendOptions): Promise<AssistantMessage> {
		const { side } = this.#port;
		const { profile, last, expected } = this.#record.plan;
		return side.send(
			this.#record.grant,
			side.asSession({ profile, context, options, tier: last?.tier ?? "short", expected }),
		);
	}

	#judge(reply: AssistantMessage, expectedTokens: number): Verdict {
		const { view, firstKeptEntryId } = this.#record.plan;
		this.#replies.push(reply);
		return judgeSummary(reply, replacedChars(view, firstKeptEntryId), expectedTokens);
	}
}
