/** What a command's output says at a glance: how it ended, what failed and why. */
import { stripVTControlCharacters } from "node:util";
import type { Output } from "./outputs.ts";
import { escapeTags } from "./sections.ts";
import { bothEnds, withoutMiddle } from "./text.ts";
import { textOf } from "./view.ts";

/** Pi's shell tools end a failed command's output with this. */
const EXIT_CODE = /Command exited with code (-?\d+)\s*$/;

// A test's name can hold any word, so only the place where a runner writes its verdict counts.
const PASSED =
	/^(?:[✓✔√↓○﹣▶]|ok\b|PASS(?:ED)?\b|SKIPPED\b|XFAIL\b|--- (?:PASS|SKIP)|=== [A-Z]+ |# Subtest|\(pass\)|\[gw\d+\].* PASSED )|(?: (?:PASSED|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[ *\d+%\])?| \.\.\. (?:ok|ignored|skipped.*))$/;
const FAILED =
	/^(?:[×✗✕✖✘●] (?!failing tests:|Console$)|FAIL(?:ED)?:?\s+\S|--- FAIL|not ok\b|\(fail\)|ERROR \S+\.py\b|\[gw\d+\].* (?:FAILED|ERROR) )|(?: (?:FAILED|ERROR) +\[ *\d+%\]|::.* (?:FAILED|ERROR)| \.\.\. (?:FAIL|FAILED|ERROR))$/;
const CAUSE = /^(?:E {2,}\S|→ |[\w.]*(?:Error|Exception)\b[^:]{0,30}:|panic:|assertion\b)/;
/** Go's tests write what went wrong, and whatever else they log, in this one form. */
const GO_LOG = /^\S+_test\.go:\d+: /;
const ERROR = /error\b|exception\b|\b(?:fail(?:ed|ure)?|fatal|panic(?:ked)?|traceback)\b/i;
const TEST_COUNT = /\b\d{1,9} (?:tests? )?(?:pass|fail)(?:ed|ing|ures?)?\b|^(?:# |ℹ )(?:pass|fail) \d/i;

/** The first failures are the cause and the last counts are the outcome. Each line is read again with every request. */
const FAILURE_LINES = 3;
const COUNT_LINES = 2;
const LINE_CHARS = 120;
/** A verdict stands at one end of its line. This bounds the work on a line of megabytes. */
const SCANNED_CHARS = 400;

interface Line {
	number: number;
	text: string;
}

export function isShell({ name }: Output["call"]): boolean {
	return name === "bash" || name === "powershell";
}

/** "exit 1", or for a tool that is no shell "ok" or "failed". */
export function statusOf({ call, result }: Output): string {
	const code = result.isError ? EXIT_CODE.exec(textOf(result.content))?.[1] : "0";
	if (isShell(call) && code) return `exit ${code}`;
	return result.isError ? "failed" : "ok";
}

/** The first and last lines and, in a report, the failures and test counts, with their numbers. */
export function keyLines(text: string, isReport: boolean): string[] {
	const lines = linesOf(text);
	const chosen = [...lines.slice(0, 1), ...lines.slice(-1)];
	if (isReport) chosen.push(...troubleIn(lines), ...countsIn(lines));
	return [...new Set(chosen)].sort((a, b) => a.number - b.number).map((line) => `${line.number}: ${shown(line)}`);
}

/** The one line that says most: the first failed test, else the last count, else the first error of a failed run. */
export function outcomeLine({ result }: Output): string | undefined {
	const lines = linesOf(textOf(result.content));
	const line = lines.find(isFailure) ?? countsIn(lines).at(-1) ?? (result.isError ? troubleIn(lines)[0] : undefined);
	return line && shown(line);
}

function linesOf(text: string): Line[] {
	return text
		.split("\n")
		.map((line, index) => ({
			number: index + 1,
			text: stripVTControlCharacters(withoutMiddle(line, SCANNED_CHARS)).trim(),
		}))
		.filter((line) => line.text !== "");
}

function shown({ text }: Line): string {
	return escapeTags(bothEnds(text, LINE_CHARS));
}

function isFailure({ text }: Line): boolean {
	return FAILED.test(text) && !PASSED.test(text);
}

/** The tests that failed, with the cause of the first. Where none did, the first errors. */
function troubleIn(lines: readonly Line[]): Line[] {
	const first = lines.findIndex(isFailure);
	if (first < 0) {
		return lines
			.filter(({ text }) => ERROR.test(text) && !PASSED.test(text) && !GO_LOG.test(text))
			.slice(0, FAILURE_LINES);
	}
	// Go logs before the verdict when it is verbose, and after it when not.
	const logged = [lines[first - 1], lines[first + 1]].find((line) => line && GO_LOG.test(line.text));
	const cause = logged ?? lines.slice(first).find(({ text }) => CAUSE.test(text));
	const failures = new Map(lines.filter(isFailure).map((line) => [line.text, line]));
	return [...failures.values().take(FAILURE_LINES), ...(cause ? [cause] : [])];
}

function countsIn(lines: readonly Line[]): Line[] {
	return lines.filter(({ text }) => TEST_COUNT.test(text) && !PASSED.test(text)).slice(-COUNT_LINES);
}
