/** Failures that users reported of Pi, its extensions and other agents, where no test of a feature has the scenario. */
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { actionsOn } from "../support/actions.ts";
import { CLAUDE, HOUR, MINUTE, NARRATIVE, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";
import { beforeBreak, HELD_TOKENS, holding } from "../support/situations.ts";
import { expectSound } from "../support/soundness.ts";

const GPT = "openai/gpt-5.6-sol";
const refusals = (s) => s.sim.ledger.filter(({ refused }) => refused).map(({ error }) => error);
const texts = ({ request }, role) => request.items.filter((item) => item.role === role).map(({ text }) => text);
const withWindow = (contextWindow) => ({
	models: { providers: { anthropic: { modelOverrides: { "claude-opus-5-5": { contextWindow } } } } },
	simulator: { models: { "claude-opus-5-5": { contextWindow } } },
});

describe("a run", () => {
	it("keeps a call beside its result when a summary ends during the tool, and is compacted again", async () => {
		const s = await scenario({
			thermos: { maxContextTokens: 40_000, disabledMoves: ["fold"] },
			settings: { compaction: { keepRecentTokens: 3000 } },
		});
		s.queueWork(40_000);
		s.call("The slow build passed.", { ms: 3 * MINUTE });
		s.queueWork(4000, { tokensPerRound: 1000 });
		await s.prompt();
		const finished = (await s.log()).find(({ event }) => event?.type === "finished");
		expect(finished.to).toMatchObject({ work: "holding", turnOpen: true });

		await s.work(30_000, { tokensPerRound: 2000 });
		await s.compact();
		expect(s.entries("compaction").length).toBeGreaterThan(1);
		await expectSound(s, actionsOn(s));
	});

	it.each([0, 10_000])("of 40 calls, %i ms each, ends by itself inside a window of 60k", async (ms) => {
		const s = await scenario(withWindow(60_000));
		expect(s.session.model.contextWindow).toBe(60_000);
		await s.work(120_000, { tokensPerRound: 3000, ms });
		expect(refusals(s)).toEqual([]);
		expect(s.sent("turn")).toHaveLength(41);
		expect(s.session.getLastAssistantText()).toBe("Done.");
	});

	it("that stops for length near the limit is compacted once and goes on", async () => {
		const s = await scenario({ ...withWindow(100_000), thermos: ONLY_WHEN_ASKED });
		await s.work(70_000);
		s.replies.push({ text: "", stop: "length", outputTokens: 16 });
		await s.prompt(s.filler.output(30_000, 300).text);
		expect(s.summaries()).toHaveLength(1);
		expect(
			s
				.sent("turn")
				.slice(-2)
				.map(({ promptTokens }) => promptTokens > 70_000),
		).toEqual([true, false]);
		expect(s.session.getLastAssistantText()).toBe("Done.");
	});

	it("that crosses the trigger in its third round of eight runs each tool once and answers", async () => {
		const s = await scenario({ thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] } });
		const outputs = await s.work(96_000, { tokensPerRound: 12_000, ms: MINUTE });
		const results = s.entries("message").filter(({ message }) => message.role === "toolResult");
		expect(results.map(({ message }) => message.content[0].text)).toEqual(outputs);
		expect(s.cards()[0]).toMatchObject({ trigger: "background" });
		expect(s.sent("turn")).toHaveLength(9);
		expect(s.session.getLastAssistantText()).toBe("Done.");
	});

	it("gets each message that was typed during its compaction once, in order", async () => {
		const s = await scenario({ ...withWindow(60_000), thermos: ONLY_WHEN_ASKED });
		s.queueWork(50_000, { tokensPerRound: 2000 });
		const running = s.session.prompt("Go on.");
		while (!s.session.isCompacting) await s.wait(1000);
		for (const text of ["First aside.", "Second aside."]) {
			await s.wait(10_000);
			await s.session.prompt(text, { streamingBehavior: "steer" });
		}
		await s.clock.run(running);
		expect(s.sent("cached")).toHaveLength(1);
		const asides = texts(s.sent("turn").at(-1), "user").filter((text) => text.endsWith("aside."));
		expect(asides).toEqual(["First aside.", "Second aside."]);
	});

	it("is warm again at once after a switch of model in its middle", async () => {
		const s = await scenario();
		await s.work(60_000);
		s.queueWork(25_000, { tokensPerRound: 1000 });
		const running = s.session.prompt("Go on.");
		await s.wait(12_000);
		await s.switchTo("anthropic/claude-sonnet-4-6");
		await s.clock.run(running);
		const turns = s.sent("turn").filter(({ model }) => model === "claude-sonnet-4-6");
		expect(turns.length).toBeGreaterThan(20);
		expect(turns.filter(({ usage, promptTokens }) => usage.cacheRead < promptTokens / 2)).toHaveLength(1);
	});

	it("that another extension starts on a cold cache is not cut short", async () => {
		const s = await holding();
		await s.wait(3 * HOUR);
		s.queueWork(3000, { tokensPerRound: 1000 });
		const turns = s.sent("turn").length;
		const message = { customType: "job", content: "The build finished.", display: true };
		await s.clock.run(s.session.sendCustomMessage(message, { triggerTurn: true }));
		expect(s.sent("turn")).toHaveLength(turns + 4);
		expect(s.entries("compaction")).toHaveLength(1);
		expect(s.session.getLastAssistantText()).toBe("Done.");
	});
});

