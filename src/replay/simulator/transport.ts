/** Bytes and time: reads a `fetch` call, and delivers a response at the provider's pace. */
import { setMaxListeners } from "node:events";
import { zstdDecompressSync } from "node:zlib";
import type { Pace, Stream } from "./dialect.ts";
import { AT_ONCE, type Chunk, endMs, schedule } from "./pace.ts";

export interface Incoming {
	at: number;
	url: URL;
	headers: Record<string, string>;
	text: string;
}

export interface Delivery {
	status: number;
	headers: Record<string, string>;
	firstByteMs: number;
	chunks: Chunk[];
}

/** A connection that stays silent until the client gives up. */
export const SILENCE: Delivery = { status: 200, headers: {}, firstByteMs: Number.POSITIVE_INFINITY, chunks: [] };

export function jsonDelivery(status: number, json: string, pace: Pace = AT_ONCE): Delivery {
	const chunks = [{ atMs: endMs(pace), frames: [json] }];
	return { status, headers: { "content-type": "application/json" }, firstByteMs: pace.firstByteMs, chunks };
}

export function streamDelivery(stream: Stream, pace: Pace = AT_ONCE): Delivery {
	const headers = { "content-type": "text/event-stream", ...stream.headers };
	return { status: 200, headers, firstByteMs: pace.firstByteMs, chunks: schedule(stream, pace) };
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

/** Calls `end` once, as soon as the last byte is sent or the client gives up. */
export async function deliver(
	pending: Promise<Delivery>,
	clientSignal: AbortSignal | undefined,
	end: (aborted: boolean) => void,
): Promise<Response> {
	const connection = new AbortController();
	const { signal } = connection;
	// Each piece of a long response listens.
	setMaxListeners(0, signal);
	const close = (aborted: boolean, reason?: unknown): void => {
		if (signal.aborted) return;
		connection.abort(reason ?? "closed");
		end(aborted);
	};
	if (clientSignal?.aborted) close(true, clientSignal.reason);
	else clientSignal?.addEventListener("abort", () => close(true, clientSignal.reason), { signal });

	const { status, headers, firstByteMs, chunks } = await unlessAborted(pending, signal).catch((error) => {
		close(false);
		throw error;
	});
	await sleep(firstByteMs, signal);
	const send = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
		// Every timer is set now, so that a response that ends together with later work still ends first.
		const pieces = chunks.map(async ({ atMs, frames }) => {
			await sleep(atMs - firstByteMs, signal);
			controller.enqueue(Buffer.concat(frames.map((frame) => Buffer.from(frame))));
		});
		await Promise.all(pieces);
		close(false);
		controller.close();
	};
	return new Response(new ReadableStream({ start: send, cancel: () => close(true) }), { status, headers });
}

/** Uses the global `setTimeout`, which a fake clock replaces, rather than `node:timers/promises`. */
async function sleep(ms: number, signal: AbortSignal): Promise<void> {
	if (ms <= 0) return;
	const { promise, resolve } = Promise.withResolvers<void>();
	const timer = Number.isFinite(ms) ? setTimeout(resolve, ms) : undefined;
	await unlessAborted(promise, signal).finally(() => clearTimeout(timer));
}

function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
	return new Promise((resolve, reject) => {
		const abort = (): void => reject(signal.reason);
		if (signal.aborted) abort();
		signal.addEventListener("abort", abort, { once: true });
		promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
	});
}
