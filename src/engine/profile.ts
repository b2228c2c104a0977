/** Everything about one model that decisions depend on: its provider, tariff, settings, limits and learned figures. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { DEFAULT_COMPACTION_SETTINGS, type ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Probe } from "../check/findings.ts";
import { PI_CHARS_PER_TOKEN, type Terms } from "../ledger/plain-pi.ts";
import { type Provider, providerFor } from "../providers/index.ts";
import { isSelfHosted } from "../providers/self-hosted.ts";
import { type Currency, tariffOf } from "../providers/tariff.ts";
import type { ModelRecord } from "../storage/learned.ts";
import { type Settings, settingsFor } from "../storage/settings.ts";
import type { Move } from "../storage/settings-schema.ts";

/** A few tool rounds. On real sessions a short tail and a working set keep more in view than Pi's 20k tail. */
const TAIL_TOKENS = 5000;
/** In a small window the tail takes at most this share, so that a summary still frees most of it. */
const WINDOW_SHARE = 0.12;
/** What is known of a provider's hits weighs as much as about one run of the user's own. */
const PRIOR_REQUESTS = 10;
const PROBE_OF: Partial<Record<Move, Probe>> = { longCache: "cache", refresh: "refresh", fold: "fold" };
const SENDING_MOVES: Move[] = ["refresh", "backgroundSummary", "idleSummary"];
const VIRTUAL_API = "pi-virtual";

/** What a profile is made from, beside the model. */
export interface Surroundings {
	settings: Settings;
	piSettings: ReturnType<ExtensionAPI["getSettings"]>;
	/** Pi's `cacheWarming`, if the user has set it. */
	warming: Terms["pi"]["warming"] | undefined;
	/** `PI_CACHE_RETENTION`. */
	retention: string | undefined;
	/** The user is signed in to a subscription. */
	onPlan: boolean;
	/** Pi knows the provider at a public address. */
	proxied: boolean;
	/** Requests of ours can meet every other extension's hooks. Default: true. */
	lastWord?: boolean;
	learned: ModelRecord;
}

export interface Profile extends Terms {
	provider: Provider;
	learned: ModelRecord;
	/** That a prefix is read within its lifetime. */
	hitChance: number;
	currency: Currency;
	settings: Settings;
	window: number;
	/** Where Pi compacts, in tokens. Infinity if that is unknown. */
	ceiling: number;
	tailTokens: number;
	/** The user set Pi's `keepRecentTokens`. */
	tailIsUsers: boolean;
	autoCompaction: boolean;
	/** The user's word on spending between requests. */
	warming: Terms["pi"]["warming"];
	/** That is off only because a plan needs the user's own word for it. */
	awaitsConsent: boolean;
	/** The server takes one request at a time. */
	serial: boolean;
	lastWord: boolean;
	piSettings: Surroundings["piSettings"];
}

export function keyOf(model: { provider: string; id: string }): string {
	return `${model.provider}/${model.id}`;
}

/** Infinity if it is unknown. A virtual model's own window says nothing of the model that Pi routes a request to. */
function windowOf({ api, contextWindow }: Model<Api>): number {
	return api !== VIRTUAL_API && contextWindow > 0 ? contextWindow : Infinity;
}

function hitChanceOf({ hitChance: prior }: Provider, { hits = { expected: 0, read: 0 } }: ModelRecord): number {
	return (prior * PRIOR_REQUESTS + hits.read) / (PRIOR_REQUESTS + hits.expected);
}

function currencyOf(model: Model<Api>, { learned, proxied, onPlan }: Surroundings): Currency {
	if (onPlan) return "quota";
	return isSelfHosted(model, { reported: learned.selfHosted === true, proxied }) ? "time" : "money";
}

export function profileOf(model: Model<Api>, around: Surroundings): Profile {
	const { piSettings, learned, retention } = around;
	const key = keyOf(model);
	const provider = providerFor(model);
	const settings = settingsFor(around.settings, model);
	const currency = settings.unit ?? currencyOf(model, around);
	const compaction = { ...piSettings.compaction, ...piSettings.compaction?.modelOverrides?.[key] };
	const { enabled = true, reserveTokens, keepRecentTokens } = { ...DEFAULT_COMPACTION_SETTINGS, ...compaction };
	const window = windowOf(model);
	const ceiling = Math.max(window - reserveTokens, 0);
	const share = Math.min(ceiling || window, settings.maxContextTokens ?? Infinity) * WINDOW_SHARE;
	// Pi's default is no consent on a plan: its own warmer seldom runs there.
	const awaitsConsent = currency === "quota" && around.warming === undefined;
	return {
		model,
		key,
		provider,
		hitChance: hitChanceOf(provider, learned),
		currency,
		tariff: tariffOf(provider, learned, currency),
		settings,
		learned,
		window,
		ceiling,
		tailTokens: compaction.keepRecentTokens ?? Math.min(TAIL_TOKENS, share),
		tailIsUsers: compaction.keepRecentTokens !== undefined,
		// Without a window there is no telling when a summary is due.
		autoCompaction: enabled && window < Infinity,
		warming: awaitsConsent ? "off" : (around.warming ?? "idle"),
		awaitsConsent,
		serial: learned.serial ?? currency === "time",
		lastWord: around.lastWord ?? true,
		piSettings,
		pi: {
			threshold: enabled ? ceiling : Infinity,
			keptChars: keepRecentTokens * PI_CHARS_PER_TOKEN,
			warming: around.warming ?? "idle",
			tier: retention ? (retention === "long" ? "long" : "short") : undefined,
		},
	};
}

export function failedCheck({ learned }: Profile, probe: Probe): boolean {
	return learned.check?.works[probe] === false;
}

export function allows(profile: Profile, move: Move): boolean {
	if (!profile.lastWord && SENDING_MOVES.includes(move)) return false;
	const probe = PROBE_OF[move];
	return !profile.settings.disabledMoves.includes(move) && !(probe && failedCheck(profile, probe));
}

/** When a native checkpoint goes beside a summary. It is a second request, which not every server takes. */
export function checkpointWish({ provider, settings, serial, learned }: Profile): Settings["nativeCheckpoint"] {
	const { checkpoints } = provider;
	const works = learned.check?.works.checkpoint ?? (!checkpoints?.needsCheck || settings.nativeCheckpoint === "always");
	return checkpoints && works && !serial ? settings.nativeCheckpoint : "never";
}

export function toTokens({ learned }: Profile, chars: number): number {
	return Math.round(chars * learned.tokensPerChar);
}

export function toChars({ learned }: Profile, tokens: number): number {
	return Math.round(tokens / learned.tokensPerChar);
}

/** A user who set `keepRecentTokens` should keep as much as Pi would. */
export function tailChars(profile: Profile): number {
	return profile.tailIsUsers ? profile.pi.keptChars : toChars(profile, profile.tailTokens);
}

/** Pi's `cacheWarming` is the user's word on spending between requests. */
export function mayRefresh(profile: Profile, inRun: boolean): boolean {
	return allows(profile, "refresh") && (profile.warming === "idle" || (profile.warming === "streaming" && inRun));
}

export function maySummarizeIdle(profile: Profile): boolean {
	const wanted = profile.settings.compactBeforeExpiry ?? profile.warming === "idle";
	return wanted && profile.autoCompaction && allows(profile, "idleSummary");
}
