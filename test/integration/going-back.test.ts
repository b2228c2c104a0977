/** A branch, a fork or an edited prompt is warm as far as it shares a prefix with what was sent. */
import { describe, expect, it } from "vitest";
import { reopenHeld } from "../released/reopen.ts";
import { placeholdersIn, summaryIn } from "../support/originals.ts";
import { lastTurn, readShare } from "../support/providers.ts";
import { CLAUDE, HOUR, MINUTE, openScenario } from "../support/scenario.ts";

const SONNET = "anthropic/claude-sonnet-4-6";
const FOLDS_ONLY = { disabledMoves: ["backgroundSummary", "idleSummary", "refresh", "longCache"] };

const messagesBy = (s, role) => s.entries("message").filter(({ message }) => message.role === role);
const lastPrompt = (s) => messagesBy(s, "user").at(-1);

const WAYS_BACK = {
	"going back a turn in the tree": (s) => s.clock.run(s.session.navigateTree(lastPrompt(s).parentId)),
	"editing the last prompt": (s) => s.clock.run(s.session.navigateTree(lastPrompt(s).id)),
	"forking at the last prompt": (s) => s.clock.run(s.host.runtime.fork(lastPrompt(s).id)),
	"switching the model and back": (s) => s.switchTo(SONNET).then(() => s.switchTo(CLAUDE)),
};

/** Eight turns, the way back, and after `ms` one more prompt. Returns its exchange. */
async function retry(way, ms, options) {
	const s = await openScenario({ thermos: FOLDS_ONLY, settings: { cacheWarming: "off" }, ...options });
	try {
		for (let turn = 0; turn < 8; turn++) {
			await s.wait(MINUTE);
			await s.work(7000, { tokensPerRound: 7000 });
		}
		await WAYS_BACK[way](s);
		await s.wait(ms);
		await s.prompt("Try it another way.");
		return lastTurn(s);
	} finally {
		await s.finish();
	}
}

describe.each(Object.keys(WAYS_BACK))("after %s", (way) => {
	it("a retry reads the cache and costs what Pi's does", async () => {
		const [ours, pis] = [await retry(way, 30_000), await retry(way, 30_000, { plain: true })];
		expect(placeholdersIn(ours.request)).toEqual([]);
		expect(readShare(ours)).toBeGreaterThan(0.99);
		expect(ours.cost).toBeLessThan(1.02 * pis.cost);
	});

	it("a late return still folds", async () => {
		const late = await retry(way, 3 * HOUR);
		expect(placeholdersIn(late.request)).not.toEqual([]);
	});
});

describe("a held summary", () => {
	it("is kept through a switch of the model and straight back", async () => {
		const { s, overflow } = await reopenHeld();
		await WAYS_BACK["switching the model and back"](s);
		await overflow();
		expect(s.sent()).toEqual(s.sent("turn"));
		expect(summaryIn(lastTurn(s).request)).toBeDefined();
	});

	it("is not used once the other model has replied", async () => {
		const { s, overflow } = await reopenHeld();
		await s.switchTo(SONNET);
		await s.prompt();
		await s.switchTo(CLAUDE);
		await overflow();
		expect(s.entries("compaction")).toEqual([]);
	});
});
