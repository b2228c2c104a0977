/** What stays as the task, and what the user has asked to keep. */
import { describe, expect, it } from "vitest";
import { namedIn, pathsAfterKeep, pinnedIn } from "../../src/context/pins.ts";
import { IMAGE, lines } from "../support/texts.ts";
import { createSession, NO_RULES } from "./session.ts";

const times = (count, step) => Array.from({ length: count }, (_, n) => step(n));
const keptOf = (session, options?) =>
	session.weigh(options).flatMap(({ piece, keep }) => (keep === "whole" ? piece.id : []));

/** Each starts a task, and returns the handles of what it consists of. */
const TASKS = {
	"a long prompt": (session) => [session.user(lines("the task", 1500))],
	"a picture without words": (session) => [session.user([IMAGE])],
	"a plan and its yes": (session) => [session.say(lines("the plan", 150)), session.user("Yes.")],
	"a plan and its yes in Japanese": (session) => [session.say("計画です。".repeat(600)), session.user("はい")],
	"a plan that a tool has had approved": (session) => [
		session.run("exit_plan_mode", { plan: lines("plan", 400) }, "Approved."),
	],
	"an answer to a question": (session) => [
		session.run("ask_user", { question: "Which database?" }, "User selected: 2"),
	],
	"a skill that was read": (session) => [session.read("/skills/deploy/SKILL.md"), session.bash("cat web/AGENTS.md")],
	"a skill read beside large files": (session) =>
		session
			.runAll(["read", { path: "a/SKILL.md" }, lines("skill")], ["read", { path: "a.ts" }, lines("a", 1400)])
			.slice(0, 1),
	"a skill that was typed": (session) => [
		session.user(`<skill name="review" location="/s/SKILL.md">\n${lines("review", 400)}\n</skill>`),
		...["Now the lexer.", "Then the docs."].map((words) => session.user(`${words} ${lines("detail")}`)),
	],
	"to-do items added one by one": (session) => {
		const items = ["Rename the column", "Backfill the rows", "Remove the flag"];
		const added = items.map((text, n) => session.run("todo", { action: "add", text }, `Added #${n}: ${text}`));
		const updates = times(150, (n) => session.run("todo", { action: "toggle", id: n }, `Todo #${n} is done`));
		return [...added, updates.at(-1)];
	},
	"a to-do list that is written whole each time": (session) =>
		times(9, (n) => session.run("update_plan", { steps: lines(`state ${n}`, 60).split("\n") }, "Updated")).slice(-1),
	"a to-do list written beside large files": (session) =>
		session.runAll(["tasks", { add: "Backfill" }, "Added"], ["read", { path: "a.ts" }, lines("a", 1400)]).slice(0, 1),
	"a to-do list in an extension's message": (session) => [session.note("[ ] Backfill the rows", "todos")],
};

/** What comes after it, and must not crowd it out. */
const NOISE = {
	work: (session) => times(40, (n) => session.read(`src/${n}.ts`)),
	"the same nudge": (session) => times(40, (n) => [session.say(lines(`report ${n}`, 20)), session.user("Continue.")]),
	"long numbered nudges": (session) =>
		times(20, (n) => [
			session.say(`Step ${n} is done.`),
			session.user(`Iteration ${n} of 50. Go on with the goal.\n${lines(`rule${n}`)}`),
		]),
	"one huge notification": (session) => session.user(`<task-notification>\n${lines("log", 800)}`),
	diagnostics: (session) => times(40, (n) => session.note(lines(`warning ${n}`), "lsp")),
	"a talkative tool": (session) => times(40, (n) => session.run("web_search", { query: `q${n}` }, lines(`page ${n}`))),
};

describe.each(Object.keys(NOISE))("through %s, the task stays:", (noise) => {
	it.each(Object.keys(TASKS))("%s", (task) => {
		const session = createSession();
		session.user("What is in this repository?");
		session.read("README.md");
		const handles = TASKS[task](session);
		session.read("src/index.ts");
		NOISE[noise](session);
		const kept = keptOf(session);
		const isDisplaced = task === "a skill that was typed" && /nudges|notification/.test(noise);
		expect(handles.slice(0, isDisplaced ? 1 : undefined).filter((handle) => !kept.includes(handle))).toEqual([]);
	});
});

