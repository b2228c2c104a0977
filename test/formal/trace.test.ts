import { readFileSync, rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { assertPathOfModel } from "../../formal/trace.ts";
import { advance, initialSnapshot, LOG_VERSION } from "../../src/machine/index.ts";

const SUMMARY = [
	{ type: "begin" },
	{ type: "request", serial: false },
	{ type: "reply", summary: "cached", ready: true, permitted: true, native: true, affordable: true, usable: false },
	{ type: "proof", job: 1, same: true, plain: false },
	{ type: "finished", job: 0, outcome: "ok" },
	{ type: "finished", job: 1, outcome: "ok" },
	{ type: "boundary" },
	{ type: "shutdown" },
];

function createLog(events, session = "a") {
	let snapshot = initialSnapshot();
	return events.map((event, index) => {
		const [next, step] = advance(snapshot, event);
		snapshot = next;
		return { version: LOG_VERSION, kind: "step", at: 0, session, index, ...step };
	});
}

/** The message and the saved trace of a log that must be refused. */
function refusalOf(log, options) {
	try {
		assertPathOfModel(log, options);
	} catch ({ message }) {
		const file = message.split("Saved as ")[1];
		const saved = readFileSync(file, "utf8").trim().split("\n");
		rmSync(file);
		return { message, saved: saved.map((line) => JSON.parse(line)) };
	}
	throw new Error("The log was accepted");
}

describe("assertPathOfModel", () => {
	it("accepts interleaved sessions, notes, and a session that starts over", () => {
		const other = createLog(SUMMARY, "b");
		const note = { version: LOG_VERSION, kind: "refresh", at: 0, session: "a" };
		const mixed = createLog(SUMMARY).flatMap((step, index) => [step, note, other[index]]);
		expect(() => assertPathOfModel([...mixed, ...createLog(SUMMARY)])).not.toThrow();
	});

	it("accepts two processes on one session", () => {
		const other = createLog(SUMMARY);
		expect(() => assertPathOfModel(createLog(SUMMARY).flatMap((step, index) => [step, other[index]]))).not.toThrow();
	});

	it("refuses an event that the model's world cannot send, and shows and saves the steps up to it", () => {
		const log = createLog([SUMMARY[0], SUMMARY[0], SUMMARY[1]]);
		const { message, saved } = refusalOf(log);
		expect(message).toContain("never sends this begin");
		expect(message).toContain("0  begin -> cold idle running");
		expect(saved).toMatchObject([
			{ kind: "step", index: 0, to: log[0].to },
			{ kind: "step", index: 1, event: SUMMARY[0] },
		]);
	});

	it("refuses a log without steps", () => {
		expect(() => assertPathOfModel([])).toThrow("no step");
		expect(() => assertPathOfModel([{ version: LOG_VERSION, kind: "refresh", at: 0, session: "a" }])).toThrow(
			"no step",
		);
	});

	it("refuses a run that does not end in shutdown, unless it was killed", () => {
		const cutShort = createLog(SUMMARY).slice(0, -1);
		const log = [...cutShort, ...createLog(SUMMARY)];
		expect(refusalOf(log).message).toContain("does not end in shutdown");
		expect(() => assertPathOfModel(log, { killed: 1 })).not.toThrow();
		expect(refusalOf([...cutShort, ...log], { killed: 1 }).message).toContain("does not end in shutdown");
	});

	it.each([
		["effects in another order", (step) => step.effects.reverse(), "[summarize(source=cached), checkpoint]"],
		["another state", (step) => Object.assign(step.to, { work: "holding" }), "gives warm compacting.native"],
		["another start", (step) => Object.assign(step.from, { cache: "cold" }), "does not start at"],
		["a gap", (step) => Object.assign(step, { index: 3 }), "has the index 3"],
		["an unknown event", (step) => Object.assign(step, { event: { type: "nap" } }), "has no event"],
	])("refuses %s", (_, change, text) => {
		const log = createLog(SUMMARY);
		change(log[2]);
		expect(refusalOf(log).message).toContain(text);
	});
});
