/** What stands between a client and the model: keys, required headers, limits on size and load, and plans. */
import { MINUTE } from "./cache.ts";
import type { Call } from "./dialect.ts";
import { validateFields } from "./fields.ts";
import { invalid, Rejection } from "./rejection.ts";
import type { Exchange, Json, Switches } from "./types.ts";

/** The message repeats the code, since some of Pi's adapters pass on nothing else. */
export const TOO_LARGE = {
	message: "request_too_large: the body exceeds the maximum allowed number of bytes.",
	code: "request_too_large",
};
export const BAD_KEY = { message: "Invalid API key.", code: "invalid_api_key" };

const QUOTA_CODES: Record<string, string> = {
	openai: "subscription_sharing_usage_limit_exceeded",
	"openai-codex": "usage_limit_reached",
	"opencode-go": "GoUsageLimitError",
};

export function quotaExceeded({ model }: Call): Rejection {
	const code = QUOTA_CODES[model.provider] ?? "insufficient_quota";
	return new Rejection(429, `${code}: the usage limit has been reached.`, { code });
}

/** Copilot's legacy plans count every answered request that is not marked as the agent's. */
export function premiumRequests({ model, headers }: Call): number {
	return model.provider === "github-copilot" && headers["x-initiator"] !== "agent" ? 1 : 0;
}

/** OpenRouter keeps a session on one upstream, and so on one cache, for ten idle minutes. */
export function routingMs({ model }: Call): number {
	return model.provider === "openrouter" ? 10 * MINUTE : Number.POSITIVE_INFINITY;
}

export function accountOf(headers: Record<string, string>, body: Json, switches: Switches): string {
	if (switches.accountOf) return switches.accountOf({ headers, body });
	return headers["chatgpt-account-id"] ?? (switches.apiKeys ? "" : apiKeyOf(headers));
}

function apiKeyOf(headers: Record<string, string>): string {
	const bearer = headers.authorization?.replace(/^Bearer /i, "");
	const awsKeyId = /Credential=([^/]+)/.exec(headers.authorization ?? "")?.[1];
	return awsKeyId ?? headers["x-api-key"] ?? headers["api-key"] ?? headers["x-goog-api-key"] ?? bearer ?? "";
}

export class Gateway {
	/** The host of each request in flight. */
	#inFlight = new Map<Exchange, string>();
	#spent = 0;

	/** Throws a `Rejection`, or counts the request as in flight until `release`. */
	admit(call: Call, text: string, exchange: Exchange): void {
		const { url, switches } = call;
		validateHeaders(call);
		validateFields(call, text);
		// A UTF-16 unit takes at most three bytes, so most bodies need not be measured.
		if (text.length * 3 > switches.maxBodyBytes && Buffer.byteLength(text) > switches.maxBodyBytes) {
			throw new Rejection(413, TOO_LARGE.message, { ...TOO_LARGE, refused: true });
		}
		if (this.#spent >= switches.quota) throw quotaExceeded(call);
		if ([...this.#inFlight.values()].filter((host) => host === url.host).length >= switches.maxConcurrent) {
			throw new Rejection(429, "Too many concurrent requests.", { code: "rate_limit_exceeded" });
		}
		this.#inFlight.set(exchange, url.host);
	}

	release(exchange: Exchange): void {
		this.#inFlight.delete(exchange);
	}

	charge(cost: number): void {
		this.#spent += cost;
	}
}

function validateHeaders({ headers, model, switches }: Call): void {
	const { apiKeys, requiredHeaders = {} } = switches;
	if (apiKeys && !apiKeys.includes(apiKeyOf(headers))) throw new Rejection(401, BAD_KEY.message, BAD_KEY);
	for (const [name, value] of Object.entries(requiredHeaders)) {
		if (headers[name.toLowerCase()] === value) continue;
		throw new Rejection(403, `The header ${name} is missing or wrong.`, { code: "forbidden", refused: true });
	}
	if (model.provider === "opencode-go" && !headers["x-opencode-session"]) {
		throw invalid("MissingSessionID: the request has no x-opencode-session header.", "MissingSessionID");
	}
}
