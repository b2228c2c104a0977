/** Turns a session into what the policy weighs, and into the facts that the tables read. */

import { bytesOf, isReply } from "../context/messages.ts";
import type { Piece, Weighed } from "../context/piece.ts";
import { type KeepRules, namedIn, pinnedIn } from "../context/pins.ts";
import { ADDITIONS_SIZE } from "../context/summary/additions.ts";
import { tokensOf, weigh } from "../context/weigh.ts";
import { canLose } from "../ledger/ledger.ts";
import { piCut, piRequestSize } from "../ledger/plain-pi.ts";
import { cachedPath, type Decision, type Facts, maySpend, type Source } from "../machine/index.ts";
import {
	type Cover,
	cachedSummaryCost,
	ceilingOf,
	cutOf,
	type Economy,
	HELD_BACK_TOKENS,
	leastCap,
	plainSummaryCost,
	promptTokens,
	type Way,
} from "../policy/index.ts";
import type { HeldSummary } from "../storage/stored.ts";
import {
	cachedRequest,
	expectedCached,
	expectedRates,
	fixedTokens,
	isAlive,
	isTrusted,
	keepsChanging,
	sizeNow,
	stableTokens,
} from "./cache.ts";
import { allows, keepsHead } from "./profile.ts";
import { exitsWithRun, type State, type World } from "./state.ts";

export interface Appraisal {
	pieces: Weighed[];
	economy: Economy;
}

/** A summary may come out longer than the usual one, and its instruction needs room too. */
const SUMMARY_SLACK = { share: 1.25, tokens: 500 };
/** A request without the cache holds about half of a context, so it is the cheaper one when more than that would miss. */
const MOST_MISSED = 0.5;
/** Our lists take at most this share of the messages that a summary stands for, or of the room in the window. */
const ADDITIONS_SHARE = 0.06;
/** Pi sets the output cap by an estimate of the prompt, which can be a tenth too high. */
const FULL_WINDOW = 0.9;

export function economyOf(state: State, world: World): Economy {
	const { profile, context, standing } = world;
	const { provider, settings } = profile;
	const [size, fixed] = [sizeNow(state, world), fixedTokens(state, world)];
	const cap = Math.max(settings.maxContextTokens ?? Infinity, state.keptUpTo ?? 0);
	const changes = keepsChanging(state);
	const isLost = changes === "requests" || (changes === "prompts" && state.run.requests === 0);
	return {
		rates: expectedRates(state.cache, profile),
		unit: profile.tariff.unit,
		priority: state.preferences.priority ?? settings.priority,
		pace: profile.learned,
		size,
		fixed,
		cached: isLost ? 0 : expectedCached(state.cache, world),
		survives: provider.readsUpToEdit ? "prefix" : keepsHead(profile) ? "head" : "nothing",
		bindsThinking: provider.bindsThinking,
		replies: context.replies,
		prompts: context.prompts,
		// A process that lives through a break meets it with a refresh or a summary.
		coldStarts: exitsWithRun(state, world) && !profile.believes.hidesCache ? context.coldStarts : 0,
		sinceRewrite: context.replies - context.rewrittenAt,
		piLeaves: fixed + profile.learned.summaryTokens + profile.piKeeps,
		spare: standing.baseline + standing.allowance - standing.spent,
		limit: Math.min(
			ceilingOf(profile, fixed, size),
			cap < leastCap(fixed) ? Infinity : cap,
			cutOffAt(world) ?? Infinity,
		),
	};
}

/** The size of the last request, if the window cut off its reply. Pi compacts then, but not below its own tail. */
export function cutOffAt({ profile, context }: World): number | undefined {
	const last = context.pieces.findLast(({ kind }) => kind === "reply")?.message;
	if (!isReply(last) || last.stopReason !== "length") return undefined;
	const prompt = promptTokens(last.usage);
	return prompt + last.usage.output >= FULL_WINDOW * (profile.window - HELD_BACK_TOKENS) ? prompt : undefined;
}

