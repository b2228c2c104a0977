/** What OpenAI's two APIs share: the cache before and after GPT-5.6, and errors. */
import { type Breakpoint, type CacheRule, HOUR, MINUTE } from "../cache.ts";
import { gptVersion } from "../catalog.ts";
import type { Call } from "../dialect.ts";
import { missRateOf } from "../misses.ts";
import type { Position } from "../prompt.ts";
import { invalid, type Rejection } from "../rejection.ts";
import type { Json } from "../types.ts";

export type CacheFields = {
	prompt_cache_key?: string;
	prompt_cache_retention?: string;
	prompt_cache_options?: { mode?: string; ttl?: string };
};

/** The first version whose entries sit at breakpoints, and whose writes cost extra. */
export const BREAKPOINTS_SINCE = 5.6;
const OFFERS_24H_SINCE = 4.1;
const ONLY_24H_SINCE = 5.5;
const MINIMUM = 1024;
/** The earlier turn endings that the implicit breakpoint tries. */
const LOOKBACK = 20;
/** The explicit breakpoints that are tried. */
const SEARCHED = { first: 2, latest: 50 };
const MAX_WRITES = 4;
/** Codex documents no lifetime. Misses have been seen after this long. */
const CODEX_LIFETIME_MS = 7 * MINUTE;

/** `settings` are the request's fields that, when changed, miss the cache. */
export function openAiCacheRule(call: Call, settings: unknown[], positions: Position[]): CacheRule {
	const { prompt_cache_key, prompt_cache_options }: CacheFields = call.body;
	const key = JSON.stringify([prompt_cache_key, ...settings]);
	const version = gptVersion(call.model.id);
	const isCodex = call.api === "openai-codex-responses";
	const missRate = missRateOf(prompt_cache_key);
	if (version < BREAKPOINTS_SINCE) {
		return {
			settings: key,
			missRate,
			minimum: MINIMUM,
			interval: version === 5.5 ? 2048 : 128,
			long: retentionOf(call) === "24h",
			// The low ends of what is documented as typical: "24h" is only an upper bound.
			lifetimes: { shortMs: isCodex ? CODEX_LIFETIME_MS : 5 * MINUTE, longMs: 30 * MINUTE },
		};
	}
	return {
		settings: () => key,
		missRate,
		minimum: MINIMUM,
		breakpoints: breakpointsOf(positions, prompt_cache_options),
		lifetimes: { shortMs: isCodex ? CODEX_LIFETIME_MS : 30 * MINUTE, longMs: 12 * HOUR },
		writePrices: { short: 1.25, long: 2.5 },
	};
}

/** The policy in force, which responses echo. Codex's is not documented. */
export function retentionOf({ api, body, model, switches }: Call): string | undefined {
	if (api === "openai-codex-responses") return undefined;
	const version = gptVersion(model.id);
	if (version >= ONLY_24H_SINCE) return "24h";
	const byDefault = version >= OFFERS_24H_SINCE && !switches.zeroDataRetention ? "24h" : "in_memory";
	return (body as CacheFields).prompt_cache_retention ?? byDefault;
}

function breakpointsOf(positions: Position[], options: CacheFields["prompt_cache_options"]): Breakpoint[] {
	const breakpoints = positions
		.filter(({ block }) => block.marker)
		.filter((_, index, { length }) => index < SEARCHED.first || index >= length - SEARCHED.latest)
		.map((position): Breakpoint => ({ position, long: position.block.marker === "long", lookback: [position] }));
	const endings = positions.filter((_, index) => endsTurn(positions, index));
	const position = endings.at(-1);
	if (position && !position.block.marker && options?.mode !== "explicit") {
		breakpoints.push({ position, long: options?.ttl === "12h", lookback: [] });
	}
	const implicit = options?.mode !== "explicit" && breakpoints.find((breakpoint) => breakpoint.position === position);
	if (implicit) {
		const headEnd = positions[positions.findIndex(({ block }) => block.role !== "system") - 1];
		implicit.lookback = [...endings.slice(-1 - LOOKBACK).reverse(), ...(headEnd ? [headEnd] : [])];
	}
	return breakpoints
		.sort((a, b) => a.position.end - b.position.end)
		.map((breakpoint, index) => ({ ...breakpoint, readOnly: index < breakpoints.length - MAX_WRITES }));
}

/** The end of a user message, or the last tool output of a group. */
function endsTurn(positions: Position[], index: number): boolean {
	const block = positions[index]?.block;
	const next = positions[index + 1]?.block;
	if (block?.role === "tool") return next?.role !== "tool";
	return block?.role === "user" && next?.message !== block.message;
}

export function contextLengthExceeded(): Rejection {
	const message = "Your input exceeds the context window of this model. Please adjust your input and try again.";
	return invalid(message, "context_length_exceeded");
}

export function errorBody({ status, message, code }: Rejection): Json {
	return { error: { message, type: status >= 500 ? "server_error" : "invalid_request_error", code: code ?? null } };
}
