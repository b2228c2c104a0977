// Asks OpenAI to compact a conversation, through Pi's own adapter so that URL, auth and usage are Pi's.
import { isSummaryOrNotes } from "../checkpoints.ts";
import { at, isRecord, listOf, omit, pick } from "../json.ts";
import { onWarmPrefix } from "../prefix.ts";
import type { CheckpointRequest, Compaction, Payload, PrefixRules } from "../types.ts";
import { userText } from "./chat-completions.ts";

/** About 8k tokens of the user's own words stay readable beside the opaque item, however long the session gets. */
const USER_MESSAGE_CHARS = 32_000;
/** The fields of a Responses request that the reference of `/responses/compact` lists. */
const LISTED_FIELDS = [
	"model",
	"input",
	"instructions",
	"prompt_cache_key",
	"prompt_cache_options",
	"prompt_cache_retention",
	"service_tier",
];
/** Codex CLI sends these too. Without them the prefix is not the session's, and is billed uncached. */
const PREFIX_FIELDS = ["tools", "reasoning", "text", "parallel_tool_calls"];
/** The kinds of item whose effect ends at a trigger's compaction. */
const LAPSING = ["additional_tools", "configuration_update"];

/** A trigger is the session's own request and reads its cache. The compact route is for an endpoint that refuses one. */
export async function compact(request: CheckpointRequest, rules: PrefixRules): Promise<Compaction> {
	let payload: Payload = {};
	let byRoute = false;
	let completed: unknown[] = [];
	const streamed: unknown[] = [];
	const reply = await request.send(
		{ messages: request.messages },
		{
			onPayload(built) {
				payload = onWarmPrefix(rules, request.captured, request.shape(built as Payload));
				// Near a full window Pi's cap is below the least that a trigger takes.
				return {
					...omit(payload, ["max_output_tokens"]),
					input: [...listOf(payload.input), { type: "compaction_trigger" }],
				};
			},
			async fetch(target, init) {
				const response = await fetch(target, init);
				// The compact route refuses a history with effort markers.
				if (response.status !== 400 || listOf(payload.input).some((item) => rules.isSetting?.(item))) return response;
				const compacted = await fetchCompact(new URL(target instanceof Request ? target.url : target), init, payload);
				byRoute = compacted !== undefined;
				return compacted ?? response;
			},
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
	if (byRoute) return { usage, items: output };
	const history = listOf(payload.input).filter(isRecord);
	// An item that is only a type asks the replay to state that kind again, as the session has it by then.
	const lapsed = LAPSING.filter((type) => history.some((item) => item.type === type)).map((type) => ({ type }));
	return { usage, items: [...recentUserMessages(history), ...found, ...lapsed] };
}

/**
 * The compact route answers with plain JSON. Dressed as a stream's last event, it is read and priced by Pi. Undefined
 * if it refuses too; a refusal is not billed.
 */
async function fetchCompact(url: URL, init: RequestInit | undefined, payload: Payload): Promise<Response | undefined> {
	url.pathname += "/compact";
	const headers = new Headers(init?.headers);
	// Pi compresses what it sends to Codex.
	headers.delete("content-encoding");
	const post = (fields: string[]): Promise<Response> =>
		fetch(url.href, { ...init, headers, body: JSON.stringify(pick(payload, fields)) });
	let response = await post([...LISTED_FIELDS, ...PREFIX_FIELDS]);
	if (response.status === 400) response = await post(LISTED_FIELDS);
	if (!response.ok) return undefined;
	const event = { type: "response.completed", response: { ...(await response.json()), status: "completed" } };
	return new Response(`data: ${JSON.stringify(event)}\n\n`, { headers: { "content-type": "text/event-stream" } });
}

/** The newest that fit. An earlier summary and its notes are left out, because the new ones replace them. */
function recentUserMessages(items: Payload[]): Payload[] {
	const kept: Payload[] = [];
	let room = USER_MESSAGE_CHARS;
	// A prompt that outlasts a summary is there twice: beside the earlier checkpoint, and in its place.
	for (const [text, [item = {}]] of [...Map.groupBy(items, userText)].reverse()) {
		if (text === "" || isSummaryOrNotes(text)) continue;
		const size = JSON.stringify(item).length;
		if (size > room) continue;
		room -= size;
		kept.push(item);
	}
	return kept.reverse();
}