describe("a summary request", () => {
	const THOUGHT = "Perhaps the lexer is at fault.";

	it.each([
		["cached", {}, 0],
		["plain", { summaryModel: CLAUDE }, HOUR],
	])("that is %s never holds thinking as text", async (author, thermos, pause) => {
		const s = await scenario({ thermos: { ...ONLY_WHEN_ASKED, ...thermos }, settings: { cacheWarming: "off" } });
		await s.work(60_000, { thinking: THOUGHT });
		await s.wait(pause);
		await s.compact();
		await s.prompt();
		expect(s.sent(author)).toHaveLength(1);
		const holders = s.sim.ledger.flatMap(({ request }) => request.items.filter(({ text }) => text.includes(THOUGHT)));
		expect(new Set(holders.map(({ kind }) => kind))).toEqual(new Set(["thinking"]));
	});

	it.each([
		["cached", {}, 0],
		["plain", { summaryModel: CLAUDE }, HOUR],
	])("that is %s has room for an answer of 20k tokens", async (author, thermos, pause) => {
		const s = await scenario({ thermos: { ...ONLY_WHEN_ASKED, ...thermos }, settings: { cacheWarming: "off" } });
		s.summarize = () => ({ text: NARRATIVE, outputTokens: 20_000 });
		await s.work(100_000);
		await s.wait(pause);
		await s.compact();
		expect(s.sent(author)[0].usage.output).toBe(20_000);
		expect(s.cards()).toMatchObject([{ outcome: "summary" }]);
	});

	it("that is plain asks a reasoning model for no effort that it lacks", async () => {
		const s = await scenario({
			thermos: { ...ONLY_WHEN_ASKED, summaryModel: "openai/gpt-6.1-sol", summaryThinkingLevel: "off" },
		});
		await s.work(60_000);
		await s.wait(HOUR);
		await s.compact();
		expect(s.sent("plain")[0].request.body.reasoning?.effort).not.toBe("none");
	});

	it("is not wasted by a message that is only for display", async () => {
		const s = await holding();
		await s.wait(2 * HOUR);
		s.session.sessionManager.appendCustomEntry("banner", { text: "Welcome back." });
		await s.session.sendCustomMessage({ customType: "banner", content: "Welcome back.", display: true });
		await s.prompt();
		expect(s.sent("cached")).toHaveLength(1);
		expect(s.cards()).toMatchObject([{ trigger: "return" }]);
	});

	it("keeps the cache alive for as long again, and is not taken for a longer lifetime", async () => {
		const s = await beforeBreak();
		await s.wait(8 * MINUTE);
		expect(s.sent("cached")).toHaveLength(1);
		expect(s.host.status.get("thermos")).toContain("cache expires in 2m");
		await s.prompt();
		expect(s.sent("turn").at(-1).usage.cacheRead).toBeGreaterThan(HELD_TOKENS);
		await s.wait(1000);
		expect(s.host.status.get("thermos")).toContain("cache expires in 5m");
	});
});

