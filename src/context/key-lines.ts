/** The few lines of a text that its placeholder quotes. They are chosen by their look, and nothing is said of them. */
import { stripVTControlCharacters } from "node:util";
import { escapeTags } from "./summary/sections.ts";
import { bothEnds, withoutMiddle } from "./text.ts";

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
const LAST_LINES = 2;
const LINE_CHARS = 120;
/** A verdict stands at one end of its line. This bounds the work on a line of megabytes. */
const SCANNED_CHARS = 400;

const HEADING = /^#{1,6} \S/;
/** How the common languages begin a function, a type or a test, or name a function that they assign. */
const DECLARATION =
	/^(?:(?:export|default|pub(?:\(\w+\))?|async|public|private|protected|internal|static|abstract|final|declare) )*(?:(?:function\*?|class|def|fn|func|fun|interface|type|struct|enum|impl|trait|module|namespace|object)[ <]|(?:describe|it|test)\(|(?:(?:const|let|var) )?[\w$.]+(?::[^=]{1,60})? = (?:async )?(?:function\b|\(.*=>|\w+ =>)|const [\w$]+(?::[^=]{1,60})? = [[{]$|(?!if|for|while|switch|catch|else|return|\})[\w#][\w:<>*&, ]{0,60}\([^;]*\)[^;=]{0,60}\{$)/;
/** An outline takes about a twentieth of its file, up to a screenful. */
const OUTLINE = { charsEach: 1000, most: 20, lineChars: 70 };

interface Line {
	number: number;
	/** How far it is indented. */
	depth: number;
	text: string;
}

/** The first line and the last ones, with the failures and test counts between. */
export function outputLines(text: string): string[] {
	const lines = linesOf(text);
	return numbered([...lines.slice(0, 1), ...troubleIn(lines), ...countsIn(lines), ...lines.slice(-LAST_LINES)], 1);
}

/** A file's headings or outermost declarations, under the file's own line numbers. */
export function outlineLines(text: string, firstLine: number, isProse: boolean): string[] {
	const lines = linesOf(text);
	const declared = lines.filter(({ text }) => (isProse ? HEADING : DECLARATION).test(text));
	const candidates = declared.length > 0 ? declared : lines.filter(({ text }) => /\p{L}/u.test(text));
	const most = Math.min(OUTLINE.most, Math.ceil(text.length / OUTLINE.charsEach));
	// Deeper levels come in while the outer ones are too few to find one's way by.
	const depths = [...new Set(candidates.map(({ depth }) => depth))].sort((a, b) => a - b);
	const upTo = (limit: number): Line[] => candidates.filter(({ depth }) => depth <= limit);
	const outer = upTo(depths.find((depth) => upTo(depth).length >= most / 2) ?? Infinity);
	const stride = Math.max(outer.length / most, 1);
	const spread = outer.filter((_, index) => Math.floor(index / stride) > Math.floor((index - 1) / stride));
	return numbered(spread, firstLine, OUTLINE.lineChars);
}

function numbered(lines: readonly Line[], firstLine: number, chars = LINE_CHARS): string[] {
	const inOrder = [...new Set(lines)].sort((a, b) => a.number - b.number);
	return inOrder.map(({ number, text }) => `${number + firstLine - 1}: ${escapeTags(bothEnds(text, chars))}`);
}

function linesOf(text: string): Line[] {
	return text
		.split("\n")
		.map((line, index) => ({
			number: index + 1,
			depth: line.length - line.trimStart().length,
			text: stripVTControlCharacters(withoutMiddle(line, SCANNED_CHARS)).trim(),
		}))
		.filter((line) => line.text !== "");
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
