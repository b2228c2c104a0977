// The Anthropic Messages dialect.
import type { Api, Model } from "@earendil-works/pi-ai";
import { joinAtMarker, markedTier } from "./cache-control.ts";
import { payloadProof, withOutputCap } from "./prefix.ts";
import type { Layer, Payload } from "./types.ts";
import { at, isEffortMarker, listOf } from "./wire.ts";

/** What Pi leaves for the answer, at least, when thinking shares the output cap. */
const MIN_ANSWER_TOKENS = 1024;

export const anthropicMessages: Layer = (model) => {
	if (model.api !== "anthropic-messages") return undefined;
	return {
		...payloadProof({
			field: "messages",
			join: joinAtMarker,
			reconcile: (payload, rebuilt) => fitThinking(payload, rebuilt, model),
			requestedTier: markedTier,
		}),
		defersSystemMessages: true,
		// The cap must exceed a thinking budget, and another budget is another cache entry.
		refresh: (captured) => (thinkingBudget(captured) > 0 ? undefined : withOutputCap(captured, 1)),
	};
};

function thinkingBudget(payload: Payload): number {
	return Number(at(payload, "thinking", "budget_tokens") ?? 0);
}

/** The captured thinking settings are part of the cache key, so the rest of the request has to suit them. */
function fitThinking(payload: Payload, rebuilt: Payload, model: Model<Api>): Payload {
	if (at(payload, "thinking", "type") === "disabled") {
		return { ...payload, messages: listOf(payload.messages).filter((message) => !isEffortMarker(message)) };
	}
	const budget = thinkingBudget(payload);
	if (budget === 0) return payload;
	const answer = Math.max(Number(rebuilt.max_tokens) - thinkingBudget(rebuilt), MIN_ANSWER_TOKENS);
	return { ...payload, max_tokens: Math.min(budget + answer, model.maxTokens) };
}
