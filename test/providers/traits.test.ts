import { afterEach, describe, expect, it, vi } from "vitest";
import { providerFor } from "../../src/providers/index.ts";
import { isRefusal } from "../../src/providers/refusal.ts";
import { BEDROCK, CATALOG, openConversation, providerOf, user } from "./conversation.ts";

afterEach(() => vi.unstubAllEnvs());

it("works a model out once", () => {
	expect(providerFor(CATALOG[0])).toBe(providerFor(CATALOG[0]));
	expect(providerFor({ ...CATALOG[0] })).not.toBe(providerFor(CATALOG[0]));
});

describe("stale thinking", () => {
	it.each([
		["anthropic/claude-opus-5-5", {}, true, true],
		["anthropic/claude-haiku-5-5", {}, true, false],
		["anthropic/claude-opus-5-5", { compat: {} }, false, false],
		["anthropic/claude-sonnet-4-6", { compat: {} }, true, true],
		["anthropic/claude-fable-5", { compat: {} }, true, true],
		["anthropic/claude-fable-5-1", { compat: {} }, false, false],
		["anthropic/claude-opus-5-5", { api: "openai-completions" }, false, false],
		["anthropic/claude-opus-5-5", { id: "claude-opus-latest", name: "Opus", compat: {} }, false, false],
		["anthropic/claude-opus-5-5", { id: "claude-3-5-haiku-latest", name: "Haiku", compat: {} }, true, true],
		["vercel-ai-gateway/anthropic/claude-opus-5.5", {}, false, false],
		["radius/claude-opus-5-5", {}, false, false],
		[BEDROCK, {}, true, false],
		[BEDROCK, { id: "us-gov.anthropic.claude-opus-5-5" }, false, false],
		["openai/gpt-6.2-sol", {}, true, true],
	])("may stay on %s %j with thinking on: %s, off: %s", (name, changes, ...expected) => {
		vi.stubEnv("AWS_REGION", "us-east-1");
		expect([true, false].map(providerOf(name, changes).keepsStaleThinking)).toEqual(expected);
	});

	it.each([
		"anthropic/claude-opus-5-5",
		"anthropic/claude-haiku-5-5",
		"vercel-ai-gateway/anthropic/claude-opus-5.5",
		BEDROCK,
	])("may stay on %s just when Pi's adapter asks for it to be dropped", async (name) => {
		const chat = await openConversation(name);
		for (const reasoning of ["high", undefined]) {
			chat.messages.splice(1);
			chat.options.reasoning = reasoning;
			await chat.turn("a.ts");
			const asks = JSON.stringify(chat.captured).includes("drop_block");
			expect(chat.provider.keepsStaleThinking(reasoning !== undefined)).toBe(asks);
		}
	});
});

it.each([
	["openai/gpt-5.5", true],
	["openai/gpt-5.5", true, { id: "o3" }],
	["azure/gpt-5.5", true],
	["anthropic/claude-haiku-4-5-20251001", true],
	["openrouter/anthropic/claude-sonnet-4.5", true],
	["amazon-bedrock/us.anthropic.claude-opus-4-1-20250805-v1:0", true],
	["anthropic/claude-opus-4-5", false],
	["anthropic/claude-sonnet-4-6", false],
	["openai/gpt-5.6-sol", false],
	["openai/gpt-4.1", false],
	["deepseek/deepseek-flash", false],
])("%s drops its reasoning at a user message: %s", (name, expected, changes = {}) => {
	expect(providerOf(name, changes).dropsOldReasoning).toBe(expected);
});

it.each([
	["mistral/mistral-large-latest", {}, true],
	["openrouter/mistralai/codestral-2508", {}, true],
	["openrouter/mistralai/codestral-2508", { compat: { requiresAssistantAfterToolResult: true } }, false],
	["amazon-bedrock/mistral.devstral-2-123b", {}, true],
	[BEDROCK, {}, false],
	["openai/gpt-6-astra", {}, false],
])("%s %j needs a reply after a tool result: %s", (name, changes, expected) => {
	expect(providerOf(name, changes).needsReplyAfterResult).toBe(expected);
});

