/** Requests of our own, beside the session's. They go through Pi's registry, so its serializer and auth apply. */

import type { AssistantMessage, Context, Message, ProviderHeaders, Usage } from "@earendil-works/pi-ai";
import { PI_ATTRIBUTION } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { VERSION } from "@earendil-works/pi-coding-agent";
import { type Charge, chargeFor, type Order } from "../ledger/charge.ts";
import { type Patience, patienceWith } from "../policy/index.ts";
import type { SendOptions } from "../providers/index.ts";
import type { Profile } from "../session/profile.ts";
import type { Backstage } from "./backstage.ts";
import { SessionHeaders } from "./headers.ts";

/** Pi's own words, which a request must repeat to hit the cache. */
const BLOCKED_IMAGE = "Image reading is disabled.";

/** As Pi names itself in the session's own requests. Some gateways route and bill by it. */
const IDENTITY = { version: VERSION, client: "pi-coding-agent", attribution: PI_ATTRIBUTION };

export interface SideRequest extends Omit<Order, "terms"> {
	profile: Profile;
	context: Context;
	options: SendOptions;
	/** Its answer comes whole, with nothing before it that Pi passes on. */
	isSilent?: boolean;
}

interface Flight {
	kind: Order["kind"];
	patience: Patience;
	/** When it went out or last streamed something. */
	heardAt: number;
	started: boolean;
	/** Ends it, and settles it with what is known so far. */
	cutOff(): void;
}

export class SideRequests {
	readonly headers: SessionHeaders;
	readonly #registry: ExtensionContext["modelRegistry"];
	readonly #backstage: Backstage;
	readonly #charged: (charge: Charge) => void;
	readonly #flights = new Set<Flight>();

	/** `charged` hears once of each request, however it ends. */
	constructor(registry: ExtensionContext["modelRegistry"], backstage: Backstage, charged: (charge: Charge) => void) {
		this.#registry = registry;
		this.#backstage = backstage;
		this.#charged = charged;
		this.headers = new SessionHeaders(registry);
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
		const { sessionManager, thinkingLevel } = this.#backstage.session;
		const reasoning = thinkingLevel === "off" ? undefined : thinkingLevel;
		const session = { sessionId: sessionManager.getSessionId(), reasoning, thinkingBudgets };
		return {
			...request,
			context: images?.blockImages ? { ...context, messages: context.messages.map(withoutImages) } : context,
			options: { ...session, ...profile.provider.sideOptions, ...options },
		};
	}

	/** The one place where we send. It gives up on silence, never on length, and the ledger has its charge however it ends. */
	async send(request: SideRequest): Promise<{ reply: AssistantMessage; cost: number; isEstimated: boolean }> {
		const { profile, context, options, expected, kind, isSilent } = request;
		let charge: Charge | undefined;
		const settle = (known: Usage | undefined, isWhole: boolean): Charge => {
			if (charge) return charge;
			charge = chargeFor({ ...request, terms: profile }, options.billed?.() ?? known, isWhole);
			this.#charged(charge);
			return charge;
		};
		const end = new AbortController();
		const signal = AbortSignal.any([end.signal, ...(options.signal ? [options.signal] : [])]);
		let sent = false;
		let usage: Usage | undefined;
		let silentFor: number | undefined;
		let timer: ReturnType<typeof setTimeout> | undefined;

		const flight: Flight = {
			kind,
			patience: patienceWith(profile.learned, profile.tariff, expected, isSilent),
			heardAt: Date.now(),
			started: false,
			cutOff() {
				settle(usage, !sent);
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
			const stream = this.#registry.streamSimple(profile.model, context, {
				// The statechart bounds retries, so the adapter makes none.
				maxRetries: 0,
				identity: IDENTITY,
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
				// Any event shows that the provider is there, though it may add nothing to the reply.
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
			const { cost, estimated } = settle(reply.usage, !sent || !signal.aborted || reply.stopReason === "stop");
			return {
				reply: silentFor ? { ...reply, errorMessage: `no answer in ${Math.round(silentFor)} s` } : reply,
				cost,
				isEstimated: estimated !== undefined,
			};
		} finally {
			clearTimeout(timer);
			this.#flights.delete(flight);
			// pi-claude-bridge holds on to a query until it is aborted.
			flight.cutOff();
		}
	}

	/** Hooks take a payload to be for the selected model. They would add its provider's fields to another's request. */
	async #hooked(payload: unknown, { model }: Profile): Promise<unknown> {
		const selected = this.#backstage.session.model;
		return model.provider === selected?.provider && model.api === selected.api
			? this.#backstage.hook(payload)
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
