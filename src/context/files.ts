/** What Pi's read, edit and write tools did to which file. */
import { posix } from "node:path";
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type { Call } from "./calls.ts";
import { countLines } from "./text.ts";

export interface FileAction {
	kind: "read" | "edit" | "write";
	path: string;
}

/** The notice that Pi's read tool puts after a part of a file. */
const CONTINUATION = /\n\n\[[^\n]* Use offset=\d+ to continue\.\]$/;

export function fileActionOf({ name, arguments: { path } }: Call): FileAction | undefined {
	const isFileTool = name === "read" || name === "edit" || name === "write";
	return isFileTool && typeof path === "string" && path !== "" ? { kind: name, path } : undefined;
}

/** A command that prints one file or a stretch of it, and nothing else. */
const PRINTS_FILE =
	/^(?:cd ([\w@~./-]+) *&& *)?(cat|(?:head|tail)(?: -n ?\+?\d+| -\d+)?|sed -n ["']?\d+,(?:\d+|\$)p["']?) +(["']?)([\w@~./][\w@./-]*)\3$/;

/** The file whose text is all that a call returns. */
export function fileShownBy(call: Call): { path: string; by: "read" | "cat" | "excerpt" } | undefined {
	const action = fileActionOf(call);
	if (action) return action.kind === "read" ? { path: action.path, by: "read" } : undefined;
	const { command } = call.arguments;
	if (call.name !== "bash" || typeof command !== "string") return undefined;
	const [, folder, program, , file] = PRINTS_FILE.exec(command.trim()) ?? [];
	if (!file) return undefined;
	return {
		path: folder && !/^[~/]/.test(file) ? `${folder}/${file}` : file,
		by: program === "cat" ? "cat" : "excerpt",
	};
}

/** What a call did to files, with the calls that a script made inside it. */
export function fileActionsOf(call: Call, result: ToolResultMessage): FileAction[] {
	const nested = (result.nestedCalls?.calls ?? []).filter(({ status }) => status !== "error");
	const calls = nested.map(({ name, arguments: args }): Call => ({ name, arguments: args ?? {} }));
	return (result.isError ? calls : [call, ...calls]).flatMap((done) => fileActionOf(done) ?? []);
}

export function normalizePath(path: string): string {
	return posix.normalize(path.replaceAll("\\", "/").replace(/^@/, "").replace(/^~\//, ""));
}

/** Models name one file by relative and absolute paths, so of two normalized paths one may be the end of the other. */
export function isSameFile(a: string, b: string): boolean {
	const endsIn = (absolute: string, relative: string): boolean =>
		/^(?:[a-z]:)?\//i.test(absolute) && absolute.endsWith(`/${relative.replace(/^(?:\.\.\/)+/, "")}`);
	return a === b || endsIn(a, b) || endsIn(b, a);
}

/** The text of a read without Pi's notice. */
export function fileText(output: string): string {
	return output.replace(CONTINUATION, "");
}

/** The lines that a read showed, from 1. */
export interface LinesRead {
	first: number;
	last: number;
	toEnd: boolean;
}

export function linesRead(call: Call, output: string): LinesRead {
	const { offset, limit } = call.arguments;
	const text = fileText(output);
	const first = typeof offset === "number" ? Math.max(1, offset) : 1;
	return { first, last: first + countLines(text) - 1, toEnd: limit === undefined && text.length === output.length };
}
