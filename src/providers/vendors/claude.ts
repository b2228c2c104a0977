// Claude's two cache tiers, its rules for thinking and its checkpoints, by whatever way the model is reached.
import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import { checkpointsOn, endpointAt, headerOf } from "../checkpoints.ts";
import { compat } from "../json.ts";
import type { Auth, Layer, Provider, Tier } from "../types.ts";
import { anthropic } from "../wire/anthropic.ts";
import { withHourMarkers } from "../wire/anthropic-markers.ts";
import { withHourPoints } from "../wire/bedrock-points.ts";
import { HIT_CHANCE, isOpenWeights } from "./best-effort.ts";
import { HOUR_TIER, pricing } from "./prices.ts";

export const TIER_SECONDS: Record<Tier, number> = { short: 300, long: 3600 };

/** The first version of each family that keeps its thinking past a user message, binds it to its prefix, compacts. */
const SINCE: Record<string, { keeps: number; binds: number; compacts: number }> = {
	fable: { keeps: 0, binds: 5.1, compacts: 0 },
	mythos: { keeps: 0, binds: 5.1, compacts: 0 },
	opus: { keeps: 4.5, binds: 5.5, compacts: 4.6 },
	sonnet: { keeps: 4.6, binds: 5.5, compacts: 4.6 },
	haiku: { keeps: 4.6, binds: 5.5, compacts: 5.5 },
};
/** Bedrock may refuse the 1-hour tier for an older model. */
const BEDROCK_HOUR_SINCE = 4.5;
/** A marker looks back 20 blocks for an entry, and a tool round has three or four. */
const REQUESTS_IN_REACH = 5;
const FAMILY = /fable|mythos|opus|sonnet|haiku/;
/** `opus-4-5`, `opus-4.5`, `claude-3-7-sonnet` or `opus-latest`, and never a part of a date. */
const VERSION = new RegExp(`(?:claude|${FAMILY.source})[-_ ](?:latest|(\\d)(?:[-._](\\d))?(?!\\d))`);

/** Undefined if neither the id nor the name tells. An id can be an ARN or a relay's alias. */
function releaseOf({ id, name }: Model<Api>): { family: string; version: number } | undefined {
	const text = `${id} ${name}`.toLowerCase();
	const [family] = FAMILY.exec(text) ?? [];
	const [found, major, minor = 0] = VERSION.exec(text) ?? [];
	return family && found ? { family, version: major ? Number(`${major}.${minor}`) : Infinity } : undefined;
}

/** Other vendors speak Anthropic's format too, but have caches of their own. */
function isClaude(model: Model<Api>): boolean {
	const isNamed = /claude/i.test(model.id + model.name);
	return model.provider === "anthropic" || isNamed || model.promptCache?.long === TIER_SECONDS.long;
}

export const claude: Layer = (model) => {
	if (isOpenWeights(model)) return undefined;
	return {
		...byRelease(model),
		...(isClaude(model) && cacheTiers(model)),
		// Entries end at markers, also where a gateway sets those, and a marker looks back only a few rounds.
		...((isClaude(model) || FAMILY.test(model.id)) && { readsUpToEdit: false }),
	};
};

function cacheTiers(model: Model<Api>): Partial<Provider> | undefined {
	const takesMarkers = model.api === "anthropic-messages" || compat(model, "cacheControlFormat") === "anthropic";
	const onBedrock = model.api === "bedrock-converse-stream";
	if (!takesMarkers && !onBedrock) return undefined;
	const hasHour = !onBedrock || (releaseOf(model)?.version ?? 0) >= BEDROCK_HOUR_SINCE;
	const offersHour = hasHour && compat(model, "supportsLongCacheRetention") !== false;
	const withHour = onBedrock ? withHourPoints : withHourMarkers;
	return {
		...pricing(model, HOUR_TIER),
		hitChance: onBedrock ? HIT_CHANCE.routed : 1,
		lifetime: (tier, reported) => ({ seconds: TIER_SECONDS[tier], source: reported ? "reported" : "documented" }),
		requestsInReach: REQUESTS_IN_REACH,
		keysOnImages: true,
		reportedTier: writtenTier,
		longRetention: offersHour ? "conversation" : "none",
		withLongCache: (payload) => (offersHour ? withHour(payload) : payload),
	};
}

/** Short writes follow long ones in a prompt, so any short write means that its end lives five minutes. */
function writtenTier({ cacheWrite, cacheWrite1h }: Usage): Tier | undefined {
	if (cacheWrite === 0 || cacheWrite1h === undefined) return undefined;
	return cacheWrite1h < cacheWrite ? "short" : "long";
}

function byRelease(model: Model<Api>): Partial<Provider> | undefined {
	const release = releaseOf(model);
	const since = release && SINCE[release.family];
	if (!since) return undefined;
	const compacts = model.api === "anthropic-messages" && release.version >= since.compacts;
	return {
		...(compacts && { checkpoints: checkpointsOn(model, anthropic, endpointAt("api.anthropic.com", model, account)) }),
		dropsOldReasoning: model.reasoning && release.version < since.keeps,
		bindsThinking: release.version >= since.binds,
		keepsStaleThinking: (thinkingOn) => release.version < since.binds || piAsksToDrop(model, thinkingOn),
	};
}

/** A sign-in's token names no account, so a renewed one counts as another. */
function account(auth: Auth): unknown[] {
	return [auth.apiKey, headerOf(auth, "x-api-key"), headerOf(auth, "authorization")];
}

/** Whether Pi's adapter tells the server to drop stale thinking instead of refusing it. */
function piAsksToDrop(model: Model<Api>, thinkingOn: boolean): boolean {
	if (model.api === "anthropic-messages") {
		const isOff = model.reasoning && !thinkingOn && model.thinkingLevelMap?.off !== null;
		return compat(model, "supportsMidConvoEffort") === true && !isOff;
	}
	const region = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
	// On Bedrock it does so outside GovCloud, for every family but Mythos.
	const isLeftOut = /us-gov|mythos/i.test(`${model.id} ${model.name} ${model.baseUrl} ${region}`);
	return model.api === "bedrock-converse-stream" && model.reasoning && thinkingOn && !isLeftOut;
}

/**
 * pi-claude-bridge runs the model inside Claude Code, which chooses the cache tier and shows no payload. A request of
 * ours would either join the live conversation or start without it, so there is no cached summary.
 */
export const claudeBridge: Layer = (model, below) => {
	if (model.api !== "claude-bridge") return undefined;
	return {
		...pricing(model, HOUR_TIER),
		hitChance: 1,
		// With no retention, the bridge runs a request on its own.
		sideOptions: { ...below.sideOptions, cacheRetention: "none" },
		reportedTier: writtenTier,
		lifetime: (tier, reported) =>
			reported ? { seconds: TIER_SECONDS[tier], source: "reported" } : below.lifetime(tier, reported),
	};
};
