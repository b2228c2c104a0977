import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { scratchFolder } from "../support/scratch-folder.ts";

const executablePath = process.env.PATH.split(delimiter)
	.map((folder) => join(folder, "chromium"))
	.find(existsSync);

export const skipped = !executablePath && !process.env.CI;
if (skipped) process.stderr.write("Skipped the pages' browser tests: chromium is not on PATH.\n");

const LAPTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 844 };
export const SCREENS = [LAPTOP, PHONE].flatMap((viewport) =>
	["light", "dark"].map((colorScheme) => ({ viewport, colorScheme })),
);

/** One browser and one tab for a suite: a new tab costs more than most tests. */
export function useBrowser() {
	let browser: Browser;
	let page: Page;
	const [complaints, requests] = [[], []];
	beforeAll(async () => {
		if (!executablePath) throw new Error("CI needs chromium on PATH");
		browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
		page = await browser.newPage({ locale: "en-US", timezoneId: "UTC" });
		page.on("pageerror", (error) => complaints.push(error));
		page.on("console", (message) => complaints.push(message.text()));
		page.on("request", (request) => requests.push(request.url()));
	});
	afterAll(() => browser?.close());

	/** Any script error or breach of the content policy fails the test. */
	async function visit(url, { viewport = LAPTOP, colorScheme = "light" } = {}) {
		requests.length = 0;
		onTestFinished(() => expect(complaints.splice(0)).toEqual([]));
		await page.setViewportSize(viewport);
		await page.emulateMedia({ colorScheme });
		await page.goto(url);
		const all = (selector, read) => page.$$eval(selector, read);
		const text = (selector) => page.innerText(selector);
		const texts = (selector) => all(selector, (found) => found.map(({ textContent }) => textContent.trim()));
		const boxes = (selector) => all(selector, (found) => found.map((one) => one.getBoundingClientRect().toJSON()));
		const press = async (...keys) => {
			for (const key of keys) await page.keyboard.press(key);
		};
		const style = (selector, name) => page.$eval(selector, (found, key) => getComputedStyle(found)[key], name);
		const labels = (look) => texts(`#statechart .${look} > text`);
		return { page, requests, all, text, texts, boxes, press, style, labels };
	}

	function show(html, options?) {
		return visit(pathToFileURL(join(scratchFolder({ "page.html": html }), "page.html")).href, options);
	}
	return { visit, show };
}

function overlapping(boxes) {
	const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
	return boxes.filter((a, index) => a.width > 0 && boxes.slice(0, index).some((b) => meet(a, b)));
}

/** No drawn text is tiny, none of `labels` overprints another or leaves the screen, and the page fits its width. */
export async function expectLegible({ page, boxes }, labels) {
	const { width } = page.viewportSize();
	const drawn = (await boxes("svg text")).filter((box) => box.width > 0);
	expect(Math.min(...drawn.map(({ height }) => Math.round(height)))).toBeGreaterThanOrEqual(10);
	const placed = await boxes(labels);
	expect(overlapping(placed)).toEqual([]);
	expect(placed.filter(({ left, right }) => left < 0 || right > width)).toEqual([]);
	expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
}