/** `kept` are the handles that a summary was asked to keep. By default, those of the one in force. */
export function appraise(state: State, world: World, kept?: readonly string[]): Appraisal {
	const { context, profile } = world;
	const economy = economyOf(state, world);
	const pieces = weigh(context, profile.meter, pinnedPieces(state, world, context.shown, kept), roomOf(economy));
	const cut =
		profile.tailTokens === undefined
			? undefined
			: cutOf(pieces, economy, Math.min(profile.tailTokens, roomOf(economy) / 2));
	for (const one of pieces) {
		if (cut && one.piece.at >= cut.piece.at) one.keep = "whole";
		if (!allows(profile, "workingSet")) one.need = 0;
	}
	return { pieces, economy };
}

export function roomOf({ limit, fixed }: Economy): number {
	return Math.max(limit - fixed, 0);
}

export function keepRules({ preferences }: State, { cwd, profile: { settings } }: World): KeepRules {
	return {
		cwd,
		pins: preferences.pins ?? [],
		protectedPaths: settings.protectedPaths,
		protectedTools: settings.protectedTools,
	};
}

/** Those of `among` that the user wants kept. Until a summary's writer has read them, all files count that the standing instructions name. */
export function pinnedPieces(state: State, world: World, among: readonly Piece[], kept?: readonly string[]): Piece[] {
	const { profile, cwd, context } = world;
	const rules = keepRules(state, world);
	const standing = kept ? undefined : profile.settings.summaryInstructions;
	const named = standing
		? namedIn(
				among.filter(({ at }) => at >= context.summarizedAt),
				standing,
				cwd,
			)
		: [];
	return pinnedIn(among, { ...rules, pins: [...rules.pins, ...(kept ?? context.kept), ...named.map(({ id }) => id)] });
}

/** The room for a summary's lists, in tokens. */
export function additionsRoom(economy: Economy, { profile }: World): number {
	const share = ADDITIONS_SHARE * Math.min(economy.size - economy.fixed, roomOf(economy));
	return Math.min(tokensOf(ADDITIONS_SIZE, profile.meter), share);
}

export function coverOf(cut: string, narrativeTokens: number, { economy }: Appraisal, world: World): Cover | undefined {
	const first = world.context.shown.find(({ entryId }) => entryId === cut);
	return first && { cutAt: first.at, tokens: narrativeTokens + additionsRoom(economy, world) };
}

export function heldCover(held: HeldSummary, appraisal: Appraisal, world: World): Cover | undefined {
	return coverOf(held.firstKeptEntryId, tokensOf(bytesOf(held.narrative), world.profile.meter), appraisal, world);
}

/** The ways to shrink that need no new request. */
export function waysAtHand(state: State, world: World, appraisal: Appraisal): Way[] {
	const { profile, access } = world;
	const mayApply = state.held && state.position.work === "holding" && profile.autoCompaction;
	const cover = mayApply && state.held ? heldCover(state.held, appraisal, world) : undefined;
	return [
		...(allows(profile, "fold") && access.via !== "none" ? [{ move: "fold" } as const] : []),
		...(cover ? [{ move: "apply", cover } as const] : []),
	];
}

/** A summary that starts now, with its cut. Undefined if it would cover nothing. */
export function newSummary(
	appraisal: Appraisal,
	world: World,
	source: Source,
): (Way & { cut: string; work: number }) | undefined {
	const { pieces, economy } = appraisal;
	const { profile, writer } = world;
	const tail = profile.tailTokens && Math.min(profile.tailTokens, roomOf(economy) / 2);
	const cut = cutOf(pieces, economy, tail)?.piece.entryId;
	if (!cut) return undefined;
	// Dollars cannot be weighed against tokens.
	const writerRates = (writer?.tariff.unit === economy.unit ? writer : profile).tariff.rates("short");
	const work = source === "cached" ? cachedSummaryCost(economy) : plainSummaryCost(economy, writerRates);
	return { move: "summarize", cut, cover: coverOf(cut, economy.pace.summaryTokens, appraisal, world), work };
}

