/** The time between requests, while the user is away or a tool is slow: the cache's timer, and refreshes. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { costOf, type Grant, type Quote } from "../ledger/ledger.ts";
import { piWarming } from "../ledger/plain-pi.ts";
import { type Break, breakBudget, planBreak, promptCost, servesAsWell, tokenUsage } from "../policy/index.ts";
import { isRefusal } from "../providers/refusal.ts";
import { safeError } from "../storage/decision-log.ts";
import { currentSize, evidenceOf, grantFor, heldSize, outlookOf } from "./assess.ts";
import {
	type CacheClock,
	cachedRequest,
	clockOf,
	isTrusted,
	observeRenewal,
	ratesOf,
	refreshPayload,
	unlessLost,
} from "./cache.ts";
import { cacheLessons } from "./lessons.ts";
import { fixedTokens, isCapUnmet } from "./limits.ts";
import { type Chore, learn, type Observation, type RefreshPlan } from "./observation.ts";
import { preferring } from "./preferences.ts";
import { allows, mayRefresh, maySummarizeIdle } from "./profile.ts";
import { isFree, propose } from "./proposal.ts";
import { observeCacheRecord, shouldRecord } from "./recovery.ts";
import { observeRefusal } from "./refusals.ts";
import { hasModel, isOn, type ModelScene, quietSeconds, type Scene } from "./scene.ts";

/** Hashing a large request takes milliseconds, so the record of it waits until the user is reading. */
const RECORD_AFTER_MS = 3000;
/** A provider that refuses a refresh as invalid will do so again, until it changes. One more try a week costs nothing. */
const REFRESH_REFUSED_MS = 7 * 24 * 60 * 60 * 1000;

/** When time alone next brings something about. */
export function nextWake(scene: Scene): number | undefined {
	const clock = scene.position.cache !== "cold" && hasModel(scene) ? clockOf(scene) : undefined;
	const soonest = Math.min(
		clock?.expiresAt ?? Infinity,
		clock && isUndecided(scene, clock) ? clock.coolsAt : Infinity,
		shouldRecord(scene) ? (scene.state.activity.quietSince ?? 0) + RECORD_AFTER_MS : Infinity,
	);
	return soonest === Infinity ? undefined : soonest;
}

/** Each expiry is decided once, even if what was decided then fails. A late timer decides nothing. */
function isUndecided({ position, state, now }: Scene, clock: CacheClock): boolean {
	return position.cache === "warm" && state.cache.decidedExpiry !== clock.expiresAt && now <= clock.lateAt;
}

export function observeTimer(scene: Scene): Observation | undefined {
	const clock = hasModel(scene) ? clockOf(scene) : undefined;
	if (!clock || !isUndecided(scene, clock) || scene.now < clock.coolsAt) {
		return shouldRecord(scene) ? observeCacheRecord(scene) : undefined;
	}
	return {
		seen: { cache: { ...scene.state.cache, decidedExpiry: clock.expiresAt } },
		next: [(later) => (hasModel(later) ? observeCooling(later, clock) : undefined)],
	};
}

function observeCooling(scene: ModelScene, clock: CacheClock): Observation {
	const { profile, state, position, ledger, host } = scene;
	const { running, runs, requests } = state.activity;
	const size = currentSize(scene);
	const budget = { id: `break ${requests}`, cost: breakBudget(ratesOf(scene), size) };
	const refresh = refreshPlan(scene, size, budget);
	// Opening a session starts nothing.
	const wasUsed = quietSeconds(scene) !== undefined && isOn(scene);
	const may = {
		refresh: wasUsed && mayRefresh(profile, running),
		summarize: wasUsed && maySummarizeIdle(profile) && !isCapUnmet(profile, fixedTokens(scene)),
	};
	const held = heldSize(scene, size);
	const rewrite = promptCost(ratesOf(scene), held ?? size, 0);
	const pause: Break = {
		awaySeconds: quietSeconds(scene) ?? 0,
		inRun: running,
		oneOff: !host.hasUI && runs <= 1,
		intervalSeconds: (clock.coolsAt - (cachedRequest(scene)?.at ?? 0)) / 1000,
		spent: ledger.spentIn(budget.id),
		canRefresh: may.refresh && refresh !== undefined,
		canSummarize: may.summarize && isFree(scene),
		// Where Pi alone would keep the cache, letting it lapse is a bet like any other.
		mustKeep: piWouldRefresh(scene, size) && !ledger.canLose(rewrite, profile.tariff, scene.now),
		held,
	};
	const crowded = profile.serial && position.turnOpen && !state.turn?.ended;
	const occasion = { size, trigger: "idle", mayStart: pause.canSummarize, crowded, budget } as const;
	const first = propose(scene, occasion, (outlook) => planBreak(outlook, pause));
	// A summary that the ledger would refuse must not stand in the way of a refresh.
	const { choice, job } =
		first.job && first.job.grant.outcome !== "granted" && pause.canRefresh
			? propose(scene, occasion, (outlook) => planBreak(outlook, { ...pause, canSummarize: false }))
			: first;

	const wish = choice.move === "refresh" ? "refresh" : (job?.source ?? "lapse");
	const grant = wish === "refresh" && refresh ? grantFor(scene, refresh.quote, crowded) : job?.grant;
	const forecast = first.seen?.forecasts?.summary;
	const usable = pause.held !== undefined && servesAsWell(outlookOf(scene, { size, forecast }), pause.held);
	const notice = wasUsed ? planNotice(scene, pause, size) : undefined;
	return {
		event: {
			type: "cool",
			wish,
			ready: wish === "refresh" || wish === "cached",
			permitted: choice.move === "lapse" ? may.refresh || may.summarize : may[choice.move],
			affordable: !grant || grant.outcome === "granted",
			native: job?.native ?? false,
			usable,
		},
		evidence: { ...evidenceOf(scene, size), trigger: "idle", alternatives: choice.alternatives, grant },
		seen: { ...first.seen, ...notice?.changes },
		plan: { refresh, summarize: job?.plan },
		chores: notice?.chores,
	};
}

