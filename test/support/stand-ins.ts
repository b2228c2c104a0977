/** Stand-ins for what the simulator does not speak: a provider's own API, Codex's socket and Bedrock's stream. */
import { once } from "node:events";
import { createServer } from "node:http";
import { devNull } from "node:os";
import { json } from "node:stream/consumers";
import { crc32 } from "node:zlib";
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
export function customApi(api, { cost, route = () => ({}) }) {
	const forward = (model, context, options) => {
		const upstream = { ...model, api: "anthropic-messages" };
		const { apiKey, signal, maxTokens } = options;
		return streamSimple(upstream, context, { apiKey, signal, maxTokens, ...route(options, context) });
	};
	const models = [{ ...MODEL, cost }];
	const config = { api, baseUrl: "https://upstream.example", apiKey: "simulated", models, streamSimple: forward };
	return { model: `${api}/${MODEL.id}`, before: [(pi) => pi.registerProvider(api, config)] };
}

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

function uint(bytes, value) {
	const buffer = Buffer.alloc(bytes);
	buffer.writeUIntBE(value, 0, bytes);
	return buffer;
}

/** One message of AWS's event stream: lengths, string headers and a JSON payload, with two checksums. */
function eventFrame(type, event) {
	const STRING = 7;
	const fields = Object.entries({ ":message-type": "event", ":event-type": type }).flatMap(([name, value]) => [
		uint(1, name.length),
		Buffer.from(name),
		uint(1, STRING),
		uint(2, value.length),
		Buffer.from(value),
	]);
	const checked = (...parts) => Buffer.concat([...parts, uint(4, crc32(Buffer.concat(parts)))]);
	const headers = Buffer.concat(fields);
	const payload = Buffer.from(JSON.stringify(event));
	return checked(checked(uint(4, 16 + headers.length + payload.length), uint(4, headers.length)), headers, payload);
}

function converseEvents({ text, toolCalls = [] }, body, serial) {
	const calls = toolCalls.flatMap(({ name, arguments: input }, index) => {
		const contentBlockIndex = index + 1;
		return [
			["contentBlockStart", { contentBlockIndex, start: { toolUse: { toolUseId: `call_${serial}_${index}`, name } } }],
			["contentBlockDelta", { contentBlockIndex, delta: { toolUse: { input: JSON.stringify(input) } } }],
			["contentBlockStop", { contentBlockIndex }],
		];
	});
	const inputTokens = Math.round(JSON.stringify(body).length / 3.2);
	return [
		["messageStart", { role: "assistant" }],
		["contentBlockDelta", { contentBlockIndex: 0, delta: { text } }],
		["contentBlockStop", { contentBlockIndex: 0 }],
		...calls,
		["messageStop", { stopReason: calls.length > 0 ? "tool_use" : "end_turn" }],
		["metadata", { usage: { inputTokens, outputTokens: 20, totalTokens: inputTokens + 20 } }],
	];
}

/** Bedrock's ConverseStream on 127.0.0.1, without a cache. `respond` takes a body and gives the simulator's `Reply`. */
export async function serveBedrock(respond) {
	const bodies = [];
	const server = createServer(async (request, response) => {
		const body = await json(request);
		const events = converseEvents(respond(body), body, bodies.push(body));
		response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" });
		response.end(Buffer.concat(events.map(([type, event]) => eventFrame(type, event))));
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	onTestFinished(() => server.close().closeAllConnections());
	const options = {
		model: "amazon-bedrock/us.anthropic.claude-opus-5-5",
		models: { providers: { "amazon-bedrock": { baseUrl: `http://127.0.0.1:${server.address().port}` } } },
		// The SDK is to look for no credentials and no proxy.
		env: {
			AWS_BEDROCK_SKIP_AUTH: "1",
			AWS_BEDROCK_FORCE_HTTP1: "1",
			AWS_EC2_METADATA_DISABLED: "true",
			AWS_CONFIG_FILE: devNull,
			AWS_SHARED_CREDENTIALS_FILE: devNull,
			AWS_PROFILE: undefined,
			AWS_REGION: "us-east-1",
			NO_PROXY: "127.0.0.1",
			no_proxy: "127.0.0.1",
		},
	};
	return { bodies, options };
}
