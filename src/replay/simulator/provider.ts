/** One request from arrival to bill, whatever its wire format. */
import { randomBytes } from "node:crypto";
import { bill, misreported, NO_USAGE, type WritePrices } from "./billing.ts";
import { type CacheUsage, PromptCache } from "./cache.ts";
import { findModel } from "./catalog.ts";
import { Checkpoints } from "./checkpoints.ts";
import type { Answer, Call, Dialect, Pace, Reading } from "./dialect.ts";
import { Faults, rejectionFor } from "./faults.ts";
import { accountOf, Gateway, premiumRequests, routingMs } from "./gateway.ts";
import { LocalServer } from "./local-server.ts";
import { Misses } from "./misses.ts";
import { fitReply, type Output } from "./output.ts";
import { endMs, paceOf } from "./pace.ts";
import { type Block, isObject } from "./prefix.ts";
import { type Prompt, PromptReader } from "./prompt.ts";
import { invalid, Rejection } from "./rejection.ts";
import { sign } from "./signatures.ts";
import { countTokens } from "./tokens.ts";
import { type Delivery, type Incoming, jsonDelivery, SILENCE, streamDelivery } from "./transport.ts";
import type { Exchange, Fault, Reply, SimApi, SimRequest, SimulatorOptions, Switches } from "./types.ts";

/** OpenAI's smallest output cap. A request that asks for no more only wants its cache renewed. */
const REFRESH_CAP = 16;
const PLAIN_INPUT = { short: 1, long: 1 };

export interface Route {
	api: SimApi;
	dialect: Dialect;
	/** Where the URL names the model. */
	model?: string;
}

interface Job {
	call: Call;
	reading: Reading;
	prompt: Prompt;
	request: SimRequest;
}

/** What the cache gave a request, and how long it takes. */
interface Service {
	cached: CacheUsage;
	pace: Pace;
	writePrices?: WritePrices;
}

export class Provider {
	readonly ledger: Exchange[] = [];
	readonly faults = new Faults();
	readonly checkpoints = new Checkpoints();
	switches: Switches;
	#respond: SimulatorOptions["respond"];
	#gateway = new Gateway();
	#cache = new PromptCache();
	#local = new LocalServer();
	#misses = new Misses();
	#prompts = new PromptReader();
	#rethought = new Set<string | undefined>();
	/** By model and id: whether thinking came before the call. */
	#calls = new Map<string, boolean>();

	constructor(respond: SimulatorOptions["respond"], switches: Switches) {
		this.#respond = respond;
		this.switches = switches;
	}

	restart(): void {
		this.#cache = new PromptCache();
		this.#local.unload();
	}

	/** The caller reports with `end` when the response is over. */
	open(incoming: Incoming, route: Route): { delivery: Promise<Delivery>; end(aborted: boolean): void } {
		const exchange = openExchange(incoming.at, route.api);
		return {
			delivery: this.#handle(incoming, route, exchange),
			end: (aborted) => {
				Object.assign(exchange, { endedAt: Date.now(), aborted });
				this.#gateway.release(exchange);
				this.#local.release(exchange);
			},
		};
	}

