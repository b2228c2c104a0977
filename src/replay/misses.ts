/** What a recorded session lost to cache misses, as far as its usage shows. It shows no cause but a break. */
import { type ByTokenKind, onMainModel, type RecordedRequest, TOKEN_KINDS } from "./recording.ts";

/** The shortest cache lifetime that is common. */
export const BREAK_MS = 5 * 60_000;
/** Caches work in blocks, and Gemini's hits read only seven eighths of a prompt. A miss loses more than either. */
const LEAST_MISS = { tokens: 10_000, share: 0.2 };

interface Loss {
	count: number;
	lost: number;
}

/** Amounts are in the unit of the prices that were given. */
export interface Misses {
	/** For all the requests to the session's main model. */
	paid: number;
	afterBreak: Loss;
	withoutBreak: Loss;
}

/** The tokens that the request before had sent, and that this one paid for again. */
function missedTokens(before: RecordedRequest, { prompt, usage, isRewritten }: RecordedRequest): number {
	// A context that has shrunk was rewritten, even if the file does not say so.
	const missed = isRewritten || prompt < before.prompt ? 0 : before.prompt - usage.cacheRead;
	return missed > Math.max(LEAST_MISS.tokens, LEAST_MISS.share * before.prompt) ? missed : 0;
}

/** `prices` are for a million tokens. Undefined if the provider never reported a cache. */
export function missesIn(all: RecordedRequest[], prices: ByTokenKind): Misses | undefined {
	const requests = onMainModel(all).filter(({ prompt }) => prompt > 0);
	if (requests.every(({ usage }) => usage.cacheRead + usage.cacheWrite === 0)) return undefined;
	const perToken = (kind: keyof ByTokenKind): number => prices[kind] / 1e6;
	const misses = { paid: 0, afterBreak: { count: 0, lost: 0 }, withoutBreak: { count: 0, lost: 0 } };
	for (const [index, request] of requests.entries()) {
		const { usage, start } = request;
		for (const kind of TOKEN_KINDS) misses.paid += usage[kind] * perToken(kind);
		const before = requests[index - 1];
		const missed = before ? missedTokens(before, request) : 0;
		if (!before || missed === 0) continue;
		const loss = start - before.start > BREAK_MS ? misses.afterBreak : misses.withoutBreak;
		loss.count++;
		loss.lost += missed * (perToken(usage.cacheWrite > usage.input ? "cacheWrite" : "input") - perToken("cacheRead"));
	}
	return misses;
}

export function poolMisses(all: Misses[]): Misses {
	const sum = (of: (misses: Misses) => number): number => all.reduce((total, misses) => total + of(misses), 0);
	const pooled = (kind: "afterBreak" | "withoutBreak"): Loss => ({
		count: sum((misses) => misses[kind].count),
		lost: sum((misses) => misses[kind].lost),
	});
	return { paid: sum(({ paid }) => paid), afterBreak: pooled("afterBreak"), withoutBreak: pooled("withoutBreak") };
}
