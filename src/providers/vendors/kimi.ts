// Kimi K3 on Moonshot's own API, which has a 5-minute and a 1-hour cache that Pi neither asks for nor prices.

import { at, hostOf } from "../json.ts";
import type { Layer, Payload, Tier } from "../types.ts";
import { TIER_SECONDS } from "./claude.ts";
import { HOUR_TIER, pricing } from "./prices.ts";

const HOSTS = ["api.moonshot.ai", "api.moonshot.cn"];
const HOUR = "1h";

function requestedTier(payload: Payload): Tier {
	return at(payload, "prompt_cache_options", "ttl") === HOUR ? "long" : "short";
}

export const kimi: Layer = (model) => {
	const isKimi = model.id.startsWith("kimi-k3") && HOSTS.includes(hostOf(model.baseUrl));
	if (model.api !== "openai-completions" || !isKimi) return undefined;
	return {
		...pricing(model, HOUR_TIER),
		lifetime: (tier) => ({ seconds: TIER_SECONDS[tier], source: "documented" }),
		longRetention: "conversation",
		ignoresPisRetention: true,
		requestedTier,
		withLongCache: (payload) =>
			requestedTier(payload) === "long"
				? payload
				: { ...payload, prompt_cache_options: { mode: "implicit", ttl: HOUR } },
	};
};
