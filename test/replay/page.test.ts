import { describe, expect, it } from "vitest";
import { renderPage } from "../../src/replay/page.ts";
import { verdictOf } from "../../src/replay/verdict.ts";
import { expectLegible, SCREENS, skipped, useBrowser } from "../inspector/browser.ts";
import { comparison } from "./comparison-fixture.ts";

describe.skipIf(skipped)("the replay page", () => {
	const { show } = useBrowser();

	it("leads with the verdict, heads each session with its figure, and keeps a file's name as text", async () => {
		const replayed = comparison({ standIn: "replayed on <i>another</i>" });
		const { texts, requests } = await show(renderPage(replayed));
		expect(await texts("h1 + .verdict p")).toEqual(verdictOf(replayed));
		expect(await texts("summary b")).toEqual(["Saves $3.00 (75.0%)", "Loses $0.50 (12.5%)", "The same"]);
		expect(await texts("summary .loses ~ small")).toEqual([
			expect.stringContaining("<i>lost</i>"),
			"It was replayed on <i>another</i>.",
		]);
		expect(await texts("dt")).toEqual((await texts(".cost + .table th")).slice(1));
		expect(requests).toHaveLength(1);
	});

	it.each([
		["quota", "Saves 75% of the quota that Pi alone uses", /^\$/],
		["time", "Saves 300 s (75.0%) of Pi's 400 s", / s$/],
	])("gives a session's figure in %s", async (unit, figure, axis) => {
		const { text, texts } = await show(renderPage(comparison({ unit })));
		expect(await text("summary")).toContain(figure);
		expect((await texts(".cost .up"))[0]).toMatch(axis);
	});

	it("labels every dot, draws Pi on top, and draws no line through a break", async () => {
		const { page, all, texts, boxes } = await show(renderPage(comparison()));
		const labels = comparison().policies.map(({ label }) => label);
		expect((await texts(".dot text")).toSorted()).toEqual(labels.toSorted());
		expect(await texts(".dot:last-child text")).toEqual(["Pi"]);
		await page.click("summary");
		expect(await boxes("[open] figure path.pi:last-child")).toHaveLength(2);
		expect(await texts("[open] .break")).toEqual(Array(2).fill("Nothing sent for 60 min"));
		const paths = await all("[open] path", (found) => found.map((path) => path.getAttribute("d")));
		expect(paths).toEqual(Array(4).fill(expect.stringMatching(/^(M[\d. ]+h1(V[\d.]+h1){2}){2}$/)));
	});

	it.each(SCREENS)("is legible at $viewport.width px, $colorScheme", async (screen) => {
		const tab = await show(renderPage(comparison()), screen);
		await tab.page.click("summary");
		await expectLegible(tab, ".cost text, [open] text");
		const background = screen.colorScheme === "light" ? "rgb(255, 255, 255)" : "rgb(13, 17, 23)";
		expect(await tab.style("body", "backgroundColor")).toBe(background);
	});
});
