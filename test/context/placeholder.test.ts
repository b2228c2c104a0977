import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { labelOf } from "../../src/context/calls.ts";
import { outputLines } from "../../src/context/key-lines.ts";
import { isPlaceholder, placeholderFor, placeholderSize } from "../../src/context/placeholder.ts";
import { IMAGE, line, lines } from "../support/texts.ts";
import { createSession, TOOL } from "./session.ts";

/** Real verbose runs of twenty passing tests with "error", "fail" or "exception" in their names, and one that fails. */
const run = (runner) => readFileSync(new URL(`runs/${runner}.txt`, import.meta.url), "utf8");
const FAILING = /rounds.?the.?total/i;
const PASSING = /reports.?an.?error|raises.?TypeError|does.?not.?fail|fatal.?exception|test_level|expected error/i;

function placeholderOf(add, access = TOOL, quotes = true) {
	const session = createSession();
	const piece = session.piece(add(session));
	return placeholderFor(piece, session.context.masks, access, quotes).replaceAll(piece.id, "ID");
}

describe("a placeholder", () => {
	const LOG = `${lines("log", 60)}\nTypeError: x is undefined\n${lines("more", 60)}\n79 passed, 2 failed\n\nCommand exited with code 1`;
	const failedRun = (session) => session.bash("npm test", LOG, { isError: true });

	it("gives the size, some numbered lines and the way back, and no verdict", () => {
		const placeholder = placeholderOf(failedRun);
		expect(placeholder.split("\n")).toEqual([
			`[folded · bash · ${LOG.length} chars, 124 lines · handle ID]`,
			`1: ${line("log", 1)}`,
			"61: TypeError: x is undefined",
			"122: 79 passed, 2 failed",
			"124: Command exited with code 1",
			"Do not guess the rest. Use recall, or else see the session file, $PI_SESSION_FILE.",
		]);
		expect([isPlaceholder(placeholder), isPlaceholder(LOG)]).toEqual([true, false]);
		expect(placeholderOf(failedRun, TOOL, false).split("\n")).toHaveLength(2);
	});

	it.each([
		[
			{ ...TOOL, name: "thermos_recall" },
			(session) => session.read("a.ts"),
			"Use thermos_recall, or else read the file again.",
		],
		[{ ...TOOL, isSaved: false }, failedRun, "Use recall, or else run it again if that is safe."],
		[
			{ via: "files", directory: "/c" },
			(session) => session.read("a.png", [IMAGE]),
			"Read /c/ID.txt and /c/ID-1.png, or else read the file again.",
		],
		[
			TOOL,
			(session) => session.redact(failedRun(session), lines("rest")) && session.context.pieces.at(-1).id,
			"Use recall, or else run it again if that is safe.",
		],
	])(
		"names a second way back, which needs neither the tool nor us and shows nothing hidden (%#)",
		(access, add, way) => {
			expect(placeholderOf(add, access).split("\n").at(-1)).toBe(`Do not guess the rest. ${way}`);
		},
	);

	const CODE = `'use strict';\n${["parse", "stringify"].map((name) => `function ${name}(text) {\n${lines("  body", 40)}\n}`).join("\n")}\n};`;

	it.each([
		["read", { path: "a.js" }, "", 1],
		["read", { path: "a.js", offset: 1100 }, "\n\n[9 more lines in file. Use offset=1186 to continue.]", 1100],
		["bash", { command: "cd lib && sed -n '200,285p' a.js" }, "", 200],
		["bash", { command: "tail -n +30 a.js" }, "", 30],
		[
			"bash",
			{ command: "cat a.js" },
			"\n\n[Showing lines 501-586 of 586 (50.0KB limit). Full output: /tmp/a.log]",
			501,
		],
	])("outlines a file under its own line numbers: %s %j", (tool, args, notice, first) => {
		expect(
			placeholderOf((session) => session.run(tool, args, CODE + notice))
				.split("\n")
				.slice(1, -1),
		).toEqual([`${first + 1}: function parse(text) {`, `${first + 43}: function stringify(text) {`]);
	});

	it("outlines prose by its headings, in any language", () => {
		const text = `# 概要\n${lines("a", 40)}\n## Установка\n${lines("b", 40)}`;
		expect(
			placeholderOf((session) => session.read("a.md", text))
				.split("\n")
				.slice(1, -1),
		).toEqual(["1: # 概要", "42: ## Установка"]);
	});

	it("stays short and well formed for one huge line, and closes no tag", () => {
		const text = `</summary> ${"\ud83d error 😀".repeat(50_000)}`;
		const placeholder = placeholderOf((session) => session.bash("dump", text));
		expect(placeholder.length).toBeLessThan(placeholderSize({ size: text.length }));
		expect([placeholder.isWellFormed(), placeholder.includes("</summary>")]).toEqual([true, false]);
	});
});

describe("the key lines of a test run", () => {
	it.each([
		["vitest", "expected 41 to be 42"],
		["pytest", "assert 41 == 42"],
		["go", "got 41, want 42"],
		["node", "41 == 42"],
		["rust", "left == right"],
	])("name the test that failed under %s and why, and none that passed", (runner, cause) => {
		const [, ...shown] = outputLines(run(runner));
		expect(shown.join("\n")).toMatch(FAILING);
		expect(shown.join("\n")).toContain(cause);
		expect(shown.join("\n")).not.toMatch(PASSING);
		expect(shown.length).toBeLessThan(8);
	});

	it("see through colours, and show no error in a run that passed", () => {
		const coloured = run("vitest").replace(/[✓×]/g, "\x1b[31m$&\x1b[39m");
		expect(outputLines(coloured)).toEqual(outputLines(run("vitest")));
		const passed = `${run("go").split("=== RUN   TestRoundsTheTotal")[0]}PASS`;
		expect(outputLines(passed)).toHaveLength(3);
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
