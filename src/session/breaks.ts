/** The time between requests, while the user is away or a tool is slow: the cache's timer, and refreshes. */

import { entriesFor } from "../ledger/charge.ts";
import { canLose } from "../ledger/ledger.ts";
import { piWarming } from "../ledger/plain-pi.ts";
import { piWarmer } from "../machine/index.ts";
import {
	type Break,
	breakBudget,
	planBreak,
	promptCost,
	promptTokens,
	returnOf,
	tokenUsage,
	type Writing,
} from "../policy/index.ts";
import { safeError } from "../storage/decision-log.ts";
import {
	type Appraisal,
	appraise,
	grantFor,
	mayChoose,
	maySummarize,
	newSummary,
	ownSource,
	waysAtHand,
} from "./appraisal.ts";
import {
	type CacheClock,
	cachedRequest,
	canRefresh,
	clockOf,
	evidenceOf,
	fixedTokens,
	isTrusted,
	keepsChanging,
	stableTokens,
	totalsOf,
} from "./cache.ts";
import { catchUp, noteWarmth } from "./history.ts";
import type { InputOf } from "./input.ts";
import { explainSpending, propose } from "./job.ts";
import { isHit, learnCache, TELLING_TOKENS } from "./lessons.ts";
import { recordCache, shouldRecord } from "./opening.ts";
import { allows, mayRefresh, maySummarizeIdle } from "./profile.ts";
import { type Reduction, stateFacts } from "./reduction.ts";
import { noteOwnFailure } from "./refusals.ts";
import { isOn, type State, type World } from "./state.ts";

/** Hashing a large request takes milliseconds, so the record of it waits until the user is reading. */
const RECORD_AFTER_MS = 3000;

/** When time alone next brings something about. */
export function nextWake(state: State, { profile, now }: Pick<World, "profile" | "now">): number | undefined {
	const clock = state.position.cache === "cold" ? undefined : clockOf(state.cache, profile);
	const soonest = Math.min(
		clock?.expiresAt ?? Infinity,
		clock && isUndecided(state, clock, now) ? clock.coolsAt : Infinity,
		shouldRecord(state, profile) ? (state.run.quietSince ?? 0) + RECORD_AFTER_MS : Infinity,
	);
	return soonest === Infinity ? undefined : soonest;
}

/** Each expiry is decided once, even if what was decided then fails. A late timer decides nothing. */
function isUndecided({ position, cache }: State, clock: CacheClock, now: number): boolean {
	return position.cache === "warm" && cache.decidedExpiry !== clock.expiresAt && now <= clock.lateAt;
}

export function onTimer(r: Reduction): void {
	const { profile, now } = r.world;
	const clock = clockOf(r.state.cache, profile);
	if (shouldRecord(r.state, profile)) recordCache(r);
	if (!clock || !isUndecided(r.state, clock, now) || now < clock.coolsAt) return;
	r.patch("cache", { decidedExpiry: clock.expiresAt });
	meetExpiry(r, clock);
}

function meetExpiry(r: Reduction, clock: CacheClock): void {
	const { state, world } = r;
	const { profile, now, hasUI, context } = world;
	const { run, position } = state;
	const appraisal = appraise(state, world);
	const { pieces, economy } = appraisal;
	const last = cachedRequest(state.cache, profile);
	const price = promptCost(economy.rates, economy.size, economy.size);
	const budget = breakBudget(economy) - run.spent;
	const awaySeconds = (now - (run.quietSince ?? now)) / 1000;
	const crowded = profile.believes.serial && position.turnOpen && !state.turn?.ended;

	// Opening a session starts nothing, and a cache that the next prompt will miss anyway is not worth keeping.
	const willMiss = keepsChanging(state) === "requests" || (keepsChanging(state) === "prompts" && !position.running);
	const isWorthKeeping = run.quietSince !== undefined && isOn(state) && world.lastWord && !profile.isUnclear;
	const mayRenew = isWorthKeeping && mayRefresh(profile, position.running) && !willMiss;
	const mayWrite =
		isWorthKeeping &&
		maySummarizeIdle(profile) &&
		maySummarize(state, world, economy.fixed) &&
		mayChoose(state, world, economy.size);
	// A refresh that Pi's warmer would make too puts us behind nobody, and leaving it out is a bet like any other.
	const gap = { ms: Infinity, inRun: position.running, thinking: world.thinkingLevel !== "off" };
	const isPis = piWarming(profile, Math.min(economy.size, world.standing.size), gap).ms > awaySeconds * 1000;
	const refreshGrant = grantFor(state, world, isPis || position.running ? 0 : price, {
		inBudget: isPis || price <= budget,
		crowded,
	});
	const pause: Break = {
		pauses: profile.learned.pauses,
		awaySeconds,
		intervalSeconds: (clock.coolsAt - (last?.at ?? 0)) / 1000,
		inRun: position.running,
		oneOff: !hasUI && context.prompts <= 1,
		canRefresh:
			mayRenew && isTrusted(profile) && canRefresh(state.cache, profile) && refreshGrant.outcome === "granted",
		mustKeep: isPis && (position.running || !canLose(world.standing, breakBudget(economy))),
	};

	const atHand = mayChoose(state, world, economy.size) ? waysAtHand(state, world, appraisal) : [];
	const asIs = returnOf(pieces, economy, atHand);
	const source = ownSource(state, world);
	const isFree = !stateFacts(state).tired && ["idle", "holding"].includes(position.work) && !crowded;
	const summary = mayWrite && isFree ? newSummary(appraisal, world, source) : undefined;
	// One that the user's settings ask for is their own bet, and one from the cache takes the place of Pi's refresh.
	const stake = profile.settings.compactBeforeExpiry
		? 0
		: (summary?.work ?? 0) - (isPis && source === "cached" ? price : 0);
	const proposal = summary && propose(r, appraisal, { summary, source, stake, budget, trigger: "idle" });
	const writing: Writing | undefined =
		summary && proposal?.grant.outcome === "granted" && !proposal.usable
			? {
					...returnOf(pieces, economy, [...atHand, { ...summary, work: 0 }]),
					price: summary.work,
					refreshes: source === "cached",
				}
			: undefined;
	const { move, alternatives } = planBreak(economy, pause, asIs, writing);

	const wish = move === "summarize" ? source : move;
	const grant = move === "summarize" ? proposal?.grant : mayRenew ? refreshGrant : undefined;
	const facts = {
		wish,
		ready: wish === "refresh" || wish === "cached",
		permitted: mayRenew || mayWrite,
		affordable: !grant || grant.outcome === "granted",
	};
	const refresh = (): void => {
		if (last) r.do({ type: "refresh", profile, last });
		r.patch("run", { spent: run.spent + price });
		explainSpending(r);
	};
	r.send(
		{
			type: "cool",
			...facts,
			native: move === "summarize" && proposal?.native === true,
			usable: proposal?.usable ?? false,
		},
		{ ...evidenceOf(state, world), trigger: "idle", alternatives, grant },
		{ ...proposal?.plans, refresh },
	);
	if (isWorthKeeping) explainPlan(r, appraisal, pause);
}

