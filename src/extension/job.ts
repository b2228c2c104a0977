/** One job: a summary request, cached or plain, and perhaps a native checkpoint beside it. */
import { randomUUID } from "node:crypto";
import type { AssistantMessage, Context, Message, ThinkingLevel, Usage } from "@earendil-works/pi-ai";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { bytesOf } from "../context/messages.ts";
import { plainRequest, transcriptParts } from "../context/summary/plain.ts";
import { judgeSummary, type Verdict } from "../context/summary/verdict.ts";
import { tokensOf } from "../context/weigh.ts";
import type { Source } from "../machine/index.ts";
import { NO_USAGE, promptTokens } from "../policy/index.ts";
import type { CheckpointResult, Payload, PrefixProof, SendOptions } from "../providers/index.ts";
import { isRefusal } from "../providers/refusal.ts";
import { amended } from "../session/changes.ts";
import type { JobPlan, Written } from "../session/input.ts";
import type { Profile } from "../session/profile.ts";
import type { LastRequest } from "../session/state.ts";
import { safeError } from "../storage/decision-log.ts";
import type { OpenSession } from "./open-session.ts";
import type { SideRequest } from "./side-request.ts";

/** Far above any good summary with its thinking. A tight cap makes every attempt fail. */
const MAX_OUTPUT_TOKENS = 32_000;
/** A part of a plain request leaves this much of the window for the summaries in and out, and for a poor estimate. */
const PART_SHARE = 0.6;
const CANCELLED: Verdict = { flaw: "provider_error", detail: "cancelled" };

export class SummaryJob {
	/** Resolves when `reduce` has its result. */
	readonly ended: Promise<void>;
	readonly #open: OpenSession;
	readonly #id: number;
	readonly #plan: JobPlan;
	readonly #end = new AbortController();
	readonly #usages: Usage[] = [];
	#cost = 0;
	#isEstimated = false;
	/** How the statechart lets it send. A cached job may not send before its proof. */
	#allowed: Source | undefined;
	#checkpoint: Promise<CheckpointResult> | undefined;

