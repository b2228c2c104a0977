/** Sessions in which working ahead once cost more than Pi alone. The benchmark's grid has the wide view. */
import { describe, expect, it } from "vitest";
import { totalCost, warnings } from "../support/providers.ts";
import { HOUR, NARRATIVE, openScenario, scenario } from "../support/scenario.ts";

const NO_FOLDS = { disabledMoves: ["fold"] };
const IN_BREAKS = {
	thermos: { compactBeforeExpiry: true, disabledMoves: ["fold", "backgroundSummary"] },
	settings: { cacheWarming: "off" },
};
const sizes = (s) => s.sent("turn").map(({ promptTokens }) => promptTokens);
const summaries = (s) => [...s.sent("cached"), ...s.sent("plain")];
const inWindow = (contextWindow) => ({
	models: { providers: { anthropic: { modelOverrides: { "claude-opus-5-5": { contextWindow } } } } },
	simulator: { models: { "claude-opus-5-5": { contextWindow } } },
});
const systemPromptOf = (tokens) => (pi) =>
	pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: systemPrompt + " A rule.".repeat(tokens * 0.4) }));

/** Plays the same work with Pi alone and with us. */
async function bothWays(options, play) {
	const outcomes = [];
	for (const plain of [true, false]) {
		const s = await openScenario({ ...options, plain });
		const start = s.clock.now();
		await play(s).finally(() => s.finish());
		outcomes.push({ s, cost: totalCost(s.sent()), ms: s.clock.now() - start });
	}
	return { pi: outcomes[0], ours: outcomes[1] };
}

describe("a finished summary", () => {
	it("is applied before another starts, though the context is over the cap again", async () => {
		const s = await scenario({ thermos: { ...NO_FOLDS, maxContextTokens: 50_000 } });
		await s.work(240_000, { tokensPerRound: 6000, ms: 1000 });
		expect(summaries(s).length).toBeGreaterThan(1);
		expect(s.entries("compaction").length).toBeGreaterThanOrEqual(summaries(s).length - 1);
		expect(Math.max(...sizes(s))).toBeLessThan(130_000);
	});

	it("from an earlier break does not answer Pi when it would leave most of the context", async () => {
		const s = await scenario({ ...inWindow(600_000), ...IN_BREAKS });
		await s.work(300_000, { tokensPerRound: 30_000 });
		await s.wait(6 * 60_000);
		expect(s.parked("thermos:held")).toHaveLength(1);
		await s.work(300_000, { tokensPerRound: 30_000 });
		expect(s.cards()).not.toEqual([]);
		for (const { tokensAfter } of s.cards()) expect(tokensAfter).toBeLessThan(150_000);
	});

	it("is not credited with what a fold has taken out since, also after a restart", async () => {
		const s = await scenario({ ...inWindow(600_000), ...IN_BREAKS });
		await s.work(300_000, { tokensPerRound: 30_000 });
		await s.wait(6 * 60_000);
		expect(s.parked("thermos:held")).toHaveLength(1);
		const allMoves = { settings: { thermos: {} } };
		await s.restart(allMoves);
		await s.prompt("/thermos fold");
		await s.work(40_000);
		await s.restart(allMoves);
		await s.work(20_000);
		expect(sizes(s).at(-1)).toBeLessThan(100_000);
		expect(s.entries("compaction")).toEqual([]);
	});

	it("is not written at all for a cap that cannot be met, which gets one message", async () => {
		const s = await scenario({ thermos: { maxContextTokens: 30_000 }, before: [systemPromptOf(30_000)] });
		await s.work(60_000, { tokensPerRound: 6000 });
		await s.work(30_000, { tokensPerRound: 6000 });
		await s.wait(HOUR);
		expect(summaries(s)).toEqual([]);
		expect(warnings(s)).toEqual([expect.stringContaining("maxContextTokens (30k) cannot be met")]);
	});
});

