/** Finds and reads what there is to replay: Pi session files and shapes. Only ever reads. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { FileError, readLines, refuse } from "../files/json-lines.ts";
import { firstRecord } from "../files/session-header.ts";
import type { Recording } from "./recording.ts";
import { reduceSession } from "./reduce.ts";
import { parseShape, type Shape } from "./shape.ts";

export interface Source {
	file: string;
	shape: Shape;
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
		const session = reduceSession(header);
		if (!session) throw new NothingToReplay({ file }, "no response to replay");
		const { shape, recording, damage } = session;
		const count = damage.length === 1 ? "1 damaged line" : `${damage.length} damaged lines`;
		return {
			file,
			shape,
			recording,
			skipped: damage[0] && `${damage[0].message}. Skipped ${count}, and read the rest`,
		};
	}
	if (damage) throw damage;
	if (!header) throw new FileError({ file }, "empty");
	if (first.shape === undefined) throw new FileError(header, "neither a Pi session nor a shape");
	return { file, shape: parseShape(header, readLines(file, refuse).drop(1)) };
}

export function readShape(file: string): Shape {
	return readSource(file).shape;
}

export function filesAt(path: string): string[] {
	if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
	const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".jsonl"));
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
