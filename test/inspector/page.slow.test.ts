import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { facts } from "../../spec/vocabulary.ts";
import { readPageData, renderPage, serveInspector } from "../../src/inspector/index.ts";
import { REASONS } from "../../src/machine/index.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { expectLegible, SCREENS, skipped, useBrowser } from "./browser.ts";
import {
	BEGIN,
	compact,
	cool,
	eventful,
	finished,
	liveSource,
	logOf,
	MISS,
	START,
	sessionFile,
	story,
	turn,
} from "./fixtures.ts";

const { visit, show } = skipped ? {} : useBrowser();
const open = (data, options?) => show(renderPage({ title: "log", ...data }), options);

/** WCAG's ratio for two `rgb()` colours. */
function contrast(...colours) {
	const linear = (byte) => (byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
	const levels = colours.map((colour) => {
		const [red, green, blue] = colour.match(/\d+/g).map(linear);
		return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
	});
	return Math.max(...levels) / Math.min(...levels);
}

const REQUEST = { type: "request", serial: false };

describe.skipIf(skipped)("the inspector page", () => {
	it("steps by keyboard, lighting the state and the transition, and loads nothing", async () => {
		const { page, text, labels, press, requests } = await open({ records: story() });
		expect(await text("#count")).toBe("5 of 16");
		await page.click("summary");
		await page.focus("#list");
		await press("Home");
		expect(await labels("current")).toEqual(["warm", "cached"]);
		expect(await labels("taken")).toEqual(["full,", "compact"]);
		expect(await text("#detail")).toMatch(
			/asked for a compaction.*summarize cached.*“warm cache” → cached.*idle → compacting.cached.*readypath/s,
		);
		await press("a", "ArrowRight");
		expect(await text("#detail")).toContain("proven and warm");
		expect(await labels("taken")).toEqual(["full,", "compact"]);
		expect(requests).toHaveLength(1);
	});

	it("filters to fallbacks and explains the reason", async () => {
		const { text, labels, press } = await open({ records: story() });
		await press("f");
		expect(await text("#count")).toBe("1 of 16");
		expect(await labels("current")).toEqual(["warm", "fallback"]);
		expect(await text("#detail")).toContain(REASONS.no_room.means);
	});

	it("charts size, cost and moves, and follows the pointer", async () => {
		const { page, text, texts, press } = await open({ records: story() });
		expect(await text("#total")).toBe("Spent at least $1.75");
		const lanes = await page.locator("[data-lane]").evaluateAll((all) => all.map((lane) => lane.dataset.lane));
		expect(lanes).toEqual(["context", "spent", "cache", "work", "summary begun", "compacted", "left to Pi"]);
		await press("a");
		const mark = await page.locator(".marks.summary").boundingBox();
		await page.mouse.click(mark.x + mark.width / 2, mark.y);
		expect((await texts(".readout")).slice(0, 2)).toEqual(["120K", "$0.75"]);
		expect(await texts("#statechart .current > text")).toEqual(["warm", "cached"]);
		expect(await text("#legend")).toMatch(/cache.*the context is cached.*work.*writing a summary.*Pi compacts/s);
	});

	it("opens on a piece of work, and shows it whole from any of its steps", async () => {
		const { page, text, texts, press } = await open({ records: eventful().toSpliced(14, 14) });
		const card = /Summary · done.*worth writing now.*\+\$0.50.*\$0.10 in 45 s.*21,000 tokens.*from 130,000/s;
		expect(await text(".card")).toMatch(card);
		expect(await texts(".card .chosen")).toEqual(["Write a summary nowchosencheapest"]);
		expect(await text("#outcome > dl")).toMatch(/Reply cost\s+\$0.030/);
		await page.click(".card button:last-child");
		expect(await text("#detail")).toContain("step 10");
		expect(await text(".card")).toMatch(card);
		await press("End");
		expect(await text("#detail")).toContain(REASONS.closed.means);
		expect(await texts("#detail .alarm")).toEqual([]);
	});

	it("marks the move that was made, even where a limit ruled the cheapest out, and explains each fact", async () => {
		const [event, evidence] = cool("refresh", { refresh: 1, lapse: 1.25 });
		const { page, text, texts } = await open({
			records: logOf([BEGIN, ...turn(1, 1), [{ ...event, affordable: false }, evidence]]),
		});
		await page.click("summary");
		expect(await texts(".chosen")).toEqual(["Let the cache expirechosen+$0.25"]);
		expect(await text("#detail")).toContain("a limit ruled it out");
		expect(await text("#detail")).toContain(`Yes: ${facts.permitted.doc}`);
		expect(await text("#detail")).toContain("meet this expiry: refresh");
	});

	it("lists the cache misses, each with its cause, its cost and what to do", async () => {
		const missed = turn(50_000, 0.3, { miss: MISS });
		const { text, texts, press } = await open({ records: logOf([BEGIN, ...turn(1, 0.1), ...missed, ...missed]) });
		await press("m");
		const cause = "the tool search was added, removed or changed";
		expect(await texts(".row > :last-child")).toEqual(Array(2).fill(`Cache missed, $0.20 · ${cause}`));
		expect(await text(".card")).toMatch(/search.*\$0.20 more.*40,000 tokens.*2 of this kind.*\$0.40.*keep the tools/s);
		expect(await text("#remark")).toContain("$0.40 of it on cache misses");
	});

	it("does not call the estimate for a cancelled summary its cost", async () => {
		const steps = [BEGIN, ...turn(1, 1), compact("ready"), { type: "escape" }, finished(1, "provider_error", 0.5)];
		const { text } = await open({ records: logOf(steps) });
		expect(await text(".card")).toMatch(/It cost\s+Not known, as it was cut off. The total counts \$0.50/);
	});

	it("scrolls the detail by keyboard, and still steps from there", async () => {
		const { page, text, press } = await open({ records: eventful() });
		await page.focus("#list");
		await press("Home", "Tab");
		await page.$eval("#more", (more) => more.toggleAttribute("open"));
		await press("PageDown");
		await page.waitForFunction(() => document.querySelector("#detail").scrollTop > 100);
		expect(await text("#detail")).toContain("step 2 ");
		await press("ArrowRight");
		expect(await text("#detail")).toContain("step 8 ");
	});

	it("follows a changed address, and says that a session's start has rotated away", async () => {
		const { page, text } = await open({ records: story().slice(3) });
		expect(await text("#notices p")).toContain("no longer has the start");
		await page.goto(`${page.url()}#step=2`);
		await page.getByText("step 2 ·").waitFor();
	});

	it("selects the mark that is clicked, whatever lies beside it or the filter hides", async () => {
		const records = eventful().map((record, place) => ({ ...record, at: START + (place > 29 ? 1e7 : 0) + place }));
		const { page, text, boxes, press } = await open({ records });
		await press("f");
		const steps = [];
		for (const mark of ["fold", "refresh", "compaction", "summary", "summary", "summary", "failure"]) {
			const [{ x, y }] = await boxes(`.marks.${mark}`);
			await page.mouse.click(x + 3, y + 2);
			steps.push(/step (\d+) ·/.exec(await text("#detail"))[1]);
		}
		expect(steps).toEqual(["14", "18", "10", "2", "20", "28", "21"]);
	});

	it("reaches the axis by keyboard, and keeps the place through an empty filter, saying why it is empty", async () => {
		const { text, texts, press } = await open({ records: story().slice(0, 14) });
		await press("Tab", "Tab", "Enter");
		expect(await texts("#axis [aria-pressed=true]")).toEqual(["By step"]);
		expect((await texts(".tick")).at(-1)).toBe("step 13");
		await press("a", "Home", "ArrowRight", "f");
		expect(await text("#empty")).toContain("No step here shows");
		expect(await text("#detail")).toContain("step 1 ");
		await press("n", "a");
		expect(await text("#detail")).toContain("step 1 ");
	});

	it("ends the warm band when the cache ran out, not when that was logged", async () => {
		const [request] = turn(1000, 1)[0];
		const { page } = await open({
			records: logOf([
				[BEGIN, { at: START + 10_000 }],
				[request, { model: "m", expiresAt: START + 310_000 }],
				[{ type: "expire" }, { at: START + 1_210_000 }],
			]),
		});
		const width = async (band) => (await page.locator(`[data-lane=cache] ${band}`).boundingBox()).width;
		expect((await width("[data-state=warm]")) / (await width("[data-state=cold]"))).toBeCloseTo(0.25, 2);
	});

	it("names the sessions, hands the keys back after a pick, and remembers it on reload", async () => {
		const unpriced = logOf([BEGIN, ...turn(900, 1200, { model: "local/model", unit: "tokens" })], "two");
		const { page, text, texts, press } = await open({ records: [...story(), ...unpriced], projects: { one: "shop" } });
		expect(await text("#total")).toBe("Spent at least 1,200 tokens");
		expect((await texts("option"))[1]).toBe(
			"shop · Jan 5, 09:00 · anthropic/claude · at least $1.75 · fallbacks: 1 · one",
		);
		await page.focus("#session");
		await press("ArrowDown", "Home", "ArrowDown");
		await page.waitForURL(/session=one&step=9/);
		await page.reload();
		expect(await text("#total")).toBe("Spent at least $1.75");
		expect(await text("#detail")).toContain("step 9 ");
	});

	it("shows every step of a counterexample, and one that the machine cannot take", async () => {
		const records = logOf([BEGIN, REQUEST, { type: "boundary" }, compact("no_room")]);
		records[3].to = { ...records[3].to, work: "committing.asking" };
		records[3].effects = [{ type: "invented", reason: "constructor" }];
		const { text, labels } = await open({ records });
		expect(await text("#count")).toBe("4 of 4");
		expect(await labels("current")).toEqual(["warm", "committing", "asking"]);
		expect(await text("#detail")).toContain("The statechart has no such transition.");
	});

	it("opens a counterexample on the broken promise, with the model's step beside the statechart's", async () => {
		const records = logOf([BEGIN, REQUEST]);
		const expected = { to: { ...records[1].to, work: "holding" }, effects: [{ type: "hold" }] };
		records[1].violation = { check: "OneJob", promise: "One job at a time.", message: "broken", expected };
		const { text, texts } = await open({ records });
		expect(await text("#violation p")).toMatch(/disagree at step 1. One job at a time.OneJob/);
		expect(await texts(".differs td .name")).toEqual(["holding", "idle", "hold"]);
	});

	it("shows a session that has no decisions, and says so", async () => {
		const folder = scratchFolder({ session: sessionFile("one") });
		const { page, text, press } = await open(readPageData(join(folder, "session"), join(folder, "log")));
		expect(await text("#notices p")).toContain("has no decisions");
		expect(await text("#total")).toBe("Spent $0.75 and 205 tokens");
		expect(await page.locator("#statechart").isVisible()).toBe(false);
		await press("m");
		expect(await text(".card")).toContain("$0.20 more than a hit");
	});

	it("keeps a session's text as text", async () => {
		const odd = "</script><!--<i>$&\u001b[31m\u202e";
		const shown = "</script><!--<i>$&\\u001b[31m\\u202e";
		const note = { kind: "error", at: START, session: odd, error: odd, miss: { ...MISS, cause: odd } };
		const { page, text } = await open({ title: odd, records: [...story(), note], notices: [odd] });
		for (const place of ["#title", "#notices p", "#detail", "#rows", "#session"])
			expect(await text(place)).toContain(shown);
		expect(await page.locator("i").count()).toBe(0);
	});

	it("draws only what is in view of 20,000 records", async () => {
		const steps = story();
		const records = Array.from({ length: 20_000 }, (_, index) => ({
			...steps[index % steps.length],
			index,
			at: START + index * 1000,
		}));
		const { page, text, press } = await open({ records });
		await press("a", "End", "PageUp");
		expect(await text("#detail")).toContain("step 19989");
		expect(await page.locator("[aria-selected=true]").count()).toBe(1);
		expect(await page.locator("*").count()).toBeLessThan(1000);
	});

	it("follows a running session until the reader steps back, and sees it end", async () => {
		const steps = story();
		const source = liveSource([]);
		const { url, close } = await serveInspector(source);
		onTestFinished(close);
		const { page, text, texts, press } = await visit(url);
		await page.waitForSelector("#live .live");
		steps.slice(0, 4).forEach(source.add);
		await page.getByText("1 of 4").waitFor();
		expect(await text("#detail")).toContain("step 3");
		expect([await text("#total"), ...(await texts(".readout"))]).toEqual([
			expect.stringMatching(/\$0.25$/),
			"50K",
			"$0.25",
			"",
			"",
		]);
		steps.slice(4, 10).forEach(source.add);
		await page.getByText("2 of 10").waitFor();
		await press("ArrowLeft");
		steps.slice(10).forEach(source.add);
		await page.getByText("5 of 16").waitFor();
		expect(await text("#detail")).toContain("step 7");
		await close();
		await page.getByText("For a new page, run /thermos inspect").waitFor();
	});

	it.each(["written", "3962f8a/agent"])(
		"shows every step of the released log in %s without an alarm",
		async (folder) => {
			const log = join(import.meta.dirname, "../released", folder, "decisions.jsonl");
			const data = readPageData(log, log);
			const { page, text, press } = await open(data);
			for (const [session, records] of Map.groupBy(data.records, (record) => record.session)) {
				await page.selectOption("#session", session);
				await press("a", "Home");
				for (const place of records.keys()) {
					expect(await text("#outcome")).toMatch(
						new RegExp(`step ${place}\\b(?!.*(no such transition|undefined))`, "s"),
					);
					await press("ArrowRight");
				}
			}
		},
	);

	it.each(SCREENS)("is legible at $viewport.width px, $colorScheme, with both lit states in view", async (screen) => {
		const tab = await open({ records: eventful() }, screen);
		await expectLegible(tab, "#chart text");
		expect(await tab.boxes("[data-lane]")).toHaveLength(12);
		expect((await tab.boxes("#legend"))[0].bottom).toBeLessThan(screen.viewport.height);
		const panel = screen.colorScheme === "light" ? "rgb(246, 248, 250)" : "rgb(22, 27, 34)";
		expect(await tab.style(".panel", "backgroundColor")).toBe(panel);
		await tab.press("Home");
		for (const look of [".link[aria-current]", "[aria-selected=true] > .faint"]) {
			const wash = await tab.style("[aria-selected=true]", "backgroundColor");
			expect(contrast(await tab.style(look, "color"), wash)).toBeGreaterThanOrEqual(4.5);
		}

		for (let row = Number.parseInt(await tab.text("#count"), 10); row > 0; row--) {
			await tab.page.evaluate(() => new Promise(requestAnimationFrame));
			const lit = await tab.boxes(".current:not(.cluster)");
			expect(lit.map(({ left, right }) => left > 0 && right < screen.viewport.width)).toEqual([true, true]);
			await tab.press("ArrowRight");
		}
	});
});
