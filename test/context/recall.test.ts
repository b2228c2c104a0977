import * as fc from "fast-check";
import { RE2JS } from "re2js";
import { describe, expect, it } from "vitest";
import { tidied } from "../../src/context/recall/arguments.ts";
import { compilerFor } from "../../src/context/recall/pattern.ts";
import { awkwardText, bodyOf, IMAGE, line, lines } from "../support/texts.ts";
import { createSession, recallWhole } from "./session.ts";

describe("recall by handle", () => {
	it("returns any result or message exactly, page by page, after a fold and a compaction", async () => {
		await fc.assert(
			fc.asyncProperty(awkwardText, fc.integer({ min: 1, max: 80 }), async (text, limit) => {
				const session = createSession();
				const handles = [session.user(text), session.say(text), session.bash("run", text)];
				session.fold(handles[2]);
				session.summarize({ stays: [] });
				for (const handle of handles) {
					const pages = await recallWhole(session, { handle, limit });
					expect(pages.join("")).toBe(text);
					expect(pages.flatMap((page) => [...page])).toEqual([...text]);
				}
			}),
			{ seed: 1, examples: [["", 1]] },
		);
	});

	it("fits the room that is left, in any script, and says how to go on", async () => {
		const session = createSession();
		const text = "日本語の行です。\n".repeat(300);
		const handle = session.bash("run", text);
		const pages = await recallWhole(session, { handle }, { room: 1000 });
		expect(pages.join("")).toBe(text);
		expect(Math.max(...pages.map((page) => Buffer.byteLength(page)))).toBe(1000);
		expect(Buffer.byteLength(await session.answerText({ grep: "日本" }, { room: 1000 }))).toBeLessThan(1100);
	});

	it.each([
		["read", { path: "a.ts", offset: 1100 }],
		["bash", { command: "sed -n 1100,1199p a.ts" }],
	])("numbers a file's lines as the file does: %s", async (tool, args) => {
		const session = createSession();
		const handle = session.run(tool, args, lines("a"));
		expect(await session.answerText({ handle, range: "1105" })).toMatch(
			/lines 1105-1105, of lines 1100-1199.*\n.* number 6;\n$/,
		);
		expect(await session.answerText({ handle, grep: "number 51;" })).toContain(`1150: ${line("a", 51)}`);
		expect(await session.answerText({ handle, range: "1-50" })).toContain("nothing there, of lines 1100-1199");
	});

	it("leads from a reply to its calls and results, and gives a ! command with its exit code", async () => {
		const session = createSession();
		const result = session.bash("ls", "a.ts");
		const { exchange } = session.piece(result);
		expect(await session.answerText({ handle: exchange })).toContain(
			`[${exchange}.1] call to bash ls\n[${result}] result of bash ls`,
		);
		const handle = session.shell("npm test", "1 failed", { exitCode: 1 });
		expect(await session.answerText({ handle })).toBe(`[${handle} · ! npm test · 1 line, 8 chars]\n1 failed`);
		expect(await recallWhole(session, { handle: `${handle}.1` })).toEqual(["command: npm test\nexitCode: 1"]);
		expect(await session.answerText({ grep: "npm test" })).toContain(`[${handle}.1] call to ! npm test`);
	});

	it("says that a file has changed only when it is told so", async () => {
		const session = createSession();
		const handles = [session.read("same.ts"), session.read("changed.ts")];
		const around = { hasChanged: ({ id }) => id === handles[1] };
		const { content } = await session.answer({ handles }, around);
		expect(content.map(({ text }) => text.includes("OUTDATED"))).toEqual([false, true]);
		expect((await session.answerText({ grep: "number 1;" }, around)).match(/\S+ · OUTDATED/g)).toEqual([
			"changed.ts · OUTDATED",
		]);
	});

	it("returns a range of lines with their own line ends, and says what it showed", async () => {
		const session = createSession();
		const handle = session.bash("run", "one\r\ntwo\r\nthree\nfour\n");
		const ranged = async (range) => (await recallWhole(session, { handle, range, limit: 4 })).join("");
		expect(await Promise.all(["2-3", "3-", "1", "4-99", "9"].map(ranged))).toEqual([
			"two\r\nthree\n",
			"three\nfour\n",
			"one\r\n",
			"four\n",
			"",
		]);
		const { details } = await session.answer({ handle, range: "2-3" });
		expect(details.items).toEqual([{ handle, label: "bash run", lines: 2, totalLines: 4, whole: false }]);
	});

	it("reaches a call's arguments and images", async () => {
		const session = createSession();
		const call = session.call("write", { path: "a.ts", content: 'say("hi")\n\tdone\n', modes: [1, {}] });
		const shot = session.result("write", [IMAGE]);
		const [block] = (await session.answer({ handle: `${call}.1` })).content;
		expect(bodyOf(block)).toBe('path: a.ts\ncontent:\nsay("hi")\n\tdone\n\nmodes.0: 1\nmodes.1: {}');
		expect((await session.answer({ handle: `[${shot}]` })).content[1]).toEqual(IMAGE);
	});

	it("shares the limit between handles, and names those that it does not know", async () => {
		const session = createSession();
		const handles = [session.bash("long", "x".repeat(500)), session.bash("short", "tiny"), "nope"];
		const { content, details } = await session.answer({ handles, limit: 104 });
		expect(content.slice(0, 2).map(bodyOf)).toEqual(["x".repeat(100), "tiny"]);
		expect(content[2].text).toContain('"nope"');
		expect(details.more).toBe(true);
	});

	it("resolves the handles in pi-zip's placeholders", async () => {
		const session = createSession();
		const content = "[folded by pi-zip · bash ls · 10-11 02:31 · 8 chars, 1 lines · handle k3f9a0x1qz]\nkey lines";
		session.manager.appendContextEdit(session.bash("ls", "original"), { content });
		expect(await recallWhole(session, { handle: "k3f9a0x1qz" })).toEqual(["original"]);
	});

	it.each([
		[(a, b) => ({ handles: JSON.stringify([a, b]) }), "one\ntwo|other"],
		[(a, b) => ({ handle: `${a}, ${b}` }), "one\ntwo|other"],
		[(a, b) => ({ handle: [a], handles: [{ handle: b }] }), "one\ntwo|other"],
		[(a) => ({ id: `handle ${a}]` }), "one\ntwo"],
		[(a) => ({ handle: a, handles: null, grep: "null", range: "", offset: null, limit: 0 }), "one\ntwo"],
		[(a) => ({ handle: a, handles: "[null]", offset: "4", limit: "2" }), "tw"],
		[() => ({ handle: "call" }), "other"],
		...["2", 2, [2, 9], "[2, 9]", "L2-L9", "lines 2 to 9", "2:", "2-end", { start: 2, end: 9 }].map((range) => [
			(a) => ({ handle: a, range }),
			"two",
		]),
		...["all", "0-"].map((lines) => [(a) => ({ handle: a, lines }), "one\ntwo"]),
	])("takes arguments as models send them (%#)", async (argsOf, wanted) => {
		const session = createSession();
		const { content } = await session.answer(argsOf(session.bash("a", "one\ntwo"), session.bash("b", "other")));
		expect(content.map(bodyOf).join("|")).toBe(wanted);
	});

	it("takes a handle of digits as a number, and a pattern under another name or as a list", () => {
		expect(tidied({ handle: 1234567, query: ["a", "b"] })).toEqual({ handles: ["01234567"], grep: "a|b" });
	});

	it.each([
		[{}, "Give a handle"],
		[{ handle: "nope" }, "search with grep"],
		[{ handle: "", handles: [], grep: "" }, "Give a handle"],
		[{ grep: "a", range: "9-2" }, 'like "120-240"'],
		[{ grep: "a", range: "0" }, "counted from 1"],
		[{ grep: "a", offset: -1 }, "offset must be"],
		[{ grep: "a", limit: 1.5 }, "limit must be"],
		[{ grep: "a".repeat(501) }, "the limit is 500"],
		[{ handles: Array.from({ length: 21 }, (_, n) => `h${n}`) }, "at most 20"],
	])("explains bad arguments (%#)", async (args, message) => {
		await expect(createSession().answer(args)).rejects.toThrow(message);
	});
});

