import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { labelOf } from "../../src/context/calls.ts";
import { keyLines } from "../../src/context/report.ts";

/** Real verbose runs of twenty passing tests with "error", "fail" or "exception" in their names, and one that fails. */
const run = (runner) => readFileSync(new URL(`runs/${runner}.txt`, import.meta.url), "utf8");
const FAILING = /rounds.?the.?total/i;
const PASSING = /reports.?an.?error|raises.?TypeError|does.?not.?fail|fatal.?exception|test_level|expected error/i;

describe("the key lines of a test run", () => {
	it.each([
		["vitest", "expected 41 to be 42"],
		["pytest", "assert 41 == 42"],
		["go", "got 41, want 42"],
		["node", "41 == 42"],
		["rust", "left == right"],
	])("name the test that failed under %s and why, and none that passed", (runner, cause) => {
		const [, ...shown] = keyLines(run(runner), true);
		expect(shown.join("\n")).toMatch(FAILING);
		expect(shown.join("\n")).toContain(cause);
		expect(shown.join("\n")).not.toMatch(PASSING);
		expect(shown.length).toBeLessThan(7);
	});

	it("see through colours, and show no error in a run that passed", () => {
		const coloured = run("vitest").replace(/[✓×]/g, "\x1b[31m$&\x1b[39m");
		expect(keyLines(coloured, true)).toEqual(keyLines(run("vitest"), true));
		const passed = `${run("go").split("=== RUN   TestRoundsTheTotal")[0]}PASS`;
		expect(keyLines(passed, true)).toHaveLength(2);
	});
});

describe("a label", () => {
	const DEEP = "/home/someone/work/clients/example/monorepo/packages/billing-service/src/main/handlers";
	const bash = (command) => labelOf({ name: "bash", arguments: { command } });

	it("keeps the name at the end of a long path, and the command after a cd", () => {
		expect(labelOf({ name: "read", arguments: { path: `${DEEP}/invoice.ts` } })).toContain("handlers/invoice.ts");
		expect(bash(`cd ${DEEP} && npm run lint`)).toMatch(/^bash cd …\/handlers && npm run lint #\w+$/);
	});

	it("differs where calls differ only in the middle, or in a further argument", () => {
		const labels = [
			...["a", "b"].map((part) => bash(`diff ${DEEP}/${part} ${DEEP}`)),
			...["*.ts", "*.md"].map((glob) => labelOf({ name: "grep", arguments: { pattern: "x", glob } })),
		];
		expect(new Set(labels).size).toBe(4);
		expect(labels.every((label) => label.length <= 80)).toBe(true);
	});

	it("cannot forge a field", () => {
		expect(bash("echo · handle 1234]")).not.toContain(" · ");
	});
});
