/** Serves a `fetch` function to clients that do not call it: on the loopback interface, or behind Node's HTTP agents. */
import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { Agent as SecureAgent } from "node:https";
import type { AddressInfo } from "node:net";
import { type Duplex, duplexPair } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { SimServer } from "./types.ts";

/** Every server gives this name to the simulator, so that caches and checkpoints do not depend on the port. */
const ORIGIN = "http://127.0.0.1";
const LOOPBACK = new Set(["127.0.0.1", "::1", "localhost"]);

export async function serve(handler: typeof fetch): Promise<SimServer> {
	const server = serverFor(handler, () => ORIGIN);
	await once(server.listen(0, "127.0.0.1"), "listening");
	return {
		url: `${ORIGIN}:${(server.address() as AddressInfo).port}`,
		async close() {
			server.close().closeAllConnections();
			await once(server, "close");
		},
	};
}

/**
 * Leads `node:http` and `node:https`, which the AWS SDK uses, to the handler for every host but this machine.
 * The connections are streams in memory, so a virtual clock sees all of their work. Returns the function that undoes it.
 */
export function takeOverAgents(handler: typeof fetch): () => void {
	const server = serverFor(handler, ({ headers }) => `https://${headers.host}`);
	const undo = [Agent.prototype, SecureAgent.prototype].map((agent) => {
		const { createConnection } = agent;
		agent.createConnection = function (options, callback) {
			return LOOPBACK.has(options.host ?? "") ? createConnection.call(this, options, callback) : connect(server);
		};
		return () => Object.assign(agent, { createConnection });
	});
	return () => {
		for (const restore of undo) restore();
	};
}

function connect(server: Server): Duplex {
	const [client, served] = duplexPair();
	client.once("close", () => served.destroy());
	served.once("close", () => served.writableEnded || client.destroy());
	server.emit("connection", served);
	return client;
}

function serverFor(handler: typeof fetch, originOf: (request: IncomingMessage) => string): Server {
	return createServer((request, response) => {
		relay(handler, originOf(request), request, response).catch(() => response.destroy());
	});
}

async function relay(
	handler: typeof fetch,
	origin: string,
	request: IncomingMessage,
	response: ServerResponse,
): Promise<void> {
	const gone = new AbortController();
	response.on("close", () => gone.abort());
	const result = await handler(origin + request.url, {
		method: request.method,
		headers: Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)]),
		body: new Uint8Array(await buffer(request)),
		signal: gone.signal,
	});
	// The header would hold the real date, and a stream in memory cannot be kept alive as a socket is.
	response.sendDate = false;
	response.writeHead(result.status, { ...Object.fromEntries(result.headers), connection: "close" }).flushHeaders();
	for await (const chunk of result.body ?? []) response.write(chunk);
	response.end();
}
