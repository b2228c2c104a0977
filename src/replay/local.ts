/** The local model of the benchmarks, whether its server is real or simulated. */
import type { PiOptions } from "./host.ts";

export const LOCAL_MODEL = "local/tiny";
/** Tokens a second, about what a mid-sized model reaches on a good laptop. */
export const LOCAL_SPEED = { evaluated: 500, generated: 25 };

/** A models.json that lists the server as Pi's own llama.cpp provider would, which lists nothing when offline. */
export function localModels(url: string, contextWindow: number, reasoning: boolean): PiOptions["models"] {
	const model = {
		id: "tiny",
		contextWindow,
		maxTokens: contextWindow,
		reasoning,
		input: ["text", "image"],
		cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
		compat: {
			maxTokensField: "max_tokens",
			supportsDeveloperRole: false,
			supportsReasoningEffort: false,
			supportsStore: false,
			supportsStrictMode: false,
		},
	};
	return { providers: { local: { baseUrl: `${url}/v1`, api: "openai-completions", models: [model] } } };
}
