/** A turn's reply: what it shows of the provider, and whether to write a summary now. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { hasThinking } from "../context/messages.ts";
import { afterReply, type Evidence } from "../machine/index.ts";
import { choose, isPressing, leastCap, promptTokens, tokenUsage, withSamples } from "../policy/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { appraise, mayChoose, maySummarize, newSummary, ownSource, waysAtHand } from "./appraisal.ts";
import { evidenceOf, fixedTokens } from "./cache.ts";
import { noteQuotes } from "./fetches.ts";
import { catchUp } from "./history.ts";
import type { InputOf, Metering } from "./input.ts";
import { type Proposal, propose } from "./job.ts";
import { learnServer, readFromCache } from "./lessons.ts";
import { diagnose } from "./misses.ts";
import { allows } from "./profile.ts";
import { type Reduction, stateFacts } from "./reduction.ts";
import { noteFailure, noteSuccess } from "./refusals.ts";
import { isWorthALook } from "./shrink.ts";
import { exitsWithRun, isOn, type LastRequest, type Turn } from "./state.ts";

/** How far a reported size may be from our estimate. A reply with a server-side tool reports its prompt several times over. */
const BELIEVED = { share: 0.3, tokens: 3000 };

export function onReply(r: Reduction, { reply, metering }: InputOf<"reply">): void {
	const { turn, cache, position } = r.state;
	if (!turn || !cache.last || !position.turnOpen) return;
	const { usage, stopReason, errorMessage } = reply;
	const { profile } = turn;
	const ended = stopReason === "stop" ? "done" : stopReason === "toolUse" ? "tools" : "failed";
	const overlapped = r.world.sideRequests.length > 0;
	const reached = ended !== "failed" || promptTokens(usage) > 0;
	const failure = stopReason === "error" ? { error: errorMessage ?? "", overlapped, billed: reached } : undefined;
	const miss = reached
		? measure(r, turn, { ...cache.last, reportedTier: metering.tier ?? cache.last.reportedTier }, reply, metering)
		: undefined;

	r.patch("cache", {
		...(!reached && { last: cache.before && { ...cache.before, mayBeRenewed: true } }),
		before: undefined,
	});
	r.patch("turn", { ended, failure });
	r.patch("run", { quietSince: r.world.now });
	if (failure) noteFailure(r, profile, failure.error, overlapped);
	if (ended !== "failed") {
		r.set({ exhausted: undefined });
		noteSuccess(r, turn);
		noteQuotes(r, reply);
		if (overlapped && profile.learned.evidence.serial) r.observe(profile, "serial", false);
	}
	catchUp(r);
	const cost = profile.tariff.cost({ ...usage, longWrites: metering.longWrites }, cache.last.tier);
	considerSummary(r, {
		usage: tokenUsage(usage),
		cost,
		miss,
		changes: turn.decisions,
		error: errorMessage && safeError(errorMessage),
	});
}

/** Puts the provider's own figures in place of our estimates, and learns from them. */
function measure(
	r: Reduction,
	turn: Turn,
	sent: LastRequest,
	reply: AssistantMessage,
	metering: Metering,
): Evidence["miss"] {
	const { profile, startedAt } = turn;
	const { before } = r.state.cache;
	const extended = before?.model === sent.model && !before.edited ? before : undefined;
	const usage = readFromCache(
		reply.usage,
		profile,
		extended,
		((metering.firstEventAt ?? r.world.now) - startedAt) / 1000,
	);
	const reported = promptTokens(usage);
	const isOdd = Math.abs(reported - sent.tokens) > BELIEVED.tokens + BELIEVED.share * sent.tokens;
	const doubted = reported === 0 || (isOdd && extended !== undefined && !extended.doubted);
	const tokens = doubted ? sent.tokens : reported;
	const last: LastRequest = {
		...sent,
		tokens,
		doubted,
		replyTokens: usage.output,
		beforeReasoning:
			sent.beforeReasoning ?? (hasThinking(reply) ? { number: sent.number, at: sent.at, tokens } : undefined),
		// An automatic cache reports no writes, so one that has worked is believed until hits keep failing.
		used:
			usage.cacheRead + usage.cacheWrite > 0 ||
			profile.believes.hidesCache ||
			(before?.model === sent.model && before.used),
		reportedTier: profile.tariff.billedTier(usage) ?? sent.reportedTier,
	};
	r.patch("cache", { last });

	// The ledger reads only the session, and Pi's usage does not show every provider's dearer writes.
	const isNewTier = last.tier !== (before?.tier ?? "short") && reply.usage.cacheWrite1h === undefined;
	if (metering.longWrites || (isNewTier && profile.tariff.longCovers === "conversation")) {
		r.store("thermos:tier", { tier: last.tier, longWrites: metering.longWrites });
	}
	if (last.tier === "long" && last.reportedTier === "short") {
		r.tell(`${sent.model} was asked for the long cache and gave the short one.`, "warning", "downgrade");
	}
	if (doubted) return undefined;

	const samples = {
		tokensPerChar: tokens / sent.size,
		growth: extended ? tokens - extended.tokens : 0,
		requestSeconds: extended && r.state.run.requests > 1 ? (startedAt - extended.at) / 1000 : 0,
	};
	r.learn(profile, (old) => withSamples(old, samples, sent.number + 1));
	learnServer(r, turn, reply, usage, metering);
	return before && diagnose(r, turn, before, last, usage);
}

