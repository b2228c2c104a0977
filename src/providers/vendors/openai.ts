// GPT's cache on any route, and the three endpoints that are OpenAI's own: its API, Azure and the Codex backend.
import type { Api, Model } from "@earendil-works/pi-ai";
import { checkpointsOn, endpointAt, headerOf } from "../checkpoints.ts";
import { at, compat, digestOf, hostOf } from "../json.ts";
import type { Auth, Layer, Lifetime, Payload, PrefixProof, Provider } from "../types.ts";
import { responses } from "../wire/responses.ts";
import { takesBreakpoints, withHeadBreakpoint, withSharedHead } from "../wire/responses-breakpoints.ts";
import { HIT_CHANCE } from "./best-effort.ts";
import { type LongTier, pricing } from "./prices.ts";

/** From this version on, an entry lasts half an hour at least, and reasoning outlasts a user message. */
const NEW_CACHE_SINCE = 5.6;
/** From this version on, reasoning whose past has changed is dropped. */
const BINDS_SINCE = 6.2;
const HALF_HOUR: Lifetime = { seconds: 1800, source: "documented" };
const TWELVE_HOUR_TIER: LongTier = { multiple: 2.5, coversAllWrites: false };
const AZURE_HOST = /\.(openai|cognitiveservices|ai)\.azure\.com$/;
const CREDENTIAL_HEADERS = ["authorization", "api-key"];
const ACCOUNT_HEADERS = ["openai-organization", "openai-project"];

/** NaN for a model that is not OpenAI's. The o-series counts as older than any GPT, and Azure's `gpt-35` is 3.5. */
function gptVersion({ id }: Model<Api>): number {
	return /(^|\/)o\d(-|$)/.test(id) ? 0 : Number(/\bgpt-(\d+(\.\d+)?)/.exec(id.replace("gpt-35", "gpt-3.5"))?.[1]);
}

export const gpt: Layer = (model, below) => {
	const version = gptVersion(model);
	const isResponses = responses.apis.includes(model.api);
	// Chat Completions has no place for reasoning, except in OpenRouter's extension of it.
	const carriesReasoning = model.reasoning && (model.api !== "openai-completions" || model.provider === "openrouter");
	return {
		...(version >= 0 && { hitChance: HIT_CHANCE.routed }),
		...(version < NEW_CACHE_SINCE && { dropsOldReasoning: carriesReasoning }),
		...(version >= BINDS_SINCE && { bindsThinking: carriesReasoning }),
		...(version >= NEW_CACHE_SINCE ? wholeEntries(model) : isResponses && retention(model, below)),
		...(isResponses && takesBreakpoints(model) && explicitCache(model, below)),
	};
};

/** Codex has been seen to miss far sooner than OpenAI's API. */
function isCodex(model: Model<Api>): boolean {
	return model.api === "openai-codex-responses";
}

/** From GPT-5.6 on, an entry is a whole request. Whether a gateway keeps OpenAI's half hour is not known. */
function wholeEntries(model: Model<Api>): Partial<Provider> {
	const source = model.provider === "openai" || model.provider === "azure" ? "documented" : "estimated";
	return {
		losesHead: true,
		readsUpToEdit: false,
		...(!isCodex(model) && { lifetime: () => ({ ...HALF_HOUR, source }) }),
	};
}

/** Before GPT-5.6, "24h" retention is an upper bound, and half an hour is typical. An organization can default to it. */
function retention(model: Model<Api>, below: Provider): Partial<Provider> | undefined {
	if (isCodex(model)) return undefined;
	const version = gptVersion(model);
	return {
		lifetime(tier, reported) {
			// GPT-5.5 has no other policy. Azure is never asked for one.
			const isLong = version === 5.5 || (tier === "long" && (reported || model.api === "openai-responses"));
			return isLong ? { ...HALF_HOUR, source: "estimated" } : below.lifetime(tier, reported);
		},
		reportedTierIn(event) {
			const echoed = at(event, "response", "prompt_cache_retention");
			if (typeof echoed !== "string") return undefined;
			return echoed === "24h" ? "long" : "short";
		},
	};
}

