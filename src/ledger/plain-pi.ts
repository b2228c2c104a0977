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
import { convertToLlm, findCutPoint, type SessionEntry, serializeConversation } from "@earendil-works/pi-coding-agent";
import { bytesOf } from "../context/messages.ts";
import type { Belief, Learned, Tariff, Tier } from "../policy/index.ts";

/** Pi's own count, by which it decides when to compact and what to keep. */
export const PI_CHARS_PER_TOKEN = 4;
/** Pi's system prompt and instructions for each kind of call. It does not export them; a test holds these to it. */
const PROMPT_SIZE = { first: 1220, update: 1640, turnPrefix: 920 };

/** One model, and how Pi is set to treat it. */
export interface Terms {
	/** `provider/id`. */
	key: string;
	model: Model<Api>;
	provider: { bindsThinking: boolean; dropsOldReasoning: boolean };
	tariff: Tariff;
	learned: Learned;
	believes: Record<Belief, boolean>;
	settings: { cacheRetention: Tier | "auto" };
	pi: {
		/** It compacts above this many tokens. `Infinity` if it never does so by itself. */
		threshold: number;
		keepRecentTokens: number;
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
export function piWarming({ model, pi, believes }: Terms, size: number, gap: Gap): { refreshes: number; ms: number } {
	const delay = getCacheWarmingDelayMs(getPromptCacheTtlMs(model, undefined) ?? 0);
	if (!delay || gap.ms < delay) return { refreshes: 0, ms: 0 };
	const warms =
		// A provider that refuses our refresh refuses Pi's, which is the same request.
		!believes.refusesRefresh &&
		(pi.warming === "idle" || (pi.warming === "streaming" && gap.inRun)) &&
		isCacheWarmingReplayable(model, { reasoning: gap.thinking ? "medium" : undefined }) &&
		evaluateCacheWarming(model, size, gap.inRun ? "streaming" : "idle").action === "warm";
	const horizon = gap.inRun ? CACHE_WARMING_MAX_AGE_MS : CACHE_WARMING_MAX_IDLE_AGE_MS;
	const refreshes = warms ? Math.floor(Math.min(gap.ms, horizon) / delay) : 0;
	return { refreshes, ms: refreshes * delay };
}

/** What a compaction of Pi's summarizes: whole turns in one request, and the start of a turn that it splits in another. */
export interface PiPreparation {
	messagesToSummarize: AgentMessage[];
	turnPrefixMessages: AgentMessage[];
	previousSummary?: string;
}

/** Undefined when Pi would find nothing to compact. */
export function piCut(
	messages: AgentMessage[],
	keepRecentTokens: number,
): (PiPreparation & { firstKept: number }) | undefined {
	const entries = messages.map((message) => ({ type: "message", message }) as SessionEntry);
	const cut = findCutPoint(entries, 0, entries.length, keepRecentTokens);
	const firstKept = cut.firstKeptEntryIndex;
	if (firstKept === 0) return undefined;
	const historyEnd = cut.isSplitTurn ? cut.turnStartIndex : firstKept;
	return {
		messagesToSummarize: messages.slice(0, historyEnd),
		turnPrefixMessages: messages.slice(historyEnd, firstKept),
		firstKept,
	};
}

export function piRequestSize(preparation: PiPreparation): number {
	const { messagesToSummarize, turnPrefixMessages } = preparation;
	return piPromptSize(preparation) + serializedSize([...messagesToSummarize, ...turnPrefixMessages]);
}

/** All of its requests but the messages. */
export function piPromptSize({ messagesToSummarize, turnPrefixMessages, previousSummary }: PiPreparation): number {
	const history = previousSummary ? PROMPT_SIZE.update + bytesOf(previousSummary) : PROMPT_SIZE.first;
	return (messagesToSummarize.length > 0 ? history : 0) + (turnPrefixMessages.length > 0 ? PROMPT_SIZE.turnPrefix : 0);
}

/** As Pi writes messages out for its summary: as text, with long tool results cut short. */
export function serializedSize(messages: AgentMessage[]): number {
	return bytesOf(serializeConversation(convertToLlm(messages)));
}
