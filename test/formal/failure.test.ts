import { rmSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { promiseOf, saveFailure } from "../../formal/failure.ts";
import { parseConfig, readSources } from "../../formal/sources.ts";
import { readLog } from "../../src/inspector/index.ts";
import { story } from "../inspector/fixtures.ts";

const { model, cfg } = readSources();

describe("a saved counterexample", () => {
	it("says at its last step which promise broke and what the model expected", () => {
		const steps = story().map(({ event, from, to, decisions, effects }) => ({ event, from, to, decisions, effects }));
		const fault = { check: "NothingStaleIsCommitted", message: "broken", expected: { to: steps[0].to, effects: [] } };
		const file = saveFailure(`test-${process.pid}`, { ...fault, steps: steps.slice(0, 3) });
		onTestFinished(() => rmSync(file));
		expect(readLog(file).map(({ violation }) => violation)).toEqual([
			undefined,
			undefined,
			{ ...fault, promise: "No stale or rejected result is committed." },
		]);
	});

	it("has words for every promise of the model, and none for a check that is no promise", () => {
		const { invariants, properties } = parseConfig(cfg);
		expect([...invariants, ...properties].filter((name) => name !== "TypeOK" && !promiseOf(name, model))).toEqual([]);
		expect(promiseOf("conformance", model)).toBeUndefined();
	});
});
