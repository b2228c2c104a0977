// Azure OpenAI, whose endpoint and deployment Pi takes from the environment before the model's own.
import { checkpointsOn } from "./checkpoints.ts";
import { HALF_HOUR } from "./responses.ts";
import type { Auth, Layer } from "./types.ts";
import { hostOf } from "./wire.ts";

const OFFICIAL_HOST = /\.(openai|cognitiveservices|ai)\.azure\.com$/;
/** GPT-5.6 and later. Pi's catalog does not flag them on Azure, where they cache as they do at OpenAI. */
const HALF_HOUR_MODEL = /^gpt-(5\.[6-9]|[6-9])/;

export const azure: Layer = (model) => {
	if (model.provider !== "azure" || model.api !== "azure-openai-responses") return undefined;
	return {
		...(HALF_HOUR_MODEL.test(model.id) && { lifetime: () => HALF_HOUR }),
		checkpoints: checkpointsOn(model, {
			endpoint(auth) {
				const resource = setting(auth, "AZURE_OPENAI_RESOURCE_NAME");
				const named = resource && `https://${resource}.openai.azure.com`;
				return setting(auth, "AZURE_OPENAI_BASE_URL") || named || (auth.baseUrl ?? model.baseUrl);
			},
			deployment: (auth) =>
				setting(auth, "AZURE_OPENAI_DEPLOYMENT_NAME_MAP")
					.split(",")
					.map((entry) => entry.split("=").map((part) => part.trim()))
					.findLast(([id]) => id === model.id)?.[1],
			isOfficial: (url) => OFFICIAL_HOST.test(hostOf(url)),
			hasCompactRoute: () => true,
		}),
	};
};

function setting(auth: Auth, name: string): string {
	return (auth.env?.[name] || process.env[name] || "").trim();
}
