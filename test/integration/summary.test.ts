import { describe, expect, it } from "vitest";
import { lastRequest, moveOn, refusals, resultsIn, SMALL, summarizeAll, summaryIn } from "../support/originals.ts";
import { HOUR, NARRATIVE, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";
import { NO_PROOF } from "../support/stand-ins.ts";

const RULE = "Never push to main, and keep the name `Größe` as it is.";
const HAIKU = "anthropic/claude-haiku-4-5";
const STEADY = { tokensPerRound: 3000, ms: 10_000 };
const withSettings = (thermos) => ({ ...SMALL, thermos: { ...ONLY_WHEN_ASKED, ...thermos } });

describe("over many compactions", () => {
	it("nothing that one of them kept is skipped by the next", async () => {
		// The cached request holds the kept messages too, so only a plain one shows what was summarized.
		const s = await scenario({ thermos: { ...ONLY_WHEN_ASKED, summaryModel: HAIKU } });
		const words = [];
		for (let round = 0; round < 3; round++) {
			for (let turn = 0; turn < 8; turn++) {
				words.push(`word-${round}-${turn}`);
				s.call(s.filler.prose(12_000), { text: `I found ${words.at(-1)}.` });
				await s.prompt();
			}
			await s.wait(HOUR);
			await s.compact();
		}
		await s.prompt();
		const places = [...s.sent("plain").map(({ request }) => request), lastRequest(s)];
		expect(places).toHaveLength(4);
		expect(words.filter((word) => !places.some((request) => request.contains(word)))).toEqual([]);
	});
});

describe("the cut", () => {
	const KEEP = { settings: { compaction: { keepRecentTokens: 24_000 } } };

	it("keeps as much as Pi's when the user has set keepRecentTokens and asks for a compaction", async () => {
		const kept = [];
		for (const plain of [false, true]) {
			const s = await openScenario({ ...KEEP, thermos: ONLY_WHEN_ASKED, plain });
			try {
				await s.work(50_000, { tokensPerRound: 2500 });
				await s.compact();
				await s.prompt();
				kept.push(resultsIn(lastRequest(s)).map(({ text }) => text));
			} finally {
				await s.finish();
			}
		}
		expect(kept[0].length).toBeGreaterThan(10);
		expect(kept[0]).toEqual(kept[1]);
	});

	it("keeps the user's keepRecentTokens in a summary of the engine's own", async () => {
		const s = await scenario({ ...KEEP, thermos: { maxContextTokens: 70_000, disabledMoves: ["fold"] } });
		await s.work(100_000, { tokensPerRound: 2500 });
		const { request } = s.sent("turn").find(({ request }) => summaryIn(request));
		const whole =
			resultsIn(request).length - 1 - resultsIn(request).findLastIndex(({ text }) => text.startsWith("[folded"));
		expect(whole).toBeGreaterThanOrEqual(Math.floor(24_000 / 2500));
	});
});

describe("the plain request", () => {
	async function compactCold(options) {
		const s = await scenario(options);
		await s.work(10_000, { prompt: RULE });
		await moveOn(s);
		await s.wait(HOUR);
		await s.compact();
		await s.prompt();
		return s;
	}

	it.each([
		[undefined, undefined],
		["low", "enabled"],
	])("goes to summaryModel with thinking %s, writes no cache and gets the additions", async (level, thinking) => {
		const s = await compactCold(withSettings({ summaryModel: HAIKU, summaryThinkingLevel: level }));
		expect(s.sent("plain")).toMatchObject([{ model: "claude-haiku-4-5", usage: { cacheWrite: 0, cacheRead: 0 } }]);
		expect(s.sent("plain")[0].request.body.thinking?.type === "enabled").toBe(thinking === "enabled");
		expect([RULE, "<left-out>"].map(lastRequest(s).contains)).toEqual([true, true]);
		expect(s.sent("pi")).toEqual([]);
	});

	it("is not used while the cache can be, even with summaryModel", async () => {
		const s = await scenario(withSettings({ summaryModel: HAIKU }));
		await s.work(10_000);
		await summarizeAll(s);
		expect(s.cards()).toMatchObject([{ making: { source: "cached" } }]);
	});

	it("leaves a requested compaction to Pi without summaryModel", async () => {
		const s = await compactCold(SMALL);
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "cache_expired", landed: true }]);
		expect(s.sent("plain")).toEqual([]);
	});

	it("is written beside a native checkpoint when the cache is gone", async () => {
		const s = await scenario({ ...SMALL, model: "openai/gpt-5.5" });
		await s.work(10_000, { prompt: RULE });
		await moveOn(s);
		await s.wait(30 * HOUR);
		await s.compact();
		await s.prompt();
		expect(s.cards()).toMatchObject([{ native: true, making: { source: "plain" } }]);
		expect(lastRequest(s).items.some(({ kind }) => kind === "checkpoint")).toBe(true);
		expect(lastRequest(s).contains("<left-out>")).toBe(true);
	});

	it("serves the engine's own work where the cache cannot be used", async () => {
		const s = await scenario({ ...NO_PROOF, thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] } });
		await s.work(45_000, { ...STEADY, prompt: RULE });
		expect(s.cards()[0]).toMatchObject({ making: { source: "plain" } });
		expect(lastRequest(s).contains(RULE)).toBe(true);
	});

	it("goes in parts when the history must fit a much smaller model", async () => {
		const small = { "claude-haiku-4-5": { contextWindow: 40_000, maxTokens: 8000 } };
		const s = await scenario({
			thermos: ONLY_WHEN_ASKED,
			models: { providers: { anthropic: { modelOverrides: small } } },
			simulator: { models: small },
		});
		for (let part = 0; part < 10; part++) await s.prompt(`Part ${part}. ${s.filler.prose(26_000)}`);
		await moveOn(s);
		await s.switchTo(HAIKU);
		s.summarize = () => ({ text: `${NARRATIVE}\nPiece ${s.sent("plain").length}.` });
		await s.compact();
		await s.prompt();

		const parts = s.sent("plain").map(({ request }) => request);
		expect(parts.length).toBeGreaterThan(2);
		expect(parts.flatMap(({ lastUserText }) => lastUserText.match(/Part \d\./g) ?? [])).toHaveLength(10);
		for (const part of parts.slice(1)) expect(part.lastUserText).toMatch(/Piece \d\.\n<\/earlier-summary>/);
		expect(refusals(s)).toEqual([]);
		expect(lastRequest(s).promptTokens).toBeLessThan(20_000);
	});

	it.each([
		["cached", 0],
		["plain", 8 * HOUR],
	])("has the standing instructions, as a %s one", async (author, pause) => {
		const s = await scenario(withSettings({ summaryInstructions: "List the ticket numbers." }));
		await s.work(10_000);
		await moveOn(s);
		await s.wait(pause);
		await s.compact();
		expect(s.sent(author)[0].request.lastUserText).toMatch(/looked up.*List the ticket numbers\./s);
	});
});
