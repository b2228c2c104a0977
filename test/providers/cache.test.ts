import { describe, expect, it } from "vitest";
import { providerFor } from "../../src/providers/index.ts";
import { BEDROCK, CATALOG, openConversation, providerOf, user } from "./conversation.ts";

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const BRIDGE = {
	provider: "claude-bridge",
	api: "claude-bridge",
	baseUrl: "claude-bridge",
	cost: FREE,
	promptCache: undefined,
};
const usage = (tokens) => ({ ...FREE, totalTokens: 0, cost: { ...FREE, total: 0 }, ...tokens });

describe("the long cache", () => {
	describe.each(["anthropic/claude-opus-5-5", "moonshotai/kimi-k3", "openai/gpt-6.2-sol", BEDROCK])("%s", (name) => {
		it("is not what Pi asks for by itself", async () => {
			const chat = await openConversation(name);
			await chat.turn("a.ts");
			expect(chat.provider.requestedTier(chat.captured)).toBe("short");
			expect(chat.simulator.ledger[0].usage.cacheWriteLong).toBe(0);
		});

		it.each([undefined, "long"])("buys the long tier, once, with PI_CACHE_RETENTION=%s", async (PI_CACHE_RETENTION) => {
			const chat = await openConversation(name, { tier: "long", env: { PI_CACHE_RETENTION } });
			await chat.turn("a.ts");
			expect(chat.simulator.ledger[0].usage.cacheWriteLong).toBeGreaterThan(3000);
			expect(chat.provider.requestedTier(chat.captured)).toBe("long");
			expect(chat.shape(chat.captured)).toBe(chat.captured);
		});

		it("sees the user's own PI_CACHE_RETENTION", async () => {
			const chat = await openConversation(name, { env: { PI_CACHE_RETENTION: "long" } });
			await chat.turn("a.ts");
			expect(chat.provider.requestedTier(chat.captured)).toBe(name.includes("kimi") ? "short" : "long");
		});
	});

	it("copies only the way to Anthropic's markers", async () => {
		const chat = await openConversation("anthropic/claude-opus-5-5");
		await chat.turn("a.ts");
		const long = chat.provider.withLongCache(chat.captured, "/");
		expect(long.messages.filter((message, index) => message !== chat.captured.messages[index])).toHaveLength(1);
	});

	it("lets a project's next session read the system prompt and tools, under the project's own key", async () => {
		const chat = await openConversation("openai/gpt-6.2-sol", { tier: "long" });
		await chat.turn("a.ts");
		chat.messages = [chat.messages[0], user("Hello")];
		await chat.request({ sessionId: "session-2" });
		expect(chat.last().usage.cacheRead).toBe(chat.simulator.ledger[0].usage.cacheWriteLong);
		const elsewhere = chat.provider.withLongCache(chat.captured, "/other");
		expect(elsewhere.prompt_cache_key).not.toBe(chat.captured.prompt_cache_key);
	});

	it.each([true, false])("buys the 12-hour prefix on opencode-go only with the cache flag: %s", async (flag) => {
		const modelOverrides = { "gpt-6-luna": { compat: { supportsExplicitPromptCacheMode: flag } } };
		const models = { providers: { "opencode-go": { modelOverrides } } };
		const chat = await openConversation("opencode-go/gpt-6-luna", { tier: "long", models });
		await chat.turn("a.ts");
		expect(chat.simulator.ledger[0].usage.cacheWriteLong > 0).toBe(flag);
	});

	it("sends a ChatGPT sign-in no breakpoint and no refresh", async () => {
		const chat = await openConversation("openai/gpt-6.2-sol", { tier: "long" });
		chat.options.apiKey = "signed-in";
		await chat.turn("a.ts");
		expect(JSON.stringify(chat.captured)).not.toContain("prompt_cache_breakpoint");
		expect(chat.provider.refresh(chat.captured)).toBeUndefined();
	});
});

