/** Stand-ins for what the simulator does not speak: a provider's own API, and Codex's socket. */
import { streamSimple } from "@earendil-works/pi-ai/api/anthropic-messages";
import { onTestFinished, vi } from "vitest";

const MODEL = {
	id: "claude-sonnet-4-6",
	name: "Sonnet",
	reasoning: false,
	input: ["text"],
	contextWindow: 200_000,
	maxTokens: 64_000,
};

/**
 * An extension that registers a provider with an API of its own, which shows Pi no payload. It forwards each call to
 * the simulator, with the options that `route` returns.
 */
export function customApi(api, { route = () => ({}), ...traits }) {
	const forward = (model, context, options) => {
		const upstream = { ...model, api: "anthropic-messages" };
		const { apiKey, signal, maxTokens } = options;
		return streamSimple(upstream, context, { apiKey, signal, maxTokens, ...route(options, context) });
	};
	const models = [{ ...MODEL, ...traits }];
	const config = { api, baseUrl: "https://upstream.example", apiKey: "simulated", models, streamSimple: forward };
	return { model: `${api}/${MODEL.id}`, before: [(pi) => pi.registerProvider(api, config)] };
}

const COST = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

/** The options of a scenario on an API for which no prefix can be proven. */
export const NO_PROOF = customApi("acme", { cost: COST });
export const WIDE_NO_PROOF = customApi("acme", { cost: COST, contextWindow: 1_000_000 });

/** Replaces the global WebSocket with Codex's protocol over the simulator, and returns the sockets that get opened. */
export function stubCodexSocket(simulator) {
	const sockets = [];
	class Socket extends EventTarget {
		readyState = 1;
		frames = [];
		/** As on the server, only the socket's last response can be continued. */
		last = undefined;

		constructor(url, { headers }) {
			super();
			this.url = url.replace("wss:", "https:");
			this.headers = headers;
			sockets.push(this);
			setImmediate(() => this.dispatchEvent(new Event("open")));
		}

		async send(data) {
			this.frames.push(JSON.parse(data));
			const { type: _, previous_response_id: previous, ...body } = JSON.parse(data);
			const emit = (event) => this.dispatchEvent(new MessageEvent("message", { data: JSON.stringify(event) }));
			if (previous && previous !== this.last?.id) return emit({ type: "error", code: "previous_response_not_found" });
			const input = [...(previous ? this.last.items : []), ...body.input];
			const request = { method: "POST", headers: this.headers, body: JSON.stringify({ ...body, input }) };
			const response = await simulator.fetch(this.url, request);
			if (!response.ok) return emit({ type: "error", status: response.status, ...(await response.json()) });
			const events = [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, event]) => JSON.parse(event));
			const { id, output } = events.at(-1).response;
			this.last = { id, items: [...input, ...output] };
			events.forEach(emit);
		}

		close() {
			this.readyState = 3;
		}
	}
	vi.stubGlobal("WebSocket", Socket);
	onTestFinished(() => vi.unstubAllGlobals());
	return sockets;
}
