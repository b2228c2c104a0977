/** What Pi would do without us: when its warmer refreshes, and what its compaction sends and leaves. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import {
	type Api,
	CACHE_WARMING_MAX_AGE_MS,
	CACHE_WARMING_MAX_IDLE_AGE_MS,
	evaluateCacheWarming,
	getCacheWarmingDelayMs,
	getPromptCacheTtlMs,
	isCacheWarmingReplayable,
	type Model,
} from "@earendil-works/pi-ai";
import { piRequestChars } from "../context/pi-estimate.ts";
import { sizeOf } from "../context/view.ts";
import type { Learned, Tariff, Tier } from "../policy/index.ts";

/** Pi's own count, by which it decides when to compact and what to keep. */
export const PI_CHARS_PER_TOKEN = 4;
/** Pi's summary of the start of a turn that its cut splits, against a whole one. In recorded sessions it is a fifth. */
const TURN_PREFIX_SHARE = 0.19;

/** One model, and how Pi is set to treat it. */
export interface Terms {
	/** `provider/id`. */
	key: string;
	model: Model<Api>;
	tariff: Tariff;
	learned: Learned;
	settings: { cacheRetention: Tier | "auto" };
	pi: {
		/** It compacts above this many tokens. `Infinity` if it never does so by itself. */
		threshold: number;
		/** The recent messages that its compaction keeps. */
		keptChars: number;
		warming: "off" | "streaming" | "idle";
		/** What `PI_CACHE_RETENTION` says, if it is set. */
		tier: Tier | undefined;
	};
}

export interface Gap {
	ms: number;
	inRun: boolean;
	thinking: boolean;
}

/** Pi asks for the long tier only when the environment says so. Where nobody can choose, it gets what we got. */
export function piTier({ tariff, pi }: Terms, ours: Tier): Tier {
	return tariff.longCovers === "none" ? ours : (pi.tier ?? "short");
}

/** How often Pi's warmer refreshes a prompt of this size in a gap, and for how long that keeps it. */
export function piWarming({ model, pi, learned }: Terms, size: number, gap: Gap): { refreshes: number; ms: number } {
	const delay = getCacheWarmingDelayMs(getPromptCacheTtlMs(model, undefined) ?? 0);
	if (!delay || gap.ms < delay) return { refreshes: 0, ms: 0 };
	const warms =
		// A provider that refuses our refresh refuses Pi's, which is the same request.
		!learned.refreshRefusedUntil &&
		(pi.warming === "idle" || (pi.warming === "streaming" && gap.inRun)) &&
		isCacheWarmingReplayable(model, { reasoning: gap.thinking ? "medium" : undefined }) &&
		evaluateCacheWarming(model, size, gap.inRun ? "streaming" : "idle").action === "warm";
	const horizon = gap.inRun ? CACHE_WARMING_MAX_AGE_MS : CACHE_WARMING_MAX_IDLE_AGE_MS;
	const refreshes = warms ? Math.floor(Math.min(gap.ms, horizon) / delay) : 0;
	return { refreshes, ms: refreshes * delay };
}

export interface PiCompaction {
	kept: AgentMessage[];
	inputChars: number;
	/** What it writes, and the summary that it leaves, in whole summaries. */
	written: number;
	summary: number;
}

/** Undefined when Pi would find nothing to compact. `previous` is its last summary, in characters and in summaries. */
export function piCompaction(
	messages: AgentMessage[],
	keptChars: number,
	previous: { chars: number; summaries: number },
): PiCompaction | undefined {
	const cut = piCut(messages, keptChars);
	if (cut <= 0) return undefined;
	const turnStart = messages.findLastIndex((message, index) => index <= cut && startsTurn(message));
	const historyEnd = turnStart < 0 ? cut : turnStart;
	const { chars } = piRequestChars({
		messagesToSummarize: messages.slice(0, historyEnd),
		turnPrefixMessages: messages.slice(historyEnd, cut),
	});
	const history = Number(historyEnd > 0);
	const prefix = historyEnd < cut ? TURN_PREFIX_SHARE : 0;
	return {
		kept: messages.slice(cut),
		inputChars: chars + history * previous.chars,
		written: history + prefix,
		summary: (history || previous.summaries) + prefix,
	};
}

/** The messages that its compaction would keep. */
export function piTail(messages: AgentMessage[], keptChars: number): AgentMessage[] {
	return messages.slice(Math.max(piCut(messages, keptChars), 0));
}

function startsTurn({ role }: AgentMessage): boolean {
	return role !== "assistant" && role !== "toolResult";
}

/** The first message that is no tool result, from where the newest ones add up to `keptChars`. */
function piCut(messages: AgentMessage[], keptChars: number): number {
	let chars = 0;
	const reached = messages.findLastIndex((message) => {
		chars += sizeOf(message);
		return chars >= keptChars;
	});
	const cut = messages.findIndex(({ role }, index) => index >= reached && role !== "toolResult");
	return cut < 0 ? messages.findLastIndex(({ role }) => role !== "toolResult") : cut;
}
