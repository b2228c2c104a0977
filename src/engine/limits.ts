/** The sizes at which a context has to shrink. */
import { isWorthIt } from "../policy/index.ts";
import { type Chore, warn } from "./observation.ts";
import { type Profile, toTokens } from "./profile.ts";
import type { ModelScene } from "./scene.ts";
import type { Measure } from "./state.ts";

/** Pi holds back this much of the window from the output cap. */
export const HELD_BACK_TOKENS = 4096;
/** In a window that is too small for Pi's reserve, a reply still gets this much, or this share of a tiny one. */
const REPLY = { tokens: 4096, share: 1 / 8 };
/** With less room than this, even a tool call is cut off. */
const LEAST_REPLY_TOKENS = 1500;
/** Where the window is unknown, decisions assume that there is this much room left. */
const UNKNOWN_ROOM = 200_000;

/** The system prompt and the tools, by default as of the last request. */
export function fixedTokens(
	{ profile, state }: ModelScene,
	size: Measure | undefined = state.cache.last?.size,
): number {
	return toTokens(profile, (size?.fixedChars ?? 0) + state.unrecordedChars);
}

/**
 * Pi's threshold. In a small window Pi's compaction cannot get below that, and runs at every turn. There the ceiling
 * is the size that it would leave, as far as a reply still fits.
 */
export function ceilingOf(profile: Profile, fixed: number, size: number): number {
	const { window, ceiling, learned, pi } = profile;
	if (window === Infinity) return size + UNKNOWN_ROOM;
	const piLeaves = fixed + learned.summaryTokens + toTokens(profile, pi.keptChars);
	const fits = window - HELD_BACK_TOKENS - Math.min(REPLY.tokens, window * REPLY.share);
	return Math.max(ceiling, Math.min(piLeaves, fits), 1);
}

/** Whether the window is so small that the ceiling is ours, and Pi's compaction cannot be relied on to make room. */
export function isSmallWindow(scene: ModelScene, size: number): boolean {
	return ceilingOf(scene.profile, fixedTokens(scene), size) > scene.profile.ceiling;
}

/** The largest request that can still be answered. */
export function largestRequest({ window }: Profile): number {
	return window - HELD_BACK_TOKENS - Math.min(LEAST_REPLY_TOKENS, window * REPLY.share);
}

function leastSize({ learned, tailTokens }: Profile, fixed: number): number {
	return fixed + learned.summaryTokens + tailTokens;
}

/** No summary could get far enough below `maxContextTokens` to go on without the next. */
export function isCapUnmet(profile: Profile, fixed: number): boolean {
	return !isWorthIt({ fixed }, profile.settings.maxContextTokens ?? Infinity, leastSize(profile, fixed));
}

export function capOf(profile: Profile, fixed: number): number {
	return isCapUnmet(profile, fixed) ? Infinity : (profile.settings.maxContextTokens ?? Infinity);
}

export function capWarning(scene: ModelScene): Chore[] {
	const { profile } = scene;
	const fixed = fixedTokens(scene);
	if (!isCapUnmet(profile, fixed)) return [];
	const inThousands = (tokens = 0): string => `${Math.round(tokens / 1000)}k`;
	const message = `maxContextTokens (${inThousands(profile.settings.maxContextTokens)}) cannot be met: the system prompt, the tools and a summary take about ${inThousands(leastSize(profile, fixed))}. Until you raise it, summaries are written only when you or Pi ask.`;
	return [warn(message, "cap")];
}
