import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder, with a space and an accent in its name, that lasts as long as the test. */
export function scratchFolder(files: Record<string, string | Buffer> = {}) {
	const folder = mkdtempSync(join(tmpdir(), "thermos tést "));
	onTestFinished(() => rmSync(folder, { recursive: true }));
	for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
	return folder;
}

export const jsonLines = (values) => `${values.map((value) => JSON.stringify(value)).join("\n")}\n`;

export const shapeFile = ({ events, ...header }) => jsonLines([{ shape: 1, ...header }, ...events]);

/** A session file's entries: `turns` prompts a minute apart, each with 8,000 characters and a short answer. */
export function sessionEntries(turns: number, header = {}, response = {}) {
	const messages = Array.from({ length: turns }, (_, turn) => [
		{ role: "user", content: "Go on. ".repeat(1143) },
		{
			role: "assistant",
			provider: "anthropic",
			model: "claude-opus-5-5",
			content: [{ type: "text", text: "Done." }],
			usage: { input: 5000 + 2000 * turn, output: 50, cacheRead: 0, cacheWrite: 0 },
			...response,
		},
	]).flat();
	const entries = messages.map((message, index) => ({
		type: "message",
		id: `e${index}`,
		parentId: index > 0 ? `e${index - 1}` : null,
		timestamp: new Date(index * 30_000 + 1000).toISOString(),
		message: { ...message, timestamp: index * 30_000 },
	}));
	return [{ type: "session", version: 3, id: "s", ...header }, ...entries];
}
