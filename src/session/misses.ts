/** The cache doctor: gives each large miss one cause, and tells the user of a cause that repeats. */
import { bytesOf, sum } from "../context/messages.ts";
import { tokensOf } from "../context/weigh.ts";
import type { Evidence, TokenUsage } from "../machine/index.ts";
import { promptCost } from "../policy/index.ts";
import type { Change } from "../providers/index.ts";
import { fixedTokens, lifetimeOf, stableTokens } from "./cache.ts";
import { isHit, learnCache, TELLING_TOKENS } from "./lessons.ts";
import { isUsualSetting, noticeOf } from "./miss-words.ts";
import type { Profile } from "./profile.ts";
import type { Reduction } from "./reduction.ts";
import { isOn, type LastRequest, type Miss, type Turn, type World } from "./state.ts";
import { CHANGES } from "./suspicion.ts";
import { noteRepair } from "./trailing-note.ts";

/** A miss is large from this many tokens and this share of the prefix. Some caches always leave out a tenth. */
const LARGE = { tokens: 4000, share: 0.25 };
/** A server's count of a prefix can differ from ours by the few tokens that its template puts around a message. */
const TEMPLATE_TOKENS = 64;
/** How often a cause has to come before it is worth a notice. The others are the user's own doing, or have their card. */
const REPEATS: Partial<Record<Miss["cause"], number>> = {
	tools: 2,
	system: 2,
	message: 2,
	setting: 2,
	tail: 3,
	account: 3,
	provider: 3,
};
/** Enough to tell what repeats. The session has them all. */
const REMEMBERED = 50;

/** Those of our changes on which a cache is keyed. */
const KEYED: readonly Change[] = ["checkpoint", "keptPieces", "note", "longCache", "routingId"];

type Finding = Pick<Miss, "cause" | "name" | "words">;

/** Compares a request with the one before, but only if it missed. */
export function diagnose(
	r: Reduction,
	turn: Turn,
	before: LastRequest,
	sent: LastRequest,
	usage: TokenUsage,
): Evidence["miss"] {
	const { state, world } = r;
	const { profile, startedAt, lostTail } = turn;
	const { provider, tariff, meter, model } = profile;
	const fixed = fixedTokens(state, world);
	// Steering is a user's message too, at which some models drop their reasoning.
	const isPrompt = world.context.shown.findLast(({ kind }) => kind !== "summary")?.kind !== "result";
	noteRepair(r, turn, before, sent);
	if (isPrompt && !before.edited && tariff.unit === "seconds" && showsDroppedReasoning(before, usage)) {
		r.observe(profile, "dropsReasoning");
		return undefined;
	}

	const note = lostTail && before.payload ? tokensOf(bytesOf(provider.tailText(before.payload, lostTail)), meter) : 0;
	const stable = isPrompt ? stableTokens(before, profile, fixed, startedAt) : before.tokens;
	const expected = Math.min(stable, before.tokens - note, sent.tokens);
	const lost = Math.round(expected - usage.cacheRead);
	// An automatic cache reports no writes, so it never shows itself to a session whose prefix always changes.
	const hasCache = before.used || (model.cost.cacheRead > 0 && provider.readsUpToEdit);
	const isLarge = hasCache && lost >= LARGE.tokens && lost >= LARGE.share * expected;
	const isSameSetup = !before.edited && before.model === sent.model && before.tier === sent.tier;
	const changed = isLarge ? (changeBetween(before, sent, turn) ?? firstImage(before, profile, world)) : undefined;
	const isBreak = startedAt - before.at >= lifetimeOf(before, profile).seconds * 1000;
	if (isLarge && isPrompt && !changed && !isBreak && mayHaveDroppedMore(before, profile, world)) return undefined;
	if (isSameSetup && before.used && !changed && expected >= TELLING_TOKENS) {
		learnCache(r, profile, { by: "turn", prefix: before, startedAt, hit: isHit(usage, expected, fixed) });
	}
	if (!isLarge || !(before.used || changed) || !isOn(state)) return undefined;

	const finding: Finding =
		isBreak && changed?.cause !== "model" ? { cause: "break" } : (changed ?? { cause: "provider" });
	const rates = tariff.rates(sent.reportedTier ?? sent.tier);
	const cost = promptCost(rates, sent.tokens, usage.cacheRead) - promptCost(rates, sent.tokens, expected);
	// An entry can edit a message without any hook.
	const extension = before.edited ? undefined : extensionBehind(finding, world);
	const mayHide = ["break", "rewrite", "compaction"].includes(finding.cause);
	const newHead = (mayHide && hasNewHead(before, sent, profile, state.misses)) || undefined;
	record(r, profile, { ...finding, extension, newHead, tokens: lost, cost, unit: tariff.unit });
	return { cause: finding.cause, name: finding.name, extension, tokens: lost, cost };
}

