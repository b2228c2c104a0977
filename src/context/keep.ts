/** What stays word for word whatever it costs: what the user pinned, and instructions that came as tool results. */
import { basename, matchesGlob, relative, sep } from "node:path";
import { absolutePath } from "./disk.ts";
import { fileActionOf, fileShownBy, linesRead } from "./files.ts";
import type { Output } from "./outputs.ts";
import { stalenessAgainst } from "./staleness.ts";
import { textOf } from "./view.ts";

export interface KeepRules {
	cwd: string;
	/** Handles, and paths of files or folders. */
	pins?: readonly string[];
	/** Globs. One without a slash matches a file's name in any folder. */
	protectedPaths?: readonly string[];
	/** What the user asked of this summary, or of every one. The files that it names are kept like pins. */
	instructions?: string;
}

/** A skill of the 500 lines that its format advises at most, with some answers beside it. */
export const INSTRUCTION_CHARS = 24_000;

/** Skills, and the files of rules that Pi itself loads from the working directory but not from the folders below it. */
const INSTRUCTION_FILE = /(?:^|[\\/])(?:SKILL|AGENTS|CLAUDE|skills[\\/][^\\/]+)\.md$/;
const SKILL_TOOL = /^(?:(?:load|use|read|get|invoke|activate)[_-]?)?skill$/i;
const QUESTION_TOOL =
	/^(?:ask|questions?|questionnaire|interview|clarify)$|(?:^|[_-])ask[_-]?(?:user|human|followup|questions?)|user[_-]?(?:input|question|answer)/i;

const PATH_WORD = /[\w@~.*/\\-]+/g;

export function isAnswer({ call }: Output): boolean {
	return QUESTION_TOOL.test(call.name);
}

/** The user's answers, then skills and rules, each newest first. */
export function instructionsIn(outputs: readonly Output[]): Output[] {
	const isRules = ({ call }: Output): boolean =>
		SKILL_TOOL.test(call.name) || INSTRUCTION_FILE.test(fileShownBy(call)?.path ?? "");
	const answers = outputs.filter((output) => isAnswer(output) && !output.result.isError);
	return [...answers.reverse(), ...current(outputs.filter(isRules), outputs).reverse()];
}

/** The pinned results, and the latest reads or write of each pinned file, newest first. */
export function pinnedIn(outputs: readonly Output[], rules: KeepRules): Output[] {
	const { cwd, pins = [], protectedPaths = [], instructions } = rules;
	if (pins.length + protectedPaths.length === 0 && !instructions) return [];
	const pathOf = ({ call }: Output): string | undefined => {
		const path = call.name === "write" ? fileActionOf(call)?.path : fileShownBy(call)?.path;
		return path && absolutePath(path, cwd);
	};
	const byFile = Map.groupBy(outputs, pathOf);
	const ofFiles = [...byFile].flatMap(([path, group]) => {
		if (!path || !isPinnedFile(path, rules)) return [];
		// A write holds the text until the file is written or read whole again.
		const newest = group.findLast((output) => !output.result.isError && holdsWholeFile(output));
		return group.filter((output) => output.call.name !== "write" || output === newest);
	});
	const byHandle = outputs.filter(({ id }) => pins.includes(id));
	return [...new Set([...byHandle, ...current(ofFiles, outputs)])].sort((a, b) => b.index - a.index);
}

function holdsWholeFile({ call, result }: Output): boolean {
	if (call.name !== "read") return call.name === "write";
	const { first, toEnd } = linesRead(call, textOf(result.content));
	return first === 1 && toEnd;
}

/** Those that succeeded, and that nothing later has taken the place of. */
function current(some: readonly Output[], all: readonly Output[]): Output[] {
	if (some.length === 0) return [];
	const stalenessOf = stalenessAgainst(all);
	return some.filter((output) => !output.result.isError && !stalenessOf(output).superseded);
}

function isPinnedFile(path: string, { cwd, pins = [], protectedPaths = [], instructions = "" }: KeepRules): boolean {
	const isAt = (place: string): boolean => `${path}${sep}`.startsWith(`${absolutePath(place, cwd)}${sep}`);
	const matches = (glob: string): boolean => isAt(glob) || matchesPath(path, glob, cwd);
	const isNamed = (word: string): boolean => {
		// A bare word may be prose, so it names a file but no folder.
		if (word.includes("*") || /\w\/$/.test(word)) return matches(word);
		return path === absolutePath(word, cwd) || path.replaceAll(sep, "/").endsWith(`/${word}`);
	};
	const words = (instructions.match(PATH_WORD) ?? []).map((word) => word.replace(/\.+$/, ""));
	const local = relative(cwd, path);
	const isSpelledOut = local.replace(PATH_WORD, "") !== "" && instructions.includes(local);
	return (
		pins.some(isAt) ||
		protectedPaths.some(matches) ||
		words.filter((word) => /\w/.test(word)).some(isNamed) ||
		isSpelledOut
	);
}

/** Both are taken from the project's folder, whose own path may hold `[` or `(`. */
function matchesPath(path: string, glob: string, cwd: string): boolean {
	// Node's wildcards pass over names that start with a dot.
	const undotted = (text: string): string => text.replace(/(?<=^|[\\/])\.(?=[^.\\/])/g, "\u2024");
	const local = (text: string): string => undotted(relative(cwd, absolutePath(text, cwd)));
	return glob.includes("/")
		? matchesGlob(local(path), local(glob))
		: matchesGlob(undotted(basename(path)), undotted(glob));
}
