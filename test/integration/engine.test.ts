import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { asksForSummary, CLAUDE, HOUR, MINUTE, scenario } from "../support/scenario.ts";
import { beforeBreak, HELD_TOKENS, holding } from "../support/situations.ts";

const SHORT = { cacheRetention: "short" };
const cost = (exchanges) => exchanges.reduce((sum, exchange) => sum + exchange.cost, 0);
const idleRequests = (s) => [...s.sent("refresh"), ...s.sent("cached"), ...s.sent("plain")];
const learned = (s) => JSON.parse(readFileSync(join(s.agentDir, "thermos", "learned.json"), "utf8")).models;
/** Rounds of a realistic size and pace: 3k tokens every 15 seconds. */
const STEADY = { tokensPerRound: 3000, ms: 10_000 };

describe("a long run", () => {
	it("is summarized in the background, so that Pi stops for less than one round", async () => {
		const s = await scenario({ model: "anthropic/claude-opus-4-5", thermos: { disabledMoves: ["fold"] } });
		const start = s.clock.now();
		const outputs = await s.work(400_000, STEADY);

		expect(s.cards().length).toBeGreaterThan(1);
		for (const card of s.cards()) expect(card).toMatchObject({ making: { trigger: "background" } });
		const waited = s.clock.now() - start - (outputs.length * 15_000 + 5000);
		expect(waited).toBeLessThan(15_000);
		expect(s.sent("turn")).toHaveLength(outputs.length + 1);
		expect(s.sent("pi")).toEqual([]);
		expect(s.sim.ledger.filter((exchange) => exchange.refused)).toEqual([]);
	});

	it("keeps more under priority context than under cost", async () => {
		const carried = [];
		for (const priority of ["context", "cost"]) {
			const s = await scenario({ thermos: { priority } });
			await s.work(150_000, STEADY);
			carried.push(s.sent("turn").reduce((sum, turn) => sum + turn.promptTokens, 0));
			await s.finish();
		}
		expect(carried[0]).toBeGreaterThan(1.2 * carried[1]);
	});

	it("shrinks at maxContextTokens, taken from the model's override", async () => {
		const s = await scenario({ thermos: { modelOverrides: { [CLAUDE]: { maxContextTokens: 50_000 } } } });
		await s.work(120_000, STEADY);
		expect(Math.max(...s.sent("turn").map((turn) => turn.promptTokens))).toBeLessThan(65_000);
	});

	it.each([
		["below minContextTokens", { thermos: { priority: "cost", minContextTokens: 400_000 } }],
		["with Pi's auto-compaction off", { thermos: { priority: "cost" }, settings: { compaction: { enabled: false } } }],
	])("is not summarized %s", async (_, options) => {
		const s = await scenario(options);
		await s.work(250_000, { ms: 30_000 });
		await s.wait(HOUR);
		expect([...s.sent("cached"), ...s.sent("plain")]).toEqual([]);
	});

	it("records what each decision weighed", async () => {
		const s = await scenario({ thermos: { maxContextTokens: 80_000, disabledMoves: ["fold"] } });
		await s.work(90_000, STEADY);
		const start = (await s.log()).find((record) => record.effects?.some(({ type }) => type === "summarize"));
		expect(start.decisions).toEqual([{ table: "afterReply", row: "cached summary pays", outcome: "cached" }]);
		expect(start.alternatives.map(({ move }) => move).sort()).toEqual(["keep", "summarize"]);
		for (const alternative of start.alternatives) expect(alternative.cost).toBeGreaterThan(0);
	});
});

