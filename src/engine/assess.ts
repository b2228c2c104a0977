/** Turns a scene into the numbers that the policy weighs, and the facts that the tables read. */
import type { Quote } from "../ledger/ledger.ts";
import { cachedPath, type Decision, type Evidence, type Facts, maySpend, type Source } from "../machine/index.ts";
import { Outlook, type RateCard, USUAL_LOST_USES, workingSetTerms } from "../policy/index.ts";
import { cachedRequest, expiryOf, isAlive, isTrusted, stableTokens } from "./cache.ts";
import { allows, type Profile, toChars, toTokens } from "./profile.ts";
import { costsOf, type ModelScene } from "./scene.ts";
import type { Forecast } from "./state.ts";

/** Pi holds back 4,096 tokens of the window from the output cap, and the instruction takes some more. */
const RESERVED_TOKENS = 4600;
/** A summary may come out longer than the usual one. */
const SUMMARY_SLACK = 1.25;
/** The working set and the other additions to a summary, until a forecast knows better. Less in a small context. */
const USUAL_ADDITIONS = 20_000;
/** One reply that is no summary can be chance. Two in a row show how the model answers in this conversation. */
const UNANSWERED_LIMIT = 2;
/** A request without the cache holds about half of a context, so it is the cheaper one when more than that would miss. */
const MOST_MISSED = 0.5;

/** The context after the last reply, in tokens. */
export function currentSize({ state: { cache } }: ModelScene): number {
	return cache.last ? cache.last.tokens + cache.last.replyTokens : 0;
}

export function pathOf(scene: ModelScene, size: number, known: Partial<Facts> = {}): Decision<"cachedPath"> {
	const { provider, window, learned, key } = scene.profile;
	const { last, unanswered } = scene.state.cache;
	const provable = last?.payload !== undefined || last?.fingerprint !== undefined;
	// A custom provider can speak a known API without ever showing us a payload.
	const hidden = last?.model === key && last.transcript !== undefined && !provable;
	return cachedPath({
		observed: true,
		supported: provider.proof !== "none" && !hidden,
		overflowed: false,
		sameModel: last === undefined || last.model === key,
		sameHistory: !last?.edited && !(last?.rewound && !provable),
		cacheUsed: last?.used === true && provable && isTrusted(scene),
		cacheAlive: isAlive(scene),
		cacheHelps: !last || last.tokens - stableTokens(scene, last) <= last.tokens * MOST_MISSED,
		answers: unanswered?.model !== key || unanswered.count < UNANSWERED_LIMIT,
		room: window - size - RESERVED_TOKENS >= learned.summaryTokens * SUMMARY_SLACK,
		quotable: true,
		...known,
	});
}

/** How a summary of our own would be written now. */
export function ownSource(scene: ModelScene, size: number): Source {
	const mayProve = scene.state.cache.unprovable !== scene.profile.key;
	return mayProve && pathOf(scene, size).outcome === "ready" ? "cached" : "plain";
}

/** The model that writes plain summaries. Undefined when the configured one cannot be used. */
export function writerOf({ profile, host }: ModelScene): Profile | undefined {
	return profile.settings.summaryModel ? host.usableProfile(profile.settings.summaryModel) : profile;
}

export function ratesOf(scene: ModelScene): RateCard {
	const last = cachedRequest(scene);
	return scene.profile.tariff.rates(last?.reportedTier ?? last?.tier ?? "short");
}

/** How much of these messages may stay in view as a working set, and how needed a result must be to be in it. */
export function workingSetOf(
	scene: ModelScene,
	messageChars: number,
): { workingSetChars: number; minNeedPerChar: number } {
	const { profile } = scene;
	const { learned, settings, ceiling } = profile;
	const tokens = Math.min(toTokens(profile, messageChars), ceiling || Infinity, settings.maxContextTokens ?? Infinity);
	const terms = workingSetTerms({ rates: ratesOf(scene), learned, priority: settings.priority }, tokens);
	return {
		workingSetChars: allows(profile, "workingSet") ? toChars(profile, terms.maxTokens) : 0,
		minNeedPerChar: terms.minNeedPerToken * learned.tokensPerChar,
	};
}

export interface Sizes {
	size: number;
	fixedChars?: number;
	/** Default: what is usual. */
	forecast?: Forecast;
}

export function outlookOf(scene: ModelScene, sizes: Sizes, source?: Source): Outlook {
	const { profile, state } = scene;
	const { provider, settings, learned, ceiling, tariff } = profile;
	const rates = ratesOf(scene);
	const usual = { kept: profile.tailTokens + Math.min(USUAL_ADDITIONS, sizes.size / 5), lostUses: USUAL_LOST_USES };
	const { kept, lostUses } = sizes.forecast ?? usual;
	const writer = writerOf(scene)?.tariff;
	const cacheWorks = provider.proof !== "none" && isTrusted(scene) && state.cache.unprovable !== profile.key;
	return new Outlook({
		rates,
		// Dollars cannot be weighed against tokens.
		plainRates: writer?.unit === tariff.unit ? writer.rates("short") : rates,
		learned,
		priority: settings.priority,
		size: sizes.size,
		fixed: toTokens(profile, sizes.fixedChars ?? state.cache.last?.size.fixedChars ?? 0),
		kept,
		lostUses,
		ceiling,
		minSize: settings.minContextTokens,
		maxSize: settings.maxContextTokens ?? Infinity,
		source: source ?? (cacheWorks ? "cached" : "plain"),
		requests: state.activity.requests,
		runs: state.activity.runs,
	});
}

/** The size that the held summary would leave of a context of this size. */
export function heldSize({ state: { summary }, position, profile }: ModelScene, size: number): number | undefined {
	return summary && position.work === "holding" ? size - toTokens(profile, summary.savedChars) : undefined;
}

/** Whether the ledger would grant work that nobody asked for. `crowded` says that the user's request would meet it. */
export function grantFor(
	{ ledger, now, state, profile }: ModelScene,
	quote: Quote,
	crowded = false,
): Decision<"maySpend"> {
	return maySpend({ ...ledger.affords(quote, now), crowded, exhausted: state.exhausted === profile.key });
}

export function evidenceOf(scene: ModelScene, contextTokens: number): Evidence {
	return { ...costsOf(scene.profile), contextTokens, expiresAt: expiryOf(scene) };
}