describe("recall by grep", () => {
	it("searches everything newest first, but not thinking, private commands or its own answers", async () => {
		const session = createSession();
		const user = session.user("find the Needle");
		const output = session.bash("ls", "hay\r\nneedle\r\nhay");
		session.say([{ type: "thinking", thinking: "needle" }]);
		session.manager.appendMessage({ role: "bashExecution", command: "x", output: "needle", excludeFromContext: true });
		await session.recall({ grep: "needle" });
		const call = session.call("write", { content: "a\nb needle" });
		expect((await session.answerText({ grep: "ne+dle$" })).split("\n")).toEqual([
			"[3 matching lines]",
			`[${call}.1] call to write a b needle`,
			"1- content:",
			"2- a",
			"3: b needle",
			`[${output}] bash ls`,
			"1- hay",
			"2: needle",
			"3- hay",
			`[${user}] user message`,
			"1: find the Needle",
		]);
	});

	it("pages through the matches in a range of one output", async () => {
		const session = createSession();
		const args = { handle: session.bash("log"), grep: "number", range: "11-20", limit: 600 };
		const numbersIn = (text) => text.match(/^\d+(?=: )/gm).map(Number);
		const first = await session.answerText(args);
		const [, offset] = /more with offset=(\d+)/.exec(first);
		const rest = await session.answerText({ ...args, offset, limit: 0 });
		expect([...numbersIn(first), ...numbersIn(rest)]).toEqual([11, 12, 13, 14, 15, 16, 17, 18, 19, 20]);
	});

	it("shows a text once that was read several times", async () => {
		const session = createSession();
		const newest = [1, 2, 3].map(() => session.read("a.ts")).at(-1);
		const rows = (await session.answerText({ grep: "number 50;" })).split("\n");
		expect(rows.filter((row) => row.startsWith("["))).toEqual([
			"[1 matching line · 2 repeats of them left out]",
			`[${newest}] read a.ts`,
		]);
	});

	it("finds a picture that came without words", async () => {
		const session = createSession();
		const handle = session.user([IMAGE]);
		for (const grep of ["image", "picture", "png"]) expect(await session.answerText({ grep })).toContain(`[${handle}]`);
	});

	it("says which syntax it takes when nothing matches", async () => {
		expect(await createSession().answerText({ grep: "a\\|b" })).toMatch(/^\[0 matching lines · .*RE2/);
	});

	it("searches an invalid pattern literally, and says so", async () => {
		const session = createSession();
		session.bash("run", "call(a\n(x)\\1");
		expect(await session.answerText({ grep: "call(a" })).toMatch(/searched literally[\s\S]*1: call\(a/);
		expect(await session.answerText({ grep: "(x)\\1" })).toMatch(/searched literally[\s\S]*2: /);
	});

	it("shows the place of a match in a very long line", async () => {
		const session = createSession();
		const text = `${"hay ".repeat(50_000)}needle-42 ${"hay ".repeat(1000)}`;
		session.bash("dump", text);
		const [, offset, part] = /1 \(part, at offset=(\d+)\): (.*)/.exec(
			await session.answerText({ grep: "needle-\\d+" }),
		);
		expect(part).toContain("needle-42");
		expect(text.startsWith(part, Number(offset))).toBe(true);
	});

	it("never skips a line that the pattern matches", async () => {
		const atoms = [
			...String.raw`a B ab k é 𐐀 - ] . \d \w \s \b \- \| \ [ab] [a-z] [^a] [^] [ ^ $`.split(" "),
			..."( ( (?: ) ) (a|B) (?-i) | | ? * + {2} {0,1} {1,}".split(" "),
		];
		const pattern = fc.string({ unit: fc.constantFrom(...atoms), minLength: 1, maxLength: 7 });
		const texts = fc.array(fc.string({ unit: fc.constantFrom(..."abAB1 -|]É𐐨\u212a"), maxLength: 6 }), {
			minLength: 20,
		});
		await fc.assert(
			fc.asyncProperty(pattern, texts, async (grep, candidates) => {
				const { clue, test, invalid } = (await compilerFor(grep))();
				fc.pre(!invalid);
				const reference = RE2JS.compile(grep, RE2JS.CASE_INSENSITIVE);
				const found = candidates.filter((text) => (!clue || text.search(clue) >= 0) && test(text));
				expect(found).toEqual(candidates.filter((text) => reference.test(text)));
			}),
			{ seed: 1, numRuns: 500 },
		);
	});

	it.each([
		["(refused|timeout) at \\d+", "refused|timeout"],
		['(?:warning)?: "[^"]*?" (a|the (größe|weight))', ': "'],
		["(?:a|b)(größe|the (weight|height))+", "größe|weight|height"],
		["^.*\\d{2,}-[a-f]\\s|x+y", "\\d\\d-[a-f]|xy"],
	])("finds what %s needs, which is what makes it fast", async (grep, clue) => {
		expect((await compilerFor(grep))().clue.source).toBe(clue);
	});
});
