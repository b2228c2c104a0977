/** The text that stands for a folded result. It depends on nothing that changes, so its bytes never do. */
import { type Access, wayBack } from "./access.ts";
import { labelOf } from "./calls.ts";
import type { Output } from "./outputs.ts";
import { escapeTags } from "./sections.ts";
import { countLines, countNewlines, lineEnd, lineStart, oneLine, plural } from "./text.ts";
import { imagesOf, textOf } from "./view.ts";

const OURS = /^\[folded · [^\n]* · handle [\w-]+\]\n/;
const ZIP = /^\[folded by pi-zip · [^\n]*\bhandle (\w+)\]/;

/** Pi's shell tools end a failed command's output with this. */
const EXIT_CODE = /Command exited with code (-?\d+)\s*$/;
const TEST_COUNT = /\b\d{1,9} (?:tests? )?(?:pass|fail)(?:ed|ing|ures?)?\b|^(?:# |ℹ )(?:pass|fail) \d/gim;
const ERROR = /error\b|exception\b|\b(?:fail(?:ed|ure)?|fatal|panic(?:ked)?|traceback)\b/gi;

/** The first errors are the cause and the last counts are the outcome. Each line is read again with every request. */
const ERROR_LINES = 3;
const COUNT_LINES = 2;
const LINE_CHARS = 120;

/** Whether a text is a placeholder of ours or of pi-zip. */
export function isPlaceholder(text: string): boolean {
	return OURS.test(text) || ZIP.test(text);
}

export function zipHandleIn(text: string): string | undefined {
	return ZIP.exec(text)?.[1];
}

export function placeholderFor({ id, call, result }: Output, access: Access): string {
	const text = textOf(result.content);
	const images = imagesOf(result.content);
	const size = [plural(text.length, "char"), plural(countLines(text), "line")];
	if (images.length > 0) size.push(plural(images.length, "image"));
	const isShell = call.name === "bash" || call.name === "powershell";
	const code = isShell ? (result.isError ? EXIT_CODE.exec(text)?.[1] : "0") : undefined;
	const status = code ? `exit ${code}` : result.isError ? "failed" : "ok";
	return [
		`[folded · ${labelOf(call)} · ${status} · ${size.join(", ")} · handle ${id}]`,
		// In a file, "error" is only a word.
		...keyLines(text, call.name !== "read").map((line) => escapeTags(line)),
		`Do not guess the rest. ${wayBack(access, id, text, images)}`,
	].join("\n");
}

/** The first and last lines and, in a report, errors and test counts, with their numbers. */
function keyLines(text: string, isReport: boolean): string[] {
	const first = text.search(/\S/);
	if (first < 0) return [];
	const starts = [lineStart(text, first), lineStart(text, text.trimEnd().length - 1)];
	if (isReport) {
		starts.push(...linesMatching(text, ERROR).take(ERROR_LINES));
		starts.push(...[...linesMatching(text, TEST_COUNT)].slice(-COUNT_LINES));
	}
	return [...new Set(starts)]
		.sort((a, b) => a - b)
		.map(
			(start) =>
				`${countNewlines(text, 0, start) + 1}: ${oneLine(text.slice(start, lineEnd(text, start)), LINE_CHARS)}`,
		);
}

function* linesMatching(text: string, pattern: RegExp): Generator<number> {
	const scanner = new RegExp(pattern);
	for (let match = scanner.exec(text); match; match = scanner.exec(text)) {
		yield lineStart(text, match.index);
		scanner.lastIndex = lineEnd(text, match.index) + 1;
	}
}
