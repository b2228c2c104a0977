import { appendFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ChangedFiles } from "../../src/extension/changed-files.ts";
import { createSession } from "../context/session.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { lines } from "../support/texts.ts";

const TEXT = lines("file");
const START = lines("file", 20);
const NAME = "@scope/größe.ts";

const CHANGES = {
	nothing: () => {},
	"the same text": (path) => writeFileSync(path, TEXT),
	"a new text": (path) => writeFileSync(path, "New"),
	"a new end": (path) => appendFileSync(path, "\nMore"),
	removal: (path) => rmSync(path),
};

function setUp(name = NAME, content = TEXT) {
	const cwd = scratchFolder({ [name]: content });
	const [session, files] = [createSession(), new ChangedFiles(cwd)];
	const look = (tool, args, output) => {
		const handle = session.run(tool, args, output);
		files.noteNew(session.context);
		return session.piece(handle);
	};
	return { session, files, look, path: join(cwd, name) };
}

describe("a file is said to have changed", () => {
	it.each([
		["a read", "read", { path: NAME }, TEXT, ["a new text", "a new end", "removal"]],
		[
			"a read of a part",
			"read",
			{ path: NAME, limit: 20 },
			`${START}\n\n[80 more lines in file. Use offset=21 to continue.]`,
			["a new text", "removal"],
		],
		["head after cd", "bash", { command: "cd @scope && head -n 20 a.ts" }, START, ["a new text", "removal"]],
		["a read on another machine", "read", { path: NAME }, lines("remote"), []],
		["a read that numbers its lines", "read", { path: NAME }, TEXT.replace(/^/gm, "1:"), []],
		["a search", "bash", { command: "grep file @scope/a.ts" }, TEXT, []],
		["an old commit's copy", "bash", { command: "git show v1:@scope/a.ts" }, TEXT, []],
	])("only if it matched then and differs now: %s", (_, tool, args, output, expected) => {
		const found = Object.keys(CHANGES).filter((change) => {
			const { files, look, path } = setUp(tool === "read" ? NAME : "@scope/a.ts");
			const piece = look(tool, args, output);
			CHANGES[change](path);
			return files.hasChanged(piece);
		});
		expect(found).toEqual(expected);
	});

	it("also where the shell has dropped its carriage returns", () => {
		const { files, look, path } = setUp("a.bat", TEXT.replaceAll("\n", "\r\n"));
		const piece = look("bash", { command: "cat a.bat" }, TEXT);
		expect(files.hasChanged(piece)).toBe(false);
		writeFileSync(path, "New");
		expect(files.hasChanged(piece)).toBe(true);
	});

	it("without reading all of a huge one", () => {
		const { files, look, path } = setUp("rows.csv");
		// Sparse, and larger than a string or a buffer can be read at once.
		truncateSync(path, 2 ** 32);
		const piece = look("bash", { command: "head -n 20 rows.csv" }, START);
		expect(files.hasChanged(piece)).toBe(false);
		writeFileSync(path, "New");
		expect(files.hasChanged(piece)).toBe(true);
	});

	it("in a summary only if the model has not changed it itself", () => {
		const { session, files, look, path } = setUp();
		const { id } = look("read", { path: NAME }, TEXT);
		writeFileSync(path, "New");
		expect(files.inView(session.context)).toEqual([id]);
		session.edit(NAME);
		expect(files.inView(session.context)).toEqual([]);
	});
});
