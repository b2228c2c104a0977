/** A turn's reply: what it shows of the provider, and whether to write a summary now. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { hasThinking } from "../context/thinking.ts";
import type { Evidence } from "../machine/index.ts";
import {
	chooseInPause,
	chooseSummary,
	isWorthIt,
	type Outlook,
	promptTokens,
	tokenUsage,
	withSamples,
} from "../policy/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { currentSize, evidenceOf, exitsWithRun, heldSize, maySummarize } from "./assess.ts";
import { observeExpiry } from "./cache.ts";
import { observeHistory } from "./history.ts";
import { cacheLessons, type Metering, speedLessons } from "./lessons.ts";
import { capWarning, fixedTokens } from "./limits.ts";
import { type Chore, learn, type Observation, store, warn } from "./observation.ts";
import { isFree, propose } from "./proposal.ts";
import { type Additions, observeRefusal } from "./refusals.ts";
import { hasModel, isOn, type ModelScene, type Scene } from "./scene.ts";
import type { LastRequest, Turn } from "./state.ts";
import { isCornered } from "./threshold.ts";

export interface Response {
	reply: AssistantMessage;
	metering: Metering;
	/** What we had added to its payload. */
	additions: Additions;
}

export function observeResponse(scene: Scene, { reply, metering, additions }: Response): Observation | undefined {
	const { state, position, now } = scene;
	const { turn, cache } = state;
	if (!turn || !cache.last || !position.turnOpen) return undefined;
	const { usage, stopReason, errorMessage } = reply;
	const ended = stopReason === "stop" ? "done" : stopReason === "toolUse" ? "tools" : "failed";
	const own = { ...scene, profile: turn.profile };
	const reached = ended !== "failed" || promptTokens(usage) > 0;
	const { last, chores } = reached
		? answered(own, turn, { ...cache.last, reportedTier: metering.tier ?? cache.last.reportedTier }, reply)
		: { last: cache.before, chores: [] };

	const cost = turn.profile.tariff.cost({ ...usage, longWrites: metering.longWrites }, cache.last.tier);
	const evidence = { usage: tokenUsage(usage), cost, error: errorMessage && safeError(errorMessage) };
	const refusal = stopReason === "error" &&
		errorMessage && { profile: turn.profile, error: errorMessage, ...additions };
	return {
		seen: {
			turn: { ...turn, ended },
			cache: { ...cache, last, before: undefined },
			activity: { ...state.activity, quietSince: now },
			exhausted: ended === "failed" ? state.exhausted : undefined,
		},
		chores: [
			...chores,
			...(reached ? tierRecord(own, usage, metering) : []),
			...(ended === "failed" ? [] : speedLessons(own, usage, turn.startedAt, metering)),
		],
		next: [
			(later) => (refusal ? observeRefusal(later, refusal, "turn") : undefined),
			observeHistory,
			observeExpiry,
			(later) => observeReply(hasModel(later) ? later : { ...later, profile: turn.profile }, evidence),
		],
	};
}

/** The ledger reads only the session, and Pi's usage does not show every provider's dearer writes. */
function tierRecord({ state, profile }: ModelScene, usage: AssistantMessage["usage"], metering: Metering): Chore[] {
	const { tier = "short" } = state.cache.last ?? {};
	const isChanged = tier !== (state.cache.before?.tier ?? "short") && usage.cacheWrite1h === undefined;
	const isNews = metering.longWrites || (isChanged && profile.tariff.longCovers === "conversation");
	return isNews ? [store("thermos:tier", { tier, longWrites: metering.longWrites })] : [];
}

/** The request with the provider's own figures, and what they teach. */
function answered(
	scene: ModelScene,
	{ profile, startedAt, returning }: Turn,
	sent: LastRequest,
	reply: AssistantMessage,
): { last: LastRequest; chores: Chore[] } {
	const { usage } = reply;
	const { before } = scene.state.cache;
	const tokens = promptTokens(usage);
	const last = {
		...sent,
		tokens: tokens || sent.tokens,
		replyTokens: usage.output,
		beforeReasoning:
			sent.beforeReasoning ?? (hasThinking(reply) ? { number: sent.number, at: sent.at, tokens } : undefined),
		// An automatic cache reports no writes, so one that has worked is believed until hits keep failing.
		used: usage.cacheRead + usage.cacheWrite > 0 || (before?.model === sent.model && before.used),
		reportedTier: profile.tariff.billedTier(usage) ?? sent.reportedTier,
	};

	const extended = before?.model === sent.model && !before.edited ? before : undefined;
	const samples = {
		tokensPerChar: tokens / (sent.size.chars + scene.state.unrecordedChars),
		growth: extended ? tokens - extended.tokens : 0,
		requestSeconds: extended && !returning ? (startedAt - extended.at) / 1000 : 0,
	};
	const chores = tokens > 0 ? [learn(profile, (old) => withSamples(old, samples, sent.number))] : [];
	if (extended && extended.setup === sent.setup && extended.tier === sent.tier) {
		chores.push(...cacheLessons(scene, { kind: returning ? "prompt" : "turn", prefix: extended, startedAt, usage }));
	}
	if (last.tier === "long" && last.reportedTier === "short") {
		chores.push(warn(`${sent.model} was asked for the long cache and gave the short one.`, "downgrade"));
	}
	return { last, chores };
}

function observeReply(scene: ModelScene, ofResponse: Evidence): Observation {
	const { profile, state } = scene;
	const size = currentSize(scene);
	const held = heldSize(scene, size);
	const permitted = maySummarize(scene);
	const usable = held !== undefined && isWorthIt({ fixed: fixedTokens(scene) }, size, held);
	const ended = state.turn?.ended;
	const cornered = isCornered(scene);
	const isLast = !cornered && (ended === "failed" || (ended === "done" && exitsWithRun(scene)));
	// Work that gives way is paid for all the same, unless all that it costs is the server's time.
	const isFreeTime = profile.serial && ended === "done" && profile.currency === "time";
	const occasion = {
		size,
		trigger: "background",
		mayStart: !isLast && permitted && !usable && isFree(scene),
		crowded: profile.serial && !isFreeTime && !cornered,
		needed: cornered,
	} as const;
	const choose = (outlook: Outlook) => {
		const choice = isFreeTime ? chooseInPause(outlook) : chooseSummary(outlook, held);
		return cornered && !usable ? { ...choice, move: "summarize" } : choice;
	};
	const { choice, job, seen } = propose(scene, occasion, choose);
	const { source = "none", native = false, grant, plan } = job ?? {};
	const affordable = !grant || grant.outcome === "granted";
	return {
		event: { type: "reply", summary: source, ready: source === "cached", permitted, native, affordable, usable },
		evidence: { ...evidenceOf(scene, size), ...ofResponse, alternatives: choice.alternatives, grant },
		seen,
		plan: { summarize: plan },
		chores: isOn(scene) ? capWarning(scene) : [],
	};
}