it("counts on a hit only where one is promised", () => {
	const chances = ["anthropic/claude-opus-5-5", BEDROCK, "deepseek/deepseek-flash", "google/gemini-2.5-pro"].map(
		(name) => providerOf(name).hitChance,
	);
	expect(chances).toEqual([1, 0.95, 0.9, 0.8]);
	for (const name of ["openai/gpt-6.2-sol", "openrouter/anthropic/claude-opus-5.5", "mistral/mistral-large-latest"]) {
		expect(providerOf(name).hitChance).toBeLessThan(1);
	}
});

it("tells Copilot that a request of ours is no prompt of the user's", async () => {
	const chat = await openConversation("github-copilot/claude-opus-5.5");
	await chat.turn("a.ts");
	const initiators = [];
	const fetch = (url, init) => {
		initiators.push(new Headers(init.headers).get("x-initiator"));
		return chat.simulator.fetch(url, init);
	};
	await chat.summarize(undefined, { fetch });
	await chat.summarize(undefined, { fetch, headers: chat.provider.sideHeaders });
	expect(initiators).toEqual(["user", "agent"]);
	expect(providerOf("anthropic/claude-opus-5-5").sideHeaders).toEqual({});
});

describe("plans", () => {
	it.each([
		["anthropic/claude-opus-5-5", {}, "sk-ant-api03-1", false],
		["anthropic/claude-opus-5-5", {}, "sk-ant-oat01-1", true],
		["openai/gpt-6.2-sol", {}, "sk-1", false],
		["openai/gpt-6.2-sol", {}, "eyJ.token", true],
		["openai/gpt-6.2-sol", {}, undefined, false],
		["openai/gpt-6.2-sol", { baseUrl: "https://proxy.test/v1" }, "proxy-key", false],
		["openai-codex/gpt-6.2-sol", {}, "key", true],
		["github-copilot/claude-opus-5.5", {}, "key", true],
		["opencode-go/gpt-6-luna", {}, "key", true],
		["google-ai-ultra/gemini-4-neon", {}, undefined, true],
		["moonshotai/kimi-k3", { provider: "kimi-coding" }, "key", true],
		["moonshotai/kimi-k3", { provider: "bridged", api: "claude-bridge" }, undefined, true],
		["moonshotai/kimi-k3", {}, "key", false],
		["openrouter/anthropic/claude-opus-5.5", {}, "key", false],
	])("%s %j with the key %s is one: %s", (name, changes, apiKey, expected) => {
		const { isPlan } = providerOf(name, changes);
		expect(isPlan({ subscription: false, apiKey })).toBe(expected);
		expect(isPlan({ subscription: true, apiKey })).toBe(true);
	});

	it.each([
		['429 {"code":"subscription_sharing_usage_limit_exceeded"}', true],
		['429 {"type":"GoUsageLimitError"}', true],
		["You have hit your ChatGPT usage limit (plus plan). Try again in ~90 min.", true],
		["429 insufficient_quota", true],
		["Monthly Google AI Ultra allowance reached", true],
		["400 Your credit balance is too low", true],
		["429 rate_limit_error", false],
		["429 Quota exceeded for metric: requests per minute", false],
		["400 prompt is too long", false],
	])("%s is a quota used up: %s", (message, expected) => {
		expect(providerOf("openai/gpt-6.2-sol").isQuotaError(message)).toBe(expected);
	});
});

it.each([
	['400 {"type":"error","error":{"type":"invalid_request_error","message":"max_tokens: too small"}}', true],
	['{"error":{"code":400,"message":"Unable to submit request","status":"INVALID_ARGUMENT"}}', true],
	["Mistral API error (422): extra_forbidden", true],
	["Validation error: The maximum tokens you requested is below the minimum.", true],
	["400 Provider returned error", true],
	["Unsupported parameter: max_output_tokens", true],
	["403 The field metadata is forbidden by policy", true],
	["500 Conversation roles must alternate", true],
	["500 Internal server error", false],
	["500 status code (no body)", false],
	["503 Unknown field", false],
	["400 prompt is too long: 210000 tokens > 200000 maximum", false],
	["400 Your credit balance is too low to access the API.", false],
	["401 invalid x-api-key", false],
	["429 Rate limit reached, 400 requests a minute", false],
	["Throttling error: Too many requests", false],
	["Connection error.", false],
	["no answer in 400 s", false],
	["Request was aborted", false],
	["", false],
])("takes %s for a refusal: %s", (error, expected) => {
	expect(isRefusal(providerOf("anthropic/claude-opus-5-5"), error)).toBe(expected);
});

