import { describe, expect, it } from "vitest";
import { planFolds } from "../../src/context/fold.ts";
import { recall } from "../../src/context/recall.ts";
import { createSession, lines, TOOL } from "./session.ts";

const sectionOf = (summary, tag) => new RegExp(`^<${tag}>\n(.*)\n</${tag}>$`, "ms").exec(summary)?.[1] ?? "";
const NO_WORKING_SET = { workingSetChars: 0, cwd: "/project" };

function started() {
	const session = createSession();
	session.user("Go.");
	session.say("talk ".repeat(20_000));
	return session;
}

function folded({ view, branch }, rules = {}) {
	const scope = { view, branch, access: TOOL, protectedTools: [], keepChars: 0 };
	return planFolds({ ...scope, ...NO_WORKING_SET, ...rules }).map(({ targetId }) => targetId);
}

describe("instructions", () => {
	it("stay whole through folds and summaries, however they arrived", () => {
		const session = started();
		session.read("/skills/deploy/SKILL.md", lines("deploy"));
		session.bash("cat web/AGENTS.md", lines("rules"));
		session.run("ask_user_question", { question: "Which database?" }, "User selected: 2");
		session.user(`<skill name="review" location="/s/SKILL.md">\n${lines("review", 200)}\n</skill>\n\nthe parser`);
		session.user("Next.");
		const other = session.read("README.md");
		session.chat(400);
		expect(folded(session)).toEqual([other]);

		session.compact(NO_WORKING_SET);
		session.say("talk ".repeat(1000));
		const { summary } = session.compact(NO_WORKING_SET);
		const kept = sectionOf(summary, "standing-instructions");
		for (const text of [lines("deploy"), lines("rules"), lines("review", 200)]) expect(kept).toContain(text);
		expect(kept).toMatch(/Which database\?\s+Answer:\nUser selected: 2/);
		expect(sectionOf(summary, "user-requests")).toContain("/skill:review the parser");
	});

	it("are indexed beyond the cap, answers last of all, and held once when read twice", () => {
		const session = started();
		session.run("question", { question: "Push?" }, "Never");
		const old = session.read("a/SKILL.md", lines("a", 500));
		for (const _ of [1, 2]) session.read("b/SKILL.md", lines("b", 500));
		session.say("Read.");
		expect(folded(session)).toContain(old);
		const kept = sectionOf(session.compact(NO_WORKING_SET).summary, "standing-instructions");
		expect(kept.split(lines("b", 500))).toHaveLength(2);
		expect(kept).toContain("Never");
		expect(kept).toMatch(new RegExp(`No room.*\n\\[${old}\\] read a/SKILL.md$`));
	});
});

describe("pins", () => {
	const PATHS = ["db/schema.sql", "/project/db/.old/seed.sql", "src/a.ts", "docs/my plan.md"];

	it.each([
		[{ pins: ["./db/schema.sql"] }, [0]],
		[{ pins: ["db"] }, [0, 1]],
		[{ protectedPaths: ["*.sql"] }, [0, 1]],
		[{ protectedPaths: ["db/**/*.sql", "src/*.{js,ts}"] }, [0, 1, 2]],
		[{ protectedPaths: ["db/*.sql", "["] }, [0]],
		[{ instructions: "keep db/schema.sql in full, and `a.ts`." }, [0, 2]],
		[{ instructions: "请保留schema.sql和docs/my plan.md" }, [0, 3]],
		[{ instructions: "focus on the **db** and other/a.ts *" }, []],
	])("by %j keep their files through folds and summaries", (rules, expected) => {
		const session = started();
		const ids = PATHS.map((path) => session.read(path));
		session.chat(400);
		const kept = expected.map((at) => ids[at]);
		expect(ids.filter((id) => !folded(session, rules).includes(id))).toEqual(kept);
		expect(session.compact({ ...NO_WORKING_SET, ...rules }).carried).toEqual(kept);
	});

	it("hold a file as it was last written, and any original by its handle", () => {
		const session = started();
		session.read("plan.md", lines("read"));
		for (const name of ["first", "last"]) session.run("write", { path: "plan.md", content: lines(name) }, "Wrote");
		const pins = ["plan.md", session.say(lines("design")), session.bash("bench", lines("before"))];
		session.bash("bench", lines("after"));
		const { summary } = session.compact({ ...NO_WORKING_SET, pins });
		const held = ["read", "first", "last", "design", "before", "after"].filter((name) => summary.includes(lines(name)));
		expect(held).toEqual(["last", "design", "before"]);
	});

	it("are indexed beyond their room, and bring back nothing that another extension edited out", () => {
		const session = started();
		const pins = [session.read("big.ts"), session.bash("env", "SECRET")];
		session.manager.appendContextEdit(pins[1], { content: "hidden" });
		const { summary } = session.compact({ ...NO_WORKING_SET, pins, maxKeptChars: 1000 });
		expect(sectionOf(summary, "pinned-outputs")).toMatch(/No room.*\n\[\w+\] read big\.ts$/);
		expect(summary).not.toContain("SECRET");
	});
});

