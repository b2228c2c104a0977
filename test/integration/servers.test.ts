/** What we believe of a server comes from its replies, and lapses. */
import { describe, expect, it } from "vitest";
import { beliefsFrom, withEvidence } from "../../src/policy/index.ts";
import { LOCAL, LOCAL_SPEED, localModels } from "../../src/replay/local.ts";
import { believedSeconds, lastTurn, readShare } from "../support/providers.ts";
import { CLAUDE, HOUR, MINUTE, scenario } from "../support/scenario.ts";
import { compacted, learnedOf, on, task } from "../support/wire.ts";

const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0 };
const lastUnit = async (s) => (await s.log()).findLast(({ unit }) => unit).unit;

/** A model at a private address, with the engine's default moves. */
function serve({ id = LOCAL.id, cost = LOCAL.cost, local, ...switches }) {
	const models = { [id]: { ...LOCAL, cost, local: local && { ...LOCAL_SPEED, slots: "one", ...local } } };
	const simulator = { models, charsPerToken: 1, ...switches };
	return scenario({ model: `local/${id}`, models: localModels({ id, cost }), simulator });
}

describe("a server at a private address", () => {
	it("that caches without saying so keeps its cache, through a break too", async () => {
		const s = await serve({ local: {}, hidesCache: true });
		await s.work(20_000, { tokensPerRound: 2000 });
		await s.wait(2 * HOUR);
		await s.prompt();
		expect([s.entries("thermos:rewrite"), s.entries("thermos:miss")]).toEqual([[], []]);
		expect(readShare(lastTurn(s))).toBeGreaterThan(0.99);
	});

	it.each([
		["Ollama", { ollama: true }, 300],
		["llama.cpp", {}, Number.NaN],
	])("that is %s has its own lifetime", async (_, local, seconds) => {
		const s = await serve({ local });
		await s.work(4000, { tokensPerRound: 2000 });
		expect(await believedSeconds(s)).toBe(seconds);
	});

	it.each([
		[
			"a model named after Claude, with llama.cpp's timings",
			{ id: "Qwen3.5-27B-Claude-4.6-Opus-Distilled", local: {} },
			"seconds",
		],
		["made-up prices, with llama.cpp's timings", { cost: PRICES, local: {} }, "seconds"],
		["prices and no timings, as a gateway", { id: "house", cost: PRICES }, "usd"],
	])("that has %s is weighed in its own unit", async (_, server, unit) => {
		const s = await serve(server);
		await s.work(4000, { tokensPerRound: 2000 });
		expect(await lastUnit(s)).toBe(unit);
	});
});

it.each([
	["one overload", [true], 0, false],
	["two in a row", [true, true], 0, true],
	["two with a success between", [true, false, true], 0, false],
	["two, eight days ago", [true, true], 8, false],
])("a hosted model takes one request at a time after %s: %j, %i days, %s", (_, seen, days, expected) => {
	const evidence = seen.reduce((old, supports) => withEvidence(old, "serial", supports, 0), {});
	expect(beliefsFrom(evidence, days * 24 * HOUR, {}).serial).toBe(expected);
});

it("waits for Claude's checkpoint, which comes whole after a long silence, and starts no second job", async () => {
	const thermos = { nativeCheckpoint: "always", maxContextTokens: 25_000, disabledMoves: ["fold"] };
	const s = await on(CLAUDE, {
		thermos,
		settings: { compaction: { keepRecentTokens: 5000 } },
		simulator: { checkpointLatencyMs: 150_000 },
	});
	await s.work(12_000, { tokensPerRound: 4000 });
	while (s.sent("checkpoint").length === 0) await s.work(1000, { tokensPerRound: 1000 });
	await s.wait(1.5 * MINUTE);
	await s.compact();
	expect([s.sent("checkpoint").length, s.cards()]).toMatchObject([1, [{ native: true }]]);
});

it("names Pi to OpenRouter in our requests as in the session's", async () => {
	const s = await compacted("openrouter/z-ai/glm-5.3");
	const [turn, summary] = [lastTurn(s), s.sent("cached")[0]].map(
		({ request }) => request.headers["x-openrouter-title"],
	);
	expect([summary, typeof turn]).toEqual([turn, "string"]);
});

it("takes no lifetime from a retry that reads what the failed request wrote", async () => {
	const s = await on("deepseek/deepseek-flash", { simulator: { lifetimes: { shortMs: 10 * MINUTE } } });
	await task(s, "one", 16_000);
	await s.wait(HOUR);
	s.sim.inject("stream-error");
	await s.prompt();
	expect(readShare(lastTurn(s))).toBeGreaterThan(0.9);
	await s.prompt();
	expect(await believedSeconds(s)).toBe(300);
});

it("takes no lifetime from two misses by chance", async () => {
	const s = await on(CLAUDE);
	await task(s, "one", 16_000);
	for (const isLost of [true, true, false]) {
		await s.wait(2 * MINUTE);
		if (isLost) s.sim.restart();
		await s.prompt();
	}
	expect(await believedSeconds(s)).toBe(300);
	await s.restart();
	expect(learnedOf(s, CLAUDE).sightings.short.filter(({ alive }) => !alive)).toHaveLength(2);
});