/** A summary is best started now: the request is in the cache, and the tools or the user take their time. */
function considerSummary(r: Reduction, ofReply: Evidence): void {
	const { state, world } = r;
	const { profile } = world;
	const fixed = fixedTokens(state, world);
	const permitted = maySummarize(state, world, fixed) && allows(profile, "backgroundSummary");
	const looks = isOn(state) && state.turn?.ended !== "failed" && isWorthALook(state, world);
	const { proposal, alternatives } = looks ? look(r, permitted) : {};
	const { source = "none", native = false, usable = false, grant, plans } = proposal ?? {};
	const affordable = !grant || grant.outcome === "granted";
	const event = {
		type: "reply",
		summary: source,
		ready: source === "cached",
		permitted,
		native,
		affordable,
		usable,
	} as const;
	r.send(event, { ...evidenceOf(state, world), ...ofReply, alternatives, grant }, plans);

	const cap = profile.settings.maxContextTokens ?? Infinity;
	if (isOn(state) && cap < leastCap(fixed)) {
		const [wanted, least] = [cap, leastCap(fixed)].map((tokens) => `${Math.round(tokens / 1000)}k`);
		const message = `maxContextTokens (${wanted}) cannot be met: the system prompt, the tools and a summary take about ${least}. Until you raise it, summaries are written only when you or Pi ask.`;
		r.tell(message, "warning", "cap");
	}
}

function look(r: Reduction, permitted: boolean): { proposal?: Proposal; alternatives?: Evidence["alternatives"] } {
	const { state, world } = r;
	const { profile } = world;
	const appraisal = appraise(state, world);
	const { pieces, economy } = appraisal;
	const isDone = state.turn?.ended === "done";
	// A pause of the user's on a server of their own costs nothing. The summary gives way if they are back too soon.
	const isFreeTime = isDone && economy.unit === "seconds" && !exitsWithRun(state, world);
	const crowded = (profile.believes.serial || state.run.goesAlone === true) && !isFreeTime;
	const isFree =
		afterReply({ ...stateFacts(state), permitted, affordable: true, usable: false, summary: "plain", ready: false })
			.outcome !== "rest";
	// After a single run there may be no other, so a summary that its exit would probably cut off is never started.
	const { summarySeconds, requestsPerRun, requestSeconds } = economy.pace;
	const overrun = exitsWithRun(state, world)
		? summarySeconds - (isDone ? 0 : Math.LN2 * requestsPerRun * requestSeconds)
		: 0;
	const mayStart = isFree && !crowded && !(overrun > 0 && (isDone || economy.prompts <= 1));

	const source = ownSource(state, world);
	const summary = mayStart ? newSummary(appraisal, world, source) : undefined;
	const ways = [
		...waysAtHand(state, world, appraisal),
		...(summary ? [{ ...summary, seconds: Math.max(overrun, 0) }] : []),
	];
	const { bid, isNeeded, alternatives } = choose(pieces, economy, ways, mayChoose(state, world, economy.size));
	r.set({ looked: bid ? undefined : { size: economy.size, replies: economy.replies } });
	r.patch("turn", {
		wantsBoundary: !isDone && (isPressing(economy) || (bid !== undefined && bid.move !== "summarize")),
	});
	if (!summary || bid?.move !== "summarize") return { alternatives };
	const stake = isNeeded ? 0 : bid.stake;
	return {
		alternatives,
		proposal: propose(r, appraisal, { summary, source, stake, trigger: "background", alternatives }),
	};
}
