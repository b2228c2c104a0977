// What holds for a model of which nothing is known: no proof, no change to its requests, a cautious lifetime.
import type { Api, Model } from "@earendil-works/pi-ai";
import { pricing } from "./prices.ts";
import type { Extension, Provider } from "./types.ts";

/** The shortest lifetime that any provider documents. The engine learns the real one from hits and misses. */
const PRIOR_SECONDS = 300;

export function unknownProvider(model: Model<Api>): Provider {
	const unprovable = (): Extension => ({ mismatch: { where: "api", sent: model.api, rebuilt: model.api } });
	return {
		...pricing(model),
		proof: "none",
		// Without this, a side request would take over the thread that the session keeps on the server.
		sideOptions: { disableContinuation: true },
		extend: unprovable,
		extendFrom: unprovable,
		fingerprint: () => ({ items: 0, digest: "" }),
		refresh: () => undefined,
		lifetime: () => ({ seconds: PRIOR_SECONDS, source: "estimated" }),
		reportedTier: () => undefined,
		requestedTier: () => "short",
		longRetention: "none",
		withCacheFields: (payload) => payload,
		withRoutingId: (payload) => payload,
		routingRefusal: () => undefined,
		longWritesIn: () => undefined,
	};
}