	async #handle(incoming: Incoming, route: Route, exchange: Exchange): Promise<Delivery> {
		try {
			const job = this.#read(incoming, route, exchange);
			this.#gateway.admit(job.call, incoming.text, exchange);
			this.#validate(job);
			const strike = this.faults.take(job.request);
			exchange.fault = strike?.fault;
			if (exchange.fault === "hang") return unanswered(exchange);
			const rejection = exchange.fault && rejectionFor(exchange.fault, job.call, job.reading);
			if (rejection) throw rejection;
			return await this.#serve(job, route.dialect, exchange, strike?.multiple);
		} catch (error) {
			if (!(error instanceof Rejection)) {
				// The caller's script failed. The fetch rejects, and the ledger keeps the cause.
				Object.assign(exchange, { status: 0, error: String(error) });
				throw error;
			}
			Object.assign(exchange, { status: error.status, error: error.message, refused: error.refused });
			return errorDelivery(error, route.dialect);
		} finally {
			this.ledger.push(exchange);
			this.switches.onExchange?.(exchange);
		}
	}

	#read({ at, url, headers, text }: Incoming, { api, dialect, model: id }: Route, exchange: Exchange): Job {
		const { switches } = this;
		try {
			const body: unknown = JSON.parse(text);
			if (!isObject(body)) throw invalid("The body must be a JSON object.");
			exchange.model = id ?? String(body.model);
			const model = findModel(exchange.model, api, url, switches.models);
			const account = `${url.host} ${accountOf(headers, body, switches)}`;
			const thoughtBefore: Call["thoughtBefore"] = (callId) => this.#calls.get(`${model.id} ${callId}`) ?? false;
			const call = { at, api, url, headers, body, model, account, switches, thoughtBefore };
			const reading = dialect.read(call);
			const prompt = this.#prompts.read(reading.blocks, reading.thinking, switches, (text) =>
				this.checkpoints.find(text),
			);
			const request = viewOf(call, reading, prompt);
			Object.assign(exchange, { kind: request.kind, promptTokens: prompt.tokens });
			if (switches.keepRequests) exchange.request = request;
			return { call, reading, prompt, request };
		} catch (error) {
			// Dialects trust the shape of a body, so a wrong one surfaces here.
			throw error instanceof Rejection ? error : invalid(`The body is malformed: ${error}`);
		}
	}

	#validate({ call, reading, prompt }: Job): void {
		reading.validate(prompt.tokens, prompt.positions);
		if (reading.checkpoints) this.checkpoints.verify(prompt.items, reading.checkpoints, call);
		if (prompt.rejection) throw prompt.rejection;
	}

	async #serve(job: Job, dialect: Dialect, exchange: Exchange, multiple = 1): Promise<Delivery> {
		const { fault } = exchange;
		const broken = fault === "cut" || fault === "stream-error";
		const reply = broken ? {} : await this.#reply(job, fault);
		if (job.call.model.local && !(await this.#local.wait(exchange, job.call))) return unanswered(exchange);
		const answer = this.#answer(job, reply, fault);
		Object.assign(exchange, { usage: answer.usage, cost: answer.cost, droppedThinking: answer.dropped.length });
		exchange.premiumRequests = premiumRequests(job.call);
		this.#gateway.charge(answer.cost);
		for (const { id } of answer.toolCalls) this.#calls.set(`${job.call.model.id} ${id}`, answer.thinking !== undefined);

		exchange.misreported = misreported(answer.usage, multiple, job.call.switches.hidesCache);
		const usage = exchange.misreported ?? answer.usage;
		const wire = job.reading.render({
			...answer,
			usage,
			promptTokens: usage.input + usage.cacheRead + usage.cacheWrite,
		});
		if (broken) exchange.error = fault === "cut" ? "The stream was cut" : "Overloaded";
		if ("json" in wire) {
			const json = JSON.stringify(wire.json);
			return jsonDelivery(200, broken ? json.slice(0, json.length / 2) : json, answer.pace);
		}
		if (!broken) return streamDelivery(wire, answer.pace);
		const overloaded = new Rejection(529, "Overloaded", { code: "server_is_overloaded" });
		return streamDelivery({ ...wire, content: [], closing: fault === "cut" ? [] : [dialect.errorEvent(overloaded)] });
	}

	async #reply({ call, prompt, request }: Job, fault?: Fault): Promise<Reply & { checkpoint?: string }> {
		if (request.kind === "reply") return this.#respond(request);
		if (request.kind === "refresh") return { text: ".", stop: "length", outputTokens: request.maxTokens };
		const { encrypted, tokens } = this.checkpoints.issue(prompt, call);
		const checkpoint = fault === "empty-checkpoint" ? undefined : encrypted;
		return { checkpoint, outputTokens: tokens, latencyMs: call.switches.checkpointLatencyMs };
	}

	#answer(job: Job, reply: Reply & { checkpoint?: string }, fault?: Fault): Answer {
		const { call, reading, prompt, request } = job;
		const { model, switches } = call;
		const { checkpoint } = reply;
		const id = randomBytes(12).toString("hex");
		const room = { cap: reading.maxTokens ?? model.maxTokens, window: model.contextWindow - prompt.tokens };
		const fitted = fitReply(reply, id, room, switches);
		const { text, thinking, toolCalls, stop, tokens } = fitted;
		const service = this.#locally(job, fitted, fault) ?? this.#hosted(job, paceOf(reply), fault);
		const { cached, pace, writePrices = PLAIN_INPUT } = service;
		const output = tokens + (request.kind === "reply" ? this.#rethink(prompt.dropped, switches) : 0);
		const usage = { input: prompt.tokens - cached.cacheRead - cached.cacheWrite, ...cached, output };
		return {
			id,
			kind: request.kind,
			text,
			thinking: thinking ? { text: thinking, signature: sign(thinking, prompt.binding) } : undefined,
			toolCalls,
			checkpoint,
			stop,
			usage,
			promptTokens: prompt.tokens,
			promptHash: prompt.positions.at(-1)?.hash ?? "",
			cost: bill(usage, model.cost, writePrices),
			dropped: prompt.dropped,
			pace,
			endsAt: call.at + endMs(pace),
		};
	}

	#hosted({ call, reading, prompt, request }: Job, pace: Pace, fault?: Fault): Service {
		const { at, model, switches } = call;
		const rule = reading.cacheRule(prompt.positions);
		const { missSeed } = switches;
		const unlucky = missSeed !== undefined && this.#misses.strikes(request, rule.missRate ?? 0, missSeed);
		const cached = this.#cache.visit(prompt.positions, rule, {
			owner: `${call.account} ${model.id}`,
			at,
			readableAt: at + pace.firstByteMs,
			miss: unlucky || fault === "cache-miss",
			maxLifetimeMs: routingMs(call),
			downgrade: fault === "downgrade",
			switches,
		});
		return { cached, pace, writePrices: rule.writePrices };
	}

	#locally({ call: { model, body }, prompt }: Job, output: Output, fault?: Fault): Service | undefined {
		if (!model.local) return undefined;
		const isCold = fault === "cache-miss" || body.cache_prompt === false;
		const { cacheRead, ...times } = this.#local.work(prompt, output, model.local, isCold);
		return { cached: { cacheRead, cacheWrite: 0, cacheWriteLong: 0 }, pace: paceOf(times) };
	}

	/** The output spent on reasoning again, the first time that a block is dropped. */
	#rethink(dropped: Block[], switches: Switches): number {
		if (switches.rethinkShare === 0) return 0;
		const fresh = dropped.filter(({ signature }) => !this.#rethought.has(signature));
		for (const { signature } of fresh) this.#rethought.add(signature);
		return Math.round(switches.rethinkShare * fresh.reduce((sum, { text }) => sum + countTokens(text, switches), 0));
	}
}

