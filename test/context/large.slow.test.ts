import { describe, expect, it } from "vitest";
import { lines } from "../support/texts.ts";
import { createSession, recallWhole } from "./session.ts";

describe("a branch of 50,000 entries", () => {
	it("is read and summarized without work for each pair of them", () => {
		const session = createSession();
		const handles = Array.from({ length: 25_000 }, (_, n) => session.read(`src/${n % 900}/index.ts`, lines(`${n}`, 1)));
		const start = process.threadCpuUsage();
		expect(session.summarize()).toContain(handles.at(-1));
		expect(process.threadCpuUsage(start).user / 1000).toBeLessThan(5000);
	});
});

describe("recall", () => {
	it("returns one line of 5 MB", async () => {
		const session = createSession();
		const text = "é😀x".repeat(1_250_000);
		expect((await recallWhole(session, { handle: session.bash("run", text) })).join("") === text).toBe(true);
	});

	it.each(["ECONNREFUSED", "(econn|etimed)\\w+ :\\d+", "\\s:\\d{3}"])(
		"searches 50 MB for %s to the end",
		async (grep) => {
			const session = createSession();
			session.bash("oldest", "ECONNREFUSED :443");
			const output = lines("some ordinary output", 1000);
			for (let n = 0; n < 50e6 / output.length; n++) session.bash(`run ${n}`, output);
			expect(await session.answerText({ grep })).toMatch(/^\[1 matching line\]/);
		},
	);

	it.each(["(a+)+$", "(a?){900}a[ab]{900}[cd]"])("answers %s on a 5 MB line without holding up Pi", async (grep) => {
		const session = createSession();
		const noise = Array.from({ length: 50_000 }, (_, n) => "ab"[Math.floor(Math.abs(Math.sin(n)) * 1e6) % 2]).join("");
		session.bash("dump", `${noise.repeat(100)}!`);
		const start = process.threadCpuUsage();
		const answer = await session.answerText({ grep });
		expect(process.threadCpuUsage(start).user / 1000).toBeLessThan(1500);
		expect(answer).toMatch(grep.includes("900") ? /^\[0 matching lines · stopped early/ : /^\[0 matching lines/);
	});
});
