/** The readers behind `replay` and `inspect`, in one process whose heap is a tenth of a gigabyte. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";
import { MEGABYTE } from "../../src/files/text.ts";
import { jsonLines, scratchFolder } from "../replay/fixtures.ts";

const READ_EACH = `
	const { readSource } = await import("./src/replay/sources.ts");
	const { readPageData } = await import("./src/inspector/read-file.ts");
	const readers = [(file) => readSource(file).recording.requests, (file) => readPageData(file, "no log").records];
	const attempt = (read, file) => { try { return read(file).length; } catch (error) { return error.message; } };
	console.log(JSON.stringify(process.argv.slice(1).map((file) => readers.map((read) => attempt(read, file)))));`;

const HEADER = jsonLines([{ type: "session", version: 3, id: "s" }]);
const filled = (text, megabytes) => text.repeat((megabytes * MEGABYTE) / text.length);

function screenshots(count) {
	const usage = { input: 1000, output: 5, cacheRead: 0, cacheWrite: 0, cost: { total: 0.1 } };
	const messages = [
		{ role: "user", content: [{ type: "image", data: filled("A", 1) }] },
		{ role: "assistant", content: [{ type: "text", text: "Seen" }], usage },
	];
	const entry = (index) => ({
		id: `e${index}`,
		parentId: index ? `e${index - 1}` : null,
		message: messages[index % 2],
	});
	const timestamp = new Date(0).toISOString();
	return jsonLines(Array.from({ length: 2 * count }, (_, index) => ({ type: "message", timestamp, ...entry(index) })));
}

it("refuses files of nothing with a cause, and reads a session as large as the heap", () => {
	const cases = [
		[filled("\n", 25), /: empty$/],
		[filled("{}\n", 12), /:1: neither a/],
		[HEADER + filled("{}\n", 12), /More than 10000 lines cannot be read/],
		[HEADER + filled("x\n", 12), /More than 10000 lines cannot be read/],
		[`${HEADER}[${filled("{},", 12)}{}]\n`, /:2: more than 1000000 values in one line/],
	];
	const files = [...cases.map(([text]) => text), HEADER + screenshots(100)];
	const folder = scratchFolder({ ...files });
	const args = ["--max-old-space-size=100", "--input-type=module", "-e", READ_EACH];
	const printed = execFileSync(process.execPath, [...args, ...files.map((_, index) => join(folder, `${index}`))]);
	expect(JSON.parse(printed)).toEqual([
		...cases.map(([, cause]) => Array(2).fill(expect.stringMatching(cause))),
		[100, 100],
	]);
});