function piWouldRefresh(scene: ModelScene, size: number): boolean {
	const gap = { ms: Infinity, inRun: scene.state.activity.running, thinking: scene.host.thinkingLevel() !== "off" };
	return piWarming(scene.profile, size, gap).ms > (quietSeconds(scene) ?? 0) * 1000;
}

function refreshPlan(scene: ModelScene, size: number, budget: Quote["budget"]): RefreshPlan | undefined {
	const { profile, state } = scene;
	const last = cachedRequest(scene);
	if (!isTrusted(scene) || !refreshPayload(scene) || !last?.payload || !last.transcript) return undefined;
	const cost = promptCost(ratesOf(scene), size, size);
	// A run's return is certain, and a refresh that Pi's warmer would make too puts us behind nobody.
	const stake = state.activity.running || piWouldRefresh(scene, size) ? undefined : cost;
	const quote: Quote = { kind: "refresh", tariff: profile.tariff, cost, stake, budget };
	return { profile, last, messages: last.transcript.messages, payload: last.payload, quote };
}

/** On a plan nothing is spent in a break unless the user says so. Tells them once, when it would have paid. */
function planNotice(scene: ModelScene, pause: Break, size: number): ReturnType<typeof preferring> | undefined {
	const { profile, state } = scene;
	if (!profile.awaitsConsent || state.preferences.planExplained || profile.settings.compactBeforeExpiry !== undefined) {
		return undefined;
	}
	const wouldDo = { canRefresh: refreshPayload(scene) !== undefined, canSummarize: profile.autoCompaction };
	if (planBreak(outlookOf(scene, { size }), { ...pause, ...wouldDo }).move === "lapse") return undefined;
	const { changes, chores } = preferring(state, { planExplained: true });
	const message = `on a plan, it spends nothing while you are away. A little quota now would probably save sending ${Math.round(size / 1000)}k tokens anew.\nTo allow that, set "cacheWarming": "idle" in Pi's settings.`;
	return { changes, chores: [{ type: "tell", message }, ...chores] };
}

export interface Refreshed {
	plan: RefreshPlan;
	grant: Grant;
	startedAt: number;
	reply: AssistantMessage;
}

export function observeRefreshed(scene: Scene, { plan, grant, startedAt, reply }: Refreshed): Observation {
	const { profile, last } = plan;
	const { usage, errorMessage = "" } = reply;
	const own = { ...scene, profile };
	const evidence = { ...evidenceOf(own, last.tokens), usage: tokenUsage(usage), cost: costOf(grant) };
	const refreshRefusedUntil = isRefusal(profile.provider, errorMessage) ? scene.now + REFRESH_REFUSED_MS : undefined;
	const isNews = refreshRefusedUntil !== profile.learned.refreshRefusedUntil;
	const chores: Chore[] = [
		{ type: "book", grant },
		...cacheLessons(own, { kind: "refresh", prefix: last, startedAt, usage }),
		...(isNews ? [learn(profile, (old) => ({ ...old, refreshRefusedUntil }))] : []),
		{
			type: "note",
			kind: "refresh",
			evidence: { ...evidence, error: errorMessage ? safeError(errorMessage) : undefined },
		},
	];
	return {
		seen: { cache: unlessLost(scene.state.cache, last, startedAt, usage) },
		chores,
		next: errorMessage ? [(later) => observeRefusal(later, { profile, error: errorMessage }, "side")] : [],
	};
}

/** Pi's warmer is about to refresh. Where we may not, it goes on as it would without us. */
export function observeWarmer(scene: Scene): Observation {
	const isOurs = hasModel(scene) && allows(scene.profile, "refresh") && !scene.profile.awaitsConsent;
	return { event: { type: "warmer", covered: isOurs && refreshPayload(scene) !== undefined } };
}

/** The provider accepted a refresh by Pi's warmer. */
export function observePiRefresh(scene: Scene, startedAt: number): Observation | undefined {
	const last = hasModel(scene) ? cachedRequest(scene) : undefined;
	return last && observeRenewal(scene, last, startedAt);
}
