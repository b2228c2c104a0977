/** Newer Claude models refuse signed thinking whose past has changed, unless the request asks them to drop it. */
import { describe, expect, it } from "vitest";
import { expectToExtend, refusals } from "../support/originals.ts";
import { lastTurn, setCredential } from "../support/providers.ts";
import { CLAUDE, HOUR, scenario } from "../support/scenario.ts";
import { dropResults, GEMINI, on, task } from "../support/wire.ts";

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
	"a fold": dropResults,
};

describe.each([
	["a gateway", GATEWAY, RECENT],
	["a model that is strict on any account", "vercel-ai-gateway/anthropic/claude-fable-5.2", {}],
	["Chat Completions", "relay/anthropic/claude-opus-5.5", { ...RECENT, ...CHAT }],
])("where Pi does not ask for a drop: %s", (_, model, options) => {
	it.each(Object.keys(REWRITES))(
		"the session goes on after %s, with the thinking that is still valid",
		async (rewrite) => {
			const s = await on(model, options);
			await task(s, "one", 16_000);
			const whole = lastTurn(s).promptTokens;
			await REWRITES[rewrite](s);
			await task(s, "two", 4000);
			const before = lastTurn(s);
			await s.prompt();

			expect(refusals(s)).toEqual([]);
			expect(before.promptTokens).toBeLessThan(whole);
			// What led to the first folded result has the past that it was signed over.
			const valid = [...(rewrite === "a fold" ? ["one"] : []), "two", "two"];
			expect(thoughtsIn(lastTurn(s))).toEqual(valid.map((name) => `Thinking about ${name}.`));
			expect(lastTurn(s).usage.cacheRead).toBeGreaterThan(0.98 * before.promptTokens);
		},
	);
});

describe("on such a route", () => {
	it("summaries of our own, one after another, leave every request valid", async () => {
		const s = await scenario({
			model: GATEWAY,
			...RECENT,
			thermos: { maxContextTokens: 25_000, disabledMoves: ["fold"] },
		});
		await s.work(56_000, { tokensPerRound: 4000, ms: 20_000, thinking: "Reading on." });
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
		await dropResults(s);
		await task(s, "two", 2000);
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
	const unmask = (pi) =>
		pi.on("before_provider_request", ({ payload }) =>
			payload.model === "house" ? { ...payload, model: "claude-opus-5-5" } : payload,
		);
	const s = await on("relay/house", { ...RECENT, models: { providers }, after: [unmask] });
	await task(s, "one");
	await dropResults(s);
	await task(s, "two", 2000);
	await s.restart();
	await s.prompt();
	expect(refusals(s)).toEqual([expect.stringContaining("bound to a different conversation")]);
	expect(s.replies).toEqual([]);
	expect(lastTurn(s).status).toBe(200);

	// That says nothing of another model's thinking, without which Gemini refuses its own calls.
	setCredential(s, "google", { type: "api_key", key: "simulated" });
	await s.switchTo(GEMINI);
	await task(s, "three", 4000);
	expect([refusals(s).length, thoughtsIn(lastTurn(s)).includes("Thinking about three.")]).toEqual([1, true]);
});

it("where Pi asks for a drop, the thinking is left to the provider", async () => {
	const s = await on(CLAUDE, RECENT);
	await task(s, "one");
	await s.compact();
	await s.prompt();
	expect(refusals(s)).toEqual([]);
	expect(lastTurn(s).droppedThinking).toBeGreaterThan(0);
});