describe("the task", () => {
	it("has the first prompt, which often sets the rules, through many others", () => {
		const session = createSession();
		const first = session.user("Never push.");
		const later = times(30, (n) => session.user(`${"abcdefghijklmnopqrstuvwxyzABCD"[n]} ${lines("task", 40)}`));
		expect([first, later[0], later[29]].map((id) => keptOf(session).includes(id))).toEqual([true, false, true]);
	});

	it("lets go of what is older than any window, but for the user's last prompt", () => {
		const session = createSession();
		const prompts = [session.user("Never push."), session.user("Port the parser.")];
		for (let n = 0; n < 2001; n++) session.read("a.ts", "x");
		expect(prompts.map((id) => keptOf(session).includes(id))).toEqual([false, true]);
	});

	it("holds a skill once that was read twice, and no file or command's output", () => {
		const session = createSession();
		const handles = [
			session.read("a/SKILL.md"),
			session.read("a/SKILL.md"),
			session.read("a.ts"),
			session.bash("make"),
		];
		expect(handles.filter((id) => keptOf(session).includes(id))).toEqual([handles[1]]);
	});

	it("has the latest commands, whoever ran them, with no gap after which an older run would look like the last", () => {
		const session = createSession();
		const passed = session.bash("npm test", "2267 passed");
		session.bash(`cat > a.ts <<E\n${lines("a", 300)}\nE`, "");
		const later = [session.bash("rm -rf .cache; npm test"), session.shell("npm test", lines("1 failed"))];
		const keeps = new Map(session.weigh().map(({ piece, keep }) => [piece.id, keep]));
		expect([passed, ...later].map((id) => keeps.get(id))).toEqual([undefined, "exchange", "exchange"]);
	});

	it("takes at most a quarter of the room, the user first, and a summary gives the handles of the rest", () => {
		const session = createSession();
		const skills = ["a", "b", "c"].map((name) => session.read(`${name}/SKILL.md`));
		const list = session.run("todo", { action: "list" }, lines("item", 400));
		for (let n = 0; n < 100; n++) session.read(`src/${n}.ts`);
		const prompt = session.user(lines("the task"));
		const rules = { room: 9000 };
		expect([...skills, list, prompt].filter((id) => keptOf(session, rules).includes(id))).toEqual([skills[2], prompt]);
		const summary = session.summarize({ rules });
		for (const handle of [skills[0], skills[1], list]) expect(summary).toContain(`[${handle}]`);
	});
});

describe("files that the user wants kept", () => {
	const PATHS = [
		"db/schema.sql",
		"/project/db/.old/seed.sql",
		"src/a.ts",
		"docs/my plan.md",
		"README.md",
		"/project/web/README.md",
		"@scope/größe.ts",
		"Makefile",
	];

	function placesOf(find) {
		const session = createSession();
		const handles = PATHS.map((path) => session.read(path));
		const found = find(session.context.pieces).map(({ id }) => id);
		return handles.flatMap((handle, at) => (found.includes(handle) ? at : []));
	}

	it.each([
		[{ pins: ["./db/schema.sql"] }, [0]],
		[{ pins: ["db"] }, [0, 1]],
		[{ pins: ["README.md"] }, [4]],
		[{ pins: ["@scope"] }, [6]],
		[{ protectedPaths: ["*.sql"] }, [0, 1]],
		[{ protectedPaths: ["db/**/*.sql", "src/*.{js,ts}"] }, [0, 1, 2]],
		[{ protectedPaths: ["db/*.sql", "["] }, [0]],
	])("are found by %j", (rules, expected) => {
		expect(placesOf((pieces) => pinnedIn(pieces, { ...NO_RULES, ...rules }))).toEqual(expected);
	});

	it.each([
		["db/schema.sql in full, and `a.ts`.", [0, 2]],
		["请保留schema.sql和docs/my plan.md", [0, 3]],
		["README.md", [4]],
		["/project/web/README.md und @scope/größe.ts", [5, 6]],
		["@src/a.ts and @db/", [0, 1, 2]],
		["./src/a.ts\ndb", [0, 1, 2]],
		["all *.sql", [0, 1]],
		["focus on the **db** and other/a.ts, a.tsx *", []],
	])("are named by %j", (words, expected) => {
		expect(placesOf((pieces) => namedIn(pieces, words, "/project"))).toEqual(expected);
	});

	it.each([
		["keep db/schema.sql", [0]],
		["Keep @src/a.ts and README.md, forget db/schema.sql", [2, 4]],
		['Focus on the parser and keep the file "docs/my plan.md"', [3]],
		["keep Makefile, der Rest ist egal", [7]],
		["Forget README.md and src/a.ts", []],
		["Don't keep README.md. No need to keep src/a.ts", []],
		["keep it short, README.md is irrelevant", []],
	])("are read off /compact %j when the summary's writer has not said which", (focus, expected) => {
		expect(placesOf((pieces) => namedIn(pieces, pathsAfterKeep(focus), "/project"))).toEqual(expected);
	});

	it("are a file from its last whole text on, any piece by its handle, and a protected tool", () => {
		const session = createSession();
		session.read("plan.md");
		const write = () => [
			`${session.call("write", { path: "plan.md", content: "New" })}.1`,
			session.result("write", "Wrote"),
		];
		const [, last] = [write(), write()];
		session.edit("plan.md", { isError: true });
		const part = session.read("plan.md", "New", { offset: 2 });
		const named = [session.say("The design."), session.bash("bench", "Before")];
		session.bash("bench", "After");
		const memory = [`${session.call("memory", {})}.1`, session.result("memory", "Tabs")];
		const pinned = pinnedIn(session.context.pieces, {
			...NO_RULES,
			pins: ["plan.md", ...named],
			protectedTools: ["memory"],
		});
		expect(pinned.map(({ id }) => id).reverse()).toEqual([...last, part, ...named, ...memory]);
	});

	it("stay as far as they have room, newest first, and a summary gives the handles of the rest", () => {
		const session = createSession();
		const pins = [session.read("old.ts"), session.read("new.ts")];
		for (let n = 0; n < 100; n++) session.read(`src/${n}.ts`);
		const rules = { pins, room: 5000 };
		expect(keptOf(session, rules)).toEqual([pins[1]]);
		expect(session.summarize({ rules })).toContain(`[${pins[0]}] read old.ts`);
	});
});
