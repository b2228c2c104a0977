/** Serves a `fetch` function on the loopback interface. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { SimServer } from "./types.ts";

/** Every server gives this name to the simulator, so that caches and checkpoints do not depend on the port. */
const ORIGIN = "http://127.0.0.1";

export async function serve(handler: typeof fetch): Promise<SimServer> {
	const server = createServer((request, response) => {
		relay(handler, request, response).catch(() => response.destroy());
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	return {
		url: `${ORIGIN}:${(server.address() as AddressInfo).port}`,
		async close() {
			server.close().closeAllConnections();
			await once(server, "close");
		},
	};
}

async function relay(handler: typeof fetch, request: IncomingMessage, response: ServerResponse): Promise<void> {
	const gone = new AbortController();
	response.on("close", () => gone.abort());
	const result = await handler(ORIGIN + request.url, {
		method: request.method,
		headers: Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)]),
		body: new Uint8Array(await buffer(request)),
		signal: gone.signal,
	});
	response.writeHead(result.status, Object.fromEntries(result.headers)).flushHeaders();
	for await (const chunk of result.body ?? []) response.write(chunk);
	response.end();
}
