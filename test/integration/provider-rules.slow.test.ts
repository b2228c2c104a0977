import { describe, expect, it } from "vitest";
import { believedSeconds, GPT, intercept, lastTurn, OLD_GPT, readShare } from "../support/providers.ts";
import { MINUTE } from "../support/scenario.ts";
import { compacted, expectReplay, learnedOf, on, only, task } from "../support/wire.ts";

const OLD_CLAUDE = "anthropic/claude-haiku-4-5";

describe("OpenAI's checkpoint", () => {
	it("is made when the window is too full for the output cap that a trigger wants", async () => {
		const s = await on(GPT, {
			models: { providers: { openai: { modelOverrides: { "gpt-6.2-sol": { contextWindow: 64_000 } } } } },
		});
		await task(s, "one", 44_000);
		await s.compact();
		await s.prompt();
		expect(s.sent("turn").at(-2).request.maxTokens).toBeLessThan(20_000);
		expectReplay(s);
	});

	it("is followed by the tools and the effort, and only then by our notes", async () => {
		const s = await compacted(GPT);
		await s.prompt();
		const { items } = lastTurn(s).request;
		const after = items.slice(items.findIndex(({ kind }) => kind === "checkpoint") + 1);
		const notes = after.findIndex(({ text }) => text.startsWith("Notes kept"));
		expect(new Set(after.slice(0, notes).map(({ kind }) => kind))).toEqual(new Set(["tool", "effort"]));
	});

	it("comes from the compact route, with the session's prefix, where a trigger is refused", async () => {
		const s = await on("azure/gpt-5.1", { thinking: "off" });
		intercept(s, (_url, { body }, send) =>
			body.includes("compaction_trigger")
				? Response.json({ error: { message: "Unknown item" } }, { status: 400 })
				: send(),
		);
		await task(s, "one");
		await s.compact();
		await s.prompt();
		const [checkpoint] = s.sent("checkpoint");
		expect(checkpoint.request.url).toContain("/responses/compact");
		expect(readShare(checkpoint)).toBeGreaterThan(0.85);
		expectReplay(s);
	});
});

describe.each([OLD_GPT, OLD_CLAUDE])("%s, which drops its reasoning at a user message,", (model) => {
	const options = { thermos: { nativeCheckpoint: "never" } };

	it("is expected to miss the last run in a summary, so its cache stays trusted", async () => {
		const s = await on(model, options);
		await s.work(15_000, { tokensPerRound: 15_000 });
		await s.work(14_000, { tokensPerRound: 7000, thinking: "Next part." });
		await s.compact();
		expect(readShare(s.sent("cached")[0])).toBeLessThan(0.6);
		await s.restart();
		expect(learnedOf(s, model).evidence).toEqual({});
	});

	it("is summarized by a smaller request without the cache when the last run is most of the context", async () => {
		const s = await on(model, options);
		await task(s, "one", 24_000);
		await s.compact();
		expect(s.cards()).toMatchObject([
			{ decisions: expect.arrayContaining([expect.objectContaining({ outcome: "reasoning_dropped" })]) },
		]);
		expect(s.sent("cached")).toEqual([]);
	});
});

it.each([
	["many rounds", { tokensPerRound: 2000 }],
	["slow tools", { tokensPerRound: 7000, ms: 2 * MINUTE }],
])("does not count on Claude's entry from before a run of %s, nor learn from its miss", async (_, rounds) => {
	const s = await on(OLD_CLAUDE);
	const run = () => s.work(20_000, { ...rounds, thinking: "Next part." });
	await s.work(30_000);
	await run();
	await s.wait(1.5 * MINUTE);
	await run();
	await s.compact();
	expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "reasoning_dropped" }]);
	await s.restart();
	expect(learnedOf(s, OLD_CLAUDE).sightings.short.filter(({ alive }) => !alive)).toEqual([]);
});

it.each([
	[OLD_GPT, {}, 1800],
	["openai/gpt-5.1", {}, 1800],
	["openai/gpt-5.1", { zeroDataRetention: true }, 300],
])("takes the lifetime of %s, with %o, as %d s", async (model, simulator, seconds) => {
	const s = await on(model, { simulator });
	await task(s, "one", 12_000);
	expect(await believedSeconds(s)).toBe(seconds);
});

it("learns how often a best-effort cache is hit", async () => {
	const model = "google/gemini-4-argon";
	const s = await on(model);
	await s.work(24_000, { tokensPerRound: 12_000 });
	s.sim.inject("cache-miss", { times: 2 });
	await s.work(5000, { tokensPerRound: 1000 });
	await s.restart();
	expect(learnedOf(s, model).hits).toEqual({ expected: expect.closeTo(6, 0), read: expect.closeTo(4, 0) });
});

it("puts a reply between a result and the instruction for Mistral's models on another route", async () => {
	const s = await on("openrouter/mistralai/mistral-medium-3-5", {
		thermos: { ...only("backgroundSummary"), maxContextTokens: 25_000 },
	});
	await s.work(32_000, { tokensPerRound: 4000, ms: 20_000 });
	expect(s.sent().filter(({ status }) => status !== 200)).toEqual([]);
	expect(s.cards()[0]).toMatchObject({ making: { source: "cached" } });
});
