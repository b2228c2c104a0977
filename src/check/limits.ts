/** How large a check is, and the most that it may cost. */
import type { TokenUsage } from "../machine/index.ts";
import { NO_USAGE, type Tariff } from "../policy/index.ts";

/** About 7,500 tokens. No provider asks more of a prompt that it is to cache than Gemini's 6,144. */
const CHARS = 28_000;
/** In a small window it takes about a fifth, so that Pi's output cap still has room. */
const CHARS_PER_WINDOW_TOKEN = 0.75;
/** Half again as many as today's tokenizers make of such text. */
const MOST_TOKENS_PER_CHAR = 0.4;
/** Room for a usual summary. */
export const OUTPUT_TOKENS = 4000;
/** Anthropic's least. Pi adds it to the output cap on models that take one. */
export const THINKING_BUDGET = 1024;
/** A cache that works is to be taken for a broken one no more often than this. */
const FALSE_ALARMS = 0.01;
/** Even a cache that is promised, or a model that is willing, gets a second chance. */
const LEAST_TRIES = 2;

export interface Limits {
	/** Of the made-up conversation. */
	chars: number;
	/** What is assumed of it until the provider has counted. */
	tokens: number;
	/** For anything that can miss by chance. */
	tries: number;
	/** No request goes out that could take the total above this. */
	most: number;
}

/** A request that finds nothing in the cache, and writes all that it may. */
export function atWorst(promptTokens: number): TokenUsage {
	return { ...NO_USAGE, cacheWrite: promptTokens, output: OUTPUT_TOKENS + THINKING_BUDGET };
}

export function limitsOf(tariff: Tariff, window: number, hitChance: number): Limits {
	const chars = Math.floor(Math.min(CHARS, window * CHARS_PER_WINDOW_TOKEN));
	const tokens = Math.ceil(chars * MOST_TOKENS_PER_CHAR);
	const needed = hitChance > 0 ? Math.ceil(Math.log(FALSE_ALARMS) / Math.log(1 - hitChance)) : 0;
	const tries = Math.max(needed, LEAST_TRIES);
	// The write, a checkpoint, and one thing that misses at every try. Replies fall short of the cap, which pays the rest.
	return { chars, tokens, tries, most: (2 + tries) * tariff.cost(atWorst(tokens), "short") };
}
