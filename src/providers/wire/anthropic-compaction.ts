// Asks Claude to compact a conversation on demand. Pi's adapter sends the request, but drops the block and its bill.
import { type Api, calculateCost, type Model, type Usage } from "@earendil-works/pi-ai";
import { at, isRecord, listOf, omit } from "../json.ts";
import { onWarmPrefix } from "../prefix.ts";
import type { CheckpointRequest, Compaction, Payload, PrefixRules } from "../types.ts";
import { withMarkerBeforeReply } from "./anthropic-markers.ts";

/** What another extension may have set, and a compaction is refused with. */
const REFUSED_FIELDS = ["stop_sequences", "context_management"];

export async function compact(request: CheckpointRequest, rules: PrefixRules, model: Model<Api>): Promise<Compaction> {
	let block: Payload | undefined;
	let billed: Usage | undefined;
	const reply = await request.send(
		{ messages: request.messages },
		{
			billed: () => billed,
			onPayload(built) {
				const shaped = request.shape(built as Payload);
				const warm = onWarmPrefix(rules, request.captured, shaped);
				const payload = withMarkerBeforeReply(rules.reconcile?.(warm, shaped) ?? warm);
				const messages = asInSession(listOf(payload.messages), rules);
				return { ...omit(payload, REFUSED_FIELDS), messages, compaction: { type: "summarize" } };
			},
			onProviderStreamEvent(event) {
				const started = at(event, "content_block");
				if (isRecord(started) && started.type === "compaction") block = { ...started };
				const iterations = listOf(at(event, "usage", "iterations"));
				if (iterations.length > 0) billed = usageOf(iterations, model);
			},
		},
	);
	const usage = billed ?? (reply.usage.totalTokens > 0 ? reply.usage : undefined);
	// Pi takes this stop reason for an error.
	const isWhole = reply.rawStopReason === "compaction";
	if (isWhole && block?.content) return { usage, items: [block] };
	return { usage, error: (!isWhole && reply.errorMessage) || "the answer held no compaction" };
}

/** Later thinking is bound to the session's own messages, where no effort marker follows a reply. */
function asInSession(messages: unknown[], { isSetting }: PrefixRules): unknown[] {
	return isSetting?.(messages.at(-1)) && at(messages.at(-2), "role") === "assistant" ? messages.slice(0, -1) : messages;
}

function usageOf(iterations: unknown[], model: Model<Api>): Usage {
	const sum = (...path: string[]): number =>
		iterations.reduce<number>((total, iteration) => total + Number(at(iteration, ...path) ?? 0), 0);
	const input = sum("input_tokens");
	const output = sum("output_tokens");
	const cacheRead = sum("cache_read_input_tokens");
	const cacheWrite = sum("cache_creation_input_tokens");
	const cacheWrite1h = sum("cache_creation", "ephemeral_1h_input_tokens");
	const totalTokens = input + output + cacheRead + cacheWrite;
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
	const usage = { input, output, cacheRead, cacheWrite, cacheWrite1h, totalTokens, cost };
	return { ...usage, cost: calculateCost(model, usage) };
}
