/** Newer Claude models refuse signed thinking whose past has changed, unless the request asks them to drop it. */
import { describe, expect, it } from "vitest";
import { expectToExtend, refusals } from "../support/originals.ts";
import { lastTurn, on, task } from "../support/providers.ts";
import { CLAUDE, HOUR, scenario } from "../support/scenario.ts";

const GATEWAY = "vercel-ai-gateway/anthropic/claude-opus-5.5";
const RECENT = { simulator: { recentAccount: true } };
const CHAT = {
	models: {
		providers: {
			relay: {
				baseUrl: "https://relay.example/v1",
				api: "openai-completions",
				compat: { cacheControlFormat: "anthropic" },
				models: [{ id: "anthropic/claude-opus-5.5", reasoning: true, contextWindow: 1_000_000, maxTokens: 64_000 }],
			},
		},
	},
};

const thoughtsIn = ({ request }) => request.items.filter(({ kind }) => kind === "thinking").map(({ text }) => text);

const REWRITES = {
	"a summary": (s) => s.compact(),
	"a fold": (s) => s.prompt("/thermos fold"),
};

describe.each([
	["a gateway", GATEWAY, RECENT],
	["a model that is strict on any account", "vercel-ai-gateway/anthropic/claude-fable-5.2", {}],
	["Chat Completions", "relay/anthropic/claude-opus-5.5", { ...RECENT, ...CHAT }],
])("where Pi does not ask for a drop: %s", (_, model, options) => {
	it.each(Object.keys(REWRITES))("the session goes on after %s, with the thinking that came since", async (rewrite) => {
		const s = await on(model, options);
		await task(s, "one");
		const whole = lastTurn(s).promptTokens;
		await REWRITES[rewrite](s);
		await task(s, "two", 8000);
		const before = lastTurn(s);
		await s.prompt();

		expect(refusals(s)).toEqual([]);
		expect(before.promptTokens).toBeLessThan(whole);
		expect(thoughtsIn(lastTurn(s))).toEqual(Array(2).fill("Thinking about two."));
		expect(lastTurn(s).usage.cacheRead).toBeGreaterThan(0.98 * before.promptTokens);
	});
});

describe("on such a route", () => {
	it("summaries of our own, one after another, leave every request valid", async () => {
		const s = await scenario({
			model: GATEWAY,
			...RECENT,
			thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] },
		});
		await s.work(75_000, { tokensPerRound: 3000, ms: 20_000, thinking: "Reading on." });
		expect(s.entries("compaction").length).toBeGreaterThan(1);
		expect(s.replies).toEqual([]);
		expect(refusals(s)).toEqual([]);
	});

	it.each([
		["a restart", (s) => s.restart()],
		["being switched off", (s) => s.prompt("/thermos off")],
	])("requests stay the same after %s", async (_, change) => {
		const s = await on(GATEWAY, RECENT);
		await task(s, "one");
		await s.prompt("/thermos fold");
		await task(s, "two", 4000);
		const before = lastTurn(s);
		await change(s);
		await s.prompt();
		expect(refusals(s)).toEqual([]);
		expectToExtend(lastTurn(s), before);
	});

	it("Pi's own compaction does not end the session either", async () => {
		const s = await on(GATEWAY, RECENT);
		await task(s, "one");
		await s.wait(HOUR);
		await s.compact();
		await s.prompt();
		expect(s.cards()).toMatchObject([{ outcome: "fallback" }]);
		expect(refusals(s)).toEqual([]);
	});
});

it("a route that hides its model is found out by one refusal, and the request is sent again", async () => {
	const models = [{ id: "house", reasoning: true, contextWindow: 1_000_000, maxTokens: 64_000 }];
	const providers = { relay: { baseUrl: "https://relay.example", api: "anthropic-messages", models } };
	const unmask = (pi) => pi.on("before_provider_request", ({ payload }) => ({ ...payload, model: "claude-opus-5-5" }));
	const s = await on("relay/house", { ...RECENT, models: { providers }, after: [unmask] });
	await task(s, "one");
	await s.prompt("/thermos fold");
	await task(s, "two", 4000);
	await s.restart();
	await s.prompt();
	expect(refusals(s)).toEqual([expect.stringContaining("bound to a different conversation")]);
	expect(s.replies).toEqual([]);
	expect(lastTurn(s).status).toBe(200);
});

it("where Pi asks for a drop, the thinking is left to the provider", async () => {
	const s = await on(CLAUDE, RECENT);
	await task(s, "one");
	await s.compact();
	await s.prompt();
	expect(refusals(s)).toEqual([]);
	expect(lastTurn(s).droppedThinking).toBeGreaterThan(0);
});
