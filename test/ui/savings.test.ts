/** What `/thermos` says of the session's bills. test/ledger holds the figures themselves. */
import { describe, expect, it } from "vitest";
import { bothWays, tasks } from "../ledger/both-ways.ts";
import { totalCost } from "../support/providers.ts";
import { HOUR, MINUTE, scenario } from "../support/scenario.ts";
import { run } from "./screen.ts";

function figuresIn(report) {
	const [, real, plain] = /\$([\d.]+) in all against ~\$([\d.]+) for Pi alone/.exec(report);
	const [, verdict, size] = /Net (saved|lost|about even)(?: ~\$([\d.]+))?/.exec(report);
	return { real: Number(real), plain: Number(plain), net: { saved: 1, lost: -1 }[verdict] * size || 0 };
}

describe("the net saving", () => {
	it("is the difference of the two bills", async () => {
		const { s, real, plain } = await bothWays({}, (s) => tasks(s, 56_000, [1, 45], { tokensPerRound: 8000 }));
		const near = (figure) => expect.closeTo(figure, 1);
		expect(plain - real).toBeGreaterThan(0.2);
		expect(figuresIn(await run(s))).toEqual({ real: near(real), plain: near(plain), net: near(plain - real) });
	});

	it("shows a summary that was never used as a loss, also after a resume", async () => {
		const thermos = {
			cacheRetention: "short",
			compactBeforeExpiry: true,
			disabledMoves: ["backgroundSummary", "fold"],
		};
		const { s, real, plain } = await bothWays({ thermos, settings: { cacheWarming: "off" } }, async (s) => {
			await s.work(240_000, { tokensPerRound: 15_000 });
			await s.wait(3 * HOUR);
		});
		const report = await run(s);
		const shown = figuresIn(report);
		expect(s.sent("cached")).toHaveLength(1);
		expect(s.cards()).toEqual([]);
		expect(report).toContain(`$${totalCost(s.sent("cached")).toFixed(2)} on summaries Net lost`);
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
		expect(report).toContain(`$${totalCost(s.sent("cached")).toFixed(2)} on summaries Net lost`);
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
	});

	it("claims nothing while it is off, though Pi's warmer works", async () => {
		const s = await scenario({ thermos: { enabled: false } });
		await tasks(s, 110_000, [12, 50], { tokensPerRound: 28_000 });
		expect(s.sent("refresh").length).toBeGreaterThan(0);
		const shown = figuresIn(await run(s));
		expect(shown.net).toBe(0);
		expect(shown.real).toBeCloseTo(totalCost(s.sent()), 1);
	});
});
