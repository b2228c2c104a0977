import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { checkpointsIn, compacted, GPT, storedCheckpoint, task } from "../support/providers.ts";
import { HOUR, MINUTE, NARRATIVE, scenario } from "../support/scenario.ts";
import { ASKED, capture, drawEntry, flat, run, SMALL, sees, windowOf } from "./screen.ts";

describe("/thermos undo", () => {
	it("shows the price first, only appends, and brings a summary's messages back beside the later ones", async () => {
		const asked = [];
		const ui = { confirm: async (_title, terms) => asked.push(terms) > 1 };
		const s = await scenario({ ...ASKED, ui });
		expect(await run(s, "undo")).toBe("There is no summary or fold to undo.");
		const early = await s.work(40_000, SMALL);
		await s.compact();
		// While the provider still has the old context, an undo costs less than it says.
		await s.wait(HOUR);
		const late = await s.work(8000, SMALL);
		const file = readFileSync(s.session.sessionFile, "utf8");
		expect(await run(s, "undo")).toBe("Nothing was changed.");
		expect(readFileSync(s.session.sessionFile, "utf8")).toBe(file);

		expect(await run(s, "undo")).toMatch(/^Done/);
		expect(readFileSync(s.session.sessionFile, "utf8").startsWith(file)).toBe(true);
		expect(await sees(s, early, late, [NARRATIVE])).toEqual([true, true, false]);
		const [, size, price] = /→ (\d+)k tokens\.\nThe next message then costs about \$([\d.]+) in place of/.exec(
			asked[1],
		);
		const { promptTokens, cost } = s.sent().at(-1);
		expect(Math.abs(size * 1000 - promptTokens)).toBeLessThan(1500);
		expect(Math.abs(price / cost - 1)).toBeLessThan(0.08);
		expect(flat(drawEntry(s, s.entries("thermos:undo")[0]).join(" "))).toContain("before the last summary");

		await s.compact();
		expect(s.cards().at(-1).making.source).toBe("cached");
		expect(await sees(s, early, [NARRATIVE])).toEqual([false, true]);
	});

	it("goes back one step at a time, through Pi's summaries and folds too, also after a resume", async () => {
		const s = await scenario(ASKED);
		const first = await s.work(40_000, SMALL);
		await s.wait(HOUR);
		await s.compact();
		expect(s.sent("pi")).not.toEqual([]);
		const second = await s.work(40_000, SMALL);
		await run(s, "fold");
		const third = await s.work(40_000, SMALL);
		await s.compact();

		const steps = [];
		for (let step = 0; step < 3; step++) {
			await run(s, "undo --yes");
			await s.restart();
			steps.push(await sees(s, first, second, third, [NARRATIVE]));
		}
		expect(steps).toEqual([
			[false, false, true, true],
			[false, true, true, true],
			[true, true, true, false],
		]);
		expect(await run(s, "undo --yes")).toContain("no summary or fold to undo");
		// What was brought back can be folded again.
		await run(s, "fold");
		expect(await sees(s, second.slice(0, 1))).toEqual([false]);
	});

	it("replays the earlier checkpoint where the provider has its own", async () => {
		const s = await compacted(GPT, { thermos: { nativeCheckpoint: "always" } });
		const earlier = storedCheckpoint(s);
		await task(s, "two");
		await s.compact();
		await run(s, "undo --yes");
		await s.prompt();
		expect(storedCheckpoint(s)).toBe(earlier);
		expect(checkpointsIn(s.sent("turn").at(-1))).toEqual([earlier]);
	});

	it("does not shrink again at once, whatever the limits and after a break, but does later", async () => {
		const s = await scenario({ thermos: { cacheRetention: "short", maxContextTokens: 50_000 } });
		const outputs = await s.work(52_000, SMALL);
		await s.wait(MINUTE);
		expect(await sees(s, outputs)).toEqual([false]);
		expect(await run(s, "undo --yes")).toMatch(/kept as it is until it reaches 8\dk tokens/);
		await s.restart();
		await s.work(8000, SMALL);
		await s.wait(HOUR);
		expect(await sees(s, outputs)).toEqual([true]);
		await s.work(32_000, SMALL);
		await s.wait(MINUTE);
		expect(await sees(s, outputs)).toEqual([false]);
	});

	it("holds just below Pi's threshold too, where the rule would shrink at once", async () => {
		const s = await scenario({ thermos: { cacheRetention: "short" }, models: windowOf(90_000) });
		await run(s, "off");
		const outputs = await s.work(68_000, SMALL);
		await s.compact();
		await run(s, "on");
		expect(await run(s, "undo --yes")).toContain("until Pi asks for a compaction");
		for (let turn = 0; turn < 2; turn++) {
			expect(await sees(s, outputs)).toEqual([true]);
			await s.wait(MINUTE);
		}
		expect(await run(s)).toContain("since your undo, kept as it is");
	});

	it("refuses what would not fit, and while the model works", async () => {
		const s = await scenario({ ...ASKED, models: windowOf(90_000) });
		await s.work(48_000, SMALL);
		await s.compact();
		s.call("slow", { ms: MINUTE });
		const working = s.session.prompt("Go on.");
		await s.wait(30_000);
		expect(await run(s, "undo --yes")).toContain("The model is working");
		await s.clock.run(working);

		await s.work(32_000, SMALL);
		expect(await run(s, "undo --yes")).toMatch(
			/does not fit: it would be 8\dk tokens, and this model has room for 74k/,
		);
		expect(s.entries("thermos:undo")).toEqual([]);
	});

	it("without a UI gives the price and waits for --yes", async () => {
		const s = await scenario({ ...ASKED, mode: "print" });
		const stderr = capture(process.stderr);
		const outputs = await s.work(40_000, SMALL);
		await s.compact();
		await run(s, "undo");
		expect(stderr().at(-1)).toMatch(/costs about \$.*\nNothing was changed\. To do it: \/thermos undo --yes/);
		expect(await sees(s, outputs)).toEqual([false]);
		await run(s, "undo --yes");
		await s.restart();
		expect(await sees(s, outputs)).toEqual([true]);
	});
});
