import { describe, expect, it, vi } from "vitest";
import { HOUR, MINUTE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { ASKED, footer, run, uncoloured } from "./screen.ts";

const SECOND = 1000;

/** Also returns every text that the footer is given. */
async function watching(options) {
	const shown = [];
	const s = await scenario({ ...ASKED, ...options, ui: { setStatus: (_key, text) => shown.push(text) } });
	return { s, shown };
}

describe("the footer", () => {
	it("counts minutes, then seconds, warns at the end, and goes cold with the provider's cache", async () => {
		const { s, shown } = await watching();
		expect(shown).toEqual([]);
		await s.work(10_000);
		await s.wait(s.sent().at(-1).at + 5 * MINUTE - 1 - Date.now());
		const seconds = Array.from({ length: 60 }, (_, index) => 60 - index);
		expect(shown.map(uncoloured)).toEqual([
			...[5, 4, 3, 2].map((left) => `● cache expires in ${left}m`),
			...seconds.map((left) => (left > 30 ? `● cache expires in ${left}s` : `◐ cache expires in ${left}s`)),
		]);
		const { theme } = s.session.extensionRunner.getUIContext();
		expect(shown.at(-1)).toBe(theme.fg("warning", "◐ cache expires in 1s"));

		await s.wait(1);
		const [, price] = /^○ cache expired; the next message costs about \$([\d.]+)$/.exec(uncoloured(shown.at(-1)));
		await s.prompt();
		expect(Math.abs(price / s.sent().at(-1).cost - 1)).toBeLessThan(0.05);
	});

	it("wakes only to change its text, never holds the process, and has no timer once cold", async () => {
		const { s, shown } = await watching({ thermos: { ...ONLY_WHEN_ASKED, cacheRetention: "long" } });
		await s.work(10_000);
		await s.wait(10 * SECOND);
		expect(s.clock.timers()).toEqual({ pending: 2, referenced: 0 });

		const virtual = globalThis.setTimeout;
		let timers = 0;
		globalThis.setTimeout = (...args) => ++timers && virtual(...args);
		await s.wait(2 * HOUR);
		globalThis.setTimeout = virtual;
		// The engine's own timer and its steps set a few.
		expect(timers).toBeLessThan(shown.length + 5);
		expect(shown).toHaveLength(59 + 60 + 1);
		expect(s.clock.timers().pending).toBe(0);
	});

	it("starts again at a refresh, and after a resume shows what is left", async () => {
		const s = await scenario({
			thermos: { cacheRetention: "short", disabledMoves: ["backgroundSummary", "idleSummary"] },
		});
		await s.work(60_000);
		await s.wait(4.6 * MINUTE);
		expect(s.sent("refresh")).toHaveLength(1);
		expect(footer(s)).toBe("● cache expires in 5m");
		await s.wait(2 * MINUTE);
		await s.restart();
		expect(footer(s)).toBe("● cache expires in 3m");
	});

	it("marks a lifetime that is an estimate", async () => {
		const s = await scenario({ ...ASKED, model: "openai/gpt-5.5" });
		await s.work(20_000);
		expect(footer(s)).toMatch(/^● cache expires in ~\d+m$/);
		expect(await run(s)).toContain("by our estimate");
	});

	it("shows a summary while it is written and while it is held", async () => {
		const s = await scenario({
			thermos: { cacheRetention: "short", maxContextTokens: 40_000, disabledMoves: ["fold"] },
		});
		await s.work(32_000, { tokensPerRound: 2000 });
		expect(footer(s)).toBe("● cache expires in 5m · writing a summary…");
		await s.wait(50 * SECOND);
		expect(footer(s)).toMatch(/ · summary ready$/);
		await s.compact();
		await s.prompt();
		expect(footer(s)).toBe("● cache expires in 5m");
	});

	it("is cold at once after a model switch, says when we are off, and is cleared at the end", async () => {
		const s = await scenario(ASKED);
		await s.work(10_000);
		await s.switchTo("anthropic/claude-sonnet-5-5");
		expect(footer(s)).toMatch(/^○ not cached; the next message costs about \$/);
		await run(s, "off");
		expect(footer(s)).toBe("thermos off");
		await s.finish();
		expect(footer(s)).toBeUndefined();
	});

	it("gives an RPC client the states, with no colour and no ticking", async () => {
		const { s, shown } = await watching({ mode: "rpc" });
		await s.work(10_000);
		expect(s.clock.timers().pending).toBe(1);
		await s.wait(HOUR);
		expect(shown).toEqual(["context cached", "cache expires soon", expect.stringMatching(/^cache expired; the next/)]);
	});

	it.each(["print", "json"])("sets no timer in %s mode", async (mode) => {
		const s = await scenario({ ...ASKED, mode });
		await s.work(10_000);
		// The one is the engine's.
		expect(s.clock.timers()).toEqual({ pending: 1, referenced: 0 });
	});

	it("reads no history, so its cost does not grow with the session", async () => {
		const s = await scenario(ASKED);
		await s.work(10_000);
		await s.wait(10 * SECOND);
		const { sessionManager } = s.session;
		const reads = ["getEntries", "getBranch", "buildSessionProjection"].map((name) => vi.spyOn(sessionManager, name));
		await s.wait(4 * MINUTE);
		expect(footer(s)).toBe("● cache expires in 45s");
		for (const read of reads) expect(read).not.toHaveBeenCalled();
	});
});
