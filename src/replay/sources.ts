/** Finds and reads what there is to replay: Pi session files and shapes. Only ever reads. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { FileError, readLines } from "../files/json-lines.ts";
import { reduceSession } from "./reduce.ts";
import { parseShape, type Shape } from "./shape.ts";

export interface Source {
	file: string;
	shape: Shape;
}

export function readShape(file: string): Shape {
	const damage: FileError[] = [];
	const [header, ...lines] = readLines(file, (problem) => damage.push(problem));
	const first: { shape?: unknown; type?: unknown } = Object(header?.value);
	if (header && first.type === "session") return reduceSession(header, lines, damage);
	if (damage[0]) throw damage[0];
	if (!header) throw new FileError({ file }, "empty");
	if (first.shape === undefined) throw new FileError(header, "neither a Pi session nor a shape");
	return parseShape(header, lines);
}

function filesAt(path: string): string[] {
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
	const sources = [...files].flatMap((file) => attempt(file, () => [{ file, shape: readShape(file) }]));
	return { sources, problems };
}
