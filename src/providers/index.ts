import type { Api, Model } from "@earendil-works/pi-ai";
import { payloadProof } from "./prefix.ts";
import { namedChanges } from "./refusal.ts";
import type { Layer, Payload, PrefixProof, Provider, WireFormat } from "./types.ts";
import { bestEffort, HIT_CHANCE } from "./vendors/best-effort.ts";
import { claude, claudeBridge } from "./vendors/claude.ts";
import { copilot, openRouter, relay } from "./vendors/gateways.ts";
import { kimi } from "./vendors/kimi.ts";
import { azure, codex, gpt, openAi } from "./vendors/openai.ts";
import { plans } from "./vendors/plans.ts";
import { pricing } from "./vendors/prices.ts";
import * as registry from "./wire/index.ts";

export type * from "./types.ts";
export { subjectOf } from "./vendors/openai.ts";

const FORMATS: WireFormat[] = Object.values(registry);
/** The shortest lifetime that any provider documents. The engine learns the real one from hits and misses. */
const PRIOR_SECONDS = 300;

/** What holds for a model of which nothing is known: no proof, no change to its requests, a cautious lifetime. */
function unknownProvider(model: Model<Api>): Provider {
	const unprovable = (): PrefixProof => ({ mismatch: { where: "api", sent: model.api, rebuilt: model.api } });
	return {
		...pricing(model),
		...plans(model),
		proof: "none",
		// Without this, a side request would take over the thread that the session keeps on the server.
		sideOptions: { disableContinuation: true },
		sideHeaders: {},
		needsReplyAfterResult: false,
		dropsOldReasoning: false,
		keepsStaleThinking: () => true,
		bindsThinking: false,
		readsUpToEdit: false,
		needsUserAfterEdit: false,
		extend: unprovable,
		extendFrom: unprovable,
		fingerprint: () => ({ items: 0, digest: "" }),
		refresh: () => undefined,
		differenceOf: () => undefined,
		differenceFrom: () => "unknown",
		vanishedTail: () => 0,
		hasLostTail: () => false,
		blocksAfter: () => 0,
		tailText: () => "",
		isMarkedBefore: () => false,
		withMarkerBefore: (payload) => payload,
		withHeadMarker: (payload) => payload,
		isLawful: () => true,
		namesChange: () => [],
		hitChance: HIT_CHANCE.unstated,
		lifetime: () => ({ seconds: PRIOR_SECONDS, source: "estimated" }),
		reportedTier: () => undefined,
		reportedTierIn: () => undefined,
		requestedTier: () => "short",
		longRetention: "none",
		withLongCache: (payload) => payload,
		withRoutingId: (payload) => payload,
		longWritesIn: () => undefined,
	};
}

const wireFormat: Layer = (model) => {
	const rules = FORMATS.find(({ apis }) => apis.includes(model.api))?.prefix?.(model);
	return rules && payloadProof(rules);
};

/** A lifetime in Pi's catalog or the user's models.json goes before anything that we know. */
const declaredLifetime: Layer = (model, below) => ({
	lifetime(tier, reported) {
		const seconds = model.promptCache?.[tier];
		return seconds === undefined ? below.lifetime(tier, reported) : { seconds, source: "declared" };
	},
});

/** The format, then who made the model, then who serves it. A later layer overrides an earlier one. */
const LAYERS: Layer[] = [
	wireFormat,
	bestEffort,
	claude,
	gpt,
	kimi,
	claudeBridge,
	openAi,
	azure,
	codex,
	relay,
	copilot,
	openRouter,
	declaredLifetime,
	namedChanges,
];

const providers = new WeakMap<Model<Api>, Provider>();

export function providerFor(model: Model<Api>): Provider {
	const known = providers.get(model);
	if (known) return known;
	const provider = unknownProvider(model);
	for (const layer of LAYERS) Object.assign(provider, layer(model, { ...provider }));
	providers.set(model, provider);
	return provider;
}

/** Turns tool results that lost their call into text. A sound or unknown payload comes back as the same object. */
export function repairPairs(payload: Payload): Payload {
	// Formats can look alike, but each repair sees only its own kind of result.
	return FORMATS.reduce((result, format) => (format.recognizes(result) ? format.repairPairs(result) : result), payload);
}