describe("a break", () => {
	it.each([
		["tui", { tokensPerRound: 10_000 }],
		["tui", { tokensPerRound: 2000 }],
		["print", { tokensPerRound: 5000 }],
	])("of three hours in %s mode ends with a small first request and no wait (%o)", async (mode, rounds) => {
		const s = await scenario({ mode, systemPrompt: "Follow the project's conventions. ".repeat(1000) });
		await s.work(100_000, rounds);
		expect(s.sent("turn").at(-1).promptTokens).toBeGreaterThan(110_000);
		await s.wait(3 * HOUR);

		const back = s.clock.now();
		await s.prompt();
		const first = s.sent("turn").at(-1);
		expect(first.at).toBe(back);
		expect(first.promptTokens).toBeLessThan(65_000);

		await s.prompt();
		expect(s.sent("turn").at(-1).usage.cacheRead).toBe(first.promptTokens);
	});

	it("that ends in time keeps the whole context, though a summary was written", async () => {
		const s = await holding();
		await s.prompt();
		expect(s.sent("turn").at(-1).usage.cacheRead).toBeGreaterThan(HELD_TOKENS);
		expect(s.entries("compaction")).toEqual([]);
	});

	it("starts from the held summary after a restart", async () => {
		const s = await holding();
		await s.restart();
		await s.wait(2 * HOUR);
		await s.prompt();
		expect(s.cards()).toMatchObject([{ trigger: "return", making: { trigger: "idle" } }]);
		expect(s.sent("cached")).toHaveLength(1);
	});

	it("counts a run that another extension starts as a return", async () => {
		const s = await holding();
		await s.wait(2 * HOUR);
		const message = { customType: "job", content: "The build finished.", display: true };
		await s.clock.run(s.session.sendCustomMessage(message, { triggerTurn: true }));
		expect(s.sent("turn").at(-1).promptTokens).toBeLessThan(HELD_TOKENS / 2);
		expect(s.cards()).toHaveLength(1);
	});

	it("gives its held summary to /compact", async () => {
		const s = await holding();
		await s.compact();
		expect(s.sent("cached")).toHaveLength(1);
		expect(s.cards()).toMatchObject([{ trigger: "manual", waitedSeconds: 0 }]);
	});

	it("writes a new summary for /compact with instructions", async () => {
		const s = await holding();
		await s.compact("Keep the error codes.");
		expect(s.sent("cached").map(({ request }) => request.lastUserText.includes("error codes"))).toEqual([false, true]);
	});

	it("drops its held summary when the history is rewound", async () => {
		const s = await holding();
		await s.clock.run(s.session.navigateTree(s.entries("message").at(-4).id));
		await s.wait(2 * HOUR);
		await s.prompt();
		expect(await s.effects()).toContainEqual({ type: "drop", reason: "history_edited" });
		expect(s.entries("compaction")).toEqual([]);
	});

	it("never has two refreshes for one expiry, and spends less than the rewrite would cost", async () => {
		const s = await scenario({ thermos: { ...SHORT, disabledMoves: ["backgroundSummary"] } });
		await s.work(150_000);
		await s.wait(12 * HOUR);
		const times = idleRequests(s)
			.map(({ at }) => at)
			.sort();
		expect(s.sent("refresh").length).toBeGreaterThan(0);
		for (const [index, at] of times.slice(1).entries()) expect(at - times[index]).toBe(4.5 * MINUTE);
		const rewrite = s.sent("turn").at(-1).promptTokens * (5 - 0.2) * 1e-6;
		expect(cost(idleRequests(s))).toBeLessThan(rewrite);
		expect(s.clock.timers().pending).toBe(0);
	});

	it("inside a run keeps the cache warm for a slow tool", async () => {
		const s = await scenario({ thermos: SHORT });
		s.queueWork(50_000);
		s.call("The build passed.", { ms: 12 * MINUTE });
		await s.prompt();
		expect(s.sent("refresh")).toHaveLength(2);
		expect(s.sent("turn").at(-1).usage.cacheRead).toBeGreaterThan(50_000);
	});

	it("spends nothing when the laptop slept through the moment", async () => {
		const s = await scenario({ thermos: SHORT });
		await s.work(110_000);
		s.clock.jump(4.8 * MINUTE);
		await s.wait(HOUR);
		expect(idleRequests(s)).toEqual([]);
	});

	it("stops after two failed summaries, with one notice", async () => {
		const s = await beforeBreak();
		s.summarize = () => ({ text: "", latencyMs: 1000 });
		await s.wait(3 * HOUR);
		expect(s.sent("cached")).toHaveLength(2);
		expect(s.host.notifications.filter(({ type }) => type === "warning")).toHaveLength(1);
		expect(s.entries("compaction")).toEqual([]);
	});
});