function openExchange(at: number, api: SimApi): Exchange {
	const unbilled = { usage: NO_USAGE, promptTokens: 0, cost: 0, premiumRequests: 0, droppedThinking: 0 };
	return { at, api, model: "", kind: "reply", status: 200, refused: false, ...unbilled };
}

function unanswered(exchange: Exchange): Delivery {
	Object.assign(exchange, { status: 0, error: "No response" });
	return SILENCE;
}

function errorDelivery(rejection: Rejection, dialect: Dialect): Delivery {
	const delivery = jsonDelivery(rejection.status, JSON.stringify(dialect.errorBody(rejection)));
	// A rate limit passes in a moment. A spent quota does not, and names no time.
	if (rejection.code === "rate_limit_exceeded") delivery.headers["retry-after"] = "1";
	return delivery;
}

function viewOf({ api, model, url, headers }: Call, reading: Reading, { items, tokens }: Prompt): SimRequest {
	const { body, maxTokens, wantsCheckpoint } = reading;
	const isRefresh = maxTokens !== undefined && maxTokens <= REFRESH_CAP;
	const kind = isRefresh ? "refresh" : "reply";
	return {
		api,
		model: model.id,
		url: url.href,
		headers,
		body,
		kind: wantsCheckpoint ? "checkpoint" : kind,
		maxTokens,
		toolNames: [...new Set(items.filter((item) => item.kind === "tool").flatMap(({ name }) => name ?? []))],
		items,
		lastUserText: items.findLast((item) => item.role === "user" && item.kind === "text")?.text ?? "",
		contains: (text) => items.some((item) => item.text.includes(text)),
		promptTokens: tokens,
	};
}
