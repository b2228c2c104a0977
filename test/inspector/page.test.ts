import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { readPageData, renderPage, serveInspector } from "../../src/inspector/index.ts";
import { REASONS } from "../../src/machine/index.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { FALLBACK, liveSource, logOf, START, sessionFile, story, turn } from "./fixtures.ts";

const executablePath = process.env.PATH.split(delimiter)
	.map((folder) => join(folder, "chromium"))
	.find(existsSync);
const skipped = !executablePath && !process.env.CI;
if (skipped) process.stderr.write("Skipped the inspector's browser tests: chromium is not on PATH.\n");

describe.skipIf(skipped)("the inspector page", () => {
	let browser: Browser;
	beforeAll(async () => {
		if (!executablePath) throw new Error("CI needs chromium on PATH");
		browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
	});
	afterAll(() => browser?.close());

	/** Any script error or breach of the content policy fails the test. */
	async function visit(url, options = {}) {
		const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
		const [complaints, requests] = [[], []];
		page.on("pageerror", (error) => complaints.push(error));
		page.on("console", (message) => complaints.push(message.text()));
		page.on("request", (request) => requests.push(request.url()));
		onTestFinished(async () => {
			await page.close();
			expect(complaints).toEqual([]);
		});
		await page.goto(url);
		const text = (selector) => page.locator(selector).innerText();
		const labels = async (look) =>
			(await page.locator(`#statechart .${look} > text`).allTextContents()).map((label) => label.trim());
		const press = async (...keys) => {
			for (const key of keys) await page.keyboard.press(key);
		};
		return { page, requests, text, labels, press };
	}

	function open(data, options?) {
		const folder = scratchFolder({ "page.html": renderPage({ title: "log", ...data }) });
		return visit(pathToFileURL(join(folder, "page.html")).href, options);
	}

	it("steps by keyboard, lighting the state and the transition, and loads nothing", async () => {
		const { text, labels, press, requests } = await open({ records: story() });
		expect(await text("#count")).toBe("8 of 15");
		await press("Home", "ArrowRight");
		expect(await labels("current")).toEqual(["warm", "cached"]);
		expect(await labels("taken")).toEqual(["compact"]);
		expect(await text("#detail")).toMatch(
			/idle → compacting.cached.*path: ready.*“warm cache” → cached.*summarize cached.*\$0.1250.*manual/s,
		);
		await press("ArrowRight");
		expect(await text("#detail")).toContain("proven and warm");
		expect(await labels("taken")).toEqual(["compact"]);
		expect(requests).toHaveLength(1);
	});

	it("filters to fallbacks and explains the reason", async () => {
		const { text, labels, press } = await open({ records: story() });
		await press("f");
		expect(await text("#count")).toBe("1 of 15");
		expect(await labels("current")).toEqual(["warm", "fallback"]);
		expect(await text("#detail")).toContain(REASONS.no_room.means);
	});

	it("charts size, cost and moves, and follows the pointer", async () => {
		const { page, text, press } = await open({ records: story() });
		expect(await text("#totals")).toBe("Spent $1.75");
		const lanes = await page.locator("[data-lane]").evaluateAll((all) => all.map((lane) => lane.dataset.lane));
		expect(lanes).toEqual(["context", "cost", "cache", "work", "summary", "compaction", "fallback"]);
		await press("a");
		const mark = await page.locator(".marks.summary").boundingBox();
		await page.mouse.click(mark.x + mark.width / 2, mark.y);
		expect((await page.locator(".readout").allTextContents()).slice(0, 4)).toEqual([
			"120K",
			"$0.7500",
			"warm",
			"compacting",
		]);
	});

	it("ends the warm band when the cache ran out, not when that was logged", async () => {
		const [request] = turn(1000, 1)[0];
		const { page } = await open({
			records: logOf([
				[request, { model: "m", expiresAt: START + 300_000 }],
				[{ type: "expire" }, { at: START + 1_200_000 }],
			]),
		});
		const width = async (band) => (await page.locator(`[data-lane=cache] ${band}`).boundingBox()).width;
		expect((await width("[data-state=warm]")) / (await width(".band:not([data-state])"))).toBeCloseTo(0.25, 2);
	});

	it("picks among sessions, and counts an unpriced one in tokens", async () => {
		const unpriced = logOf(turn(900, 1200, { model: "local/model", priced: false }), "two");
		const { page, text } = await open({ records: [...story(), ...unpriced] });
		expect(await text("#totals")).toBe("Spent 1,200 tokens");
		await page.selectOption("#session", "one");
		expect(await text("#totals")).toBe("Spent $1.75");
	});

	it("shows every step of a counterexample, and one that the machine cannot take", async () => {
		const records = logOf([...turn(0, 0).map((entry) => [entry].flat()[0]), FALLBACK[0]]);
		records[3].to = { ...records[3].to, work: "committing.staged" };
		records[3].effects = [{ type: "invented", reason: "constructor" }];
		const { text, labels } = await open({ records });
		expect(await text("#count")).toBe("4 of 4");
		expect(await labels("current")).toEqual(["warm", "committing", "staged"]);
		expect(await text("#detail")).toContain("The statechart has no such transition.");
	});

	it("shows a session that has no decisions, and says so", async () => {
		const folder = scratchFolder({ session: sessionFile("one") });
		const { page, text } = await open(readPageData(join(folder, "session"), join(folder, "log")));
		expect(await text("#notices p")).toContain("has no decisions");
		expect(await text("#totals")).toBe("Spent $0.7500 and 205 tokens");
		expect(await page.locator("#statechart").isVisible()).toBe(false);
	});

	it("keeps a session's text as text", async () => {
		const odd = "</script><!--<i>$&\u001b[31m\u202e";
		const shown = "</script><!--<i>$&\\u001b[31m\\u202e";
		const note = { version: 1, kind: "error", at: START, session: odd, error: odd };
		const { page, text } = await open({ title: odd, records: [...story(), note], notices: [odd] });
		for (const place of ["#title", "#notices p", "#detail", "#rows", "#session"])
			expect(await text(place)).toContain(shown);
		expect(await page.locator("i").count()).toBe(0);
	});

	it.each([
		["light", "rgb(246, 248, 250)"],
		["dark", "rgb(22, 27, 34)"],
	])("gives the statechart and the panels one %s background", async (colorScheme, colour) => {
		const { page } = await open({ records: story() }, { colorScheme });
		const style = (selector, name) =>
			page
				.locator(selector)
				.first()
				.evaluate((found, key) => getComputedStyle(found)[key], name);
		expect([await style(".region", "fill"), await style("#detail", "backgroundColor")]).toEqual([colour, colour]);
	});

	it("stays small and quick with 20,000 records", async () => {
		const steps = story();
		const records = Array.from({ length: 20_000 }, (_, index) => ({
			...steps[index % steps.length],
			index,
			at: START + index * 1000,
		}));
		const { page, text, press } = await open({ records });
		await press("a", "End");
		const msPerStep = await page.evaluate(() => {
			const start = performance.now();
			for (let step = 0; step < 100; step++) document.dispatchEvent(new KeyboardEvent("keydown", { key: "k" }));
			return (performance.now() - start) / 100;
		});
		expect(await text("#detail")).toContain("step 19899");
		expect(await page.locator("[aria-selected=true]").count()).toBe(1);
		expect(await page.locator("*").count()).toBeLessThan(1000);
		expect(msPerStep).toBeLessThan(100);
	});

	it("follows a running session until the reader steps back, and sees it end", async () => {
		const steps = story();
		const source = liveSource([]);
		const { url, close } = await serveInspector(source);
		onTestFinished(close);
		const { page, text, press } = await visit(url);
		await page.waitForSelector("#live .live");
		steps.slice(0, 9).forEach(source.add);
		await page.getByText("4 of 9").waitFor();
		expect(await text("#detail")).toContain("step 8");
		await press("ArrowLeft");
		steps.slice(9).forEach(source.add);
		await page.getByText("8 of 15").waitFor();
		expect(await text("#detail")).toContain("step 7");
		await close();
		await page.waitForSelector("#live .ended");
	});
});
