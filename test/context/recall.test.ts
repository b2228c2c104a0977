import * as fc from "fast-check";
import { RE2JS } from "re2js";
import { describe, expect, it } from "vitest";
import { compilerFor } from "../../src/context/pattern.ts";
import { recall } from "../../src/context/recall.ts";
import { awkwardText, bodyOf, createSession, IMAGE, line, lines, recallWhole } from "./session.ts";

const textOf = async (session, args) => (await recall(session.branch, args)).content.map(({ text }) => text).join("\n");

describe("recall by handle", () => {
	it("returns any result or message exactly, page by page, after a fold and a compaction", async () => {
		await fc.assert(
			fc.asyncProperty(awkwardText, fc.integer({ min: 1, max: 80 }), async (text, limit) => {
				const session = createSession();
				const handles = [session.user(text), session.say(text), session.bash("run", text)];
				session.manager.appendContextEdit(handles[2], { content: "folded" });
				session.compact();
				for (const handle of handles) {
					const pages = await recallWhole(session.branch, { handle, limit });
					expect(pages.join("")).toBe(text);
					expect(pages.flatMap((page) => [...page])).toEqual([...text]);
				}
			}),
		);
	});

	it("returns an empty output and one line of 5 MB", async () => {
		const session = createSession();
		for (const text of ["", "é😀x".repeat(1_250_000)]) {
			const handle = session.bash("run", text);
			expect((await recallWhole(session.branch, { handle })).join("") === text).toBe(true);
		}
	});

	it("returns a range of lines with their own line ends, and says what it showed", async () => {
		const session = createSession();
		const handle = session.bash("run", "one\r\ntwo\r\nthree\nfour\n");
		const ranged = async (range) => (await recallWhole(session.branch, { handle, range, limit: 4 })).join("");
		expect(await Promise.all(["2-3", "3-", "1", "4-99", "9"].map(ranged))).toEqual([
			"two\r\nthree\n",
			"three\nfour\n",
			"one\r\n",
			"four\n",
			"",
		]);
		const { details } = await recall(session.branch, { handle, range: "2-3" });
		expect(details.items).toEqual([{ handle, label: "bash run", lines: 2, totalLines: 4, whole: false }]);
	});

	it("reaches a call's arguments and images", async () => {
		const session = createSession();
		const call = session.call("write", { path: "a.ts", content: 'say("hi")\n\tdone\n', modes: [1, {}] });
		const shot = session.result("write", [IMAGE]);
		const [block] = (await recall(session.branch, { handle: `${call}.1` })).content;
		expect(bodyOf(block)).toBe('path: a.ts\ncontent:\nsay("hi")\n\tdone\n\nmodes.0: 1\nmodes.1: {}');
		expect((await recall(session.branch, { handle: `[${shot}]` })).content[1]).toEqual(IMAGE);
	});

	it("shares the limit between handles, and names those that it does not know", async () => {
		const session = createSession();
		const handles = [session.bash("long", "x".repeat(500)), session.bash("short", "tiny"), "nope"];
		const { content, details } = await recall(session.branch, { handles, limit: 104 });
		expect(content.slice(0, 2).map(bodyOf)).toEqual(["x".repeat(100), "tiny"]);
		expect(content[2].text).toContain('"nope"');
		expect(details.more).toBe(true);
	});

	it("resolves the handles in pi-zip's placeholders", async () => {
		const session = createSession();
		const content = "[folded by pi-zip · bash ls · 10-11 02:31 · 8 chars, 1 lines · handle k3f9a0x1qz]\nkey lines";
		session.manager.appendContextEdit(session.bash("ls", "original"), { content });
		expect(await recallWhole(session.branch, { handle: "k3f9a0x1qz" })).toEqual(["original"]);
	});

	it("stays on the branch", async () => {
		const session = createSession();
		const start = session.user("Go.");
		const handle = session.bash("abandoned");
		session.manager.branch(start);
		await expect(recall(session.branch, { handle })).rejects.toThrow("search with grep");
	});

	it.each([
		[{}, "Give a handle"],
		[{ handle: "", handles: [], grep: "" }, "Give a handle"],
		[{ grep: "a", range: "9-2" }, 'like "120-240"'],
		[{ grep: "a", range: "0" }, "counted from 1"],
		[{ grep: "a", offset: -1 }, "offset must be"],
		[{ grep: "a", limit: 1.5 }, "limit must be"],
		[{ grep: "a".repeat(501) }, "the limit is 500"],
		[{ handles: Array.from({ length: 21 }, (_, n) => `h${n}`) }, "at most 20"],
	])("explains bad arguments (%#)", async (args, message) => {
		await expect(recall([], args)).rejects.toThrow(message);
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
		expect((await textOf(session, { grep: "ne+dle$" })).split("\n")).toEqual([
			"[3 matching lines]",
			`[${call}.1] call to write a b needle`,
			"3: b needle",
			`[${output}] bash ls`,
			"2: needle",
			`[${user}] user message`,
			"1: find the Needle",
		]);
	});

	it("pages through the matches in a range of one output", async () => {
		const session = createSession();
		const handle = session.bash("log");
		const args = { handle, grep: "number", range: "11-20", limit: 250 };
		expect(await textOf(session, args)).toMatch(/^\[5 matching lines · more with offset=5\]\n.*\n11: /);
		expect(await textOf(session, { ...args, offset: 9 })).toBe(
			`[1 matching line]\n[${handle}] bash log\n20: ${line("log", 20)}`,
		);
	});

	it("searches an invalid pattern literally, and says so", async () => {
		const session = createSession();
		session.bash("run", "call(a\n(x)\\1");
		expect(await textOf(session, { grep: "call(a" })).toMatch(/searched literally[\s\S]*1: call\(a/);
		expect(await textOf(session, { grep: "(x)\\1" })).toMatch(/searched literally[\s\S]*2: /);
	});

	it("shows the place of a match in a very long line", async () => {
		const session = createSession();
		const text = `${"hay ".repeat(50_000)}needle-42 ${"hay ".repeat(1000)}`;
		session.bash("dump", text);
		const [, offset, part] = /1 \(part, at offset=(\d+)\): (.*)/.exec(await textOf(session, { grep: "needle-\\d+" }));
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
			{ numRuns: 1000 },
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

	it.each(["ECONNREFUSED", "(econn|etimed)\\w+ :\\d+", "\\s:\\d{3}"])(
		"searches 50 MB for %s to the end",
		async (grep) => {
			const session = createSession();
			session.bash("oldest", "ECONNREFUSED :443");
			const output = lines("some ordinary output", 1000);
			for (let n = 0; n < 50e6 / output.length; n++) session.bash(`run ${n}`, output);
			expect(await textOf(session, { grep })).toMatch(/^\[1 matching line\]/);
		},
	);

	it.each(["(a+)+$", "(a?){900}a[ab]{900}[cd]"])("answers %s on a 5 MB line within a second of work", async (grep) => {
		const session = createSession();
		const noise = Array.from({ length: 50_000 }, (_, n) => "ab"[Math.floor(Math.abs(Math.sin(n)) * 1e6) % 2]).join("");
		session.bash("dump", `${noise.repeat(100)}!`);
		const start = performance.now();
		const answer = await textOf(session, { grep });
		// Beyond the second is leeway for a busy machine.
		expect(performance.now() - start).toBeLessThan(2000);
		expect(answer).toMatch(grep.includes("900") ? /^\[0 matching lines · stopped early/ : /^\[0 matching lines/);
	});
});
