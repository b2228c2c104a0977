// Asks OpenAI to compact a conversation, through Pi's own adapter so that URL, auth and usage are Pi's.
import type { SimpleStreamOptions, Usage } from "@earendil-works/pi-ai";
import { redact } from "./mismatch.ts";
import { resend } from "./prefix.ts";
import type { Auth, CheckpointRequest, Payload } from "./types.ts";
import { at, isEffortMarker, isRecord, listOf, pick, splitHead } from "./wire.ts";

/** What sets one official Responses endpoint apart. */
export interface Surface {
	/** The base URL that Pi will use, or "" when it cannot be told from this `auth`. */
	endpoint(auth: Auth): string;
	deployment?(auth: Auth): string | undefined;
	isOfficial(url: string): boolean;
	hasCompactRoute(payload: Payload): boolean;
}

interface Compaction {
	/** The user's messages and exactly one compaction item, among others. */
	items?: Payload[];
	usage?: Usage;
	error?: string;
}

/** Several times what a summary takes. Whoever waits has the text summary by then. */
const TIMEOUT_SECONDS = 180;
const ERROR_CHARS = 300;
/** The fields of a Responses request that `/responses/compact` takes too. */
const COMPACT_FIELDS = [
	"model",
	"input",
	"instructions",
	"prompt_cache_key",
	"prompt_cache_options",
	"prompt_cache_retention",
	"service_tier",
];

export async function requestCompaction(request: CheckpointRequest, surface: Surface): Promise<Compaction> {
	const guard = new AbortController();
	const timer = setTimeout(() => guard.abort(`no answer in ${TIMEOUT_SECONDS} seconds`), TIMEOUT_SECONDS * 1000);
	const signal = AbortSignal.any(request.signal ? [guard.signal, request.signal] : [guard.signal]);
	const call = compactionCall(request, surface, guard);
	try {
		const reply = await request.send({ messages: request.messages }, { ...call.options, signal });
		const usage = reply.usage.totalTokens > 0 ? reply.usage : undefined;
		if (reply.stopReason !== "stop") {
			return { usage, error: describe(guard.signal.reason ?? reply.errorMessage ?? `stopped: ${reply.stopReason}`) };
		}
		const { history, output } = call.result();
		const found = output.filter((item) => item.type === "compaction" && item.encrypted_content).length;
		if (found !== 1) return { usage, error: `expected one compaction item, got ${found}` };
		return { usage, items: [...history.filter((item) => item.type !== "compaction"), ...output] };
	} catch (error) {
		return { error: describe(error) };
	} finally {
		clearTimeout(timer);
	}
}

/** The stream options that turn an ordinary request into a compaction, and what they saw of it. */
function compactionCall(
	{ shape, captured }: CheckpointRequest,
	surface: Surface,
	guard: AbortController,
): { options: SimpleStreamOptions; result(): { history: Payload[]; output: Payload[] } } {
	let compactBody: Payload | undefined;
	let history: unknown[] = [];
	let completed: unknown[] = [];
	const streamed: unknown[] = [];
	const options: SimpleStreamOptions = {
		transport: "sse",
		disableContinuation: true,
		maxRetries: 0,
		onPayload(built) {
			const payload = onWarmPrefix(shape(built as Payload), captured);
			const input = listOf(payload.input);
			// The compact route refuses a history with effort markers.
			if (surface.hasCompactRoute(payload) && !input.some(isEffortMarker)) {
				compactBody = pick(payload, COMPACT_FIELDS);
				return payload;
			}
			history = input;
			return { ...payload, input: [...input, { type: "compaction_trigger" }] };
		},
		async fetch(target, init) {
			const url = new URL(target instanceof Request ? target.url : target);
			if (!surface.isOfficial(url.href)) guard.abort(`${url.host} is not an official endpoint`);
			guard.signal.throwIfAborted();
			return compactBody ? fetchCompact(url, init, compactBody) : fetch(target, init);
		},
		onProviderStreamEvent(event) {
			if (at(event, "type") === "response.output_item.done") streamed.push(at(event, "item"));
			if (at(event, "response") !== undefined) completed = listOf(at(event, "response", "output"));
		},
	};
	// Codex leaves the final event's output empty.
	const output = (): unknown[] => (completed.length > 0 ? completed : streamed);
	return { options, result: () => ({ history: history.filter(isRecord), output: output().filter(isRecord) }) };
}

function onWarmPrefix(payload: Payload, captured: Payload | undefined): Payload {
	if (!captured || captured.model !== payload.model) return payload;
	return resend(captured, payload, "input", splitHead(payload.input).conversation);
}

/** The compact route answers with plain JSON. Dressed as a stream's last event, it is read and priced by Pi. */
async function fetchCompact(url: URL, init: RequestInit | undefined, body: Payload): Promise<Response> {
	url.pathname += "/compact";
	const response = await fetch(url.href, { ...init, body: JSON.stringify(body) });
	if (!response.ok) return response;
	const event = { type: "response.completed", response: { ...(await response.json()), status: "completed" } };
	return new Response(`data: ${JSON.stringify(event)}\n\n`, { headers: { "content-type": "text/event-stream" } });
}

/** A provider's error can quote the opaque data that it refused. */
function describe(error: unknown): string {
	return redact(error instanceof Error ? error.message : String(error)).slice(0, ERROR_CHARS);
}
