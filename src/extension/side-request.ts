/** Requests of our own, beside the session's. They go through Pi's registry, so its serializer and auth apply. */
import type { AssistantMessage, Context, Message, ProviderHeaders, Usage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Profile } from "../engine/profile.ts";
import type { Grant, Ledger, Order } from "../ledger/ledger.ts";
import { type Patience, patienceWith } from "../policy/index.ts";
import type { SendOptions } from "../providers/index.ts";
import { SessionHeaders } from "./headers.ts";
import type { Neighbours } from "./neighbours.ts";

/** Pi's own words, which a request must repeat to hit the cache. */
const BLOCKED_IMAGE = "Image reading is disabled.";

export interface SideRequest extends Omit<Order, "terms"> {
	profile: Profile;
	context: Context;
	options: SendOptions;
}

interface Flight {
	kind: Grant["quote"]["kind"];
	patience: Patience;
	/** When it went out or last streamed something. */
	heardAt: number;
	started: boolean;
	/** Ends it, and settles it with what is known so far. */
	cutOff(): void;
}

export class SideRequests {
	readonly headers: SessionHeaders;
	readonly #ctx: ExtensionContext;
	readonly #ledger: Ledger;
	readonly #neighbours: Neighbours;
	readonly #flights = new Set<Flight>();

	constructor(ctx: ExtensionContext, ledger: Ledger, neighbours: Neighbours) {
		this.#ctx = ctx;
		this.#ledger = ledger;
		this.#neighbours = neighbours;
		this.headers = new SessionHeaders(ctx.modelRegistry);
	}

	inFlight(): { stalled: boolean }[] {
		return [...this.#flights].map(({ patience, heardAt, started }) => ({
			stalled: Date.now() - heardAt > 1000 * (started ? patience.stalled.between : patience.stalled.first),
		}));
	}

	cutOff(kind?: Flight["kind"]): void {
		for (const flight of this.#flights) if (!kind || flight.kind === kind) flight.cutOff();
	}

	/** The request with the session's own id and thinking level, on which a cache hit depends. */
	asSession(request: SideRequest): SideRequest {
		const { profile, context, options } = request;
		const { thinkingBudgets, images } = profile.piSettings;
		const { sessionManager, thinkingLevel } = this.#ctx;
		const reasoning = thinkingLevel === "off" ? undefined : thinkingLevel;
		const session = { sessionId: sessionManager.getSessionId(), reasoning, thinkingBudgets };
		return {
			...request,
			context: images?.blockImages ? { ...context, messages: context.messages.map(withoutImages) } : context,
			options: { ...session, ...profile.provider.sideOptions, ...options },
		};
	}

	/** The one place where we send. It gives up on silence, never on length, and the ledger has its charge however it ends. */
	async send(grant: Grant, { profile, context, options, tier, expected }: SideRequest): Promise<AssistantMessage> {
		const settle = this.#ledger.admit(grant, { terms: profile, tier, expected });
		const end = new AbortController();
		const signal = AbortSignal.any([end.signal, ...(options.signal ? [options.signal] : [])]);
		let sent = false;
		let usage: Usage | undefined;
		let silentFor: number | undefined;
		let timer: ReturnType<typeof setTimeout> | undefined;

		const flight: Flight = {
			kind: grant.quote.kind,
			patience: patienceWith(profile.learned, profile.tariff, expected),
			heardAt: Date.now(),
			started: false,
			cutOff() {
				settle({ usage: options.billed?.() ?? usage, whole: !sent });
				end.abort();
			},
		};
		const listen = (started: boolean): void => {
			const seconds = started ? flight.patience.dead.between : flight.patience.dead.first;
			Object.assign(flight, { heardAt: Date.now(), started });
			clearTimeout(timer);
			timer = setTimeout(() => {
				silentFor = seconds;
				end.abort();
			}, seconds * 1000).unref();
		};

		this.#flights.add(flight);
		listen(false);
		try {
			const ours = { ...options.headers, ...profile.provider.sideHeaders };
			const stream = this.#ctx.modelRegistry.streamSimple(profile.model, context, {
				// The statechart bounds retries, so the adapter makes none.
				maxRetries: 0,
				...options,
				signal,
				headers: ours,
				transformHeaders: (fresh: ProviderHeaders) => this.headers.addTo(fresh, profile.model, ours),
				onPayload: async (built, model) => {
					const payload = await this.#hooked(built, profile);
					const changed = (await options.onPayload?.(payload, model)) ?? payload;
					sent = !signal.aborted;
					return changed;
				},
				// A provider's pings show that it is there, though they add nothing to the reply.
				onProviderStreamEvent(event, model) {
					listen(true);
					return options.onProviderStreamEvent?.(event, model);
				},
			});
			for await (const event of stream) {
				if (!("partial" in event)) continue;
				usage = event.partial.usage;
				sent ||= event.type !== "start";
				if (event.type !== "start") listen(true);
			}
			const reply = await stream.result();
			const whole = !sent || !signal.aborted || reply.stopReason === "stop";
			settle({ usage: options.billed?.() ?? reply.usage, whole });
			return silentFor ? { ...reply, errorMessage: `no answer in ${Math.round(silentFor)} s` } : reply;
		} finally {
			clearTimeout(timer);
			this.#flights.delete(flight);
			// pi-claude-bridge holds on to a query until it is aborted.
			flight.cutOff();
		}
	}

	/** Hooks take a payload to be for the selected model. They would add its provider's fields to another's request. */
	async #hooked(payload: unknown, { model }: Profile): Promise<unknown> {
		const selected = this.#ctx.model;
		return model.provider === selected?.provider && model.api === selected.api
			? this.#neighbours.hook(payload)
			: payload;
	}
}

/** Pi puts one note in the place of each run of blocked images, but only in the session's own requests. */
function withoutImages(message: Message): Message {
	if ((message.role !== "user" && message.role !== "toolResult") || typeof message.content === "string") return message;
	const content = message.content.flatMap((block, index, blocks) => {
		if (block.type !== "image") return block;
		return blocks[index - 1]?.type === "image" ? [] : { type: "text" as const, text: BLOCKED_IMAGE };
	});
	return { ...message, content };
}
