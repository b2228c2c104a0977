import { describe, expect, it } from "vitest";
import { FILTERS, momentsOf } from "../../src/inspector/client/moments.ts";
import { spendingOf } from "../../src/inspector/client/spending.ts";
import {
	BACKGROUND_SUMMARY,
	BEGIN,
	compact,
	cool,
	eventful,
	finished,
	LANDED,
	logOf,
	MISS,
	offer,
	pieces,
	START,
	story,
	turn,
} from "./fixtures.ts";

const HELD = BACKGROUND_SUMMARY.slice(0, 9);

describe("pieces of work", () => {
	it("gathers the steps of each kind, and says how it ended", () => {
		expect(pieces(eventful())).toMatchObject([
			{ kind: "summary", status: "done", steps: [2, 3, 8, 9, 10], cost: 0.1, nextReply: { place: 12 } },
			{ kind: "fold", status: "done", steps: [14], nextReply: { place: 16 } },
			{ kind: "refresh", status: "running", steps: [18] },
			{ kind: "summary", status: "ended", reason: "provider_error", steps: [20, 21], estimated: false },
			{ kind: "fallback", status: "done", steps: [22, 23], nextReply: { place: 26 } },
			{ kind: "restore", status: "done", steps: [24], nextReply: { place: 26 } },
			{ kind: "summary", status: "ended", reason: "closed", steps: [28, 29, 30] },
		]);
	});

	it("gives a late bill to the job that was cancelled, as an estimate, and not to the one that replaced it", () => {
		const asked = { ...compact("ready"), instructions: true };
		const log = logOf([...HELD.slice(0, 5), asked, finished(1, "provider_error", 1), finished(2, "ok", 2)]);
		expect(pieces(log)).toMatchObject([
			{ status: "ended", reason: "superseded", cost: 1, estimated: true },
			{ status: "done", cost: 2, estimated: false },
		]);
	});

	it.each([
		["a veto", [offer("summary"), { type: "verdict", vetoed: true, permitted: true }]],
		[
			"a cancelled answer",
			[
				{ ...compact("ready"), inHand: "summary" },
				{ type: "compacted", landed: false },
			],
		],
	])("leaves a summary waiting after %s", (_, steps) => {
		expect(pieces(logOf([...HELD, ...steps]))).toMatchObject([{ status: "waiting", steps: [2, 3, 8, 9, 10] }]);
	});

	it.each([
		["while off", [{ type: "toggle", to: "user" }, compact("ready")], []],
		["that nobody told us of", [], []],
		[
			"in place of our answer",
			[...HELD, { ...compact("ready"), inHand: "summary" }, { type: "overruled" }],
			[{ kind: "summary", status: "ended", reason: "overruled" }],
		],
	])("has a card and a mark for a compaction %s", (_, before, others) => {
		const log = logOf([...before, [LANDED, { cost: 3 }]]);
		expect(pieces(log)).toMatchObject([...others, { kind: "compaction", status: "done", cost: 3 }]);
		expect(momentsOf(log).at(-1).marks).toEqual(["compaction"]);
	});

	it("follows a waiting summary through a reload", () => {
		const after = logOf([{ type: "restore" }, BEGIN, ...BACKGROUND_SUMMARY.slice(9)]);
		expect(pieces([...logOf([...HELD, { type: "shutdown" }]), ...after])).toMatchObject([
			{ status: "done", reason: undefined, cost: 0.1 },
		]);
	});

	it("takes a refresh's bill from its answer, and does without a start that has rotated away", () => {
		const answer = { kind: "refresh", at: START, session: "one", cost: 0.02 };
		expect(pieces([...logOf([BEGIN, ...turn(1, 1), cool("refresh")]), answer])).toMatchObject([
			{ status: "done", cost: 0.02 },
		]);
		expect(pieces(logOf(BACKGROUND_SUMMARY).slice(5))).toMatchObject([{ start: undefined, cost: 0.1 }]);
	});
});

describe("the notable steps", () => {
	const notable = (entries) => momentsOf(logOf(entries)).filter(FILTERS.notable);
	const write = { type: "write", attended: false };

	it("leave out runs, turns and their bookkeeping, also where nothing is ever cached", () => {
		const [request, ...rest] = turn(1000, 1);
		const run = [BEGIN, write, request, { type: "expire" }, write, ...rest, { type: "end" }, write];
		expect(notable([...run, ...run, { type: "closing", finish: false }, { type: "shutdown" }])).toEqual([]);
	});

	it.each([
		[{ miss: MISS }, [["miss"]]],
		[{ error: "529 overloaded" }, [["failure"]]],
		[{ error: "Request was aborted" }, []],
	])("mark a reply with %j as %j", (evidence, marks) => {
		expect(notable([BEGIN, ...turn(1000, 1, evidence)]).map((moment) => moment.marks)).toEqual(marks);
	});
});

describe("a session's total", () => {
	const spending = (records) => spendingOf(momentsOf(records));
	const withTotals = (at, totals) => story().map((record, place) => (place === at ? { ...record, ...totals } : record));

	it.each([
		["usd", "$136.00", "$200.00"],
		["quota", "$136.00 of quota", "$200.00 of quota"],
		["tokens", "136 tokens", "200 tokens"],
		["seconds", "2 min 16 s", "3 min 20 s"],
	])("is the ledger's newest, in %s, even without the log's start", (unit, total, baseline) => {
		const records = withTotals(13, { spent: 136, baseline: 200 }).map((record) => ({ ...record, unit }));
		expect(spending(records.slice(5))).toEqual({ total, remark: `Pi alone: about ${baseline}` });
	});

	it("adds what was billed since the ledger's last word, and only the replies to Pi alone", () => {
		expect(spending(withTotals(6, { spent: 2, baseline: 4 }))).toEqual({
			total: "$3.00",
			remark: "Pi alone: about $4.25",
		});
	});

	it("is only a part in a log without the ledger's, and says what it lacks", () => {
		expect(spending(story())).toEqual({ total: "at least $1.75", remark: expect.stringContaining("lacks Pi's own") });
	});
});
