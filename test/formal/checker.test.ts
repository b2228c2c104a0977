import { describe, expect, it } from "vitest";
import { checkerFailures, checkerInput, compareGraphs, runChecker } from "../../formal/checker.ts";
import { Graph } from "../../formal/graph.ts";
import { Model } from "../../formal/model.ts";
import { checkAssumptions } from "../../formal/properties.ts";

const NEXT = "(\\E e \\in AddEvents : Add(e)) \\/ Perform";

/** A counter that goes up by one or two, and back to zero from the top. */
function createModel({ next = NEXT, invariants = "Small", top = 3 } = {}) {
	return Model.load({
		decisions: "---- MODULE Decisions ----\nAddEvents == [by: {1, 2}]\n====",
		model: String.raw`---- MODULE Thermos ----
EXTENDS Naturals, Decisions
CONSTANT Top
ASSUME Top > 1
VARIABLES n
Init == n = 0
Add(e) == LET move == n + e.by
          IN  /\ move <= Top
              /\ n' = move
Perform == n = Top /\ n' = 0
Next == ${next}
Small == n <= Top
NeverTwo == n # 2
====`,
		cfg: `SPECIFICATION Spec\nCONSTANT Top = ${top}\nINVARIANTS ${invariants}`,
	});
}

async function check(options, maxStates) {
	const model = await createModel(options);
	const result = runChecker(checkerInput(model), maxStates);
	const failures = checkerFailures(model, result);
	return failures.length > 0 ? failures : compareGraphs(new Graph(model), result.dot);
}

const failure = (check, text) => [{ check, message: expect.stringContaining(text) }];

describe("tla-checker", () => {
	it("passes a sound model and finds the graph that we find", async () => {
		expect(await check()).toEqual([]);
	});

	it("names the broken invariant", async () => {
		expect(await check({ invariants: "Small NeverTwo" })).toEqual(failure("NeverTwo", "broken"));
	});

	it("fails on a deadlock", async () => {
		expect(await check({ next: "\\E e \\in AddEvents : Add(e)" })).toEqual(failure("tla-checker", "Deadlock"));
	});

	it("fails on an exhausted bound", async () => {
		expect(await check({}, 2)).toEqual(failure("tla-checker", "MaxStatesExceeded"));
	});

	it("fails on a warning, even if the checker calls it a success", async () => {
		const model = await createModel();
		const { module, cfg } = checkerInput(model);
		const result = runChecker({ module, cfg: `${cfg}\nACTION_CONSTRAINT Small` });
		expect(result.success).toBe(true);
		expect(checkerFailures(model, result)).toEqual(failure("tla-checker", "warns"));
	});

	it.each([
		["leaves out an event", "Add([by |-> 1]) \\/ Perform", "lacks 2"],
		["has a step that is no event", `${NEXT} \\/ (n' = n)`, "has 4 others"],
		["reaches fewer states", "Add([by |-> 2]) \\/ (n' = n)", "reaches 2 of 4"],
		["reaches another state", `${NEXT} \\/ (n = 0 /\\ n' = 0 - 1)`, "only tla-checker"],
	])("fails when Next %s", async (_, next, text) => {
		expect(await check({ next })).toEqual(failure("graphs agree", text));
	});
});

describe("checkAssumptions", () => {
	it("fails when the cfg breaks an ASSUME", async () => {
		expect(checkAssumptions(await createModel())).toEqual([]);
		expect(checkAssumptions(await createModel({ top: 1 }))).toEqual(failure("assumptions", "Top > 1"));
	});
});