	constructor(open: OpenSession, id: number, source: Source, plan: JobPlan) {
		this.#open = open;
		this.#id = id;
		this.#plan = plan;
		this.#allowed = source === "plain" ? source : undefined;
		this.ended = this.#write(source)
			.catch((error: unknown) => ({ verdict: { flaw: "internal_error", detail: safeError(error) }, source }) as const)
			.then((result) => {
				this.#end.abort();
				open.dispatch({
					type: "finished",
					job: id,
					written: { ...result, usages: this.#usages, cost: this.#cost, isEstimated: this.#isEstimated },
				});
			});
	}

	allow(source: Source): void {
		this.#allowed = source;
	}

	cancel(): void {
		this.#end.abort();
	}

	/** The checkpoint covers the messages before the cut, so the later ones follow it as they are. */
	addCheckpoint(): void {
		const { profile, covered, last } = this.#plan;
		const create = async (): Promise<CheckpointResult> => {
			const identity = await this.#open.models.identityOf(profile);
			if (!identity || !profile.provider.checkpoints) return { error: "no credentials for this model" };
			return profile.provider.checkpoints.create({
				send: async (context, options) => (await this.#sendAsSession(context, options, true)).reply,
				messages: convertToLlm(covered),
				shape: (payload) => this.#amended(payload),
				captured: last?.payload,
				identity,
				signal: this.#end.signal,
			});
		};
		this.#checkpoint = create().catch((error) => ({ error: String(error) }));
	}

	async #write(source: Source): Promise<Pick<Written, "verdict" | "source" | "checkpoint">> {
		// The effects after `summarize` come first.
		await undefined;
		const cached = source === "cached" ? await this.#cached() : undefined;
		const verdict =
			cached ?? (this.#allowed === "plain" && !this.#end.signal.aborted ? await this.#plain() : CANCELLED);
		if ("flaw" in verdict) this.#end.abort();
		return { verdict, source: cached ? "cached" : "plain", checkpoint: await this.#checkpoint };
	}

	/** Undefined when the statechart did not let the request go out. */
	async #cached(): Promise<Verdict | undefined> {
		const open = this.#open;
		const { profile, last, instruction, conversation, expected } = this.#plan;
		if (!last) throw new Error("A cached summary needs a last request");
		let startedAt: number | undefined;
		let proved = false;
		let failure: { error: unknown } | undefined;
		const onPayload = (rebuilt: unknown): Payload => {
			try {
				const proof = this.#compare(last, this.#amended(rebuilt as Payload));
				if (!proved)
					open.dispatch({ type: "proof", job: this.#id, mismatch: "mismatch" in proof ? proof.mismatch : undefined });
				proved = true;
				if (this.#allowed === "cached" && "payload" in proof) {
					startedAt = Date.now();
					open.dispatch({ type: "renewed", number: last.number, at: startedAt });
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
		const context = { messages: [...convertToLlm(conversation), ask] };
		const sent = await this.#sendAsSession(context, { signal: this.#end.signal, maxTokens, onPayload });
		if (failure) throw failure.error;
		if (proved && startedAt === undefined) return undefined;
		if (startedAt !== undefined)
			open.dispatch({ type: "returned", kind: "summary", profile, prefix: last, startedAt, ...sent });
		return this.#judge(sent.reply, promptTokens(expected));
	}

	#amended(payload: Payload): Payload {
		return amended(payload, this.#plan.profile.provider, this.#plan.amendments);
	}

	#compare({ payload, fingerprint }: LastRequest, rebuilt: Payload): PrefixProof {
		const { provider } = this.#plan.profile;
		if (payload) return provider.extend(payload, rebuilt);
		if (fingerprint) return provider.extendFrom(fingerprint, rebuilt);
		throw new Error("A proof needs the last request or its fingerprint");
	}

	async #plain(): Promise<Verdict> {
		const { profile, writer, history, brief, previous } = this.#plan;
		if (!writer) return { flaw: "provider_error", detail: `${profile.settings.summaryModel} is unknown or has no key` };
		// A character is up to three bytes.
		const [whole = ""] = transcriptParts(history, Infinity);
		const maxChars =
			((writer.window * PART_SHARE) / profile.meter.tokensPerByte) * (whole.length / (bytesOf(whole) || 1) || 1);
		let verdict: Verdict = { narrative: previous ?? "" };
		for (const part of whole.length <= maxChars ? [whole] : transcriptParts(history, maxChars)) {
			const input = tokensOf(bytesOf(part), profile.meter);
			verdict = this.#judge(
				await this.#sendPlain(writer, plainRequest(part, verdict.narrative || undefined, brief), input),
				input,
			);
			if ("flaw" in verdict) break;
		}
		return verdict;
	}

	/** Some endpoints take no request with reasoning off. Then it goes again with the least. */
	async #sendPlain(writer: Profile, context: Context, input: number): Promise<AssistantMessage> {
		const { profile, expected } = this.#plan;
		const send = async (reasoning: ThinkingLevel | undefined): Promise<AssistantMessage> => {
			const maxTokens = Math.min(writer.model.maxTokens || Infinity, MAX_OUTPUT_TOKENS);
			// As for Pi's own summaries: some gateways need an id, and this request shares no cache with the session.
			const options = {
				signal: this.#end.signal,
				sessionId: randomUUID(),
				cacheRetention: "none",
				reasoning,
				maxTokens,
			} as const;
			const usage = { ...NO_USAGE, input, output: expected.output };
			return (
				await this.#send({
					kind: "summary",
					profile: writer,
					tariff: profile.tariff,
					tier: "short",
					context,
					options,
					expected: usage,
				})
			).reply;
		};
		const level = profile.settings.summaryThinkingLevel;
		const isOff = level === "off" && !writer.believes.refusesReasoningOff;
		const first = await send(isOff ? undefined : level === "off" ? "low" : level);
		const error = first.errorMessage ?? "";
		const second =
			isOff && writer.model.reasoning && error && isRefusal(writer.provider, error) ? await send("low") : undefined;
		if (error)
			this.#open.dispatch({
				type: "rejected",
				profile: writer,
				error,
				belief: second && !second.errorMessage ? "refusesReasoningOff" : undefined,
			});
		return second ?? first;
	}

	#sendAsSession(context: Context, options: SendOptions, isSilent = false): ReturnType<OpenSession["side"]["send"]> {
		const { profile, last, expected } = this.#plan;
		const request = {
			kind: "summary",
			profile,
			tariff: profile.tariff,
			tier: last?.tier ?? "short",
			context,
			options,
			expected,
			isSilent,
		} as const;
		return this.#send(this.#open.side.asSession(request));
	}

	async #send(request: SideRequest): ReturnType<OpenSession["side"]["send"]> {
		const result = await this.#open.side.send(request);
		this.#cost += result.cost;
		this.#isEstimated ||= result.isEstimated;
		return result;
	}

	#judge(reply: AssistantMessage, expectedTokens: number): Verdict {
		this.#usages.push(reply.usage);
		return judgeSummary(reply, this.#plan.brief.size, expectedTokens);
	}
}
