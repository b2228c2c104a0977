import { describe, expect, it } from "vitest";
import { momentsOf } from "../../src/inspector/client/moments.ts";
import { spendingOf } from "../../src/inspector/client/spending.ts";
import { workOf } from "../../src/inspector/client/work.ts";
import { BACKGROUND_SUMMARY, cool, eventful, FALLBACK, logOf, START, story, turn } from "./fixtures.ts";

function pieces(records) {
	return [...new Set([...workOf(momentsOf(records)).values()].flat())].map((work) => ({
		...work,
		steps: work.steps.map(({ place }) => place),
		cost: work.billed?.record.cost,
	}));
}

describe("pieces of work", () => {
	it("gathers the steps of each kind, and says how it ended", () => {
		expect(pieces(eventful())).toMatchObject([
			{ kind: "summary", status: "done", steps: [1, 2, 7, 8, 10], cost: 0.1, nextReply: { place: 9 } },
			{ kind: "fold", status: "done", steps: [11, 13], nextReply: { place: 12 } },
			{ kind: "refresh", status: "running", steps: [14] },
			{ kind: "summary", status: "ended", reason: "provider_error", steps: [16, 17] },
			{ kind: "fallback", status: "done", steps: [18, 19], nextReply: { place: 21 } },
			{ kind: "summary", status: "ended", reason: "closed", steps: [23, 24, 25] },
		]);
	});

	it("gives a late bill to the job that was cancelled, and not to the one that replaced it", () => {
		const finished = (job, outcome, cost) => [{ type: "finished", job, outcome }, { cost }];
		const asked = { ...FALLBACK[0], path: "ready", instructions: true };
		const log = logOf([
			...BACKGROUND_SUMMARY.slice(0, 4),
			asked,
			finished(1, "provider_error", 1),
			finished(2, "ok", 2),
		]);
		expect(pieces(log)).toMatchObject([
			{ status: "ended", reason: "superseded", cost: 1 },
			{ status: "done", cost: 2 },
		]);
	});

	it("follows a waiting summary through a reload", () => {
		const before = logOf([...BACKGROUND_SUMMARY.slice(0, 8), { type: "shutdown" }]);
		const after = logOf([{ type: "restore" }, ...BACKGROUND_SUMMARY.slice(8)]);
		expect(pieces([...before, ...after])).toMatchObject([{ status: "done", reason: undefined, cost: 0.1 }]);
	});

	it("takes a refresh's bill from its answer, and does without a start that has rotated away", () => {
		const answer = { version: 1, kind: "refresh", at: START, session: "one", cost: 0.02 };
		expect(pieces([...logOf([...turn(1, 1), cool("refresh")]), answer])).toMatchObject([
			{ status: "done", cost: 0.02 },
		]);
		expect(pieces(logOf(BACKGROUND_SUMMARY).slice(5))).toMatchObject([{ start: undefined, cost: 0.1 }]);
	});
});

describe("a session's total", () => {
	const spending = (records) => spendingOf(momentsOf(records));
	const ledgered = (unit) =>
		story().map((record, place) => (place === 12 ? { ...record, unit, spent: 136, baseline: 200 } : record));

	it.each([
		["usd", "$136.00", "$200.00"],
		["quota", "$136.00 of quota", "$200.00 of quota"],
		["tokens", "136 tokens", "200 tokens"],
		["seconds", "2 min 16 s", "3 min 20 s"],
	])("is the Ledger's newest, in %s", (unit, total, baseline) => {
		const records = ledgered(unit).map((record) => ({ ...record, unit }));
		expect(spending(records)).toEqual({ total, remark: `Pi alone: about ${baseline}.` });
	});

	it("adds what was billed since the Ledger's last word", () => {
		const records = story().map((record, place) => (place === 9 ? { ...record, spent: 2 } : record));
		expect(spending(records.slice(0, 10)).total).toBe("$2.00");
		expect(spending(records).total).toBe("$2.25");
	});

	it("stays whole when the log's start has rotated away", () => {
		expect(spending(ledgered("usd").slice(5))).toMatchObject({
			total: "$136.00",
			remark: expect.stringContaining("no longer here"),
		});
	});

	it("is only a part in a log without the Ledger's, and says what it lacks", () => {
		expect(spending(story())).toEqual({
			total: "at least $1.75",
			remark: "This log's sum lacks Pi's own compactions and refreshes.",
		});
		expect(spending(story().slice(3))).toEqual({ total: "at least $1.50", remark: expect.stringContaining("rotated") });
	});
});