describe("fast growth in a 128k window", () => {
	const play = (s) => s.work(240_000, { tokensPerRound: 6000, ms: 1000 });

	it("is folded at Pi's threshold, for less and with no wait", async () => {
		const { pi, ours } = await bothWays(inWindow(128_000), play);
		expect(summaries(ours.s)).toEqual([]);
		expect(ours.s.sent("pi")).toEqual([]);
		expect(ours.cost).toBeLessThan(pi.cost);
		expect(ours.ms).toBeLessThan(pi.ms);
	});

	it("is summarized when Pi would, where nothing can be folded", async () => {
		const { pi, ours } = await bothWays({ ...inWindow(128_000), thermos: NO_FOLDS }, play);
		expect(ours.s.sent("cached")).toHaveLength(2);
		expect(ours.cost).toBeLessThan(1.1 * pi.cost);
		expect(ours.ms).toBeLessThanOrEqual(pi.ms);
	});
});

it("a burst past the window is folded, and the reply keeps room for its output", async () => {
	const s = await scenario(inWindow(128_000));
	s.queueWork(100_000, { ms: 1000 });
	await s.work(40_000, { tokensPerRound: 40_000 });
	expect([...s.sent("pi"), ...summaries(s)]).toEqual([]);
	expect(s.sent("turn")).toHaveLength(12);
	expect(s.session.messages.at(-1).stopReason).toBe("stop");
});

describe("in a 32k window, where Pi finds nothing to compact until no reply fits", () => {
	const cutOff = (s) => s.entries("message").filter(({ message }) => message.stopReason === "length");

	it("a talk with nothing to fold waits for a summary of ours", async () => {
		const s = await scenario({ ...inWindow(32_000), before: [systemPromptOf(4000)] });
		for (let prompts = 0; prompts < 20; prompts++) {
			s.replies.push({ text: s.filler.output(4000, 40).text });
			await s.prompt(s.filler.output(4000, 40).text);
		}
		expect(cutOff(s)).toEqual([]);
		expect(s.entries("compaction").length).toBeGreaterThan(1);
	});

	it("a burst folds even the recent results", async () => {
		const s = await scenario({ ...inWindow(32_000), before: [systemPromptOf(4000)] });
		const outputs = [3000, 11_000, 11_000].flatMap((tokens) => s.queueWork(tokens, { tokensPerRound: tokens }));
		await s.prompt();
		expect(cutOff(s)).toEqual([]);
		expect(outputs.map((output) => s.sent("turn").at(-1).request.contains(output))).toEqual([false, false, true]);
	});
});

it.each([16_000, 32_000])("a window of %i tokens works with no settings", async (window) => {
	const s = await scenario(inWindow(window));
	const outputs = await s.work(window * 1.5, { tokensPerRound: 1500 });
	expect(s.sent("turn")).toHaveLength(outputs.length + 1);
	expect(s.sent("pi")).toEqual([]);
	expect(s.session.messages.at(-1).stopReason).toBe("stop");
});

it("a script that exits after each prompt pays for no summary that the exit cuts off", async () => {
	const s = await scenario({ mode: "print" });
	for (let prompt = 0; prompt < 16; prompt++) {
		await s.prompt(s.filler.prose(12_000 * 3.2));
		await s.restart();
	}
	expect(summaries(s)).toEqual([]);
});

it("the guard stops unasked spending in a session that is behind Pi alone, and /thermos says so", async () => {
	const s = await scenario({ thermos: { ...NO_FOLDS, maxContextTokens: 80_000 } });
	s.summarize = () => ({ text: NARRATIVE, outputTokens: 12_000, latencyMs: 5000 });
	await s.work(120_000);
	const { length: before } = s.sent();
	await s.wait(HOUR);
	expect(s.sent().slice(before)).toEqual([]);
	expect((await s.log()).findLast(({ grant }) => grant).grant.outcome).toBe("behind");
	await s.prompt("/thermos");
	expect(s.host.notifications.at(-1).message).toContain("too far behind Pi alone");
});
