/** Whether a file still holds what a result showed of it. Shell commands and editors change files unseen. */
import { homedir } from "node:os";
import { resolve } from "node:path";
import { getCurrentSystemMessage } from "@earendil-works/pi-ai";
import { fileShownBy, fileText, linesRead } from "./files.ts";
import type { Output } from "./outputs.ts";
import { imagesOf, textOf, type View } from "./view.ts";

/** The text of the file at an absolute path, or undefined when it cannot be read. */
export type ReadFile = (path: string) => string | undefined;

export interface Disk {
	cwd: string;
	/** Without it, only the changes that Pi's own tools made are known. */
	readFile?: ReadFile;
}

export type FileState = "same" | "changed" | "gone";

const WARNINGS = {
	same: undefined,
	changed: "OUTDATED: the file changed after this",
	gone: "OUTDATED: the file was not found",
};

/** Pi's notices that a result is not the file's text as it stands. */
const SHORTENED = /^\[Line \d+ is .* exceeds |\n\[Showing [^\n]*Full output: [^\n]*\]\s*$/;

/** As Pi's tools take a path. */
export function absolutePath(path: string, cwd: string): string {
	return resolve(cwd, path.replace(/^@/, "").replace(/^~(?=[\\/])/, homedir));
}

/** Undefined when the result is not the text of one file, or files cannot be read. */
export function fileStateOf(output: Pick<Output, "call" | "result">, { cwd, readFile }: Disk): FileState | undefined {
	const { call, result } = output;
	const shown = fileShownBy(call);
	if (!readFile || !shown || result.isError || imagesOf(result.content).length > 0) return undefined;
	const text = textOf(result.content);
	if (SHORTENED.test(text)) return undefined;
	const file = readFile(absolutePath(shown.path, cwd));
	if (file === undefined) return "gone";
	if (shown.by === "read") return isSameRead(output, text, file) ? "same" : "changed";
	// Pi's shell tool drops carriage returns.
	const [now, then] = [file, text].map((side) => side.replaceAll("\r", "").trim()) as [string, string];
	return (shown.by === "cat" ? now === then : now.includes(then)) ? "same" : "changed";
}

function isSameRead({ call }: Pick<Output, "call">, text: string, file: string): boolean {
	const { first, toEnd } = linesRead(call, text);
	const rest = file
		.split("\n")
		.slice(first - 1)
		.join("\n");
	return toEnd ? rest === text : `${rest}\n`.startsWith(`${fileText(text)}\n`);
}

/** What to tell the model beside a result. The file has the last word; where it has none, later calls decide. */
export function warningFor(
	output: Pick<Output, "call" | "result"> & { outdated?: boolean },
	disk: Disk,
): string | undefined {
	return WARNINGS[fileStateOf(output, disk) ?? (output.outdated ? "changed" : "same")];
}

/** Whether the model still has the read tool. A transcript from before Pi recorded tools is taken to have it. */
export function canRead(view: View): boolean {
	const system = getCurrentSystemMessage(
		view.flatMap(({ messages }) => messages.filter(({ role }) => role === "system")),
	);
	return !system || (system.toolsAdded ?? []).some(({ name }) => name === "read");
}

/** Whether the same read would give the same text now. With no recall of any kind, that is the only way back. */
export function isRereadable(output: Output, disk: Disk): boolean {
	return output.call.name === "read" && fileStateOf(output, disk) === "same";
}