describe("a file's old text", () => {
	const files = { "/project/same.ts": lines("same.ts"), "/project/sed.ts": "new", "/project/b/cat.ts": "new" };
	const disk = { cwd: "/project", readFile: (path) => files[path] };

	it("is marked in the working set and by recall when the file itself differs or is gone", async () => {
		const session = started();
		const ids = [
			session.read("same.ts"),
			session.read("sed.ts"),
			session.read("gone.ts"),
			session.bash("cd b && cat cat.ts"),
		];
		const { summary } = session.compact(disk);
		const { content } = await recall(session.branch, { handles: ids }, disk);
		const marks = [false, true, true, true];
		expect(ids.map((id) => new RegExp(`\\[${id}\\].*OUTDATED`).test(summary))).toEqual(marks);
		expect(content.map(({ text }) => text.split("\n")[0].includes("OUTDATED"))).toEqual(marks);
		const found = await recall(session.branch, { grep: "sed.ts has", limit: 200 }, disk);
		expect(found.content[0].text).toMatch(/read sed\.ts · OUTDATED/);
	});

	it("is named in the summary when it stays among the kept messages", () => {
		const session = started();
		for (const path of ["same.ts", "sed.ts"]) session.read(path);
		const { summary } = session.compact({ ...disk, keepChars: 8000 });
		expect(sectionOf(summary, "changed-files")).toMatch(/^read sed\.ts \(OUTDATED[^\n]*$/);
	});
});

describe("the work done", () => {
	it("lists changes by handles that hold their text, and how each test or build last ended", async () => {
		const session = started();
		const failed = { isError: true };
		session.bash("npm test", "3 passed");
		const build = session.bash("CI=1 npx tsc --noEmit", "");
		session.bash("cat test/a.test.ts && git commit -m 'npm test'", "Done");
		session.run("write", { path: "a.ts", content: "first text" }, "Wrote");
		session.edit("a.ts");
		session.edit("b.ts", failed);
		const test = session.bash("npm test 2>&1 | tail", "× adds\n1 failed\n\nCommand exited with code 1", failed);
		const rows = sectionOf(session.compact().summary, "work-done").split("\n");
		expect(rows).toEqual([
			`[${build}] CI=1 npx tsc --noEmit · exit 0 · before later edits`,
			expect.stringMatching(/^\[\w+\.1\] edit a\.ts \(earlier: \w+\.1\)$/),
			`[${test}] npm test · exit 1 · × adds`,
		]);
		const { content } = await recall(session.branch, { handles: rows[1].match(/\w+\.1/g) });
		expect(content.map(({ text }) => /newText|first text/.exec(text)[0])).toEqual(["newText", "first text"]);
	});

	it("leaves out a failure that the kept messages have run again", () => {
		const session = started();
		session.bash("pytest", "1 failed", { isError: true });
		session.say(lines("mending"));
		session.bash("pytest", lines("passing"));
		expect(session.compact({ keepChars: 4000 }).summary).not.toContain("<work-done>");
	});
});
