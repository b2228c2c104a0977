// Gemini, Mistral and Bedrock, which promise no cache hit and differ in what may follow a tool result.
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

export const bestEffort: Layer = (model) => {
	// Mistral, Codestral, Devstral, Pixtral and the rest.
	const isMistral = model.api === "mistral-conversations" || /[sx]tral\b/i.test(model.id);
	const isOtherOnBedrock = model.api === "bedrock-converse-stream" && !/claude/i.test(model.id + model.name);
	// Most models there have no cache, and Nova's ends at 20,000 tokens.
	const isUncached = isOtherOnBedrock && (model.cost.cacheRead === 0 || /\bnova\b/.test(model.id));
	return {
		...((isMistral || /gemini/i.test(model.id)) && { hitChance: HIT_CHANCE.erratic }),
		...(isUncached && { proof: "none", hitChance: 0, refresh: () => undefined }),
		// On Bedrock, only Claude is known to take text right after a result.
		needsReplyAfterResult:
			(isMistral || isOtherOnBedrock) && compat(model, "requiresAssistantAfterToolResult") !== true,
	};
};