describe("what is known of a model", () => {
	it.each([
		["anthropic/claude-opus-5-5", "payload", "conversation", "300 declared", "3600 declared"],
		["opencode-go/claude-haiku-5-5", "payload", "conversation", "300 documented", "3600 documented"],
		["openrouter/anthropic/claude-opus-5.5", "payload", "conversation", "300 estimated", "600 estimated"],
		["openai/gpt-6.2-sol", "payload", "prefix", "1800 documented", "1800 documented"],
		["openai/gpt-5.5", "payload", "none", "1800 estimated", "1800 estimated"],
		["azure/gpt-5.5", "payload", "none", "1800 estimated", "1800 estimated"],
		["openai/gpt-5.1", "payload", "none", "300 estimated", "1800 estimated"],
		["azure/gpt-6.2-sol", "payload", "none", "1800 documented", "1800 documented"],
		["openai-codex/gpt-6.2-sol", "payload", "none", "300 estimated", "300 estimated"],
		["moonshotai/kimi-k3", "payload", "conversation", "300 documented", "3600 documented"],
		["moonshotai/kimi-k2.6", "payload", "none", "300 estimated", "300 estimated"],
		["deepseek/deepseek-flash", "payload", "none", "300 estimated", "300 estimated"],
		["google/gemini-2.5-pro", "payload", "none", "300 estimated", "300 estimated"],
		["mistral/mistral-medium-latest", "payload", "none", "300 estimated", "300 estimated"],
		["amazon-bedrock/us.anthropic.claude-opus-5-5", "payload", "conversation", "300 documented", "3600 documented"],
		[
			"amazon-bedrock/us.anthropic.claude-opus-4-1-20250805-v1:0",
			"payload",
			"none",
			"300 documented",
			"3600 documented",
		],
		["amazon-bedrock/us.openai.gpt-6.2-sol", "payload", "none", "1800 estimated", "1800 estimated"],
		["opencode/gpt-6.2-sol", "payload", "none", "1800 estimated", "1800 estimated"],
		["github-copilot/gpt-6.2-sol", "payload", "none", "1800 estimated", "1800 estimated"],
		["vercel-ai-gateway/openai/gpt-6.2-sol", "payload", "none", "1800 estimated", "1800 estimated"],
		["openrouter/openai/gpt-6.2-sol", "payload", "none", "600 estimated", "600 estimated"],
		["amazon-bedrock/us.amazon.nova-pro-v1:0", "none", "none", "300 estimated", "300 estimated"],
		["amazon-bedrock/mistral.devstral-2-123b", "none", "none", "300 estimated", "300 estimated"],
	])("%s", (name, ...expected) => {
		const { proof, longRetention, lifetime } = providerOf(name);
		const lifetimes = ["short", "long"].map((tier) => Object.values(lifetime(tier, false)).join(" "));
		expect([proof, longRetention, ...lifetimes]).toEqual(expected);
	});

	it.each([
		["openai/gpt-5.1", "24h", 1800],
		["azure/gpt-5.1", "24h", 1800],
		["openai/gpt-5.1", "in_memory", 300],
	])("follows the retention that %s echoes: %s", (name, prompt_cache_retention, seconds) => {
		const { reportedTierIn, lifetime } = providerOf(name);
		const tier = reportedTierIn({ type: "response.completed", response: { prompt_cache_retention } });
		expect([tier === undefined, lifetime(tier, true).seconds]).toEqual([false, seconds]);
		expect(reportedTierIn({ type: "response.completed", response: {} })).toBeUndefined();
		expect(providerOf("openai/gpt-6.2-sol").reportedTierIn({ response: { prompt_cache_retention } })).toBeUndefined();
	});

	it("notices a relay that downgrades the tier", async () => {
		const chat = await openConversation("opencode-go/claude-haiku-5-5", { tier: "long" });
		expect(chat.provider.reportedTier((await chat.turn("a.ts")).usage)).toBe("long");
		chat.simulator.inject("downgrade", { times: 2 });
		expect(chat.provider.reportedTier((await chat.turn("b.ts")).usage)).toBe("short");
		expect(chat.provider.lifetime("short", true)).toEqual({ seconds: 300, source: "reported" });
		expect(chat.provider.reportedTier(usage({ cacheRead: 9, cacheWrite1h: 0 }))).toBeUndefined();
	});

	it("has no proof on the bridge, and leaves the tier to it", () => {
		const bridge = providerOf("anthropic/claude-opus-5-5", BRIDGE);
		expect(bridge).toMatchObject({ proof: "none", longRetention: "none" });
		expect(bridge.sideOptions).toEqual({ disableContinuation: true, cacheRetention: "none" });
		const tier = bridge.reportedTier(usage({ cacheWrite: 9, cacheWrite1h: 9 }));
		expect(bridge.lifetime(tier, true)).toEqual({ seconds: 3600, source: "reported" });
		expect(bridge.refresh({ max_tokens: 9 })).toBeUndefined();
		expect(bridge.rates()).toMatchObject({ priced: false, tiers: [{ above: 0, input: 1, read: 0.1 }] });
		expect(bridge.cost(usage({ input: 9 }), "short")).toBe(0);
	});

	it("keeps side requests off the Codex socket", () => {
		expect(providerOf("openai-codex/gpt-6.2-sol").sideOptions.transport).toBe("sse");
	});
});

