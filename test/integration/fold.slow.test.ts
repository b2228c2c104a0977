import { describe, expect, it } from "vitest";
import {
	handlesOf,
	lastRequest,
	placeholdersIn,
	png,
	refusals,
	resultsIn,
	SMALL,
	summarizeAll,
	useAll,
} from "../support/originals.ts";
import { CLAUDE, HOUR, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";

const ONLY_FOLDS = { disabledMoves: ONLY_WHEN_ASKED.disabledMoves.filter((move) => move !== "fold") };
const batches = (s) => s.entries("thermos:folds").map(({ data }) => data);

describe("a fold", () => {
	it("leaves room for a reply on a model whose window the unfolded context exceeded", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED, settings: { retry: { enabled: false } } });
		await s.work(250_000);
		await s.prompt("/thermos fold");
		s.sim.inject(529);
		await s.prompt();
		await s.switchTo("anthropic/claude-opus-4-5");
		await s.prompt();
		expect(s.entries("compaction")).toEqual([]);
		expect(s.entries("message").at(-1).message).toMatchObject({ model: "claude-opus-4-5", stopReason: "stop" });
	});
});

describe("a cold return", () => {
	it.each([CLAUDE, "openai/gpt-5.5"])("on %s folds its first request, and the second extends it", async (model) => {
		const s = await scenario({ model, thermos: { ...ONLY_FOLDS, minContextTokens: 150_000 } });
		await s.work(50_000);
		// A change of tools puts a system message in the middle of the conversation.
		s.session.setActiveToolsByName(s.session.getActiveToolNames().filter((name) => name !== "write"));
		await s.work(90_000);
		await s.wait(30 * HOUR);
		// Only now is the context large enough to be folded.
		await s.work(2000, { tokensPerRound: 2000, prompt: s.filler.prose(40_000) });

		const [warm, first, second] = s.sent("turn").slice(-3);
		expect(batches(s)).toMatchObject([{ why: "cache_cold" }]);
		expect(first.promptTokens).toBeLessThan(warm.promptTokens * 0.8);
		expect(second.request.items.slice(0, first.request.items.length)).toEqual(first.request.items);
		// OpenAI caches in whole blocks, so the last one is read anew.
		expect(first.promptTokens - second.usage.cacheRead).toBeLessThan(model === CLAUDE ? 1 : 2048);
		expect(s.entries("context_edit").map(({ replacement }) => replacement.content)).toHaveLength(
			placeholdersIn(first.request).length,
		);
	});
});

describe("a hundred warm turns with folding as the only move", () => {
	async function run(options) {
		const s = await openScenario({ ...options, simulator: { keepRequests: false } });
		try {
			for (let prompt = 0; prompt < 10; prompt++) await s.work(27_000, { tokensPerRound: 3000 });
			return { turns: s.sim.ledger, folds: batches(s), cost: s.sim.ledger.reduce((sum, { cost }) => sum + cost, 0) };
		} finally {
			await s.finish();
		}
	}

	it("rewrite the cache only in a few batches, as predicted, and cost less than plain Pi", async () => {
		const { turns, folds, cost } = await run({ thermos: ONLY_FOLDS });
		const rewrites = turns.slice(1).filter(({ usage }, at) => usage.cacheRead < turns[at].promptTokens);
		expect(turns).toHaveLength(100);
		expect(folds.length).toBeGreaterThan(0);
		expect(folds.length).toBeLessThan(5);
		expect(rewrites.map(({ promptTokens }, at) => promptTokens / folds[at].tokensAfter)).toEqual(
			folds.map(() => expect.closeTo(1, 0.6)),
		);
		expect(cost).toBeLessThan((await run({ plain: true })).cost);
	});
});

describe("images", () => {
	const MB = 1_000_000;
	const AS_THEY_ARE = { ...SMALL, settings: { ...SMALL.settings, images: { autoResize: false } } };
	const holds = (s, { data }) => JSON.stringify(lastRequest(s).body).includes(data);

	it("of 40 MB in all never make a request or a summary too large, and can be recalled", async () => {
		const s = await scenario({ ...AS_THEY_ARE, simulator: { maxBodyBytes: 32 * MB } });
		for (let round = 0; round < 5; round++) {
			const shots = Array.from({ length: 8 }, (_, at) => s.call([png(round * 8 + at, MB)]));
			s.replies.push({ toolCalls: s.replies.splice(-shots.length).flatMap(({ toolCalls }) => toolCalls) });
		}
		await s.prompt();
		expect(new Set(batches(s).map(({ why }) => why))).toEqual(new Set(["images"]));
		expect([0, 39].map((shade) => holds(s, png(shade, MB)))).toEqual([false, true]);
		await summarizeAll(s);
		expect(s.cards()).toMatchObject([{ outcome: "summary" }]);
		await useAll(s, "recall", [{ handle: handlesOf(s, "toolResult")[0] }]);
		expect(holds(s, png(0, MB))).toBe(true);
		expect(refusals(s)).toEqual([]);
	});

	it.each([12, 17])("reach the model at least once beside %i MB of the user's own", async (megabytes) => {
		const s = await scenario(AS_THEY_ARE);
		const images = [1, 2, 3, 4].map((shade) => png(shade, (megabytes / 4) * MB));
		for (const shade of [5, 6]) s.call([png(shade, 3 * MB)]);
		await s.clock.run(s.session.prompt("Match these designs.", { images }));
		expect(resultsIn(lastRequest(s)).map((result) => result.images)).toEqual([0, 1]);
	});
});