/** What Pi's own compaction would keep and send now. Undefined while it would find nothing to compact. */
export function pisCompaction({
	context,
	profile,
}: World): { firstKeptEntryId: string; inputSize: number } | undefined {
	const whole = context.shown.filter(({ kind, state }) => kind !== "call" && kind !== "summary" && state === "whole");
	const messages = whole.map(({ message }) => message);
	const pis = piCut(messages, profile.pi.keepRecentTokens);
	const inputSize = pis ? piRequestSize({ ...pis, previousSummary: context.compaction?.summary }) : 0;
	return pis && { firstKeptEntryId: whole[pis.firstKept]?.entryId ?? "", inputSize };
}

export function pathOf(state: State, world: World, known: Partial<Facts> = {}): Decision<"cachedPath"> {
	const { profile, now } = world;
	const { provider, learned, key, believes } = profile;
	const { last } = state.cache;
	const provable = last?.payload !== undefined || last?.fingerprint !== undefined;
	// A custom provider can speak a known API without ever showing us a payload.
	const hidden = last?.model === key && last.messages !== undefined && !provable;
	const needed = HELD_BACK_TOKENS + SUMMARY_SLACK.tokens + learned.summaryTokens * SUMMARY_SLACK.share;
	return cachedPath({
		observed: true,
		heeded: !state.preferences.overruled && !state.preferences.vetoed,
		lastWord: world.lastWord,
		supported: provider.proof !== "none" && !hidden,
		passed: profile.works.summary !== false,
		overflowed: false,
		sameModel: last === undefined || last.model === key,
		sameHistory: !last?.edited && !(last?.rewound && !provable),
		cacheUsed: last?.used === true && provable && isTrusted(profile),
		cacheAlive: isAlive(state.cache, world),
		cacheHelps:
			!last || last.tokens - stableTokens(last, profile, fixedTokens(state, world), now) <= last.tokens * MOST_MISSED,
		answers: !believes.ignoresSummaries,
		room: profile.window - (cachedRequest(state.cache, profile)?.tokens ?? 0) - (last?.replyTokens ?? 0) >= needed,
		...known,
	});
}

/** How a summary of our own would be written now. */
export function ownSource(state: State, world: World): Source {
	return state.cache.unprovable !== world.profile.key && pathOf(state, world).outcome === "ready" ? "cached" : "plain";
}

/** Whether a summary that nobody asked for could be used: the user allows one, and no other extension has stopped one. */
export function maySummarize({ preferences }: State, { profile, lastWord }: World, fixed: number): boolean {
	const isCapMet = (profile.settings.maxContextTokens ?? Infinity) >= leastCap(fixed);
	return profile.autoCompaction && lastWord && isCapMet && !preferences.overruled && !preferences.vetoed;
}

/** Whether the context may shrink before a limit forces it to. */
export function mayChoose(state: State, { profile, access }: World, size: number): boolean {
	const least = Math.max(profile.settings.minContextTokens, state.keptUpTo ?? 0);
	return size >= least && access.via !== "none" && !profile.isUnclear && !profile.believes.refusesShrinks;
}

/** Whether the ledger grants work that nobody asked for. `stake` is how far it leaves us behind Pi alone if it never pays off. */
export function grantFor(state: State, world: World, stake: number, known: Partial<Facts> = {}): Decision<"maySpend"> {
	const withinAllowance = canLose(world.standing, stake > 0 ? stake + (state.job?.quote ?? 0) : 0);
	return maySpend({
		inBudget: true,
		crowded: false,
		withinAllowance,
		exhausted: state.exhausted === world.profile.key,
		...known,
	});
}
