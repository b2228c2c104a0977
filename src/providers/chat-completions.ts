// The Chat Completions dialect: DeepSeek, GLM, OpenRouter and most other automatic caches.
import { joinAtMarker, markedTier } from "./cache-control.ts";
import { payloadProof, withOutputCap } from "./prefix.ts";
import { MIN_OUTPUT_TOKENS } from "./responses.ts";
import type { Layer, Payload } from "./types.ts";
import { at, compat } from "./wire.ts";

export const chatCompletions: Layer = (model) => {
	if (model.api !== "openai-completions") return undefined;
	const takesMarkers = compat(model, "cacheControlFormat") === "anthropic";
	return {
		...payloadProof({
			field: "messages",
			join: joinAtMarker,
			requestedTier: takesMarkers ? markedTier : (payload) => (asksRetention(payload) ? "long" : "short"),
		}),
		// A gateway to Claude derives the thinking budget, which is part of the cache key, from the output cap.
		// One to OpenAI passes the cap on, so it has to be one that Responses takes.
		refresh: (captured) => (takesMarkers && thinks(captured) ? undefined : withOutputCap(captured, MIN_OUTPUT_TOKENS)),
	};
};

function asksRetention(payload: Payload): boolean {
	return payload.prompt_cache_retention === "24h";
}

function thinks(payload: Payload): boolean {
	return (at(payload, "reasoning", "effort") ?? payload.reasoning_effort ?? "none") !== "none";
}
