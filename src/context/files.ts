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
