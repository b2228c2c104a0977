/** A check as a file for a bug report. It is built from what is known to be safe, so nothing has to be scrubbed. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { getBuiltinModels, getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import { VERSION as PI_VERSION } from "@earendil-works/pi-coding-agent";
import manifest from "../../package.json" with { type: "json" };
import type { Unit } from "../machine/index.ts";
import { statusIn } from "../providers/refusal.ts";
import type { Finding } from "./findings.ts";

const VERSION = 1;
const CUSTOM = "custom";

/** The name of a provider or a model can hold a company, an account or a path, so only those in Pi's catalog are given. */
function publicFacts(model: Model<Api>): object {
	const catalog = getBuiltinProviders().flatMap((provider): Model<Api>[] => getBuiltinModels(provider));
	const listed = (...keys: (keyof Model<Api>)[]): boolean =>
		catalog.some((known) => keys.every((key) => known[key] === model[key]));
	return {
		provider: listed("provider") ? model.provider : CUSTOM,
		model: listed("id") ? model.id : CUSTOM,
		api: listed("api") ? model.api : CUSTOM,
		endpoint: listed("provider", "baseUrl") ? "default" : CUSTOM,
		reasoning: model.reasoning,
		contextWindow: model.contextWindow,
	};
}

export function reportOf(model: Model<Api>, unit: Unit, findings: readonly Finding[]): object {
	return {
		version: VERSION,
		thermos: manifest.version,
		pi: PI_VERSION,
		...publicFacts(model),
		unit,
		findings: findings.map(({ probe, result, note, error, requests, cost }) => {
			return { probe, result, note, status: error && statusIn(error), requests, cost };
		}),
	};
}