describe("the user's wishes on spending", () => {
	it.each([
		{ cacheWarming: "off", compactBeforeExpiry: undefined, inRun: 0, idle: false, summaries: 0 },
		{ cacheWarming: "off", compactBeforeExpiry: true, inRun: 0, idle: false, summaries: 1 },
		{ cacheWarming: "streaming", compactBeforeExpiry: undefined, inRun: 1, idle: false, summaries: 0 },
		{ cacheWarming: "idle", compactBeforeExpiry: false, inRun: 1, idle: true, summaries: 0 },
	])("stand: %o", async ({ cacheWarming, compactBeforeExpiry, inRun, idle, summaries }) => {
		const thermos = { ...SHORT, compactBeforeExpiry, disabledMoves: ["backgroundSummary", "fold"] };
		const s = await scenario({ settings: { cacheWarming }, thermos });
		s.queueWork(10_000);
		s.call("The build passed.", { ms: 6 * MINUTE });
		await s.work(260_000);
		expect(s.sent("refresh")).toHaveLength(inRun);
		await s.wait(3 * HOUR);
		expect(s.sent("refresh").length > inRun).toBe(idle);
		expect(s.sent("cached")).toHaveLength(summaries);
	});

	it("are named once, at the first unasked request", async () => {
		const s = await scenario({ thermos: SHORT });
		await s.work(110_000);
		expect(s.host.notifications).toEqual([]);
		await s.wait(HOUR);
		expect(idleRequests(s).length).toBeGreaterThan(1);
		expect(s.host.notifications).toEqual([{ type: "info", message: expect.stringContaining("how to stop it") }]);
	});
});

describe("the cache tier", () => {
	const wroteLong = (s) => s.sent("turn").map(({ usage }) => usage.cacheWriteLong > 0);

	it.each([
		[{ thermos: { cacheRetention: "long" } }, true],
		[{ thermos: { cacheRetention: "long" }, mode: "rpc" }, true],
		[{ thermos: { cacheRetention: "long" }, mode: "print" }, false],
		[{ thermos: { cacheRetention: "long" }, env: { PI_CACHE_RETENTION: "short" } }, false],
		[{ thermos: SHORT, env: { PI_CACHE_RETENTION: "long" } }, true],
		[{}, false],
	])("with %o is long: %s", async (options, long) => {
		const s = await scenario(options);
		await s.work(10_000);
		expect(wroteLong(s)).toEqual([long, long]);
		expect(process.env.PI_CACHE_RETENTION).toBe(options.env?.PI_CACHE_RETENTION);
	});

	it("follows a user who takes long breaks, and changes only with a rewrite", async () => {
		const s = await scenario({ model: "anthropic/claude-sonnet-4-6", thermos: { minContextTokens: 100_000 } });
		await s.work(20_000);
		for (let prompts = 0; prompts < 20; prompts++) {
			await s.wait(45 * MINUTE);
			await s.prompt();
		}
		await s.wait(3 * HOUR);
		await s.prompt();
		await s.wait(45 * MINUTE);
		await s.prompt();
		const change = wroteLong(s).indexOf(true);
		expect(change).toBeGreaterThan(5);
		expect(s.sent("turn")[change].usage.cacheRead).toBe(0);
		expect(s.sent("turn").at(-1).usage.cacheRead).toBeGreaterThan(10_000);
	});
});

describe("what is learned", () => {
	it("is kept across sessions", async () => {
		const s = await scenario({ simulator: { charsPerToken: 2.5 } });
		await s.work(60_000);
		await s.restart();
		expect(1 / learned(s)[CLAUDE].tokensPerChar).toBeCloseTo(2.5, 1);
	});

	it("corrects a lifetime that is shorter than declared", async () => {
		const thermos = { ...SHORT, minContextTokens: 100_000 };
		const s = await scenario({ thermos, simulator: { lifetimes: { shortMs: 3 * MINUTE } } });
		await s.work(80_000);
		for (let prompts = 0; prompts < 5; prompts++) {
			await s.wait(3.5 * MINUTE);
			await s.work(100, { tokensPerRound: 100 });
		}
		expect(s.sent("turn").at(-4).usage.cacheRead).toBe(0);
		expect(s.sent("turn").at(-2).usage.cacheRead).toBeGreaterThan(40_000);
	});

	it("stops counting on hits that keep failing, and tries again later", async () => {
		const s = await scenario({ thermos: { ...SHORT, disabledMoves: ["idleSummary", "fold", "backgroundSummary"] } });
		s.sim.inject("cache-miss", { when: (request) => request.kind === "refresh" || asksForSummary(request), times: 2 });
		// Slow tools, because in a break the guard would stop at the first miss.
		const slowRun = (rounds) => s.work(rounds * 100, { tokensPerRound: 100, ms: 4.8 * MINUTE });
		await s.work(60_000);
		await slowRun(4);
		expect(s.sent("refresh")).toHaveLength(2);

		await s.wait(HOUR);
		await slowRun(1);
		expect(s.sent("refresh").length).toBeGreaterThan(2);
	});
});
