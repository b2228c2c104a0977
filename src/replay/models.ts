/** The models of Pi's catalog that a session can be replayed on. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { getBuiltinModels, getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import type { Shape } from "./shape.ts";

/** For a session whose own model cannot be simulated. */
export const FALLBACK_MODEL = "anthropic/claude-opus-5-5";
/** A bare id means the first of these providers that lists it. */
const MAKERS = ["anthropic", "openai", "openai-codex", "google", "deepseek", "moonshotai", "zai"];
/** The simulator knows these providers' caches. Other gateways need an account's address, or bill by plan. */
const PROVIDERS = [...MAKERS, "openrouter", "google-vertex", "amazon-bedrock", "mistral"];

const models = new Map<string, Model<Api>>(
	getBuiltinProviders()
		.filter((provider) => PROVIDERS.includes(provider))
		.flatMap((provider) => getBuiltinModels(provider))
		// Costs are compared as ratios, which a free model does not have.
		.filter((model) => model.cost.input > 0)
		.map((model) => [`${model.provider}/${model.id}`, model]),
);

/** Takes `provider/id` or a bare id. */
export function resolveModel(name: string): Model<Api> & { fullName: string } {
	for (const fullName of [name, ...MAKERS.map((maker) => `${maker}/${name}`)]) {
		const model = models.get(fullName);
		if (model) return { ...model, fullName };
	}
	throw new Error(`Cannot replay on "${name}": it is not a priced model of ${PROVIDERS.join(", ")} in Pi's catalog`);
}

export function modelOf({ provider, model }: Shape): string {
	return models.has(`${provider}/${model}`) ? `${provider}/${model}` : FALLBACK_MODEL;
}
