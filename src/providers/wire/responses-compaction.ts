// Asks OpenAI to compact a conversation, through Pi's own adapter so that URL, auth and usage are Pi's.
import type { Api, Model } from "@earendil-works/pi-ai";
import { isSummaryOrNotes } from "../checkpoints.ts";
import { at, compat, isRecord, listOf, pick } from "../json.ts";
import { resend, split } from "../prefix.ts";
import type { CheckpointRequest, Compaction, Payload, PrefixRules } from "../types.ts";
import { userText } from "./chat-completions.ts";

/** About 8k tokens of the user's own words stay readable beside the opaque item, however long the session gets. */
const USER_MESSAGE_CHARS = 32_000;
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

export async function compact(request: CheckpointRequest, rules: PrefixRules, model: Model<Api>): Promise<Compaction> {
	const { captured } = request;
	let compactBody: Payload | undefined;
	let history: unknown[] = [];
	let completed: unknown[] = [];
	const streamed: unknown[] = [];
	const reply = await request.send(
		{ messages: request.messages },
		{
			onPayload(built) {
				const shaped = request.shape(built as Payload);
				const isWarm = captured !== undefined && captured.model === shaped.model;
				const payload = isWarm ? resend(rules, captured, shaped, split(rules, shaped).conversation) : shaped;
				const input = listOf(payload.input);
				const signedIn = payload.max_output_tokens === undefined && compat(model, "supportsMaxOutputTokens") !== false;
				const hasRoute = model.provider === "azure" || (model.provider === "openai" && !signedIn);
				if (hasRoute && !input.some((item) => rules.isSetting?.(item))) {
					compactBody = pick(payload, COMPACT_FIELDS);
					return payload;
				}
				history = input;
				return { ...payload, input: [...input, { type: "compaction_trigger" }] };
			},
			fetch: (target, init) => (compactBody ? fetchCompact(target, init, compactBody) : fetch(target, init)),
			onProviderStreamEvent(event) {
				if (at(event, "type") === "response.output_item.done") streamed.push(at(event, "item"));
				if (at(event, "response") !== undefined) completed = listOf(at(event, "response", "output"));
			},
		},
	);
	const usage = reply.usage.totalTokens > 0 ? reply.usage : undefined;
	if (reply.stopReason !== "stop") return { usage, error: reply.errorMessage ?? `stopped: ${reply.stopReason}` };
	// Codex leaves the final event's output empty.
	const output = (completed.length > 0 ? completed : streamed).filter(isRecord);
	const found = output.filter((item) => item.type === "compaction" && item.encrypted_content);
	if (found.length !== 1) return { usage, error: `expected one compaction item, got ${found.length}` };
	return { usage, items: [...recentUserMessages([...history.filter(isRecord), ...output]), ...found] };
}

/** The compact route answers with plain JSON. Dressed as a stream's last event, it is read and priced by Pi. */
async function fetchCompact(
	target: string | URL | Request,
	init: RequestInit | undefined,
	body: Payload,
): Promise<Response> {
	const url = new URL(target instanceof Request ? target.url : target);
	url.pathname += "/compact";
	const response = await fetch(url.href, { ...init, body: JSON.stringify(body) });
	if (!response.ok) return response;
	const event = { type: "response.completed", response: { ...(await response.json()), status: "completed" } };
	return new Response(`data: ${JSON.stringify(event)}\n\n`, { headers: { "content-type": "text/event-stream" } });
}

/** The newest that fit. An earlier summary and its notes are left out, because the new ones replace them. */
function recentUserMessages(items: Payload[]): Payload[] {
	const kept: Payload[] = [];
	let room = USER_MESSAGE_CHARS;
	for (const item of items.toReversed()) {
		const text = userText(item);
		if (text === "" || isSummaryOrNotes(text)) continue;
		const size = JSON.stringify(item).length;
		if (size > room) continue;
		room -= size;
		kept.push(item);
	}
	return kept.reverse();
}
