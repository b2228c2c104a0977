/** Serves the inspector for a running session, to this machine only. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { LogRecord } from "../machine/index.ts";
import { renderPage } from "./page.ts";
import { STREAM_PATH, type StreamEvents } from "./page-data.ts";

const LOOPBACK = "127.0.0.1";
/** A page that has stopped reading must not fill Pi's memory. It is dropped, and catches up when it reconnects. */
const MAX_UNSENT_BYTES = 32 * 1024 * 1024;

const HEADERS = {
	"cache-control": "no-store",
	"referrer-policy": "no-referrer",
	"x-content-type-options": "nosniff",
	"x-frame-options": "DENY",
};

export interface LiveSource {
	title: string;
	records(): readonly LogRecord[];
	/** Returns the function that ends the subscription. */
	subscribe(listener: (record: LogRecord) => void): () => void;
}

export interface Inspector {
	url: string;
	close(): Promise<void>;
}

function send<Name extends keyof StreamEvents>(stream: ServerResponse, name: Name, data: StreamEvents[Name]): void {
	if (stream.writableLength > MAX_UNSENT_BYTES) stream.destroy();
	else stream.write(`event: ${name}\ndata: ${JSON.stringify(data)}\n\n`);
}

function answer(response: ServerResponse, status: number, body: string, type = "text/plain"): void {
	response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
}

/** Neither the server nor its connections keep the process alive. */
export async function serveInspector(source: LiveSource): Promise<Inspector> {
	const server = createServer().on("connection", (socket) => socket.unref());
	await once(server.listen(0, LOOPBACK), "listening");
	// A connection that cannot be accepted is the browser's to retry, and no reason to end Pi.
	server.unref().on("error", () => {});

	const host = `${LOOPBACK}:${(server.address() as AddressInfo).port}`;
	const path = `/${randomBytes(24).toString("base64url")}/`;
	const streams = new Set<ServerResponse>();
	const unsubscribe = source.subscribe((record) => {
		for (const stream of streams) send(stream, "record", record);
	});

	function openStream(response: ServerResponse): void {
		const records = source.records();
		response.writeHead(200, { ...HEADERS, "content-type": "text/event-stream" });
		send(response, "snapshot", records);
		streams.add(response.on("close", () => streams.delete(response)));
	}

	function route({ headers, method, url }: IncomingMessage, response: ServerResponse): void {
		// A web page can point a name of its own at this machine, but it cannot forge the Host header.
		if (headers.host !== host) answer(response, 403, `Expected the host ${host}`);
		else if (method !== "GET") answer(response, 405, "Only GET is served");
		else if (url === path + STREAM_PATH) openStream(response);
		else if (url !== path) answer(response, 404, "Not found");
		else answer(response, 200, renderPage({ title: source.title, records: [], live: true }), "text/html");
	}

	server.on("request", (request, response) => {
		try {
			route(request, response);
		} catch (error) {
			if (response.headersSent) response.destroy();
			else answer(response, 500, String(error));
		}
	});

	async function close(): Promise<void> {
		unsubscribe();
		for (const stream of streams) {
			send(stream, "end", null);
			stream.end();
		}
		const closed = once(server.close(), "close");
		server.closeAllConnections();
		await closed;
	}

	let closing: Promise<void> | undefined;
	return { url: `http://${host}${path}`, close: () => (closing ??= close()) };
}
