/** Money that once escaped: each paid request is granted first, booked once, and never paid for twice in silence. */
import { describe, expect, it } from "vitest";
import { on, task, totalCost, warnings } from "../support/providers.ts";
import { authorOf, CLAUDE, HOUR, scenario } from "../support/scenario.ts";

const effectsOf = async (s, type) => (await s.effects()).filter((effect) => effect.type === type);

describe("the statechart has a step for", () => {
	it("a request that is sent again", async () => {
		const models = [{ id: "claude-opus-5-5", contextWindow: 1_000_000, maxTokens: 64_000 }];
		const providers = { relay: { baseUrl: "https://relay.example", api: "anthropic-messages", models } };
		const s = await on("relay/claude-opus-5-5", { models: { providers } });
		s.sim.inject("reject-user-id", { times: Infinity });
		await s.prompt();
		expect(s.sent("turn").map(({ status }) => status)).toEqual([400, 200]);
		expect(await effectsOf(s, "resend")).toHaveLength(1);
	});

	it("each request that buys the long cache", async () => {
		const s = await scenario({ thermos: { cacheRetention: "long" } });
		await s.work(10_000);
		await s.prompt("/thermos off");
		await s.prompt();
		expect(s.sent("turn").map(({ usage }) => usage.cacheWriteLong > 0)).toEqual([true, true, false]);
		expect((await s.log()).flatMap(({ changes }) => changes?.longCache?.outcome ?? [])).toEqual([
			"change",
			"change",
			"leave",
		]);
	});
});

it.each(["auto", "always"])("a break's budget covers a checkpoint too (%s)", async (nativeCheckpoint) => {
	const thermos = { disabledMoves: ["backgroundSummary", "fold"], nativeCheckpoint };
	const s = await scenario({ model: "openai/gpt-5.6-sol", thermos });
	await s.work(240_000, { tokensPerRound: 6000 });
	const { length: before } = s.sent();
	await s.wait(12 * HOUR);
	const { input, cacheWrite, cacheRead } = s.session.model.cost;
	const rewrite = (s.sent("turn").at(-1).promptTokens * (Math.max(input, cacheWrite) - cacheRead)) / 1e6;
	expect(s.sent("cached")).toHaveLength(1);
	expect(totalCost(s.sent().slice(before))).toBeLessThan(rewrite);
});

describe("a summary that is cut off by the exit", () => {
	it.each([
		["which reports its prompt first", CLAUDE],
		["which reports nothing before its end", "openai/gpt-5.6-sol"],
	])("is booked on a model %s", async (_, model) => {
		const thermos = { maxContextTokens: 30_000, nativeCheckpoint: "never", disabledMoves: ["fold"] };
		const s = await scenario({ model, thermos });
		await s.work(32_000, { tokensPerRound: 4000 });
		expect(s.sent("cached")).toHaveLength(1);
		await s.restart();

		const [summary] = s.sent("cached");
		const reported = s.parked("usage").map(({ usage }) => usage.cost.total);
		const estimated = s.parked("thermos:charge").map(({ data }) => data);
		expect(summary.aborted).toBe(true);
		expect(estimated).toMatchObject([{ version: 1, estimated: true, kind: "summary", model }]);
		expect((estimated[0].cost + (reported[0] ?? 0)) / summary.cost).toBeCloseTo(1, 0);
	});
});

describe("when a later extension sets our summary aside", () => {
	const answering = (answer) => (pi) => pi.on("session_before_compact", answer);
	const own = ({ preparation: { firstKeptEntryId, tokensBefore } }) => ({
		compaction: { summary: "Theirs.", firstKeptEntryId, tokensBefore },
	});

	it.each([
		["for Pi's", () => ({})],
		["for its own", own],
	])("%s, the user is told, and does not pay for ours again", async (_, answer) => {
		const s = await on(CLAUDE, { after: [answering(answer)] });
		for (const name of ["one", "two", "three"]) {
			await task(s, name);
			await s.compact();
			if (name === "two") await s.restart();
			if (name === "one") expect(warnings(s)).toEqual([expect.stringContaining("set our summary aside")]);
		}
		expect(s.summaries()).toHaveLength(3);
		expect(s.sent("cached")).toHaveLength(1);
		expect(s.cards()).toMatchObject(Array(3).fill({ outcome: "fallback", reason: "overruled" }));
		expect(s.entries("usage")).toMatchObject([{ usage: { output: s.sent("cached")[0].usage.output } }]);
	});

	it("/thermos on tries again", async () => {
		const answers = [{}];
		const s = await on(CLAUDE, { after: [answering(() => answers.shift())] });
		await task(s, "one");
		await s.compact();
		await s.prompt("/thermos on");
		await task(s, "two");
		await s.compact();
		expect(s.cards().map(({ outcome }) => outcome)).toEqual(["fallback", "summary"]);
		expect(authorOf(s.sent().at(-1).request)).toBe("cached");
	});
});
