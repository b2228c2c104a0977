// Kimi K3 on Moonshot's own API, which has a 5-minute and a 1-hour cache that Pi neither asks for nor prices.

import { at, hostOf } from "../json.ts";
import type { Layer, Payload, Tier } from "../types.ts";
import { TIER_SECONDS } from "./claude.ts";
import { HOUR_TIER, pricing } from "./prices.ts";

const HOSTS = ["api.moonshot.ai", "api.moonshot.cn"];
const TTL: Record<Tier, string> = { short: "5m", long: "1h" };

export const kimi: Layer = (model, below) => {
	const isKimi = model.id.startsWith("kimi-k3") && HOSTS.includes(hostOf(model.baseUrl));
	if (model.api !== "openai-completions" || !isKimi) return undefined;

	function requestedTier(payload: Payload): Tier {
		const ttl = at(payload, "prompt_cache_options", "ttl");
		if (ttl === undefined) return below.requestedTier(payload);
		return ttl === TTL.long ? "long" : "short";
	}

	return {
		...pricing(model, HOUR_TIER),
		lifetime: (tier) => ({ seconds: TIER_SECONDS[tier], source: "documented" }),
		longRetention: "conversation",
		requestedTier,
		withCacheFields(payload, { tier }) {
			const ttl = at(payload, "prompt_cache_options", "ttl");
			// Kimi ignores Pi's way of asking for long retention. Such a request says "5m", so that it reads as it is billed.
			const isRight = tier === "long" ? ttl === TTL.long : ttl !== undefined || requestedTier(payload) === "short";
			return isRight ? payload : { ...payload, prompt_cache_options: { mode: "implicit", ttl: TTL[tier] } };
		},
	};
};
