// Subscriptions. Their models carry API prices in Pi's catalog, so only the provider, the credential or a header can tell.
import type { Api, Model } from "@earendil-works/pi-ai";
import { hostOf } from "../json.ts";
import type { Provider } from "../types.ts";

/** Providers and APIs that are sold as a plan only, whatever the credential looks like. */
const ALWAYS_A_PLAN =
	/^(openai-codex|github-copilot|kimi-coding|opencode-go|google-ai-ultra|claude-bridge)$|-token-plan\b|^zai-coding\b/;
/** What ChatGPT, opencode, Copilot, Google's plan, Z.ai and prepaid balances say. Limits by the minute are not among them. */
const USED_UP =
	/usage[ _]?limit|insufficient[ _](quota|balance|credits)|quota[ _]exceeded|out of (budget|extra usage)|credit balance|allowance|hit your (\w+ )?limit|reached (your monthly|today's) .*limit|"code"\s*:\s*"?1308\b/i;
const BY_THE_MINUTE = /per[ _-]?minute/i;
/** Radius bills a membership's credits first, and says with each response which it used. */
const RADIUS_POOLS = new Map<string | undefined, boolean>([
	["plan", true],
	["payg", false],
]);

export function plans(model: Model<Api>): Pick<Provider, "isPlan" | "planIn" | "isQuotaError"> {
	/** A sign-in's token can be given as a plain key. These are the tests by which Pi's adapters know it. */
	function isSignInToken(apiKey: string): boolean {
		if (model.api === "anthropic-messages") return apiKey.includes("sk-ant-oat");
		return model.provider === "openai" && hostOf(model.baseUrl) === "api.openai.com" && !apiKey.startsWith("sk-");
	}
	const isAlways = ALWAYS_A_PLAN.test(model.provider) || ALWAYS_A_PLAN.test(model.api);
	return {
		isPlan: ({ subscription, apiKey }) => subscription || isAlways || (apiKey !== undefined && isSignInToken(apiKey)),
		planIn: (headers) => (model.api === "pi-messages" ? RADIUS_POOLS.get(headers["x-radius-credit-pool"]) : undefined),
		isQuotaError: (message) => USED_UP.test(message) && !BY_THE_MINUTE.test(message),
	};
}
