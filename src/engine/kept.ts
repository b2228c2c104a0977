/** How much a summary or a fold keeps in view. */
import { horizonOf, isWorthIt, keptInPisPlace, workingSetTerms } from "../policy/index.ts";
import { expectedRates } from "./cache.ts";
import { capOf, ceilingOf, fixedTokens, isSmallWindow } from "./limits.ts";
import { allows, tailChars, toChars, toTokens } from "./profile.ts";
import type { ModelScene } from "./scene.ts";

/** At the ceiling or the cap a move leaves at most this share of the room, so that several turns fit before the next. */
const LEFT_AT_LIMIT = 0.75;
/** Between two shrinks a context grows by about this share of its room: it starts well filled, and shrinks before the end. */
const GROWN_BETWEEN = 0.25;
/**
 * On a local model the user waits while all that stays is read again. This is two or three files, and ten seconds or so.
 * In a tiny window it is a share of the room, or that wait would come at every other turn.
 */
const LOCAL_WORKING_SET = { tokens: 4000, share: 0.2 };
/** The requests, the index and the lists of files that follow a summary's narrative. */
const USUAL_LISTS_CHARS = 4000;

/** In characters: all the messages, the newest ones that stay as they are, and what else the move leaves. */
export interface Parts {
	messages: number;
	recent?: number;
	other?: number;
}

export interface WorkingSet {
	workingSetChars: number;
	/** How needed a result must be to be in it. */
	minNeedPerChar: number;
}

/** In tokens: the room for messages, the most that may be kept of them, and whether Pi's compaction is about due. */
function roomFor(scene: ModelScene, parts: Parts): { room: number; most: number; inPisPlace: boolean } {
	const { profile } = scene;
	const fixed = fixedTokens(scene);
	const size = fixed + toTokens(profile, parts.messages);
	const ceiling = ceilingOf(profile, fixed, size);
	const limit = Math.max(Math.min(ceiling, capOf(profile, fixed)), fixed);
	const isNear = (mark: number): boolean => !isWorthIt({ fixed }, mark, size);
	return {
		room: limit - fixed,
		most: isNear(limit) ? LEFT_AT_LIMIT * (limit - fixed) - toTokens(profile, parts.other ?? 0) : Infinity,
		inPisPlace: isNear(ceiling) && profile.currency !== "time" && profile.settings.priority !== "context",
	};
}

/**
 * The recent messages that a summary leaves as they are. In a small window Pi would keep all that fits, and messages
 * can be folded one by one later, which a working set cannot.
 */
export function tailAfterSummary(scene: ModelScene, size: number): number {
	const { profile } = scene;
	const messages = toChars(profile, size - fixedTokens(scene));
	const other = toChars(profile, profile.learned.summaryTokens) + USUAL_LISTS_CHARS;
	const { most, inPisPlace } = roomFor(scene, { messages, other });
	const isLong = inPisPlace && !profile.tailIsUsers && isSmallWindow(scene, size);
	return Math.max(tailChars(profile), isLong ? toChars(profile, most) : 0);
}

export function workingSetOf(scene: ModelScene, parts: Parts): WorkingSet {
	const { profile, state } = scene;
	const { learned, settings, tailTokens, pi } = profile;
	const { room, most, inPisPlace } = roomFor(scene, parts);
	const terms = { rates: expectedRates(scene), learned, priority: settings.priority };
	const requests = Math.min((room * GROWN_BETWEEN) / learned.growth, horizonOf(state.activity));
	const messages = Math.min(toTokens(profile, parts.messages), room);
	const { maxTokens, minNeedPerToken } = workingSetTerms(terms, messages, requests);
	const isWaitedFor = profile.currency === "time" && settings.priority !== "context";
	const local = Math.min(LOCAL_WORKING_SET.tokens, room * LOCAL_WORKING_SET.share);
	const usual = Math.min(maxTokens, isWaitedFor ? local : Infinity);
	const wanted = inPisPlace ? keptInPisPlace(terms, toTokens(profile, pi.keptChars)) : tailTokens + usual;
	const left = Math.min(wanted, most) - Math.max(toTokens(profile, parts.recent ?? 0), tailTokens);
	return {
		workingSetChars: allows(profile, "workingSet") ? toChars(profile, Math.max(left, 0)) : 0,
		minNeedPerChar: minNeedPerToken * learned.tokensPerChar,
	};
}

/** In place of Pi's compaction, a fold keeps the very results that Pi would: its last `piKeeps` characters. */
export function keptByFold(scene: ModelScene, parts: Parts, piKeeps: number): WorkingSet & { keepChars: number } {
	const { most, inPisPlace } = roomFor(scene, parts);
	const usual = { keepChars: tailChars(scene.profile), ...workingSetOf(scene, parts) };
	if (!inPisPlace) return usual;
	const keepChars = Math.max(Math.min(piKeeps, toChars(scene.profile, most)), 1);
	return { ...usual, keepChars, workingSetChars: 0 };
}
