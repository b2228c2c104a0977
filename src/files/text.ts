/** Reads a file that a user brings, within a limit. */
import { readFileSync, statSync } from "node:fs";

export const MEGABYTE = 1024 * 1024;

/** UTF-8, without a byte-order mark. An error gives the cause, and leaves it to the caller to name the file. */
export function readText(file: string, maxBytes: number): string {
	const stats = statSync(file, { throwIfNoEntry: false });
	// A pipe or a device may never end.
	if (!stats?.isFile()) throw new Error(stats ? "not a regular file" : "no such file");
	if (stats.size > maxBytes) throw new Error(`larger than ${maxBytes / MEGABYTE} MB`);
	return new TextDecoder().decode(readFileSync(file));
}
