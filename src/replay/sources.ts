/** Finds and reads what there is to replay: Pi session files and shapes. Only ever reads. */
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { FileError, readLines, refuse } from "../files/json-lines.ts";
import { firstRecord } from "../files/session-header.ts";
import type { Recording } from "./recording.ts";
import type { Session } from "./session.ts";
import { readSession } from "./session-file.ts";
import { parseShape } from "./shape.ts";

export interface Source {
	file: string;
	/** What a reader knows it by. */
	title: string;
	session: Session;
	/** Only from a session file. */
	recording?: Recording;
	/** Says which lines could not be read, if any. */
	skipped?: string;
}

/** Pi was opened and closed, or its only request failed. There is nothing wrong with such a file. */
export class NothingToReplay extends FileError {}

export function readSource(file: string): Source {
	const { first: header, damage } = firstRecord(file);
	const first: { shape?: unknown; type?: unknown } = Object(header?.value);
	if (header && first.type === "session") {
		const read = readSession(header);
		if (!read) throw new NothingToReplay({ file }, "no response to replay");
		const { damage, ...source } = read;
		const count = damage.length === 1 ? "1 damaged line" : `${damage.length} damaged lines`;
		return { file, ...source, skipped: damage[0] && `${damage[0].message}. Skipped ${count}, and read the rest` };
	}
	if (damage) throw damage;
	if (!header) throw new FileError({ file }, "empty");
	if (first.shape === undefined) throw new FileError(header, "neither a Pi session nor a shape");
	return { file, title: basename(file), session: parseShape(header, readLines(file, refuse).drop(1)) };
}

export function filesAt(path: string): string[] {
	if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
	const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => /\.jsonl(\.gz)?$/.test(name));
	return names.sort().map((name) => join(path, name));
}

/** What cannot be read becomes a line in `problems`, and the rest is still read. */
export function readSources(paths: string[]): { sources: Source[]; problems: string[] } {
	const problems: string[] = [];
	const attempt = <T>(path: string, read: () => T[]): T[] => {
		try {
			return read();
		} catch (error) {
			problems.push(error instanceof FileError ? error.message : `${path}: ${(error as Error).message}`);
			return [];
		}
	};
	const files = new Set(paths.flatMap((path) => attempt(path, () => filesAt(path))));
	const sources = [...files].flatMap((file) => attempt(file, () => [readSource(file)]));
	return { sources, problems };
}
