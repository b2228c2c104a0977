// Claude's two cache tiers, by whatever way the model is reached.
import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import { withHourMarkers } from "./cache-control.ts";
import { HOUR_TIER, pricing } from "./prices.ts";
import type { Layer, Tier } from "./types.ts";
import { compat } from "./wire.ts";

export const TIER_SECONDS: Record<Tier, number> = { short: 300, long: 3600 };

/** Short writes follow long ones in a prompt, so any short write means that its end lives five minutes. */
export function writtenTier({ cacheWrite, cacheWrite1h }: Usage): Tier | undefined {
	if (cacheWrite === 0 || cacheWrite1h === undefined) return undefined;
	return cacheWrite1h < cacheWrite ? "short" : "long";
}

/** Other vendors speak Anthropic's format too, but have caches of their own. */
function isClaude(model: Model<Api>): boolean {
	return model.provider === "anthropic" || /claude/i.test(model.id) || model.promptCache?.long === TIER_SECONDS.long;
}

export const claude: Layer = (model) => {
	const takesMarkers = model.api === "anthropic-messages" || compat(model, "cacheControlFormat") === "anthropic";
	if (!isClaude(model) || !(takesMarkers || model.api === "bedrock-converse-stream")) return undefined;
	const offersHour = takesMarkers && compat(model, "supportsLongCacheRetention") !== false;
	return {
		...pricing(model, HOUR_TIER),
		lifetime: (tier, reported) => ({ seconds: TIER_SECONDS[tier], source: reported ? "reported" : "documented" }),
		reportedTier: writtenTier,
		longRetention: offersHour ? "conversation" : "none",
		withCacheFields: (payload, { tier }) => (offersHour && tier === "long" ? withHourMarkers(payload) : payload),
	};
};
