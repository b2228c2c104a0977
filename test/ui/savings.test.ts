/** `/thermos` against the simulator's bills for the same session, with and without the extension. */
import { describe, expect, it } from "vitest";
import { HOUR, MINUTE, NARRATIVE, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";
import { run } from "./screen.ts";

const billOf = (exchanges) => exchanges.reduce((sum, { cost }) => sum + cost, 0);

function figuresIn(report) {
	const [, real, plain] = /\$([\d.]+) in all against ~\$([\d.]+) for Pi alone/.exec(report);
	const [, verdict, size] = /Net (saved|lost|about even)(?: ~\$([\d.]+))?/.exec(report);
	return { real: Number(real), plain: Number(plain), net: { saved: 1, lost: -1 }[verdict] * size || 0 };
}

async function bothWays(options, story) {
	const alone = await openScenario({ ...options, plain: true });
	await story(alone, false).finally(() => alone.finish());
	const s = await scenario(options);
	await story(s, true);
	const report = await run(s);
	return { s, report, shown: figuresIn(report), real: billOf(s.sent()), plain: billOf(alone.sent()) };
}

async function tasks(s, tokens, breaks) {
	for (const minutes of breaks) {
		await s.work(tokens, { tokensPerRound: 4000 });
		await s.wait(minutes * MINUTE);
	}
	await s.prompt();
}

function windowOf(contextWindow) {
	return { providers: { anthropic: { modelOverrides: { "claude-opus-5-5": { contextWindow } } } } };
}

const STORIES = {
	"short and long breaks": [{}, (s) => tasks(s, 40_000, [1, 8, 45, 2, 90])],
	"the short cache": [{ thermos: { cacheRetention: "short" } }, (s) => tasks(s, 40_000, [7, 12, 45, 6])],
	"the long cache": [{ thermos: { cacheRetention: "long" } }, (s) => tasks(s, 20_000, [10, 40, 20, 70])],
	"a window that Pi would fill": [{ models: windowOf(120_000) }, (s) => tasks(s, 60_000, [1, 1, 1, 1])],
	"a result that is fetched again right after both sides have shrunk": [
		{ models: windowOf(128_000) },
		async (s) => {
			// As Pi's summary of the start of a split turn is in recorded sessions.
			s.summarize = () => ({ text: NARRATIVE, outputTokens: 700 });
			const [first] = s.queueWork(120_000, { tokensPerRound: 30_000 });
			s.call(first);
			await s.work(10_000);
		},
	],
	"an OpenAI model": [{ model: "openai/gpt-5.5" }, (s) => tasks(s, 40_000, [1, 40, 2, 90])],
	"a cache that reads only a share of each prompt": [
		{ model: "google/gemini-2.5-pro", thermos: { maxContextTokens: 60_000 } },
		(s) => s.work(180_000, { tokensPerRound: 3000 }),
	],
	"/compact, warm and cold": [
		{ thermos: ONLY_WHEN_ASKED, settings: { cacheWarming: "off" } },
		async (s) => {
			const { summarize } = s;
			// As in recorded sessions, Pi's summary of the start of a split turn is a fifth of a whole one.
			s.summarize = (request) => ({
				...summarize(request),
				...(request.lastUserText.includes("## Original Request") && { outputTokens: 700 }),
			});
			for (const minutes of [1, 20]) {
				await s.work(60_000, { tokensPerRound: 2000 });
				await s.wait(minutes * MINUTE);
				await s.compact();
			}
			await s.work(10_000);
		},
	],
	"folds and recalls": [
		{ thermos: ONLY_WHEN_ASKED },
		async (s, withUs) => {
			await s.work(60_000);
			if (withUs) await run(s, "fold");
			await s.prompt();
			for (const { handle } of s.entries("thermos:folds")[0]?.data.folds.slice(0, 3) ?? []) {
				s.replies.push({ toolCalls: [{ name: "recall", arguments: { handle } }] });
			}
			await s.work(20_000);
		},
	],
	"an undo": [
		{ thermos: { cacheRetention: "short", maxContextTokens: 50_000 } },
		async (s, withUs) => {
			await tasks(s, 52_000, [1]);
			if (withUs) expect(await run(s, "undo --yes")).toContain("Done");
			await s.work(12_000, { tokensPerRound: 4000 });
		},
	],
	"slow tools": [
		{ thermos: { cacheRetention: "long" } },
		(s) => s.work(90_000, { tokensPerRound: 15_000, ms: 12 * MINUTE }),
	],
	"a tree jump": [
		{ thermos: { cacheRetention: "short" } },
		async (s) => {
			await s.work(20_000);
			const fork = s.session.sessionManager.getLeafId();
			await tasks(s, 100_000, [45]);
			await s.clock.run(s.session.navigateTree(fork));
			await tasks(s, 20_000, [1]);
		},
	],
};

describe("the net saving", () => {
	it.each(Object.keys(STORIES))("is off by less than a twentieth of Pi's bill, with %s", async (name) => {
		const { shown, real, plain } = await bothWays(...STORIES[name]);
		expect(Math.abs(shown.real - real)).toBeLessThan(0.01);
		expect(Math.abs(shown.net - (plain - real)) / plain).toBeLessThan(0.05);
		// "About even" may stand for a small difference, but a loss never passes for a saving.
		if (shown.net === 0) expect(Math.abs(real / plain - 1)).toBeLessThan(0.03);
		else expect(Math.sign(shown.net)).toBe(Math.sign(plain - real));
	});

	it("shows a summary that was never used as a loss, also after a resume", async () => {
		const thermos = {
			cacheRetention: "short",
			compactBeforeExpiry: true,
			disabledMoves: ["backgroundSummary", "fold"],
		};
		const { s, report, shown, real, plain } = await bothWays(
			{ thermos, settings: { cacheWarming: "off" } },
			async (s) => {
				await s.work(120_000);
				await s.wait(3 * HOUR);
			},
		);
		expect(s.sent("cached")).toHaveLength(1);
		expect(s.cards()).toEqual([]);
		expect(report).toContain(`$${billOf(s.sent("cached")).toFixed(2)} on summaries Net lost`);
		expect(shown.net).toBeCloseTo(plain - real, 1);

		await s.restart();
		expect(figuresIn(await run(s))).toEqual(shown);
	});

	it("counts a summary that failed", async () => {
		const s = await scenario({
			thermos: { maxContextTokens: 40_000, cacheRetention: "short", disabledMoves: ["fold"] },
		});
		s.summarize = () => ({ text: "", outputTokens: 5000 });
		await s.work(50_000);
		await s.wait(MINUTE);
		const report = await run(s);
		expect(report).toContain(`$${billOf(s.sent("cached")).toFixed(2)} on summaries Net lost`);
		expect(report).toMatch(/Errors [12], the newest: The reply held no summary/);
	});

	it("says once, in two short lines, that it spends, and says when losses have stopped that", async () => {
		const s = await scenario({
			thermos: { maxContextTokens: 40_000, cacheRetention: "short", disabledMoves: ["fold"] },
		});
		s.summarize = () => ({ text: "", outputTokens: 30_000 });
		await s.work(50_000);
		await s.wait(MINUTE);
		await s.prompt();
		const [notice, ...others] = s.host.notifications.filter(({ type }) => type === "info");
		expect(notice.message).toMatch(/^[^/\n]{1,78}\n\/thermos [^/\n]{1,70}$/);
		expect(others).toEqual([]);

		const report = await run(s);
		expect(report).toMatch(/Net lost .* Stopped This session is too far behind Pi alone/);
		expect(report).not.toContain("will summarize");
	});

	it("claims nothing while it is off, though Pi's warmer works", async () => {
		const s = await scenario({ thermos: { enabled: false } });
		await tasks(s, 110_000, [12, 50]);
		expect(s.sent("refresh").length).toBeGreaterThan(0);
		const shown = figuresIn(await run(s));
		expect(shown.net).toBe(0);
		expect(shown.real).toBeCloseTo(billOf(s.sent()), 1);
	});
});
