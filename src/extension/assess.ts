/** Turns what the engine has seen into the numbers that the policy weighs, and the facts that the tables read. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { Api, Model } from "@earendil-works/pi-ai";
import { imagesOf, sizeOf } from "../context/view.ts";
import { cachedPath, type Decision, type Evidence, type Facts, type Source } from "../machine/index.ts";
import { Outlook, type RateCard, type Situation, USUAL_LOST_USES, workingSetTerms } from "../policy/index.ts";
import { providerFor } from "../providers/index.ts";
import type { Engine } from "./engine.ts";
import { allows, type Profile, rateCard, toChars, toTokens } from "./profile.ts";

/** Pi holds back 4,096 tokens of the window from the output cap, and the instruction takes some more. */
const RESERVED_TOKENS = 4600;
/** A summary may come out longer than the usual one. */
const SUMMARY_SLACK = 1.25;

/** The working set and the other additions to a summary, until a forecast knows better. Less in a small context. */
const USUAL_ADDITIONS = 20_000;

export interface Measure {
	chars: number;
	/** Of the system prompt and tools. */
	fixedChars: number;
	imageBytes: number;
}

export function measure(messages: readonly AgentMessage[]): Measure {
	const total = { chars: 0, fixedChars: 0, imageBytes: 0 };
	for (const message of messages) {
		const size = sizeOf(message);
		total.chars += size;
		if (message.role === "system") total.fixedChars += size;
		if (message.role !== "toolResult" && message.role !== "user") continue;
		for (const image of imagesOf(message.content)) total.imageBytes += image.data.length;
	}
	return total;
}

/** The context after the last reply, in tokens. */
export function currentSize({ cache: { last } }: Engine): number {
	return last ? last.tokens + last.replyTokens : 0;
}

export function isTrusted({ learned }: Profile): boolean {
	return Date.now() >= learned.distrustedUntil;
}

export function pathOf(
	engine: Engine,
	profile: Profile,
	size: number,
	known: Partial<Facts> = {},
): Decision<"cachedPath"> {
	const { last } = engine.cache;
	const { provider, window, learned } = profile;
	const provable = provider.proof === "bridge" || last?.payload !== undefined || last?.fingerprint !== undefined;
	// A custom provider can speak a known API without ever showing us a payload.
	const hidden = last?.model === profile.key && last.transcript !== undefined && !provable;
	return cachedPath({
		observed: true,
		supported: provider.proof !== "none" && !hidden,
		overflowed: false,
		sameModel: last === undefined || last.model === profile.key,
		sameHistory: !last?.edited,
		cacheUsed: last?.used === true && provable && isTrusted(profile),
		cacheAlive: engine.cache.isAlive(profile),
		room: window - size - RESERVED_TOKENS >= learned.summaryTokens * SUMMARY_SLACK,
		quotable: true,
		...known,
	});
}

/** How a summary of our own would be written now. */
export function ownSource(engine: Engine, profile: Profile, size: number): Source {
	return engine.cache.unprovable !== profile.key && pathOf(engine, profile, size).outcome === "ready"
		? "cached"
		: "plain";
}

/** The model that writes plain summaries. Undefined when the configured one cannot be used. */
export function plainModel({ ctx }: Engine, { settings, model }: Profile): Model<Api> | undefined {
	if (!settings.summaryModel) return model;
	const [provider = "", ...id] = settings.summaryModel.split("/");
	const found = ctx.modelRegistry.find(provider, id.join("/"));
	return found && ctx.modelRegistry.hasConfiguredAuth(found) ? found : undefined;
}

export interface Sizes {
	size: number;
	fixedChars?: number;
	/** Default: what is usual. */
	forecast?: Forecast;
}

/** What a summary would keep beside its narrative, in tokens, and what it would lose. */
export type Forecast = Pick<Situation, "kept" | "lostUses">;

function ratesOf(engine: Engine, profile: Profile): RateCard {
	const sent = engine.cache.prefixFor(profile);
	return rateCard(profile.provider, sent?.reportedTier ?? sent?.tier ?? "short");
}

/** How much of these messages may stay in view as a working set, and how needed a result must be to be in it. */
export function workingSetOf(
	engine: Engine,
	profile: Profile,
	messageChars: number,
): { workingSetChars: number; minNeedPerChar: number } {
	const { learned, settings, ceiling } = profile;
	const tokens = Math.min(toTokens(profile, messageChars), ceiling || Infinity, settings.maxContextTokens ?? Infinity);
	const terms = workingSetTerms({ rates: ratesOf(engine, profile), learned, priority: settings.priority }, tokens);
	return {
		workingSetChars: allows(profile, "workingSet") ? toChars(profile, terms.maxTokens) : 0,
		minNeedPerChar: terms.minNeedPerToken * learned.tokensPerChar,
	};
}

export function outlookOf(engine: Engine, profile: Profile, sizes: Sizes, source?: Source): Outlook {
	const { provider, settings, learned, ceiling } = profile;
	const rates = ratesOf(engine, profile);
	const usual = { kept: profile.tailTokens + Math.min(USUAL_ADDITIONS, sizes.size / 5), lostUses: USUAL_LOST_USES };
	const { kept, lostUses } = sizes.forecast ?? usual;
	const writer = providerFor(plainModel(engine, profile) ?? profile.model).rates();
	const cacheWorks = provider.proof !== "none" && isTrusted(profile) && engine.cache.unprovable !== profile.key;
	return new Outlook({
		rates,
		// Dollars cannot be weighed against tokens.
		plainRates: writer.priced === provider.rates().priced ? writer.tiers : rates,
		learned,
		priority: settings.priority,
		size: sizes.size,
		fixed: toTokens(profile, sizes.fixedChars ?? engine.cache.last?.fixedChars ?? 0),
		kept,
		lostUses,
		ceiling,
		minSize: settings.minContextTokens,
		maxSize: settings.maxContextTokens ?? Infinity,
		source: source ?? (cacheWorks ? "cached" : "plain"),
		requests: engine.tally.requests,
		runs: engine.tally.runs,
	});
}

/** The size that the held summary would leave of a context of this size. */
export function heldSize(engine: Engine, profile: Profile, size: number): number | undefined {
	const { summary, position } = engine;
	return summary && position.work === "holding" ? size - toTokens(profile, summary.savedChars) : undefined;
}

export function evidenceOf(engine: Engine, profile: Profile, contextTokens: number): Evidence {
	const expiresAt = engine.cache.clock(profile)?.expiresAt;
	return { model: profile.key, priced: profile.provider.rates().priced, contextTokens, expiresAt };
}
