/** With no recall of any kind, the only way back is to read a file again. */
import { resolve } from "node:path";
import { getCurrentSystemMessage } from "@earendil-works/pi-ai";
import { fileActionOf, fileText, linesRead } from "./files.ts";
import type { Output } from "./outputs.ts";
import { imagesOf, textOf, type View } from "./view.ts";

/** The text of the file at an absolute path, or undefined when it cannot be read. */
export type ReadFile = (path: string) => string | undefined;

/** Whether the model still has the read tool. A transcript from before Pi recorded tools is taken to have it. */
export function canRead(view: View): boolean {
	const system = getCurrentSystemMessage(
		view.flatMap(({ messages }) => messages.filter(({ role }) => role === "system")),
	);
	return !system || (system.toolsAdded ?? []).some(({ name }) => name === "read");
}

/** Whether the same read would give the same text now. No command qualifies: only running it would tell. */
export function isRereadable({ call, result }: Output, cwd: string, readFile: ReadFile): boolean {
	const action = fileActionOf(call);
	if (action?.kind !== "read" || result.isError || imagesOf(result.content).length > 0) return false;
	const file = readFile(resolve(cwd, action.path));
	if (file === undefined) return false;
	const output = textOf(result.content);
	const { first, toEnd } = linesRead(call, output);
	const rest = file
		.split("\n")
		.slice(first - 1)
		.join("\n");
	return toEnd ? rest === output : `${rest}\n`.startsWith(`${fileText(output)}\n`);
}
