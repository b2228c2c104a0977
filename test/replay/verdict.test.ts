import { describe, expect, it } from "vitest";
import { pool } from "../../src/replay/comparison.ts";
import { allPolicies } from "../../src/replay/policies.ts";
import { verdictOf } from "../../src/replay/verdict.ts";

const outcome = (cost, usesInView = 100, more = {}) => ({
	...pool([]),
	cost,
	uses: 100,
	usesInView,
	responses: 1,
	...more,
});
const session = (pi, balanced, others = {}, more = {}) => ({
	outcomes: { pi, "thermos-balanced": balanced, ...others },
	...more,
});
const verdict = (...sessions) => verdictOf({ policies: allPolicies(), sessions });

describe("the verdict", () => {
	it("gives the saving, the sessions that lost and the share in view", () => {
		expect(verdict(session(outcome(9), outcome(3.8, 84)), session(outcome(1), outcome(1.2)))).toEqual([
			"Over 2 sessions, pi-thermos would have saved $5.00 of $10.00 (50%). It lost on 1 of them (at most $0.20), " +
				"and kept in view 92% of the tool output that the model used again (Pi: 100%).",
			'Keep the priority "balanced".',
		]);
	});

	it.each([
		[0.99, "saved little or nothing: $0.01 less than $1.00"],
		[1.001, "saved little or nothing: under $0.01 more than $1.00"],
		[1.5, "lost $0.50 on top of $1.00 (50%)"],
	])("is honest about a cost of %d against 1", (cost, words) => {
		expect(verdict(session(outcome(1), outcome(cost)))[0]).toContain(words);
	});

	it("draws no conclusion from a cent", () => {
		expect(verdict(session(outcome(0.04), outcome(0.05)))).toEqual([
			expect.stringContaining("saved little or nothing: $0.01 more than $0.04."),
			'Keep the priority "balanced".',
		]);
	});

	it("speaks in each session's unit, and never adds two up", () => {
		const waits = [outcome(0, 100, { waitedMs: 90_000, replyMs: 10_000 }), outcome(0, 100, { replyMs: 20_000 })];
		const [plan, local] = verdict(
			session(outcome(8), outcome(6), {}, { unit: "quota" }),
			session(...waits, {}, { unit: "time" }),
		);
		expect(plan).toContain("1 session on a plan, pi-thermos would have saved 25% of the quota");
		expect(local).toContain("saved 80 s of 100 s of waiting");
		expect(plan + local).not.toContain("$");
	});

	it.each([
		[outcome(5, 90), { "thermos-cost": outcome(4, 89) }, /Another priority .*saves 60%.*"priority": "cost"/],
		[outcome(5, 90), { "thermos-cost": outcome(4, 70) }, /^Keep the priority "balanced"\.$/],
		[outcome(5, 90), { "thermos-context": outcome(7, 99) }, /^Keep .*more in view .*"priority": "context"/],
		[outcome(12), { "thermos-context": outcome(10) }, /Another priority .*"priority": "context"/],
		[outcome(12), { "thermos-context": outcome(11) }, /"enabled": false/],
	])("advises on the priority (%#)", (balanced, others, advice) => {
		expect(verdict(session(outcome(10), balanced, others)).at(-1)).toMatch(advice);
	});

	it("is empty without Pi's own figures", () => {
		expect(verdict({ outcomes: { "thermos-balanced": outcome(1) } })).toEqual([]);
	});
});
