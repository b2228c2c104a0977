import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { effects, states } from "../../spec/vocabulary.ts";
import * as explain from "../../src/inspector/client/explain.ts";
import { fromFirstFormat } from "../../src/inspector/first-format.ts";
import { readLog } from "../../src/inspector/index.ts";
import { pieces, story } from "./fixtures.ts";

const released = (folder) => readLog(join(import.meta.dirname, "../released", folder, "decisions.jsonl"));

/** Each step is an event, the state of work after it, and its effects. */
function translated(...steps) {
	let from = { cache: "warm", work: "holding" };
	return steps.map(([event, work, ...names], index) => {
		const step = { event, from, to: { ...from, work }, decisions: [], effects: names.map((type) => ({ type })) };
		from = step.to;
		return fromFirstFormat({ version: 1, kind: "step", at: 0, session: "one", index, ...step });
	});
}

describe("a log of the first format", () => {
	it.each([
		["3962f8a/agent", 45],
		["written", 66],
	])("has words for every step, state and effect in %s", (folder, lines) => {
		const records = released(folder);
		expect(records).toHaveLength(lines);
		for (const step of records.filter(({ kind }) => kind === "step")) {
			expect(explain.title(step)).toMatch(/^[A-Z]/);
			expect(states.work).toContain(step.to.work);
			expect(step.effects.filter(({ type }) => !effects[type])).toEqual([]);
		}
	});

	it("shows the work that it records", () => {
		expect(pieces(released("written"))).toMatchObject([
			{ kind: "fold", status: "done" },
			{ kind: "summary", status: "ended", reason: "closed" },
			{ kind: "summary", status: "done" },
		]);
	});

	it("counts a summary as used from the request that went out on it, unless that one failed", () => {
		const stage = [{ type: "request" }, "committing.staged", "stage"];
		const failed = [{ type: "boundary" }, "holding"];
		expect(pieces(translated(stage, failed))).toMatchObject([{ status: "waiting" }]);
		const used = translated(stage, failed, stage, [{ type: "boundary" }, "idle", "commit"]);
		expect(pieces(used)).toMatchObject([{ status: "done", applied: { place: 2 } }]);
	});

	it.each([
		["undo", "unshrink", "restore"],
		["foreign", "supplement", "supplement"],
	])("reads %s as a rewrite", (type, effect, what) => {
		expect(translated([{ type }, "idle", effect])).toMatchObject([
			{ event: { type: "offer", what }, effects: [{ type: "rewrite", what }] },
		]);
	});

	it("shares no renamed word with today's", () => {
		expect(story().map(fromFirstFormat)).toEqual(story());
	});
});
