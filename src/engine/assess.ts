/** Turns a scene into the numbers that the policy weighs, and the facts that the tables read. */
import type { Quote } from "../ledger/ledger.ts";
import { cachedPath, type Decision, type Evidence, type Facts, maySpend, type Source } from "../machine/index.ts";
import { coldShareOf, Outlook, USUAL_LOST_USES } from "../policy/index.ts";
import { clockOf, expectedRates, expiryOf, isAlive, isTrusted, stableTokens } from "./cache.ts";
import { recentForecast } from "./forecasts.ts";
import { workingSetOf } from "./kept.ts";
import { capOf, ceilingOf, fixedTokens, HELD_BACK_TOKENS, isCapUnmet } from "./limits.ts";
import { NOTHING } from "./measure.ts";
import { allows, failedCheck, mayRefresh, type Profile, toChars, toTokens } from "./profile.ts";
import { costsOf, type ModelScene, stateFacts } from "./scene.ts";
import type { Forecast, Measure } from "./state.ts";

/** What Pi holds back, and the instruction. */
const RESERVED_TOKENS = HELD_BACK_TOKENS + 500;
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
		lastWord: scene.profile.lastWord,
		supported: provider.proof !== "none" && !hidden,
		passed: !failedCheck(scene.profile, "summary"),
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

/** Without a UI a process usually ends with its run, unless it has shown otherwise. */
export function exitsWithRun({ host, state }: ModelScene): boolean {
	return !host.hasUI && state.activity.runsHere <= 1;
}

/** Whether a summary of our own is allowed beside the session's work. */
export function maySummarize(scene: ModelScene): boolean {
	const { profile } = scene;
	return profile.autoCompaction && allows(profile, "backgroundSummary") && !isCapUnmet(profile, fixedTokens(scene));
}

/** A summary that the exit would more likely cut off than not is never started. */
function canWorkAhead(scene: ModelScene): boolean {
	const { learned, serial } = scene.profile;
	const outlastsRun = learned.summarySeconds > Math.LN2 * learned.requestsPerRun * learned.requestSeconds;
	return maySummarize(scene) && !serial && !stateFacts(scene).tired && !(exitsWithRun(scene) && outlastsRun);
}

export interface Sizes {
	size: number;
	/** Default: that of the last request. */
	measured?: Measure;
	/** Default: what is usual. */
	forecast?: Forecast;
	/** How much of the foldable results a fold would keep. Default: as much as a summary. */
	foldKeeps?: number;
}

export function outlookOf(scene: ModelScene, sizes: Sizes, source?: Source): Outlook {
	const { profile, state, host } = scene;
	const { provider, settings, learned, tariff, tailTokens } = profile;
	const { size, measured = state.cache.last?.size ?? NOTHING } = sizes;
	const rates = expectedRates(scene);
	const fixed = fixedTokens(scene, measured);
	const keptAtMost =
		tailTokens + toTokens(profile, workingSetOf(scene, { messages: toChars(profile, size - fixed) }).workingSetChars);
	const usual = { kept: tailTokens + Math.min(USUAL_ADDITIONS, size / 5), lostUses: USUAL_LOST_USES };
	const { kept, lostUses } = sizes.forecast ?? usual;
	const writer = writerOf(scene)?.tariff;
	const isOffered = provider.proof !== "none" && !failedCheck(profile, "summary");
	const cacheWorks = isOffered && isTrusted(scene) && state.cache.unprovable !== profile.key;
	const exits = exitsWithRun(scene);
	const isKeptWarm = !exits && mayRefresh(profile, false);
	const share = measured.foldableChars / Math.max(measured.chars - measured.fixedChars, 1);
	const foldKeeps = sizes.foldKeeps ?? recentForecast(scene, "fold", size)?.kept ?? kept;
	return new Outlook({
		rates,
		// Dollars cannot be weighed against tokens.
		plainRates: writer?.unit === tariff.unit ? writer.rates("short") : rates,
		unit: tariff.unit,
		learned,
		priority: settings.priority,
		size,
		fixed,
		kept,
		keptAtMost,
		lostUses,
		fold: allows(profile, "fold") && host.access().via !== "none" ? { share, kept: foldKeeps } : undefined,
		ceiling: ceilingOf(profile, fixed, size),
		minSize: settings.minContextTokens,
		maxSize: capOf(profile, fixed),
		source: source ?? (cacheWorks ? "cached" : "plain"),
		ahead: canWorkAhead(scene),
		exits,
		expired: scene.now >= (clockOf(scene)?.expiresAt ?? Infinity),
		coldShare:
			isKeptWarm || state.activity.runs <= 1 ? 0 : coldShareOf(learned, tariff.lifetime("short", false).seconds),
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
