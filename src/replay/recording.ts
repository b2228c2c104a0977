/** What a session file says about its own requests: the model, its prices, and what the cache gave each. */
import type { AssistantMessage } from "@earendil-works/pi-ai";

export const TOKEN_KINDS = ["input", "output", "cacheRead", "cacheWrite"] as const;
export type ByTokenKind = Record<(typeof TOKEN_KINDS)[number], number>;

export interface RecordedRequest {
	provider: string;
	model: string;
	api?: string;
	/** Epoch milliseconds. */
	start: number;
	end: number;
	/** Tokens. */
	usage: ByTokenKind;
	prompt: number;
	/** Dollars. */
	cost: Partial<ByTokenKind>;
	/** The context was compacted or edited since the request before. */
	isRewritten: boolean;
}

export interface Recording {
	/** One for each response of the script. */
	requests: RecordedRequest[];
	/** The main model's dollars for a million tokens of each kind that was billed. */
	prices: Partial<ByTokenKind>;
	/** The main model's window is at least this. */
	largestPrompt: number;
	/** When the file was made, if it is a fork. */
	forkedAt?: string;
}

export function requestOf(
	{ provider = "unknown", model = "unknown", api, usage: reported }: AssistantMessage,
	known: Pick<RecordedRequest, "start" | "end" | "isRewritten">,
): RecordedRequest {
	// Forks of Pi leave out the counts that their provider does not report.
	const usage = Object.fromEntries(TOKEN_KINDS.map((kind) => [kind, reported?.[kind] ?? 0])) as ByTokenKind;
	if (!Object.values(usage).every((count) => Number.isSafeInteger(count) && count >= 0)) {
		throw new Error("its usage is not in whole tokens");
	}
	const prompt = usage.input + usage.cacheRead + usage.cacheWrite;
	return { ...known, provider: `${provider}`, model: `${model}`, api, usage, prompt, cost: reported?.cost ?? {} };
}

/** The requests to the model that read the most, on which the session is replayed. */
export function onMainModel(requests: RecordedRequest[]): RecordedRequest[] {
	const read = (some: RecordedRequest[]): number => some.reduce((sum, { prompt }) => sum + prompt, 0);
	const byModel = Map.groupBy(requests, ({ provider, model }) => `${provider}/${model}`);
	return [...byModel.values()].sort((a, b) => read(b) - read(a))[0] ?? [];
}

export function recordingOf(requests: RecordedRequest[]): Recording {
	const recording: Recording = { requests, prices: {}, largestPrompt: 0 };
	for (const { usage, cost, prompt } of onMainModel(requests)) {
		recording.largestPrompt = Math.max(recording.largestPrompt, prompt);
		for (const kind of TOKEN_KINDS) {
			const price = ((cost[kind] ?? 0) / usage[kind]) * 1e6;
			// The lowest is the base price: long prompts and long-lived cache entries cost more.
			if (price > 0 && price < (recording.prices[kind] ?? Infinity))
				recording.prices[kind] = Number(price.toPrecision(6));
		}
	}
	return recording;
}
