import { describe, expect, it } from "vitest";
import { MOVES } from "../../src/replay/policies.ts";
import { renderPage } from "../../src/replay/report/page.ts";
import { verdictOf } from "../../src/replay/report/verdict.ts";
import { expectLegible, SCREENS, skipped, useBrowser } from "../inspector/browser.ts";
import { comparison } from "./comparison-fixture.ts";

const UNITS = ["money", "quota", "time"];

describe.skipIf(skipped)("the replay page", () => {
	const { show } = useBrowser();

	it("leads with the verdict and what was left out, and keeps a file's words as text", async () => {
		const replayed = comparison(["money"], { standIn: "replayed on <i>another</i>", problems: ["<b>.jsonl: empty"] });
		const { texts, requests } = await show(renderPage(replayed));
		expect(await texts("h1 + .verdict p")).toEqual(verdictOf(replayed));
		expect(await texts(".verdict + [open] li")).toEqual(["<b>.jsonl: empty"]);
		expect(await texts("summary .loss ~ *")).toEqual([
			"<i>lost</i>",
			expect.stringMatching(/^It lost mostly to cache refreshes .* never used/),
			"It was replayed on <i>another</i>.",
		]);
		expect(requests).toHaveLength(1);
	});

	it("puts the worst session first, and colours only what matters", async () => {
		const { texts, style } = await show(renderPage(comparison()));
		expect(await texts("summary b")).toEqual(["Loses $0.50 (13%)", "Loses $0.01 (0.2%)", "Saves $3.00 (75%)"]);
		const [plain, little, loss] = await Promise.all(["body", ".little", ".loss"].map((one) => style(one, "color")));
		expect([little === plain, loss === plain]).toEqual([true, false]);
	});

	it("gives each unit its own section, chart and amounts, and explains every word once", async () => {
		const { texts } = await show(renderPage(comparison(UNITS)));
		const firstOf = (selector) =>
			Promise.all([1, 2, 3].map(async (nth) => (await texts(`section:nth-of-type(${nth}) ${selector}`))[0]));
		expect(await firstOf(".cost .up")).toEqual(["$9.50", "75%", "950 s"]);
		expect(await firstOf("td + td")).toEqual(["$12.00", "100%", "1,200 s"]);
		expect(await firstOf(".gain")).toEqual(["Saves $3.00 (75%)", "Saves 75%", "Saves 300 s (75%)"]);
		const words = [...(await texts("th + th")), ...(await texts("td:first-child"))].map((word) =>
			word.replace(/ \d+k$/, ""),
		);
		expect((await texts("dt")).toSorted()).toEqual([...new Set(words)].toSorted());
	});

	it("labels every dot, draws Pi on top, and tells a long break from a short one", async () => {
		const { page, all, text, texts, boxes } = await show(renderPage(comparison()));
		const labels = comparison().policies.map(({ label }) => label);
		expect((await texts(".dot text")).toSorted()).toEqual(labels.toSorted());
		expect(await texts(".dot:last-child text")).toEqual(["Pi"]);
		await page.click("summary");
		expect(await boxes("[open] figure path.pi:last-child")).toHaveLength(2);
		const [short, long] = await boxes("[open] .break");
		expect(long.width).toBeGreaterThan(3 * short.width);
		expect(await text("[open] .contexts + p")).toContain("13 min before request 4, 3 h before request 7");
		const paths = await all("[open] path", (found) => found.map((path) => path.getAttribute("d")));
		expect(paths).toEqual(Array(4).fill(expect.stringMatching(/^(M[\d. ]+h1(V[\d.]+h1){2}){3}$/)));
	});

	it.each(SCREENS)("is legible at $viewport.width px, $colorScheme, with every move turned off", async (screen) => {
		const tab = await show(renderPage(comparison(UNITS, { without: [...MOVES] })), screen);
		await tab.page.click("summary");
		await expectLegible(tab, ".cost text, [open] text");
		const background = screen.colorScheme === "light" ? "rgb(255, 255, 255)" : "rgb(13, 17, 23)";
		expect(await tab.style("body", "backgroundColor")).toBe(background);

		const names = await tab.boxes("td:first-child");
		expect(Math.max(...names.map(({ width }) => width))).toBeLessThan(0.4 * screen.viewport.width);
		const cutOff = await tab.all(".table", (tables) => tables.some((one) => one.scrollWidth > one.clientWidth));
		expect(cutOff).toBe(screen.viewport.width < 600);
	});
});
