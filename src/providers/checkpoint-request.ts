// What every request for a checkpoint has: a time limit, an official endpoint, and errors that are safe to show.
import { redact } from "./quote.ts";
import type { CheckpointRequest, Compaction, Endpoint } from "./types.ts";

/** Several times what a summary takes. Whoever waits has the text summary by then. */
const TIMEOUT_SECONDS = 180;
const ERROR_CHARS = 300;

/** Never rejects. */
export async function guarded(
	request: CheckpointRequest,
	endpoint: Endpoint,
	compact: (request: CheckpointRequest) => Promise<Compaction>,
): Promise<Compaction> {
	const guard = new AbortController();
	const timer = setTimeout(() => guard.abort(`no answer in ${TIMEOUT_SECONDS} seconds`), TIMEOUT_SECONDS * 1000);
	const signal = AbortSignal.any(request.signal ? [guard.signal, request.signal] : [guard.signal]);
	const send: CheckpointRequest["send"] = (context, options) =>
		request.send(context, {
			...options,
			signal,
			transport: "sse",
			disableContinuation: true,
			maxRetries: 0,
			async fetch(target, init) {
				const url = new URL(target instanceof Request ? target.url : target);
				if (!endpoint.isOfficial(url.href)) guard.abort(`${url.host} is not an official endpoint`);
				guard.signal.throwIfAborted();
				return (options.fetch ?? fetch)(target, init);
			},
		});
	try {
		const { error, ...outcome } = await compact({ ...request, send });
		return error === undefined ? outcome : { ...outcome, error: describe(guard.signal.reason ?? error) };
	} catch (error) {
		return { error: describe(error) };
	} finally {
		clearTimeout(timer);
	}
}

/** A provider's error can quote the opaque data that it refused. */
function describe(error: unknown): string {
	return redact(error instanceof Error ? error.message : String(error)).slice(0, ERROR_CHARS);
}