/** On a plan nothing is spent in a break unless the user says so. Tells them once, when it would have paid. */
function explainPlan(r: Reduction, { pieces, economy }: Appraisal, pause: Break): void {
	const { profile } = r.world;
	if (!profile.awaitsConsent || r.state.preferences.planExplained || profile.settings.compactBeforeExpiry !== undefined)
		return;
	if (
		planBreak(economy, { ...pause, canRefresh: canRefresh(r.state.cache, profile) }, returnOf(pieces, economy, []))
			.move === "lapse"
	)
		return;
	const tokens = `${Math.round(economy.size / 1000)}k tokens`;
	r.tell(
		`on a plan, it spends nothing while you are away. A little quota now would probably save sending ${tokens} anew.\nTo allow that, set "cacheWarming": "idle" in Pi's settings.`,
		"info",
	);
	r.prefer({ planExplained: true });
}

/** A request on that prefix went out, ours or Pi's, which restarts the cache's clock. */
export function onRenewed(r: Reduction, { number, at }: InputOf<"renewed">): void {
	r.amend((request) => request.number === number && request.at < at, { at });
	noteWarmth(r);
}

/** A refresh or a cached summary came back. */
export function onReturned(
	r: Reduction,
	{ kind, profile, prefix, startedAt, reply, cost, isEstimated }: InputOf<"returned">,
): void {
	const { usage, errorMessage } = reply;
	const fixed = fixedTokens(r.state, r.world);
	const expected = kind === "summary" ? stableTokens(prefix, profile, fixed, startedAt) : prefix.tokens;
	// The clock goes back if the request never reached the provider, and nothing has renewed the cache since.
	if (promptTokens(usage) === 0)
		r.amend(({ number, at }) => number === prefix.number && at === startedAt, { at: prefix.at });
	else if (expected >= TELLING_TOKENS && !profile.believes.hidesCache) {
		learnCache(r, profile, { by: kind, prefix, startedAt, hit: isHit(usage, expected, fixed) });
	}
	if (errorMessage) noteOwnFailure(r, kind, profile, errorMessage);
	if (kind === "refresh") {
		const ofRefresh = {
			usage: tokenUsage(usage),
			cost,
			estimated: isEstimated || undefined,
			error: errorMessage && safeError(errorMessage),
		};
		r.do({ type: "note", kind, evidence: { ...evidenceOf(r.state, r.world), ...totalsOf(r.world), ...ofRefresh } });
	}
	catchUp(r);
}

export function onCharged(r: Reduction, { charge }: InputOf<"charged">): void {
	const { asked, waiting } = r.state.position;
	r.write(...entriesFor(charge, asked || waiting));
}

/** Pi's warmer is about to refresh. Where we may not, it goes on as it would without us. */
export function onWarmer(r: Reduction): void {
	const { profile, lastWord } = r.world;
	const covered =
		lastWord &&
		allows(profile, "refresh") &&
		!profile.awaitsConsent &&
		!profile.isUnclear &&
		canRefresh(r.state.cache, profile);
	r.answer.stopWarmer = piWarmer({ work: stateFacts(r.state).work, covered }).outcome === "stop";
}