describe("a session that is left", () => {
	const ways = {
		reload: (s) => s.session.reload(),
		fork: (s) => s.host.runtime.fork(s.entries("message").at(-1).id, { position: "at" }),
		new: (s) => s.host.runtime.newSession(),
	};

	it.each(Object.keys(ways).flatMap((way) => [0, 4.6 * MINUTE].map((ms) => [way, ms])))(
		"by /%s after %i ms gets no summary from the timer or job that was left with it",
		async (way, ms) => {
			const s = await beforeBreak();
			await s.wait(ms);
			expect(s.sent("cached")).toHaveLength(ms > 0 ? 1 : 0);
			const { sessionFile } = s.session;
			await s.clock.run(ways[way](s));
			const files = () =>
				[sessionFile, ...(way === "new" ? [] : [s.session.sessionFile])].map((file) => readFileSync(file, "utf8"));
			const [before, requests] = [files(), s.sim.ledger.length];
			await s.wait(HOUR);
			expect(files()).toEqual(before);
			expect(s.sim.ledger).toHaveLength(requests);
			expect(s.parked("thermos:held")).toEqual([]);
		},
	);
});

describe("a 200k session with pauses of 2, 8, 25 and 90 minutes", () => {
	async function play(options) {
		const s = await openScenario(options);
		try {
			await s.work(200_000);
			for (const minutes of [2, 8, 25, 90]) {
				await s.wait(minutes * MINUTE);
				await s.work(6000, { tokensPerRound: 2000 });
			}
			return { ledger: s.sim.ledger, turns: s.sent("turn"), refreshes: s.sent("refresh") };
		} finally {
			await s.finish();
		}
	}
	const bill = ({ ledger }) => ledger.reduce((sum, { cost }) => sum + cost, 0);

	it("costs less than Pi with its warmer, and refreshes no context that was replaced", async () => {
		const [pi, ours] = [await play({ plain: true }), await play({})];
		for (const { refreshes } of [pi, ours]) expect(refreshes.length).toBeGreaterThan(0);
		expect(bill(ours)).toBeLessThan(bill(pi));
		for (const { at, promptTokens } of ours.refreshes) {
			expect(promptTokens).toBe(ours.turns.findLast((turn) => turn.at < at).promptTokens);
		}
	});
});

describe("a virtual model", () => {
	const router = (limits) => (pi) =>
		pi.registerVirtualModel({
			provider: "router",
			id: "auto",
			name: "Auto",
			...limits,
			route: (_request, ctx) => ({ model: ctx.modelRegistry.find(...GPT.split("/")), thinkingLevel: "medium" }),
		});

	it.each([{}, { contextWindow: 50_000, maxTokens: 8000 }])("with limits %o works as in plain Pi", async (limits) => {
		const s = await scenario({ before: [router(limits)] });
		await s.switchTo("router/auto");
		await s.work(100_000);
		await s.wait(MINUTE);
		await s.prompt();
		expect(s.sent("turn").at(-1).usage.cacheRead).toBeGreaterThan(100_000);
		await s.compact();
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "unsupported_api" }]);
		await expectSound(s, actionsOn(s));
	});

	it("is compacted at Pi's threshold, and what we add does not bring the next compaction closer", async () => {
		const settings = { compaction: { reserveTokens: 220_000 } };
		const s = await scenario({ before: [router({})], settings, thermos: { disabledMoves: ["fold"] } });
		await s.switchTo("router/auto");
		await s.work(160_000);
		// As many as in plain Pi.
		expect(s.cards()).toMatchObject(Array(3).fill({ trigger: "threshold", outcome: "fallback", landed: true }));
	});

	it("can write the summaries, and have them written", async () => {
		const s = await scenario({ before: [router({})], thermos: { summaryModel: "router/auto" } });
		await s.switchTo("router/auto");
		await s.work(100_000);
		await s.compact();
		expect(s.cards()).toMatchObject([{ outcome: "summary", making: { source: "plain" } }]);
		await expectSound(s, actionsOn(s));
	});
});

it("a reply that a small window cuts off has room at the next try", async () => {
	const s = await scenario({ ...withWindow(32_768), thermos: { minContextTokens: 100_000 } });
	await s.work(15_000, { tokensPerRound: 1500 });
	const room = 32_768 - 4096 - s.sent("turn").at(-1).promptTokens;
	const stops = [];
	for (const prompt of ["Write it all.", "Try again."]) {
		s.replies.push({ text: "All of it.", outputTokens: room + 3000 });
		await s.prompt(prompt);
		stops.push(s.entries("message").at(-1).message.stopReason);
	}
	expect(stops).toEqual(["length", "stop"]);
});
