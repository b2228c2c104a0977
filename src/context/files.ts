/** What Pi's own tools did to which file. */
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type { Call } from "./calls.ts";

export interface FileAction {
	kind: "read" | "edit" | "write";
	path: string;
}

/** The notice that Pi's read tool puts after a part of a file. */
const CONTINUATION = /\n\n\[[^\n]* Use offset=\d+ to continue\.\]$/;
/** A command that prints one file or a stretch of it, and nothing else. */
const PRINTS_FILE =
	/^(?:cd ([\w@~./-]+) *&& *)?(?:cat|(?:head|tail)(?: -n ?\+?\d+| -\d+)?|sed -n ["']?\d+,(?:\d+|\$)p["']?) +(["']?)([\w@~./][\w@./-]*)\2$/;

/** The line at which such a command starts. */
const STARTS_AT = /\b(?:sed -n ["']?(\d+),|tail -n ?\+(\d+))/;
/** Pi's shell tool keeps only the end of a long output. */
const ONLY_THE_END = /\n\[Showing lines (\d+)-\d+ of \d+[^\n]*\]$/;

export function absolutePath(path: string, cwd: string): string {
	return resolve(cwd, path.replace(/^~(?=[\\/])/, homedir));
}

export function fileActionOf({ name, arguments: { path } }: Call): FileAction | undefined {
	const isFileTool = name === "read" || name === "edit" || name === "write";
	return isFileTool && typeof path === "string" && path !== "" ? { kind: name, path } : undefined;
}

/** The file whose text is all that a call returns. */
export function fileShownBy(call: Call): string | undefined {
	const action = fileActionOf(call);
	if (action) return action.kind === "read" ? action.path : undefined;
	const { command } = call.arguments;
	if (call.name !== "bash" || typeof command !== "string") return undefined;
	const [, folder, , file] = PRINTS_FILE.exec(command.trim()) ?? [];
	return file && folder && !/^[~/]/.test(file) ? `${folder}/${file}` : file;
}

/** A write, or a read that asks for no part. */
export function isWholeFile({ name, arguments: { offset, limit } }: Call): boolean {
	return name === "write" || (name === "read" && !(Number(offset) > 1) && !limit);
}

/** What a call did to files, with the calls that a script made inside it. */
export function fileActionsOf(call: Call, result: ToolResultMessage): FileAction[] {
	const nested = (result.nestedCalls?.calls ?? []).filter(({ status }) => status !== "error");
	const calls = nested.map(({ name, arguments: args }): Call => ({ name, arguments: args ?? {} }));
	return (result.isError ? calls : [call, ...calls]).flatMap((done) => fileActionOf(done) ?? []);
}

/** The text of a read without Pi's notice. */
export function fileText(output: string): string {
	return output.replace(CONTINUATION, "");
}

/** The number that the file gives to the first line of a result, where that is known. Otherwise 1. */
export function firstLineOf(call: Call | undefined, output: string): number {
	if (!call || !fileShownBy(call)) return 1;
	const isRead = call.name === "read";
	const [, sed, tail] = STARTS_AT.exec(String(call.arguments.command)) ?? [];
	const asked = Number(isRead ? call.arguments.offset : (sed ?? tail));
	const cutOff = isRead ? 0 : Number(ONLY_THE_END.exec(output.slice(-1000))?.[1] ?? 1) - 1;
	return (Number.isInteger(asked) && asked > 1 ? asked : 1) + cutOff;
}
