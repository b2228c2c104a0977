/** Bytes and time: reads a `fetch` call, and delivers a response at the provider's pace. */
import { zstdDecompressSync } from "node:zlib";
import type { Json } from "./types.ts";

export interface Incoming {
	at: number;
	url: URL;
	headers: Record<string, string>;
	text: string;
}

export interface Delivery {
	status: number;
	headers: Record<string, string>;
	body: string;
	latencyMs: number;
}

/** Providers send their headers within about a second, however long the answer takes. */
const MAX_FIRST_BYTE_MS = 1000;

export function firstByteMs(latencyMs: number): number {
	return Math.min(latencyMs, MAX_FIRST_BYTE_MS);
}

export function jsonDelivery(status: number, json: Json, latencyMs = 0): Delivery {
	const retry: Delivery["headers"] = status === 429 ? { "retry-after": "1" } : {};
	return { status, headers: { "content-type": "application/json", ...retry }, body: JSON.stringify(json), latencyMs };
}

export function streamDelivery(wire: { events: string[]; headers?: Delivery["headers"] }, latencyMs: number): Delivery {
	const headers = { "content-type": "text/event-stream", ...wire.headers };
	return { status: 200, headers, body: wire.events.join(""), latencyMs };
}

export async function receive(input: RequestInfo | URL, init: RequestInit | undefined): Promise<Incoming> {
	const at = Date.now();
	const request = input instanceof Request ? input : undefined;
	const url = new URL(request?.url ?? String(input));
	const headers = Object.fromEntries(new Headers(init?.headers ?? request?.headers));
	const body = init?.body ?? request?.body;
	// Encoding megabytes only to decode them again would double the cost of a request.
	if (typeof body === "string") return { at, url, headers, text: body };
	const bytes = Buffer.from(await new Response(body).arrayBuffer());
	const decoded = headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes;
	return { at, url, headers, text: decoded.toString() };
}

export async function deliver(pending: Promise<Delivery | "hang">, signal: AbortSignal | undefined): Promise<Response> {
	const delivery = await unlessAborted(pending, signal);
	if (delivery === "hang") return unlessAborted(new Promise<never>(() => {}), signal);
	const { status, headers, body, latencyMs } = delivery;
	if (latencyMs <= 0) return new Response(body, { status, headers });

	const headersMs = firstByteMs(latencyMs);
	await sleep(headersMs, signal);
	const cancelled = new AbortController();
	const stream = new ReadableStream<Uint8Array>({
		async start(controller) {
			await sleep(latencyMs - headersMs, signal ? AbortSignal.any([signal, cancelled.signal]) : cancelled.signal);
			controller.enqueue(new TextEncoder().encode(body));
			controller.close();
		},
		cancel: () => cancelled.abort(),
	});
	return new Response(stream, { status, headers });
}

/** Uses the global `setTimeout`, which a fake clock replaces, rather than `node:timers/promises`. */
async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
	if (ms <= 0) return;
	const { promise, resolve } = Promise.withResolvers<void>();
	const timer = setTimeout(resolve, ms);
	await unlessAborted(promise, signal).finally(() => clearTimeout(timer));
}

function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
	if (!signal) return promise;
	return new Promise((resolve, reject) => {
		const abort = (): void => reject(signal.reason);
		if (signal.aborted) abort();
		signal.addEventListener("abort", abort, { once: true });
		promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
	});
}