const LOCAL_DISTILL = { id: "Qwen3.5-27B-Claude-5.5-Opus-Reasoning-Distilled-GGUF", name: "Distilled" };

it.each([
	["anthropic/claude-opus-5-5", {}, ["bindsThinking"]],
	["anthropic/claude-sonnet-4-6", {}, []],
	["radius/claude-opus-5-5", {}, ["bindsThinking"]],
	[BEDROCK, {}, ["bindsThinking"]],
	["amazon-bedrock/us.amazon.nova-pro-v1:0", {}, []],
	["openai/gpt-5.5", {}, ["readsUpToEdit"]],
	["openai/gpt-5.6-sol", {}, ["losesHead"]],
	["openai/gpt-6.2-sol", {}, ["bindsThinking", "losesHead"]],
	["azure/gpt-6.2-sol", {}, ["bindsThinking", "losesHead"]],
	["azure/gpt-5.5", { id: "gpt-35-turbo" }, ["readsUpToEdit"]],
	["google/gemini-2.5-pro", {}, ["readsUpToEdit"]],
	["google/gemini-4-argon", {}, ["readsUpToEdit", "needsUserAfterEdit"]],
	["google/gemini-flash-latest", {}, ["readsUpToEdit", "needsUserAfterEdit"]],
	["openrouter/google/gemini-4-neon", {}, ["readsUpToEdit", "needsUserAfterEdit"]],
	["deepseek/deepseek-flash", {}, ["readsUpToEdit"]],
	["deepseek/deepseek-flash", LOCAL_DISTILL, ["readsUpToEdit"]],
	["deepseek/deepseek-flash", { id: "opus" }, []],
	["deepseek/deepseek-flash", { api: "acme" }, []],
])("after an edit, %s %j has %j", (name, changes, expected) => {
	const provider = providerOf(name, changes);
	const flags = ["bindsThinking", "readsUpToEdit", "needsUserAfterEdit", "losesHead"];
	expect(flags.filter((flag) => provider[flag])).toEqual(expected);
});

it.each([
	["radius/claude-opus-5-5", "plan", true],
	["radius/claude-opus-5-5", "payg", false],
	["radius/claude-opus-5-5", "constructor", undefined],
	["radius/claude-opus-5-5", undefined, undefined],
	["anthropic/claude-opus-5-5", "plan", undefined],
])("on %s, the credit pool %s is a plan: %s", (name, pool, expected) => {
	expect(providerOf(name).planIn({ "x-radius-credit-pool": pool })).toBe(expected);
});

describe("the change that an error names", () => {
	it.each([
		["anthropic/claude-opus-5-5", "ttl", ["longCache"]],
		[BEDROCK, "ttl", ["longCache"]],
		["moonshotai/kimi-k3", "ttl", ["longCache"]],
		["opencode-go/claude-haiku-5-5", "metadata", ["routingId"]],
		["openai/gpt-6.2-sol", "breakpoints", ["longCache", "marker"]],
	])("is read from the refusal of a gateway to %s that takes no %s", async (name, field, expected) => {
		const chat = await openConversation(name, { tier: "long" });
		const context = { messages: [...chat.messages, user("Hello")] };
		for (const named of [true, false]) {
			chat.simulator.configure({ refuses: { fields: [field], named } });
			const { errorMessage } = await chat.send(context, { onPayload: chat.shape });
			expect([chat.last().status, chat.provider.namesChange(errorMessage)]).toEqual([400, named ? expected : []]);
		}
		expect((await chat.send(context)).errorMessage).toBeUndefined();
	});

	it.each([
		["400 A maximum of 4 blocks with cache_control may be provided. Found 5.", ["marker"]],
		["Validation error: Please remove the invalid cache point and try again.", ["marker"]],
		["400 compaction_signature_invalid: the `compaction` block could not be verified.", ["checkpoint"]],
		['400 {"error":{"message":"too long","metadata":{"raw":"{\\"cache_control\\":{\\"ttl\\":1}}"}}}', []],
		['400 {"error":{"message":"Bad request","metadata":{}},"user_id":"user_1"}', []],
		["429 The request was throttled. Try again in 1h.", []],
	])("in %s is %j", (error, expected) => {
		expect(providerOf("anthropic/claude-opus-5-5").namesChange(error)).toEqual(expected);
	});
});
