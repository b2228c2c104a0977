/** Everything about the selected model that decisions depend on: its provider, settings, limits and learned figures. */
import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import { DEFAULT_COMPACTION_SETTINGS, type ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { TokenUsage } from "../machine/index.ts";
import { type Learned, learnedLifetime, type RateCard, rateAt } from "../policy/index.ts";
import { type Lifetime, type Provider, providerFor, type Tier } from "../providers/index.ts";
import { type Settings, settingsFor } from "../storage/settings.ts";
import type { Move } from "../storage/settings-schema.ts";

/** A few tool rounds. On real sessions a short tail and a working set keep more in view than Pi's 20k tail. */
const TAIL_TOKENS = 5000;
/** In a small window the tail takes at most this share, so that a summary still frees most of it. */
const WINDOW_SHARE = 0.12;
const VIRTUAL_API = "pi-virtual";

type PiSettings = ReturnType<ExtensionAPI["getSettings"]>;

export interface Profile {
	model: Model<Api>;
	/** `provider/id`. */
	key: string;
	provider: Provider;
	settings: Settings;
	learned: Learned;
	window: number;
	/** Where Pi compacts, in tokens. Zero if that is unknown. */
	ceiling: number;
	tailTokens: number;
	/** The user set Pi's `keepRecentTokens`. */
	tailIsUsers: boolean;
	autoCompaction: boolean;
	warming: NonNullable<PiSettings["cacheWarming"]>;
	thinkingBudgets: PiSettings["thinkingBudgets"];
}

export function keyOf(model: { provider: string; id: string }): string {
	return `${model.provider}/${model.id}`;
}

/** Infinity if it is unknown. A virtual model's own window says nothing of the model that Pi routes a request to. */
export function windowOf({ api, contextWindow }: Model<Api>): number {
	return api !== VIRTUAL_API && contextWindow > 0 ? contextWindow : Infinity;
}

export function profileOf(model: Model<Api>, ours: Settings, pis: PiSettings, learned: Learned): Profile {
	const key = keyOf(model);
	const settings = settingsFor(ours, model);
	const compaction = { ...pis.compaction, ...pis.compaction?.modelOverrides?.[key] };
	const window = windowOf(model);
	const room = Math.max(window - (compaction.reserveTokens ?? DEFAULT_COMPACTION_SETTINGS.reserveTokens), 0);
	const ceiling = Number.isFinite(room) ? room : 0;
	const share = Math.min(room || window, settings.maxContextTokens ?? Infinity) * WINDOW_SHARE;
	return {
		model,
		key,
		provider: providerFor(model),
		settings,
		learned,
		window,
		ceiling,
		tailTokens: compaction.keepRecentTokens ?? Math.min(TAIL_TOKENS, share),
		tailIsUsers: compaction.keepRecentTokens !== undefined,
		// Without a window there is no telling when a summary is due.
		autoCompaction: (compaction.enabled ?? true) && ceiling > 0,
		warming: pis.cacheWarming ?? "idle",
		thinkingBudgets: pis.thinkingBudgets,
	};
}

export function allows({ settings }: Profile, move: Move): boolean {
	return !settings.disabledMoves.includes(move);
}

export function toTokens({ learned }: Profile, chars: number): number {
	return Math.round(chars * learned.tokensPerChar);
}

export function toChars({ learned }: Profile, tokens: number): number {
	return Math.round(tokens / learned.tokensPerChar);
}

/** Pi counts `keepRecentTokens` at four characters each, and a user who set it should keep as much as Pi would. */
export function tailChars(profile: Profile): number {
	return profile.tailIsUsers ? profile.tailTokens * 4 : toChars(profile, profile.tailTokens);
}

/** The provider's lifetime, unless this user's own returns have shown another. */
export function lifetimeOf({ provider, learned }: Profile, tier: Tier, reported: boolean): Lifetime {
	const stated = provider.lifetime(tier, reported);
	const kind = stated.source === "estimated" ? "guessed" : "stated";
	const seconds = learnedLifetime(learned.sightings[tier], stated.seconds, kind);
	return seconds === stated.seconds ? stated : { seconds, source: "estimated" };
}

export function rateCard(provider: Provider, tier: Tier): RateCard {
	const long = tier === "long" && provider.longRetention !== "prefix";
	return provider.rates().tiers.map((rate) => (long ? { ...rate, write: rate.writeLong } : rate));
}

export function promptTokens({ input, cacheRead, cacheWrite }: TokenUsage): number {
	return input + cacheRead + cacheWrite;
}

export function tokenUsage({ input, output, cacheRead, cacheWrite }: Usage): TokenUsage {
	return { input, output, cacheRead, cacheWrite };
}

/** Dollars, or for a model without prices its weight in input tokens. */
export function costOf(provider: Provider, usage: Usage, tier: Tier, longWrites?: number): number {
	if (provider.rates().priced) return provider.cost(usage, tier, longWrites);
	const { input, output, read, write } = rateAt(
		rateCard(provider, provider.reportedTier(usage) ?? tier),
		promptTokens(usage),
	);
	return usage.input * input + usage.output * output + usage.cacheRead * read + usage.cacheWrite * write;
}
