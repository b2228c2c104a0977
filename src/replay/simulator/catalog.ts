/** List prices and limits, which are all that the simulator takes from Pi. */
import { type BuiltinProvider, getBuiltinModels, getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import { Rejection } from "./rejection.ts";
import type { ModelLimits, SimApi, Switches } from "./types.ts";

export interface SimModel extends ModelLimits {
	id: string;
	provider: string;
}

/** Gateways list the makers' ids too. Behind an unknown host, an id means the maker's model. */
const MAKERS: BuiltinProvider[] = ["anthropic", "openai", "moonshotai", "deepseek", "zai", "google", "openrouter"];

const catalog = Map.groupBy(
	[...new Set([...MAKERS, ...getBuiltinProviders()])].flatMap((provider) => getBuiltinModels(provider)),
	(model) => model.id,
);

export function findModel(id: string, api: SimApi, url: URL, overrides: Switches["models"]): SimModel {
	const listings = catalog.get(id) ?? [];
	const listed =
		listings.find((model) => model.baseUrl !== "" && url.href.startsWith(model.baseUrl)) ??
		listings.find((model) => model.api === api && api !== "openai-completions") ??
		listings[0];
	const { provider = "custom", contextWindow, maxTokens, cost, local } = { ...listed, ...overrides?.[id] };
	if (contextWindow === undefined || maxTokens === undefined || cost === undefined) {
		const message = `model: ${id} is not in Pi's catalog; give its figures in the simulator's "models" option`;
		throw new Rejection(404, message, { code: "model_not_found", refused: true });
	}
	return { id, provider, contextWindow, maxTokens, cost, local };
}

/** 5.6 for `gpt-5.6-sol`, 0 for a model of another family. */
export function gptVersion(id: string): number {
	return Number(/gpt-(\d+(?:\.\d+)?)/.exec(id)?.[1] ?? 0);
}

/** `opus` and 4.5 for `claude-opus-4-5-20251101` or `anthropic/claude-opus-4.5`. */
export function claudeVersion(id: string): { family: string; version: number } {
	const [, family = "", major = 0, minor = 0] = /claude-([a-z]+)-(\d+)(?:[-.](\d)(?!\d))?/.exec(id) ?? [];
	return { family, version: Number(`${major}.${minor}`) };
}
