import { at, digestOf, hostOf, isRecord, listOf } from "../json.ts";
import type { Layer, Payload } from "../types.ts";
import { HIT_CHANCE } from "./best-effort.ts";

/** How long OpenRouter keeps an idle session on one upstream. */
const STICKY_SECONDS = 600;

/** OpenRouter passes on the upstream cache, but may send the next request to another upstream. */
export const openRouter: Layer = (model, below) => {
	if (model.provider !== "openrouter" && hostOf(model.baseUrl) !== "openrouter.ai") return undefined;
	return {
		hitChance: Math.min(below.hitChance, HIT_CHANCE.routed),
		lifetime(tier, reported) {
			const upstream = below.lifetime(tier, reported);
			if (upstream.source === "reported") return upstream;
			return { seconds: Math.min(upstream.seconds, STICKY_SECONDS), source: "estimated" };
		},
	};
};

/** Pi calls a request that ends in a user message the user's own, and older plans charge for each of those. */
export const copilot: Layer = (model) =>
	model.provider === "github-copilot" ? { sideHeaders: { "X-Initiator": "agent" } } : undefined;

/** Relays that speak Anthropic's format spread requests over a pool of accounts, each with a cache of its own. */
export const relay: Layer = (model) => {
	const isDirect = hostOf(model.baseUrl) === "api.anthropic.com" || model.provider === "github-copilot";
	if (model.api !== "anthropic-messages" || isDirect) return undefined;
	return {
		withRoutingId(payload, { sessionId, oauth }) {
			if (oauth || hasOAuthBeta(payload) || at(payload, "metadata", "user_id") !== undefined) return payload;
			// Relays read the session out of an id of this shape.
			const user_id = `user_${digestOf(sessionId)}_account__session_${sessionId}`;
			return { ...payload, metadata: { ...(isRecord(payload.metadata) ? payload.metadata : {}), user_id } };
		},
	};
};

/** An OAuth token can also arrive as a plain API key, and then only the payload shows it. */
function hasOAuthBeta(payload: Payload): boolean {
	return listOf(payload.betas).some((beta) => String(beta).startsWith("oauth-"));
}
