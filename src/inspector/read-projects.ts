/** The log names no project, so each session's is looked up in Pi's own file of it. */
import { globSync } from "node:fs";
import { join, win32 } from "node:path";
import { FileError } from "../files/json-lines.ts";
import { firstRecord } from "../files/session-header.ts";

function projectIn(file: string): string | undefined {
	try {
		const { cwd }: { cwd?: unknown } = Object(firstRecord(file).first?.value);
		// Windows' rules accept either separator.
		return typeof cwd === "string" ? win32.basename(cwd) : undefined;
	} catch (error) {
		// A name is a convenience, and no reason to refuse the log.
		if (error instanceof FileError) return undefined;
		throw error;
	}
}

/** The name of each session's working folder, by session id. Pi names a file `<time>_<id>.jsonl`. */
export function projectsOf(sessions: ReadonlySet<string>, agentDirs: string[]): Record<string, string> {
	const files = [...new Set(agentDirs)].flatMap((cwd) =>
		globSync("sessions/*/*.jsonl", { cwd }).map((file) => join(cwd, file)),
	);
	const named = files.flatMap((file) => {
		const id = /Z_([^/\\]+)\.jsonl$/.exec(file)?.[1];
		const project = id !== undefined && sessions.has(id) && projectIn(file);
		return project ? [[id, project]] : [];
	});
	return Object.fromEntries(named);
}
