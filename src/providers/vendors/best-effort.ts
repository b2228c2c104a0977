// Caches that work by themselves, and Gemini, Mistral and Bedrock, which promise no cache hit and differ in what may follow a tool result.
import type { Api, Model } from "@earendil-works/pi-ai";
import { compat } from "../json.ts";
import type { Layer } from "../types.ts";

/** Priors from a few recorded exchanges and from reports. The engine corrects them by the user's own hits. */
export const HIT_CHANCE = {
	/** The entry is kept, but a request may be routed past it. */
	routed: 0.95,
	/** Nothing is promised, and no misses are known. */
	unstated: 0.9,
	/** Requests that repeated a warm prefix have been seen to miss. */
	erratic: 0.8,
};

/** Models that people train on another's answers, and then name after it. */
export function isOpenWeights({ id }: Model<Api>): boolean {
	return /qwen|llama|gemma|distill|gguf/i.test(id);
}

export const bestEffort: Layer = (model, below) => {
	// Mistral, Codestral, Devstral, Pixtral and the rest.
	const isMistral = model.api === "mistral-conversations" || /[sx]tral\b/i.test(model.id);
	const isOtherOnBedrock = model.api === "bedrock-converse-stream" && !/claude/i.test(model.id + model.name);
	// Most models there have no cache, and Nova's ends at 20,000 tokens.
	const isUncached = isOtherOnBedrock && (model.cost.cacheRead === 0 || /\bnova\b/.test(model.id));
	const takesMarkers = model.api === "anthropic-messages" || compat(model, "cacheControlFormat") === "anthropic";
	return {
		readsUpToEdit: below.proof === "payload" && !takesMarkers && !isUncached,
		// From Gemini 3 on, the signed calls since the user last spoke are checked. Gemini 4 is reported to refuse them
		// once their past has changed.
		needsUserAfterEdit: /gemini(?!-[12]\b)/i.test(model.id) && !isOpenWeights(model),
		...((isMistral || /gemini/i.test(model.id)) && { hitChance: HIT_CHANCE.erratic }),
		...(isUncached && { proof: "none", hitChance: 0, refresh: () => undefined }),
		// On Bedrock, only Claude is known to take text right after a result.
		needsReplyAfterResult:
			(isMistral || isOtherOnBedrock) && compat(model, "requiresAssistantAfterToolResult") !== true,
	};
};
