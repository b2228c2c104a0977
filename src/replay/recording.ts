/** What a session file says about its own requests, beyond its shape: the model, its prices, and which they were. */
import type { AssistantMessage, Usage } from "@earendil-works/pi-ai";

const KINDS = ["input", "output", "cacheRead", "cacheWrite"] as const;
type Kind = (typeof KINDS)[number];

export interface Recording {
	/** Dollars for a million tokens of each kind that was billed. */
	prices: Partial<Record<Kind, number>>;
	/** The model's window is at least this. */
	largestPrompt: number;
	/** One for each response of the shape, and the same in every file that repeats the response. */
	responseKeys: string[];
	/** When the file was made, if it is a fork. */
	forkedAt?: string;
}

export interface ModelUse extends Pick<Recording, "prices" | "largestPrompt"> {
	provider: string;
	model: string;
	api?: string;
	tokens: number;
}

/** Forks of Pi leave out the counts that their provider does not report. */
export function tokensOf({ usage }: { usage?: Partial<Usage> }): { prompt: number; output: number } {
	const { input, cacheRead, cacheWrite, output } = usage ?? {};
	const counts = [input, cacheRead, cacheWrite, output].map((count) => count ?? 0);
	if (!counts.every((count) => Number.isSafeInteger(count) && count >= 0)) {
		throw new Error("its usage is not in whole tokens");
	}
	return { prompt: (input ?? 0) + (cacheRead ?? 0) + (cacheWrite ?? 0), output: output ?? 0 };
}

/** Adds a response to its model's figures. */
export function noteUse(uses: Map<string, ModelUse>, message: AssistantMessage): void {
	const { provider = "unknown", model = "unknown", api, usage } = message;
	const key = `${provider}/${model}`;
	const use = uses.get(key) ?? {
		provider: `${provider}`,
		model: `${model}`,
		api,
		tokens: 0,
		largestPrompt: 0,
		prices: {},
	};
	const { prompt } = tokensOf(message);
	use.tokens += prompt;
	use.largestPrompt = Math.max(use.largestPrompt, prompt);
	for (const kind of KINDS) {
		const price = (usage?.cost?.[kind] / usage?.[kind]) * 1e6;
		// The lowest is the base price: long prompts and long-lived cache entries cost more.
		if (price > 0 && price < (use.prices[kind] ?? Infinity)) use.prices[kind] = Number(price.toPrecision(6));
	}
	uses.set(key, use);
}