/** Pi's catalog flags the routes that take breakpoints. Some of Azure's deployments do not. */
function explicitCache(model: Model<Api>, below: Provider): Partial<Provider> {
	const offersPrefix = compat(model, "supportsLongCacheRetention") !== false;
	function takesMore(payload: Payload): boolean {
		const isCachingOff = at(payload, "prompt_cache_options", "mode") === "explicit";
		return !isCachingOff && !isChatGptSignIn(model, payload);
	}
	return {
		...pricing(model, TWELVE_HOUR_TIER),
		lifetime: () => HALF_HOUR,
		losesHead: true,
		marksHead: true,
		readsUpToEdit: false,
		reportedTierIn: () => undefined,
		withMarkerBefore: (payload, blocks) => (takesMore(payload) ? below.withMarkerBefore(payload, blocks) : payload),
		withHeadMarker: (payload) => (takesMore(payload) ? withHeadBreakpoint(payload) : payload),
		longRetention: offersPrefix ? "prefix" : "none",
		withLongCache(payload, cwd) {
			if (!offersPrefix || !takesMore(payload)) return payload;
			// The project's later sessions share the key, which may be 64 characters long.
			return withSharedHead(payload, `pi-thermos-${digestOf(cwd).slice(0, 40)}`);
		},
		longWritesIn(event) {
			const details = at(event, "response", "usage", "input_tokens_details", "cache_write_tokens_details");
			const tokens = at(details, "ttl_12h_tokens");
			return typeof tokens === "number" ? tokens : undefined;
		},
	};
}

/** A ChatGPT sign-in on the public API refuses cache options and the output cap. Only the cap shows in a payload. */
function isChatGptSignIn(model: Model<Api>, payload: Payload): boolean {
	return payload.max_output_tokens === undefined && compat(model, "supportsMaxOutputTokens") !== false;
}

export const openAi: Layer = (model, below) => {
	if (model.provider !== "openai" || model.api !== "openai-responses") return undefined;
	return {
		extend: (captured, rebuilt) => withoutToolCalls(below.extend(captured, rebuilt)),
		extendFrom: (fingerprint, rebuilt) => withoutToolCalls(below.extendFrom(fingerprint, rebuilt)),
		checkpoints: checkpointsOn(model, responses, endpointAt("api.openai.com", model, account)),
	};
};

/** Only OpenAI keeps `tool_choice` out of the cached prefix. Elsewhere the instruction has to forbid tool calls. */
function withoutToolCalls(proof: PrefixProof): PrefixProof {
	return "payload" in proof ? { payload: { ...proof.payload, tool_choice: "none" } } : proof;
}

export const codex: Layer = (model, below) => {
	if (!isCodex(model)) return undefined;
	return {
		// Pi's adapter ignores `disableContinuation`. Only another transport leaves the session's socket alone.
		sideOptions: { ...below.sideOptions, transport: "sse" },
		checkpoints: checkpointsOn(model, responses, endpointAt("chatgpt.com", model, account)),
	};
};

/** Pi takes Azure's endpoint and deployment from the environment before the model's own. */
export const azure: Layer = (model) => {
	if (model.provider !== "azure" || model.api !== "azure-openai-responses") return undefined;
	const setting = (auth: Auth, name: string): string => (auth.env?.[name] || process.env[name] || "").trim();
	return {
		checkpoints: checkpointsOn(model, responses, {
			url(auth) {
				const resource = setting(auth, "AZURE_OPENAI_RESOURCE_NAME");
				const named = resource && `https://${resource}.openai.azure.com`;
				return setting(auth, "AZURE_OPENAI_BASE_URL") || named || (auth.baseUrl ?? model.baseUrl);
			},
			deployment: (auth) =>
				setting(auth, "AZURE_OPENAI_DEPLOYMENT_NAME_MAP")
					.split(",")
					.map((entry) => entry.split("=").map((part) => part.trim()))
					.findLast(([id]) => id === model.id)?.[1],
			isOfficial: (url) => AZURE_HOST.test(hostOf(url)),
			account,
		}),
	};
};

function account(auth: Auth): unknown[] {
	const credentials = [auth.apiKey, ...CREDENTIAL_HEADERS.map((name) => headerOf(auth, name))];
	return [
		...credentials.map((credential) => credential && (subjectOf(credential) ?? credential)),
		...ACCOUNT_HEADERS.map((name) => headerOf(auth, name)),
	];
}

/** The account that an OAuth token names, which outlives the token. Undefined for an API key. */
export function subjectOf(credential: string): unknown {
	try {
		const claims: unknown = JSON.parse(Buffer.from(credential.split(".")[1] ?? "", "base64url").toString());
		return at(claims, "https://api.openai.com/auth", "chatgpt_account_id") ?? at(claims, "sub");
	} catch {
		return undefined;
	}
}
