/** The local model of the replays and benchmarks, whether its server is real or simulated. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { AgentDirOptions } from "./agent-dir.ts";

export const LOCAL_MODEL = "local/self-hosted";
/** Tokens a second, about what a mid-sized model reaches on a good laptop. A session file does not tell the real speed. */
export const LOCAL_SPEED = { evaluated: 500, generated: 25 };
/** Small models write shorter summaries than the large ones in the recordings. */
export const LOCAL_SUMMARY_TOKENS = 800;

/** As Pi's own llama.cpp provider would list it. In a replay the simulator stands in for `fetch`, and for this address. */
export const LOCAL: Model<Api> = {
	provider: "local",
	id: "self-hosted",
	name: "A local model",
	api: "openai-completions",
	baseUrl: "http://127.0.0.1:8080/v1",
	reasoning: true,
	input: ["text", "image"],
	cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
	contextWindow: 128_000,
	maxTokens: 128_000,
	compat: {
		maxTokensField: "max_tokens",
		supportsDeveloperRole: false,
		supportsReasoningEffort: false,
		supportsStore: false,
		supportsStrictMode: false,
	},
};

/** A models.json with that model, since Pi's own provider lists nothing when offline. */
export function localModels(changes: Partial<Model<Api>>): AgentDirOptions["models"] {
	const { provider, baseUrl, api, ...model } = { ...LOCAL, ...changes };
	return { providers: { [provider]: { baseUrl, api, models: [{ ...model, maxTokens: model.contextWindow }] } } };
}
