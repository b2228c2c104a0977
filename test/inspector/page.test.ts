import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { facts } from "../../spec/vocabulary.ts";
import { readPageData, renderPage, serveInspector } from "../../src/inspector/index.ts";
import { REASONS } from "../../src/machine/index.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { expectLegible, SCREENS, skipped, useBrowser } from "./browser.ts";
import {
	cool,
	eventful,
	FALLBACK,
	FOLD,
	liveSource,
	logOf,
	START,
	sessionFile,
	story,
	THRESHOLD,
	turn,
} from "./fixtures.ts";

const { visit, show } = skipped ? {} : useBrowser();
const open = (data, options?) => show(renderPage({ title: "log", ...data }), options);

describe.skipIf(skipped)("the inspector page", () => {
	it("steps by keyboard, lighting the state and the transition, and loads nothing", async () => {
		const { text, labels, press, requests } = await open({ records: story() });
		expect(await text("#count")).toBe("8 of 15");
		await press("Home", "ArrowRight");
		expect(await labels("current")).toEqual(["warm", "cached"]);
		expect(await labels("taken")).toEqual(["compact"]);
		expect(await text("#detail")).toMatch(
			/asked for a compaction.*“warm cache” → cached.*summarize cached.*idle → compacting.cached.*readypath/s,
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
		const { page, text, texts, press } = await open({ records: eventful().toSpliced(11, 12) });
		const card = /Summary · done.*worth writing now.*Expected cost.*\$0.10 in 45 s.*21,000 tokens.*from 130,000/s;
		expect(await text(".card")).toMatch(card);
		expect(await texts(".card .chosen")).toEqual(["Write a summary nowchosen$2.00"]);
		expect(await text("#detail > dl")).toMatch(/Reply cost\s+\$0.030/);
		await page.click(".card button:last-child");
		expect(await text("#detail")).toContain("step 10");
		expect(await text(".card")).toMatch(card);
		await press("End");
		expect(await text("#detail")).toContain(REASONS.closed.means);
		expect(await texts("#detail .alarm")).toEqual([]);
	});

	it("marks the move that was made, even where a limit ruled the cheapest out, and explains each fact", async () => {
		const [event, evidence] = cool("refresh", { refresh: 1, lapse: 1.25 });
		const { text, texts } = await open({
			records: logOf([...turn(1, 1), [{ ...event, affordable: false }, evidence]]),
		});
		expect(await texts(".chosen")).toEqual(["Let the cache expirechosen+$0.25 $1.25"]);
		expect(await text("#detail")).toContain("ruled the cheapest out");
		expect(await text("#detail")).toContain(`Yes: ${facts.permitted.doc}`);
		expect(await text("#detail")).toContain("meet this expiry: refresh");
	});

	it("traces a fold back to the threshold at which it was weighed", async () => {
		const { text, texts } = await open({ records: logOf([THRESHOLD, ...FOLD]) });
		expect(await texts(".card button")).toEqual(["0", "1", "3"]);
		expect(await texts(".card .chosen")).toEqual(["Fold old outputschosen$1.00"]);
		expect(await text(".card")).toMatch(/Pi's threshold.*40,000 tokens.*from 90,000/s);
		expect(await text(".card")).not.toContain("ruled");
	});

	it("selects the mark that is clicked, whatever lies beside it or the filter hides", async () => {
		const records = eventful().map((record, place) => ({ ...record, at: START + (place > 24 ? 1e7 : 0) + place }));
		const { page, text, boxes, press } = await open({ records });
		await press("f");
		const steps = [];
		for (const mark of ["fold", "refresh", "compaction", "summary", "summary", "summary", "failure"]) {
			const [{ x, y }] = await boxes(`.marks.${mark}`);
			await page.mouse.click(x + 3, y + 2);
			steps.push(/step (\d+) ·/.exec(await text("#detail"))[1]);
		}
		expect(steps).toEqual(["11", "14", "8", "1", "16", "23", "17"]);
	});

	it("reaches the axis by keyboard, and keeps the place through an empty filter, saying why it is empty", async () => {
		const { text, texts, press } = await open({ records: story().slice(0, 13) });
		await press("Tab", "Tab", "Enter");
		expect(await texts("#axis [aria-pressed=true]")).toEqual(["By step"]);
		expect((await texts(".tick")).at(-1)).toBe("step 12");
		await press("a", "Home", "ArrowRight", "f");
		expect(await text("#empty")).toContain("No fallback in this session");
		expect(await text("#detail")).toContain("step 1 ");
		await press("n", "a");
		expect(await text("#detail")).toContain("step 1 ");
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
		expect((await width("[data-state=warm]")) / (await width("[data-state=cold]"))).toBeCloseTo(0.25, 2);
	});

	it("names the sessions, hands the keys back after a pick, and remembers it on reload", async () => {
		const unpriced = logOf(turn(900, 1200, { model: "local/model", priced: false }), "two");
		const { page, text, texts, press } = await open({ records: [...story(), ...unpriced], projects: { one: "shop" } });
		expect(await text("#total")).toBe("Spent at least 1,200 tokens");
		expect((await texts("option"))[1]).toBe(
			"shop · Jan 5, 09:00 · anthropic/claude · at least $1.75 · fallbacks: 1 · one",
		);
		await page.focus("#session");
		await press("ArrowDown", "Home", "ArrowDown");
		await page.waitForURL(/session=one&step=6/);
		await page.reload();
		expect(await text("#total")).toBe("Spent at least $1.75");
		expect(await text("#detail")).toContain("step 6 ");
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

	it("opens a counterexample on the broken promise, with the model's step beside the statechart's", async () => {
		const records = logOf([turn(0, 0)[0][0], { type: "boundary", replied: true }]);
		const expected = { to: { ...records[1].to, work: "holding" }, effects: [{ type: "hold" }] };
		records[1].violation = { check: "OneJob", promise: "One job at a time.", message: "broken", expected };
		const { text, texts } = await open({ records });
		expect(await text("#violation p")).toMatch(/disagree at step 1. One job at a time.OneJob/);
		expect(await texts(".differs td .name")).toEqual(["holding", "idle", "hold"]);
	});

	it("knows a counterexample that was saved without its fault", async () => {
		const records = logOf([turn(0, 0)[0][0]], "OffMeansOff");
		expect(await (await open({ records })).text("#violation p")).toContain("fails at step 0. OffMeansOff");
	});

	it("shows a session that has no decisions, and says so", async () => {
		const folder = scratchFolder({ session: sessionFile("one") });
		const { page, text } = await open(readPageData(join(folder, "session"), join(folder, "log")));
		expect(await text("#notices p")).toContain("has no decisions");
		expect(await text("#total")).toBe("Spent $0.75 and 205 tokens");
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

	it("opens the released version's log", async () => {
		const log = join(import.meta.dirname, "../released/written/decisions.jsonl");
		const data = readPageData(log, log);
		expect(data.notices).toEqual([]);
		const { text } = await open(data);
		expect(await text("#total")).toMatch(/^Spent at least \$\d/);
		expect(await text(".card")).toMatch(/Why.*It cost.*It left/s);
	});

	it.each(SCREENS)("shows every lane and the axis legibly at $viewport.width px, $colorScheme", async (screen) => {
		const [undo] = logOf([{ type: "undo", fits: true }]);
		const tab = await open({ records: [undo, ...eventful()] }, screen);
		await expectLegible(tab, "#chart text");
		expect(await tab.boxes("[data-lane]")).toHaveLength(11);
		expect((await tab.boxes("#legend"))[0].bottom).toBeLessThan(screen.viewport.height);
		const panel = screen.colorScheme === "light" ? "rgb(246, 248, 250)" : "rgb(22, 27, 34)";
		expect(await tab.style(".region", "fill")).toBe(panel);
		expect(await tab.style("#detail", "backgroundColor")).toBe(panel);
	});
});
