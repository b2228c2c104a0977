// OpenRouter passes on the upstream cache, but may send the next request to another upstream.
import type { Layer } from "./types.ts";
import { hostOf } from "./wire.ts";

/** How long it keeps an idle session on one upstream. */
const STICKY_SECONDS = 600;

export const openRouter: Layer = (model, below) => {
	if (model.provider !== "openrouter" && hostOf(model.baseUrl) !== "openrouter.ai") return undefined;
	return {
		lifetime(tier, reported) {
			const upstream = below.lifetime(tier, reported);
			if (upstream.source === "reported") return upstream;
			return { seconds: Math.min(upstream.seconds, STICKY_SECONDS), source: "estimated" };
		},
	};
};
