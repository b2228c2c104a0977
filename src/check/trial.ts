/** The requests of one check: each is counted, kept under the limit, and sent only while the check may go on. */
import type { Api, AssistantMessage, Message, Model } from "@earendil-works/pi-ai";
import type { TokenUsage } from "../machine/index.ts";
import { promptTokens, type Tariff, tokenUsage } from "../policy/index.ts";
import type { Payload, Provider, SendOptions } from "../providers/index.ts";
import { isRefusal } from "../providers/refusal.ts";
import type { Finding, Outcome, Probe } from "./findings.ts";
import { atWorst, type Limits, OUTPUT_TOKENS, THINKING_BUDGET } from "./limits.ts";

/** The longest message that a probe adds: the instruction for a summary. */
const ADDED_TOKENS = 800;

/** All that a check needs from its session. */
export interface Rig {
	/** It is the conversation's own, so that nothing of the session's cache or connection is touched. */
	id: string;
	model: Model<Api>;
	provider: Provider;
	tariff: Tariff;
	limits: Limits;
	/** Whose a checkpoint would be. */
	identity: string | undefined;
	/** Our changes to any payload. */
	shape(payload: Payload): Payload;
	/** From now on `shape` makes none. */
	withdraw(): void;
	send(messages: Message[], options: SendOptions, expected: TokenUsage): Promise<AssistantMessage>;
	/** The ledger's figure so far. */
	spent(): number;
	signal: AbortSignal;
	/** It was aborted, or may no longer spend. */
	isOver(): boolean;
}

/** Ends a probe without a verdict. */
class Untested extends Error {}

export class Trial {
	readonly rig: Rig;
	/** For each request so far, the milliseconds until its first event. */
	readonly waits: number[] = [];
	/** Whether any reply has reported a cached token, read or written. */
	reportsCache = false;
	#tokens: number;
	#requests: TokenUsage[] = [];
	/** Why a request of this probe was not sent. */
	#halt: string | undefined;

	constructor(rig: Rig) {
		this.rig = rig;
		this.#tokens = rig.limits.tokens;
	}

	async find(probe: Probe, attempt: () => Promise<Outcome> | Outcome): Promise<Finding> {
		const before = this.rig.spent();
		this.#requests = [];
		this.#halt = undefined;
		let outcome: Outcome | undefined;
		try {
			outcome = await attempt();
		} catch (error) {
			if (!(error instanceof Untested)) throw error;
		}
		if (this.#halt || !outcome) outcome = { result: "untested", note: this.#halt ?? "" };
		return { probe, ...outcome, requests: this.#requests, cost: this.rig.spent() - before };
	}

	async send(messages: Message[], options: SendOptions): Promise<AssistantMessage> {
		const { id, model, tariff, limits, signal } = this.rig;
		const worst = atWorst(this.#tokens + ADDED_TOKENS);
		this.#haltIf(this.rig.isOver(), "the check was ended");
		this.#haltIf(this.rig.spent() + tariff.cost(worst, "short") > limits.most, "it could have gone over the limit");
		const start = Date.now();
		let waited: number | undefined;
		const own: SendOptions = {
			sessionId: id,
			reasoning: model.reasoning ? "low" : undefined,
			thinkingBudgets: { low: THINKING_BUDGET },
			maxTokens: Math.min(model.maxTokens || Infinity, OUTPUT_TOKENS),
			cacheRetention: "short",
			...this.rig.provider.sideOptions,
			...options,
			signal: AbortSignal.any(options.signal ? [signal, options.signal] : [signal]),
			onProviderStreamEvent(event, from) {
				waited ??= Date.now() - start;
				return options.onProviderStreamEvent?.(event, from);
			},
		};
		const reply = await this.rig.send(messages, own, worst);
		const usage = tokenUsage(options.billed?.() ?? reply.usage);
		this.#requests.push(usage);
		this.waits.push(waited ?? Date.now() - start);
		this.reportsCache ||= usage.cacheRead + usage.cacheWrite > 0;
		if (promptTokens(usage) > 0) this.#tokens = Math.max(promptTokens(usage) + usage.output, this.#tokens);
		this.#haltIf(signal.aborted, "the check was ended");
		return reply;
	}

	/** Only a refusal is a verdict. Nothing is switched off because a server was busy. */
	erred(what: string, error: string): Outcome {
		return isRefusal(this.rig.provider, error)
			? { result: "fails", note: `${what} was refused`, error }
			: { result: "untested", note: `${what} got no answer`, error };
	}

	#haltIf(condition: boolean, why: string): void {
		if (!condition) return;
		this.#halt = why;
		throw new Untested(why);
	}
}