function record(r: Reduction, { provider, believes }: Profile, miss: Omit<Miss, "run">): void {
	const { misses, run } = r.state;
	// A message's words may be ones that another extension starts to hide, so they are shown once and kept nowhere.
	const kept = { ...miss, words: miss.cause === "tools" || miss.cause === "system" ? miss.words : undefined };
	r.store("thermos:miss", kept);
	r.set({ misses: [...misses.slice(-REMEMBERED), { ...kept, run: run.count }] });

	// Where a provider promises no hit, a few misses are its normal state.
	if (isUsualSetting(miss) || (miss.cause === "provider" && provider.hitChance < 1 && !believes.missesTurns)) return;
	const alike = r.state.misses.filter((other) => other.cause === miss.cause && !isUsualSetting(other));
	if (alike.length < (REPEATS[miss.cause] ?? Infinity)) return;
	const cost = sum(alike, (other) => other.cost);
	r.tell(noticeOf(miss, alike.length, cost), "warning", `miss ${miss.cause}`);
}

/** The first thing that the provider's cache would have found changed. Undefined if nothing has. */
function changeBetween(before: LastRequest, sent: LastRequest, { profile, lostTail = 0 }: Turn): Finding | undefined {
	const { provider } = profile;
	if (before.model !== sent.model) return { cause: "model", name: sent.model };
	if (before.account && sent.account && before.account !== sent.account) return { cause: "account" };
	if (before.edited && before.edited.cause !== "message") return before.edited;
	if (before.rewound) return { cause: "jump" };
	const ours =
		before.changes && KEYED.find((change) => before.changes?.includes(change) !== sent.changes?.includes(change));
	if (ours) return { cause: "rewrite", name: CHANGES[ours].words };
	if (before.tier !== sent.tier) return { cause: "setting", name: "cache lifetime" };
	if (!sent.payload) return before.edited ?? { cause: "unknown" };
	if (!before.payload) {
		const part = before.fingerprint ? provider.differenceFrom(before.fingerprint, sent.payload) : "unknown";
		// What a fingerprint leaves out is a note, and this request shows whether a marker can end an entry before that.
		const isLost = lostTail > 0 && !provider.readsUpToEdit && !provider.isMarkedBefore(sent.payload, sent.tail ?? 0);
		return part ? (before.edited ?? { cause: part }) : isLost ? { cause: "tail" } : undefined;
	}
	const difference = provider.differenceOf(before.payload, sent.payload);
	if (!difference) return undefined;
	if (before.thinkingLevel !== sent.thinkingLevel && difference.part === "setting")
		return { cause: "setting", name: "thinking level" };
	// A cache that reads up to a note, or whose entry ended before it, did not miss for that.
	const isHarmless = lostTail > 0 && (provider.readsUpToEdit || provider.isMarkedBefore(before.payload, lostTail));
	if (difference.part === "tail" && isHarmless) return undefined;
	return { cause: difference.part, name: difference.name, words: difference.after || undefined };
}

/** A compaction moves later system messages to the start, so there it takes an earlier miss to show that it changes anyway. */
function hasNewHead(before: LastRequest, sent: LastRequest, { provider }: Profile, earlier: readonly Miss[]): boolean {
	const isHead = (part?: string): boolean => part === "tools" || part === "system";
	if (!sent.payload || (before.edited?.cause === "compaction" && !earlier.some(({ cause }) => isHead(cause))))
		return false;
	if (before.payload) return isHead(provider.differenceOf(before.payload, sent.payload)?.part);
	return isHead(before.fingerprint && provider.differenceFrom(before.fingerprint, sent.payload));
}

function firstImage(before: LastRequest, { provider }: Profile, { context }: World): Finding | undefined {
	const first = context.shown.find(({ state, imageBytes }) => state === "whole" && imageBytes > 0);
	return provider.keysOnImages && first && first.at >= before.length ? { cause: "setting", name: "images" } : undefined;
}

/** Known only where a tool has its owner, or where one extension alone can have done it. */
function extensionBehind(finding: Finding, { neighbours, shapers, toolOwners }: World): string | undefined {
	const { cause, name = "" } = finding;
	const only = (names: readonly string[]): string | undefined => (names.length === 1 ? names[0] : undefined);
	if (cause === "tools") return toolOwners.get(name) ?? only(shapers);
	if (cause === "system") return only(shapers);
	return ["message", "tail", "setting"].includes(cause) && !isUsualSetting(finding) ? only(neighbours) : undefined;
}

/** After a restart or a rewrite, the last run can have reasoning from before the first that we know of. */
function mayHaveDroppedMore(before: LastRequest, { provider, believes }: Profile, { context }: World): boolean {
	const sent = context.shown.filter(({ at }) => at < before.length);
	const run = sent.slice(
		Math.max(
			sent.findLastIndex(({ kind }) => kind === "prompt"),
			0,
		),
	);
	const known = before.beforeReasoning?.number ?? Infinity;
	const drops = provider.dropsOldReasoning || believes.dropsReasoning;
	return drops && run.some(({ thinking, replies }) => thinking > 0 && replies <= known);
}

/** The hit ends just where the run's first reasoning began, and not where the request did. */
function showsDroppedReasoning({ tokens, beforeReasoning }: LastRequest, { cacheRead }: TokenUsage): boolean {
	const reasoningAt = beforeReasoning?.tokens ?? tokens;
	return tokens - cacheRead > 2 * TEMPLATE_TOKENS && Math.abs(cacheRead - reasoningAt) <= TEMPLATE_TOKENS;
}
