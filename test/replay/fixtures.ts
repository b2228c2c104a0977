import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder, with a space and an accent in its name, that lasts as long as the test. */
export function scratchFolder(files: Record<string, string> = {}) {
	const folder = mkdtempSync(join(tmpdir(), "thermos tést "));
	onTestFinished(() => rmSync(folder, { recursive: true }));
	for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
	return folder;
}

export const jsonLines = (values) => `${values.map((value) => JSON.stringify(value)).join("\n")}\n`;

export const shapeFile = ({ events, ...header }) => jsonLines([{ shape: 1, ...header }, ...events]);
