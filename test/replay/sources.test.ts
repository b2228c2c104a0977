import { appendFileSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { generateShape } from "../../bench/generate.ts";
import { MAX_FILE_BYTES } from "../../src/files/json-lines.ts";
import { scriptOf } from "../../src/replay/session.ts";
import { readSource, readSources } from "../../src/replay/sources.ts";
import { jsonLines, scratchFolder, shapeFile } from "./fixtures.ts";

const LINE = "export const limit = readLimit(options);";
const usage = { input: 1002, output: 20, cacheRead: 0, cacheWrite: 0 };
const text = (value) => [{ type: "text", text: value }];
const assistant = (content) => ({ role: "assistant", provider: "anthropic", model: "claude-opus-4-5", usage, content });
const read = (id) => [
	assistant([{ type: "toolCall", id, name: "read", arguments: { path: "a.ts" } }]),
	{ role: "toolResult", toolCallId: id, toolName: "read", isError: false, content: text(`// a\n  ${LINE}\n`) },
];
const MESSAGES = [
	{ role: "user", content: "Fix this" },
	...read("first"),
	...read("second"),
	assistant(text(`I found:\n${LINE}`)),
	{ role: "custom", customType: "reminder", content: "Hurry", display: true },
	assistant(text(LINE)),
];

function entries(version) {
	const header = { type: "session", version: version > 1 ? version : undefined, id: "s", cwd: "/" };
	const rest = MESSAGES.map((message, index) => ({
		type: "message",
		timestamp: new Date(index * 1000).toISOString(),
		...(version > 1 && { id: `e${index}`, parentId: index > 0 ? `e${index - 1}` : null }),
		message: {
			...message,
			timestamp: index * 1000,
			...(version < 3 && message.role === "custom" && { role: "hookMessage" }),
		},
	}));
	return [header, ...rest];
}

const CLEAN = jsonLines(entries(3));
const sourceOf = (content) => readSource(join(scratchFolder({ "s.jsonl": content }), "s.jsonl"));
const played = (content) => scriptOf(sourceOf(content).session);
const replies = ({ steps }) => steps.map(({ text, actions }) => actions[0]?.call.name ?? text);
const withMessages = (change) =>
	jsonLines(entries(3).map((entry) => (entry.message ? { ...entry, message: change(entry.message) } : entry)));
const withLine3 = (line) => CLEAN.split("\n").with(2, line).join("\n");
const withEntry3 = (changes) => withLine3(JSON.stringify({ ...entries(3)[2], ...changes }));

describe("reading a session file", () => {
	it("gives its own text, its base and each reply's needs", () => {
		const needs = [{ step: 1, action: 0, part: "result", quotes: [LINE] }];
		const actions = [{ call: { name: "read", arguments: { path: "a.ts" } }, result: { text: `// a\n  ${LINE}\n` } }];
		expect(played(CLEAN)).toMatchObject({
			baseTokens: 1000,
			steps: [
				{ inputs: [{ kind: "user", text: "Fix this" }], actions, needs: [], toolMs: 2000 },
				{ inputs: [], actions, needs: [] },
				{ text: `I found:\n${LINE}`, needs },
				{ inputs: [{ kind: "note", text: "Hurry" }], text: LINE, needs, pauseMs: 2000 },
			],
		});
	});

	it("plays what it first read, though Pi has since appended to the file", () => {
		const { file, session } = sourceOf(CLEAN);
		appendFileSync(file, jsonLines([{ ...entries(3).at(-1), id: "other", parentId: "e0" }]));
		expect(scriptOf(session)).toEqual(played(CLEAN));
	});

	it("finds and reads a gzipped one", () => {
		const { sources } = readSources([scratchFolder({ "s.jsonl.gz": gzipSync(CLEAN) })]);
		expect(scriptOf(sources[0].session)).toEqual(played(CLEAN));
	});

	it("calls it by the user's name for it, or by its project and day", () => {
		const named = { type: "session_info", id: "n", parentId: "e7", timestamp: 9000, name: "The parser" };
		expect(sourceOf(CLEAN + jsonLines([named])).title).toBe("The parser");
		expect(sourceOf(CLEAN.replace('"cwd":"/"', '"cwd":"/home/me/shop/"')).title).toMatch(/^shop, \d+ \w+ 19\d\d/);
	});

	it.each([
		["version 1", jsonLines(entries(1))],
		["version 2", jsonLines(entries(2))],
		["a byte-order mark", `\uFEFF${CLEAN}`],
		["CRLF", CLEAN.replaceAll("\n", "\r\n")],
		["blank lines", `\n${CLEAN.replaceAll("\n", "\n \n")}`],
		["a title above the header", `{"type":"title","v":1,"title":"Mine"}\n${CLEAN}`],
		["a header that a scrubber broke", CLEAN.replace('"cwd":"/"', '"cwd":[REDACTED]')],
		["a fork's own role", CLEAN.replace('"role":"custom"', '"role":"developer"')],
		["a fork's own entry", CLEAN + jsonLines([{ type: "mode_change", id: "x", parentId: "e7", timestamp: 9000 }])],
		["usage without cache counts", CLEAN.replaceAll(',"cacheRead":0,"cacheWrite":0', "")],
		["a torn last line", `${CLEAN}{"type":"mess`],
		["a torn line that Pi carried on below", withLine3(`{"type":"mess\n${JSON.stringify(entries(3)[2])}`)],
	])("gives the same for %s, and leaves the file alone", (_, content) => {
		const file = join(scratchFolder({ "s.jsonl": content }), "s.jsonl");
		expect(scriptOf(readSource(file).session)).toEqual(played(CLEAN));
		expect(readFileSync(file, "utf8")).toBe(content);
	});

	it("follows the active branch", () => {
		const jump = { ...entries(3).at(-1), id: "other", parentId: "e0" };
		expect(replies(played(CLEAN + jsonLines([jump])))).toEqual([LINE]);
	});

	it.each([
		["s.jsonl:3: not valid JSON", withLine3("{")],
		["s.jsonl:3: not valid JSON", jsonLines(entries(1)).split("\n").with(2, "{").join("\n")],
		["s.jsonl:3: not valid JSON", CLEAN.replace('"path":"a.ts"', '"path":[REDACTED]"')],
		["s.jsonl:3: its parent is not an earlier entry", CLEAN.split("\n").toSpliced(2, 1).join("\n")],
		["s.jsonl:3: the line must be object", withLine3("7")],
		["s.jsonl:3: not valid JSON", withLine3("\0\0\0x")],
		["s.jsonl:3: not a valid session entry", withEntry3({ message: { role: "assistant", content: [null] } })],
		["s.jsonl:3: not a valid session entry: it holds a message", withEntry3({ type: "Message " })],
		["s.jsonl:3: not a valid session entry: its message's timestamp", withEntry3({ timestamp: "2026-01-05" })],
	])("says %s, and keeps what is before and after", (message, content) => {
		const { session, skipped } = sourceOf(content);
		expect(skipped).toMatch(new RegExp(`${message}.*Skipped 1 damaged line`));
		expect(replies(scriptOf(session))).toEqual(replies(played(CLEAN)).slice(1));
		expect(scriptOf(session).steps[0].inputs).toMatchObject([{ text: "Fix this" }]);
	});

	it("stays on the active branch when the line that starts it is broken", () => {
		const broken = '{"type":"message","id":"x","parentId":"e0","message":[REDACTED]}\n';
		const next = jsonLines([{ ...entries(3).at(-1), id: "y", parentId: "x" }]);
		expect(replies(played(CLEAN + broken + next))).toEqual([LINE]);
	});

	it("estimates the responses of a server that reports no usage", () => {
		const { steps } = played(withMessages((message) => ({ ...message, usage: undefined })));
		expect(steps.at(-1).outputTokens).toBe(Math.ceil(LINE.length / 3.2));
	});

	it.each([
		["s.jsonl:3: nested more than", withLine3("[".repeat(5000) + "]".repeat(5000))],
		["s.jsonl:1: session format 4 is newer than 3", jsonLines(entries(4))],
		["s.jsonl:1: neither a Pi session nor a shape", "null\n"],
		["s.jsonl: no response to replay", jsonLines(entries(3).slice(0, 2))],
		["s.jsonl: empty", ""],
	])("says %s", (message, content) => {
		expect(() => sourceOf(content)).toThrow(message);
	});
});

describe("reading a folder", () => {
	it("reports each bad file and reads the rest", () => {
		const shape = generateShape(1, 1);
		const bad = shapeFile({ ...shape, events: [{ kind: "user", t: 0, chars: -1 }] });
		const folder = scratchFolder({ "a.jsonl": bad, "b.jsonl": shapeFile(shape), "c.jsonl": "", "notes.txt": "" });
		truncateSync(join(folder, "c.jsonl"), MAX_FILE_BYTES + 1);
		const { sources, problems } = readSources([folder, join(folder, "gone")]);
		expect(sources).toEqual([{ file: join(folder, "b.jsonl"), title: "b.jsonl", session: shape }]);
		expect(problems).toEqual(
			["a.jsonl:2: chars", "c.jsonl: larger than", "gone: no such file"].map((part) => expect.stringContaining(part)),
		);
	});
});
