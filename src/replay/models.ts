/** The models that a session can be replayed on: most of the makers' in Pi's catalog, and one local server. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { getBuiltinModels, getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import { LOCAL, LOCAL_MODEL } from "./local.ts";

type Named = Model<Api> & { fullName: string };

/** A bare id means the first of these providers that lists it. */
const MAKERS = ["anthropic", "openai", "openai-codex", "google", "deepseek", "moonshotai", "zai"];
/** The simulator knows these providers' caches. Other gateways need an account's address, or bill by plan. */
const PROVIDERS = [...MAKERS, "openrouter", "google-vertex", "amazon-bedrock", "mistral"];
/** For a model that is like no other by name: the family whose wire format it speaks. */
const FAMILY_BY_API: [api: RegExp, family: string][] = [
	[/anthropic|bedrock/, "claude-opus"],
	[/responses/, "gpt-5"],
	[/google/, "gemini-3"],
	[/^/, "deepseek"],
];

const catalog = new Map<string, Named>(
	getBuiltinProviders()
		.flatMap((provider): Model<Api>[] => getBuiltinModels(provider))
		.map((model) => ({ ...model, fullName: `${model.provider}/${model.id}` }))
		.map((model) => [model.fullName, model]),
);

export function listedModel(provider: string, id: string): Named | undefined {
	return catalog.get(`${provider}/${id}`);
}

/** Costs are compared as ratios, which a free model does not have. */
export function canSimulate(fullName: string): boolean {
	const model = catalog.get(fullName);
	return model !== undefined && PROVIDERS.includes(model.provider) && model.cost.input > 0;
}

/** Takes `provider/id` or a bare id. */
export function resolveModel(name: string): Named {
	const fullName = [name, ...MAKERS.map((maker) => `${maker}/${name}`)].find(canSimulate);
	const model = name === LOCAL_MODEL ? { ...LOCAL, fullName: name } : catalog.get(fullName ?? "");
	if (model) return model;
	throw new Error(`Cannot replay on "${name}": it is not a priced model of ${PROVIDERS.join(", ")} in Pi's catalog`);
}

/** `claude`, `opus`, `4`, `5` for `us.anthropic.claude-opus-4-5-20251101-v1:0` and for `anthropic/claude-opus-4.5`. */
function wordsOf(id: string): string[] {
	const bare = id.toLowerCase().replace(/^.*\/|^(?:[a-z]+\.)+|[-@]\d{8}.*$|:.*$/g, "");
	return bare.split(/[^a-z\d]+/);
}

/** The makers' models whose ids start as this one does, the most alike first, and among equals the newest by name. */
function alike(id: string): { model: Named; isSame: boolean }[] {
	const words = wordsOf(id);
	return MAKERS.flatMap((maker) => [...catalog.values()].filter(({ provider }) => provider === maker))
		.filter(({ fullName }) => canSimulate(fullName))
		.map((model) => {
			const other = wordsOf(model.id);
			const shared = [...words, ""].findIndex((word, index) => word !== other[index]);
			return { model, shared, isSame: shared === words.length && other.length === words.length };
		})
		.filter(({ shared }) => shared > 0)
		.sort(
			(a, b) => +b.isSame - +a.isSame || b.shared - a.shared || (a.isSame ? 0 : b.model.id.localeCompare(a.model.id)),
		);
}

/** `isSame` if it is the same model, whoever sells it. */
export function nearestModel(provider: string, id: string, api = ""): { model: Named; isSame: boolean } {
	const own = listedModel(provider, id);
	if (own && canSimulate(own.fullName)) return { model: own, isSame: true };
	const [, family = ""] = FAMILY_BY_API.find(([pattern]) => pattern.test(api)) ?? [];
	const [nearest] = [...alike(id), ...alike(family).map(({ model }) => ({ model, isSame: false }))];
	if (!nearest) throw new Error(`Pi's catalog has no model to replay ${provider}/${id} on`);
	return nearest;
}