describe("the routing id", () => {
	const session = { sessionId: "one", oauth: false };

	it("is stable for a session, and added only for a relay, without OAuth, when there is none", () => {
		const relay = providerOf("anthropic/claude-opus-5-5", { baseUrl: "https://relay.test" });
		const id = (sessionId) => relay.withRoutingId({}, { sessionId, oauth: false }).metadata.user_id;
		expect(id("one")).toBe(id("one"));
		expect(id("one")).not.toBe(id("two"));
		for (const [provider, payload, options] of [
			[relay, {}, { ...session, oauth: true }],
			[relay, { betas: ["oauth-2025-04-20"] }, session],
			[relay, { metadata: { user_id: "mine" } }, session],
			[providerOf("anthropic/claude-opus-5-5"), {}, session],
			[providerOf("github-copilot/claude-opus-5.5"), {}, session],
			[providerOf("opencode-go/gpt-6-luna"), {}, session],
		]) {
			expect(provider.withRoutingId(payload, options)).toBe(payload);
		}
	});
});

describe("prices", () => {
	const names = [
		"anthropic/claude-opus-5-5",
		"moonshotai/kimi-k3",
		"openai/gpt-6.2-sol",
		"openai/gpt-5.5",
		"deepseek/deepseek-flash",
		"google/gemini-4-argon",
		"mistral/mistral-medium-latest",
		BEDROCK,
	];

	it.each(
		names.flatMap((name) => [
			[name, "short"],
			[name, "long"],
		]),
	)("match the bill of %s, %s", async (name, tier) => {
		const chat = await openConversation(name, { tier });
		for (const prompt of ["Hello", "Again"]) {
			let longWrites: number | undefined;
			const onProviderStreamEvent = (event) => {
				longWrites ??= chat.provider.longWritesIn(event);
			};
			chat.messages.push(user(prompt));
			const reply = await chat.request({ onProviderStreamEvent });
			expect(chat.provider.cost(reply.usage, tier, longWrites)).toBeCloseTo(chat.last().cost, 9);
		}
	});

	it("follow the long-context tier, the service tier and a provider's own total", () => {
		const { cost } = providerOf("openai/gpt-6.2-sol");
		expect(cost(usage({ input: 272_000 }), "short")).toBeCloseTo(0.544);
		expect(cost(usage({ input: 300_000 }), "short")).toBeCloseTo(1.2);
		expect(cost(usage({ input: 100_000, output: 1000, cost: { output: 0.02 } }), "short")).toBeCloseTo(0.42);
		expect(cost(usage({ input: 9, cost: { total: 7, totalFromProvider: true } }), "short")).toBe(7);
	});

	it("ascend from 0 and make no prompt token free, for every model in Pi's catalog", () => {
		for (const model of CATALOG) {
			const { tiers } = providerFor(model).rates();
			const thresholds = tiers.map(({ above }) => above);
			expect(thresholds, model.id).toEqual([0, ...thresholds.slice(1)].sort((a, b) => a - b));
			expect(Math.min(...tiers.flatMap((tier) => [tier.input, tier.read, tier.write, tier.writeLong]))).toBeGreaterThan(
				0,
			);
		}
	});
});
