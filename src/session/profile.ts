/** All that we know and believe of one model, with the settings that apply to it. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { DEFAULT_COMPACTION_SETTINGS, type ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Probe } from "../check/findings.ts";
import type { Meter } from "../context/weigh.ts";
import { PI_CHARS_PER_TOKEN, type Terms } from "../ledger/plain-pi.ts";
import { type Belief, beliefsFrom, CHECK_LASTS, hitChanceOf, recentSightings, type Window } from "../policy/index.ts";
import { type Provider, providerFor } from "../providers/index.ts";
import { priorsOf } from "../providers/self-hosted.ts";
import { tariffOf } from "../providers/tariff.ts";
import type { ModelRecord, Verdicts } from "../storage/learned.ts";
import { type Settings, settingsFor } from "../storage/settings.ts";
import type { Move } from "../storage/settings-schema.ts";

const PROBE_OF: Partial<Record<Move, Probe>> = { longCache: "cache", refresh: "refresh", fold: "fold" };
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
/** Pi's router, whose window is that of whichever model it picks. */
const VIRTUAL_API = "pi-virtual";

export interface Surroundings {
	now: number;
	settings: Settings;
	piSettings: ReturnType<ExtensionAPI["getSettings"]>;
	/** Pi's `cacheWarming`, if the user has set it. */
	warming: Terms["pi"]["warming"] | undefined;
	/** `PI_CACHE_RETENTION`. */
	retention: string | undefined;
	/** It is Pi's sign-in to a plan. `isPlan` is what its key or its last response showed. */
	credential: { subscription: boolean; isPlan?: boolean };
	/** Pi knows its provider at a public address, so a private one is only a way there. */
	isKnown: boolean;
	learned: ModelRecord;
}

export interface Profile extends Terms, Window {
	provider: Provider;
	learned: ModelRecord;
	settings: Settings;
	piSettings: Surroundings["piSettings"];
	believes: Record<Belief, boolean>;
	/** What `/thermos check` has lately found. */
	works: Verdicts;
	meter: Meter;
	hitChance: number;
	/** Pi's `keepRecentTokens`, in this model's tokens, if the user has set it. */
	tailTokens?: number;
	autoCompaction: boolean;
	warming: Terms["pi"]["warming"];
	/** On a plan, until the user allows spending in breaks. */
	awaitsConsent: boolean;
	/** It has prices and shows no cache, so it may be a gateway or somebody's own machine. There we do as Pi does. */
	isUnclear: boolean;
}

export function keyOf(model: { provider: string; id: string }): string {
	return `${model.provider}/${model.id}`;
}

export function profileOf(given: Model<Api>, around: Surroundings): Profile {
	const { piSettings, retention, now } = around;
	// Pi takes another extension's model without prices.
	const model = given.cost ? given : { ...given, cost: FREE };
	const key = keyOf(model);
	const provider = providerFor(model);
	const settings = settingsFor(around.settings, model);
	const { short, long } = around.learned.sightings;
	const learned = {
		...around.learned,
		sightings: { short: recentSightings(short, now), long: recentSightings(long, now) },
	};
	const priors = priorsOf(model, around.isKnown);
	const isOwn = beliefsFrom(learned.evidence, now, priors).selfHosted;
	const isPlan = around.credential.isPlan ?? provider.isPlan(around.credential);
	const currency = settings.unit ?? (isPlan ? "quota" : isOwn ? "time" : "money");
	const isLocal = currency === "time";
	const believes = beliefsFrom(learned.evidence, now, {
		...priors,
		serial: isLocal,
		hidesCache: priors.hidesCache || isLocal,
	});

	const compaction = { ...piSettings.compaction, ...piSettings.compaction?.modelOverrides?.[key] };
	const { enabled = true, reserveTokens, keepRecentTokens } = { ...DEFAULT_COMPACTION_SETTINGS, ...compaction };
	const window = model.api !== VIRTUAL_API && model.contextWindow > 0 ? model.contextWindow : Infinity;
	const threshold = Math.max(window - reserveTokens, 0);
	const piKeeps = keepRecentTokens * PI_CHARS_PER_TOKEN * learned.tokensPerChar;
	// Pi's default is no consent on a plan: its own warmer seldom runs there.
	const awaitsConsent = currency === "quota" && around.warming === undefined;
	return {
		model,
		key,
		provider,
		tariff: tariffOf(provider, learned, currency, believes.unloads),
		learned,
		settings,
		piSettings,
		believes,
		works: learned.check && now - learned.check.at < CHECK_LASTS ? learned.check.works : {},
		meter: { tokensPerByte: learned.tokensPerChar, bindsThinking: provider.bindsThinking },
		// Nothing routes a request past the cache of a single machine.
		hitChance: hitChanceOf(learned, isLocal ? 1 : provider.hitChance),
		window,
		threshold,
		piKeeps,
		tailTokens: compaction.keepRecentTokens === undefined ? undefined : piKeeps,
		// Without a window there is no telling when a summary is due.
		autoCompaction: enabled && window < Infinity,
		warming: awaitsConsent ? "off" : (around.warming ?? "idle"),
		awaitsConsent,
		isUnclear: believes.hidesCache && !isLocal && settings.unit === undefined,
		pi: {
			threshold: enabled ? threshold : Infinity,
			keepRecentTokens,
			warming: around.warming ?? "idle",
			tier: retention ? (retention === "long" && !provider.ignoresPisRetention ? "long" : "short") : undefined,
		},
	};
}

export function allows({ settings, works }: Profile, move: Move): boolean {
	const probe = PROBE_OF[move];
	return !settings.disabledMoves.includes(move) && !(probe && works[probe] === false);
}

/** Whether the system prompt stays cached across a shrink, by itself or by our marker. */
export function keepsHead(profile: Profile): boolean {
	const { provider, believes } = profile;
	return (
		!provider.losesHead || (provider.marksHead === true && allows(profile, "cacheRepair") && !believes.refusesMarkers)
	);
}

/** When a native checkpoint goes beside a summary. It is a second request, which not every server takes. */
export function checkpointWish({ provider, settings, believes, works }: Profile): Settings["nativeCheckpoint"] {
	const { checkpoints } = provider;
	const isTrusted = works.checkpoint ?? (!checkpoints?.needsCheck || settings.nativeCheckpoint === "always");
	return checkpoints && isTrusted && !believes.serial ? settings.nativeCheckpoint : "never";
}

/** Pi's `cacheWarming` is the user's word on spending between requests. */
export function mayRefresh(profile: Profile, inRun: boolean): boolean {
	return allows(profile, "refresh") && (profile.warming === "idle" || (profile.warming === "streaming" && inRun));
}

export function maySummarizeIdle(profile: Profile): boolean {
	const wanted = profile.settings.compactBeforeExpiry ?? profile.warming === "idle";
	return wanted && profile.autoCompaction && allows(profile, "idleSummary");
}
