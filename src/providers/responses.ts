// The OpenAI Responses dialect, which Azure and Codex speak too.
import type { Api, Model } from "@earendil-works/pi-ai";
import { payloadProof, withOutputCap } from "./prefix.ts";
import { type LongTier, pricing } from "./prices.ts";
import type { Layer, Lifetime, Payload, Provider, Tier } from "./types.ts";
import { at, compat, digestOf, isRecord, listOf, splitHead } from "./wire.ts";

const APIS = ["openai-responses", "azure-openai-responses", "openai-codex-responses"];
/** The API refuses a lower output cap. */
export const MIN_OUTPUT_TOKENS = 16;
/** The least that GPT-5.6 and later keep an entry. */
export const HALF_HOUR: Lifetime = { seconds: 1800, source: "documented" };
/** How many earlier user messages and tool results the provider tries as the end of an entry. */
const LOOKBACK = 20;
const TWELVE_HOUR_TIER: LongTier = { multiple: 2.5, coversAllWrites: false };

export const responses: Layer = (model, below) => {
	if (!APIS.includes(model.api)) return undefined;
	const takesBreakpoints = compat(model, "supportsExplicitPromptCacheMode") === true;
	return {
		...payloadProof({
			field: "input",
			join: takesBreakpoints ? joinAtBreakpoint : (cached, added) => [...cached, ...added],
			requestedTier,
		}),
		refresh: (captured) => withOutputCap(captured, MIN_OUTPUT_TOKENS),
		// Before GPT-5.6, "24h" retention is an upper bound, and half an hour is typical. Azure and Codex are never asked.
		lifetime: (tier, reported) =>
			tier === "long" && model.api === "openai-responses"
				? { ...HALF_HOUR, source: "estimated" }
				: below.lifetime(tier, reported),
		...(takesBreakpoints && explicitCache(model)),
	};
};

/** A ChatGPT sign-in on the public API refuses cache options and the output cap. Only the cap shows in a payload. */
export function isChatGptSignIn(model: Model<Api>, payload: Payload): boolean {
	return payload.max_output_tokens === undefined && compat(model, "supportsMaxOutputTokens") !== false;
}

function explicitCache(model: Model<Api>): Partial<Provider> {
	const offersPrefix = compat(model, "supportsLongCacheRetention") !== false;
	return {
		...pricing(model, TWELVE_HOUR_TIER),
		lifetime: () => HALF_HOUR,
		longRetention: offersPrefix ? "prefix" : "none",
		withCacheFields(payload, { tier, cwd }) {
			const cachingOff = at(payload, "prompt_cache_options", "mode") === "explicit";
			if (tier === "short" || !offersPrefix || cachingOff || isChatGptSignIn(model, payload)) return payload;
			return withProjectPrefix(payload, cwd);
		},
		longWritesIn(event) {
			const details = at(event, "response", "usage", "input_tokens_details", "cache_write_tokens_details");
			const tokens = at(details, "ttl_12h_tokens");
			return typeof tokens === "number" ? tokens : undefined;
		},
	};
}

function requestedTier(payload: Payload): Tier {
	const piAsksLong = payload.prompt_cache_retention === "24h" || at(payload, "prompt_cache_options", "ttl");
	return piAsksLong || splitHead(payload.input).head.some(lastsTwelveHours) ? "long" : "short";
}

function lastsTwelveHours(item: unknown): boolean {
	return at(listOf(at(item, "content")).at(-1), "prompt_cache_breakpoint", "ttl") === "12h";
}

/** Keeps the tools and the system prompt for 12 hours, under a key that the project's later sessions share. */
function withProjectPrefix(payload: Payload, cwd: string): Payload {
	const { head, conversation } = splitHead(payload.input);
	// The tools come first, in an item without content or in the request's own field.
	const index = head.findIndex((item) => at(item, "content") !== undefined);
	if (index < 0) return payload;
	let result = payload;
	if (!lastsTwelveHours(head[index])) {
		const prompt = withBreakpoint(head[index], { mode: "explicit", ttl: "12h" });
		result = { ...result, input: [...head.with(index, prompt), ...conversation] };
	}
	// A key may be 64 characters long. A payload without one is for an endpoint that takes none.
	const key = `pi-thermos-${digestOf(cwd).slice(0, 40)}`;
	const isKeyed = payload.prompt_cache_key === undefined || payload.prompt_cache_key === key;
	return isKeyed ? result : { ...result, prompt_cache_key: key };
}

function joinAtBreakpoint(cached: unknown[], added: unknown[]): unknown[] {
	const end = cached.findLastIndex(canEndEntry);
	if (end < 0 || added.filter(canEndEntry).length < LOOKBACK) return [...cached, ...added];
	return [...cached.with(end, withBreakpoint(cached[end], { mode: "explicit" })), ...added];
}

function canEndEntry(item: unknown): boolean {
	return at(item, "role") === "user" || at(item, "output") !== undefined;
}

/** Only a block can carry a breakpoint, so a string becomes one. */
function withBreakpoint(item: unknown, breakpoint: Payload): unknown {
	if (!isRecord(item)) return item;
	const field = "output" in item ? "output" : "content";
	const blocks = typeof item[field] === "string" ? [{ type: "input_text", text: item[field] }] : listOf(item[field]);
	const last = blocks.at(-1);
	return isRecord(last)
		? { ...item, [field]: blocks.with(-1, { ...last, prompt_cache_breakpoint: breakpoint }) }
		: item;
}
