import { truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { MAX_FILE_BYTES } from "../../src/files/json-lines.ts";
import { readLog, readPageData } from "../../src/inspector/index.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { jsonLines, MISS, sessionFile, story } from "./fixtures.ts";

const RECORDS = story();
const LOG = jsonLines(RECORDS);
const fileWith = (text) => join(scratchFolder({ "mön log.jsonl": text }), "mön log.jsonl");

function read(name, files) {
	const folder = scratchFolder(files);
	return readPageData(join(folder, name), join(folder, "log"));
}

describe("readLog", () => {
	it.each([
		["nothing odd", LOG],
		["a byte-order mark", `\uFEFF${LOG}`],
		["CRLF", LOG.replaceAll("\n", "\r\n")],
		["blank lines", `\n${LOG.replaceAll("\n", "\n \n")}`],
		["a torn last line", `${LOG}{"version":1,"ki`],
	])("reads a log with %s", (_, text) => {
		expect(readLog(fileWith(text))).toEqual(RECORDS);
	});

	it.each([
		[`${LOG}{"torn\n${LOG}`, "mön log.jsonl:17: not valid JSON"],
		[`${LOG}{"whole":1,}\n`, ":17: not valid JSON"],
		[jsonLines([RECORDS[0], { ...RECORDS[1], cost: "1" }]), "mön log.jsonl:2: cost must be number"],
		[jsonLines([{ ...RECORDS[0], to: undefined }]), /:1: .*required.* to/],
		[jsonLines([{ ...RECORDS[0], version: 99 }]), /:1: log format 99 is newer than \d+. Update pi-thermos/],
		[`${LOG}{"more":${"[".repeat(9000)}${"]".repeat(9000)}}`, ":17: nested more than 200 levels deep"],
	])("names the file, line and cause (%#)", (text, message) => {
		expect(() => readLog(fileWith(text))).toThrow(message);
	});

	it("refuses a file over the size limit, a folder and a missing file", () => {
		const file = fileWith(LOG);
		truncateSync(file, MAX_FILE_BYTES + 1);
		expect(() => readLog(file)).toThrow("larger than 256 MB");
		expect(() => readLog(scratchFolder())).toThrow("not a regular file");
		expect(() => readLog(`${file}.gone`)).toThrow("no such file");
	});
});

describe("readPageData", () => {
	const rotated = { "log.1": jsonLines(RECORDS.slice(0, 4)), log: jsonLines([...story("two"), ...RECORDS.slice(4)]) };

	it("reads a log together with its rotated part", () => {
		expect(read("log", rotated).records).toHaveLength(32);
	});

	it("names the project of each session whose file it finds, and goes on past one that it cannot read", () => {
		const { projects } = read("thermos/decisions.jsonl", {
			"thermos/decisions.jsonl": jsonLines([...story("one"), ...story("two"), ...story("three")]),
			"sessions/--project--/2026-01-05T09-00-00-000Z_one.jsonl": sessionFile("one"),
			"sessions/--project--/2026-01-05T09-00-00-000Z_two.jsonl": "a,b",
			"sessions/--project--/2026-01-05T09-00-00-000Z_four.jsonl": sessionFile("four"),
		});
		expect(projects).toEqual({ one: "project" });
	});

	it("takes a session's own records from both parts of the log", () => {
		expect(read("s", { ...rotated, s: sessionFile("one") })).toEqual({ title: "s", records: RECORDS, notices: [] });
	});

	it.each([undefined, 2, 3])("shows what a session of format %s has when the log has none of it", (version) => {
		const text = sessionFile("three").replace('"version":3,', version ? `"version":${version},` : "");
		const { records, notices } = read("s", { ...rotated, s: text });
		expect(notices).toEqual([expect.stringContaining("has no decisions of session three")]);
		expect(records).toMatchObject([
			{ kind: "reply", contextTokens: 1000, cost: 0.5, priced: true, model: "anthropic/claude" },
			{ kind: "compaction", contextTokens: 1005, cost: 0.25 },
			{ kind: "reply", contextTokens: 200, cost: 205, priced: false, miss: MISS },
		]);
		expect(JSON.stringify(records)).not.toContain("secret");
	});

	it("takes the timestamps that Pi takes, and names a line with any other", () => {
		const clean = read("s", { s: sessionFile("three") });
		expect(read("s", { s: sessionFile("three").replace(/(?<=\d)T(?=\d)/g, " ") }).records).toEqual(clean.records);
		const { notices } = read("s", { s: sessionFile("three") + jsonLines([{ type: "label", timestamp: "noon" }]) });
		expect(notices.at(-1)).toMatch(/s:\d+: its timestamp is not a time/);
	});

	it("leaves out a line that a killed process tore, and says so", () => {
		const { records, notices } = read("log", { log: `${LOG}{"torn\n${LOG}` });
		expect(records).toHaveLength(32);
		expect(notices).toEqual([expect.stringMatching(/log:17: not valid JSON. Damaged lines left out: 1/)]);
	});

	it("reads on when the first line of the log is the torn one", () => {
		const files = { log: `{"torn\n${LOG}`, s: sessionFile("one") };
		const notices = [expect.stringMatching(/log:1: not valid JSON. Damaged lines left out: 1/)];
		expect([read("log", files), read("s", files)]).toMatchObject(Array(2).fill({ records: RECORDS, notices }));
	});

	it.each([
		["", "f: empty"],
		['{"torn', "f:1: not valid JSON"],
		[sessionFile("one").replace("}", ""), "f:1: not valid JSON"],
		["a,b\n1,2\n", "f:1: not valid JSON"],
		['{"name":"x"}', "f:1: neither a decision log nor a Pi session"],
		[sessionFile("one", 4), "f:1: session format 4 is newer than 3"],
	])("refuses what it cannot show (%#)", (f, message) => {
		expect(() => read("f", { f })).toThrow(message);
	});
});
