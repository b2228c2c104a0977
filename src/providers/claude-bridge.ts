// pi-claude-bridge runs the model inside Claude Code, which chooses the cache tier and shows no payload.
import { TIER_SECONDS, writtenTier } from "./claude.ts";
import { HOUR_TIER, pricing } from "./prices.ts";
import type { Layer } from "./types.ts";

export const claudeBridge: Layer = (model, below) => {
	if (model.api !== "claude-bridge") return undefined;
	return {
		...pricing(model, HOUR_TIER),
		proof: "bridge",
		// The header asks for a copy of the live conversation. With no retention, a bridge that does not know the
		// header runs the request on its own instead of adding it to that conversation.
		sideOptions: { ...below.sideOptions, headers: { "x-claude-bridge-fork": "1" }, cacheRetention: "none" },
		reportedTier: writtenTier,
		lifetime: (tier, reported) =>
			reported ? { seconds: TIER_SECONDS[tier], source: "reported" } : below.lifetime(tier, reported),
	};
};
