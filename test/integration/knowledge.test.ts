import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Type } from "typebox";
import { describe, expect, it } from "vitest";
import { lines } from "../context/session.ts";
import {
	foldAll,
	handlesOf,
	lastRequest,
	moveOn,
	SMALL,
	sectionOf,
	summarizeAll,
	summaryIn,
	use,
	useAll,
} from "../support/originals.ts";
import { CLAUDE, EXTENSION, HOUR, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const read = (s, ...paths) =>
	useAll(
		s,
		"read",
		paths.map((path) => ({ path })),
	);
const runOf = (runner) => readFileSync(join(import.meta.dirname, `../context/runs/${runner}.txt`), "utf8");

/** A scenario in a project with these files. Without a working set, only a rule can keep a result. */
function project(files, { thermos = {}, ...options } = {}) {
	const disabledMoves = [...SMALL.thermos.disabledMoves, "workingSet"];
	return scenario({ ...SMALL, cwd: scratchFolder(files), thermos: { disabledMoves, ...thermos }, ...options });
}

describe("after Pi's own compaction", () => {
	it.each([CLAUDE, "google/gemini-3.1-pro-preview"])("%s has the additions, in bytes that then stay", async (model) => {
		const s = await scenario({ ...SMALL, model, thermos: { ...SMALL.thermos, protectedTools: ["probe"] } });
		for (const rule of ["Never push.", "Use tabs."]) {
			await s.work(30_000, { prompt: rule, tokensPerRound: 1000 });
			await moveOn(s);
			await s.wait(8 * HOUR);
			await s.compact();
		}
		await s.prompt();
		const summary = summaryIn(lastRequest(s));
		expect(s.entries("compaction")).toMatchObject([{ fromHook: false }, { fromHook: false }]);
		expect(sectionOf(summary, "user-requests")).toMatch(/Never push\..*Use tabs\./s);
		for (const tag of ["earlier-outputs", "working-set"]) expect(sectionOf(summary, tag)).toMatch(/^\[\w+\] probe/m);

		await s.restart();
		await s.work(10_000);
		expect(summaryIn(lastRequest(s))).toBe(summary);
		await moveOn(s);
		await s.restart();
		await s.compact();
		expect(s.cards().at(-1)).toMatchObject({ making: { source: "cached" } });
	});

	it("the additions come back with it when a later summary is undone", async () => {
		const s = await scenario(SMALL);
		await s.work(10_000, { prompt: "Never push." });
		await moveOn(s);
		await s.wait(8 * HOUR);
		await s.compact();
		await s.work(10_000);
		const summary = summaryIn(lastRequest(s));
		expect(await summarizeAll(s)).not.toBe(summary);
		await s.prompt("/thermos undo --yes");
		await s.prompt();
		expect(summary).toContain("Never push.");
		expect(summaryIn(lastRequest(s))).toBe(summary);
	});

	it("a context that the model has already answered on is left as it is", async () => {
		const s = await scenario({ ...SMALL, plain: true });
		await s.work(10_000, { prompt: "Never push." });
		const summary = await summarizeAll(s);
		await s.restart({ extensions: [EXTENSION] });
		await s.prompt();
		expect(summaryIn(lastRequest(s))).toBe(summary);
	});
});

describe("instructions", () => {
	const question = {
		name: "ask_user",
		label: "Ask",
		description: "Asks the user.",
		parameters: Type.Object({ question: Type.String() }),
		execute: async () => ({ content: [{ type: "text", text: lines("answer") }] }),
	};

	it("stay word for word through a fold and two summaries, from a skill or a question", async () => {
		const s = await project({ "deploy/SKILL.md": lines("skill"), "a.ts": lines("code") }, { tools: [question] });
		await read(s, "deploy/SKILL.md", "a.ts");
		await use(s, "ask_user", { question: "Which database?" });
		expect(await foldAll(s)).toEqual([expect.stringContaining("a.ts")]);
		for (const _ of [1, 2]) {
			await s.work(20_000);
			const kept = sectionOf(await summarizeAll(s), "standing-instructions");
			for (const text of [lines("skill"), "Which database?", lines("answer")]) expect(kept).toContain(text);
		}
	});

	it("take at most a quarter of a small window's room, and the rest are listed", async () => {
		const files = Object.fromEntries(["a", "b", "c", "d"].map((name) => [`${name}/SKILL.md`, lines(name, 150)]));
		const s = await project(files, { settings: { compaction: { keepRecentTokens: 50, reserveTokens: 985_000 } } });
		await read(s, ...Object.keys(files));
		const kept = sectionOf(await summarizeAll(s), "standing-instructions");
		expect(kept).toContain(lines("d", 150));
		expect(kept).toMatch(/No room for these.*read a\/SKILL\.md$/s);
	});
});

describe("files that the user wants kept", () => {
	const FILES = { "db/schema.sql": lines("schema"), "a.ts": lines("code") };

	it.each([{ protectedPaths: ["*.sql"] }, { summaryInstructions: "Keep db/schema.sql." }])(
		"stay through folds and summaries under %j",
		async (thermos) => {
			const s = await project(FILES, { thermos });
			await read(s, ...Object.keys(FILES));
			expect(await foldAll(s)).toEqual([expect.stringContaining("a.ts")]);
			await s.work(10_000);
			expect(sectionOf(await summarizeAll(s), "pinned-outputs")).toContain(lines("schema"));
		},
	);

	it.each([
		["warm", 0],
		["cold", 8 * HOUR],
	])("are carried when /compact names them, on a %s cache", async (_, pause) => {
		const s = await project(FILES);
		await read(s, ...Object.keys(FILES));
		await s.work(10_000);
		await s.prompt(lines("next"));
		await s.wait(pause);
		await s.compact("keep db/schema.sql in full");
		await s.restart();
		await s.prompt();
		expect(["schema", "code"].map((name) => lastRequest(s).contains(lines(name)))).toEqual([true, false]);
	});
});

describe("a file's old text", () => {
	it("is marked in the working set and by recall, whoever changed the file", async () => {
		const names = ["sed", "editor", "edit", "same"];
		const cwd = scratchFolder(Object.fromEntries(names.map((name) => [name, `old\n${lines(name)}`])));
		const s = await scenario({ ...SMALL, cwd, thermos: { ...SMALL.thermos, protectedTools: ["read"] } });
		await read(s, ...names);
		const handles = handlesOf(s, "toolResult");
		await use(s, "bash", { command: "sed -i s/old/new/ sed" });
		writeFileSync(join(cwd, "editor"), "new");
		await use(s, "edit", { path: "edit", edits: [{ oldText: "old", newText: "new" }] });
		await s.work(60_000);
		const marks = [true, true, true, false];

		const titles = sectionOf(await summarizeAll(s), "working-set").match(/^\[\w+\] read .*/gm);
		expect(titles.map((title) => title.includes("OUTDATED"))).toEqual(marks);
		const answers = await useAll(
			s,
			"recall",
			handles.map((handle) => ({ handle })),
		);
		expect(answers.map(({ text }) => text.includes("OUTDATED"))).toEqual(marks);
	});
});

describe("the work done", () => {
	it("is listed after a summary, with handles that bring it back", async () => {
		const s = await project({ Makefile: "test:\n\t@echo 1 failed; exit 1" });
		await use(s, "write", { path: "a.ts", content: lines("code") });
		await use(s, "bash", { command: "make test" });
		await s.work(10_000);
		const work = sectionOf(await summarizeAll(s), "work-done");
		const recall = (row) => use(s, "recall", { handle: row.exec(work)[1] });
		expect(await recall(/\[([\w.]+)\][^\n]*make test[^\n]*exit/)).toContain("1 failed");
		expect(await recall(/\[([\w.]+)\] write a\.ts/)).toContain(lines("code"));
	});
});

describe("placeholders", () => {
	it("show the test that failed in real runs of vitest, pytest and go", async () => {
		const s = await scenario(SMALL);
		for (const runner of ["vitest", "pytest", "go"]) s.call(runOf(runner));
		await s.prompt();
		expect(await foldAll(s)).toEqual(Array(3).fill(expect.stringMatching(/rounds.?the.?total/i)));
	});

	it("have labels that tell long paths and commands apart", async () => {
		const folder = "packages/services/billing/src/main/generated/adapters/persistence/repositories/internal";
		const s = await project({ [`${folder}/a.ts`]: lines("a"), [`${folder}/b.ts`]: lines("b") });
		await read(s, `${folder}/a.ts`, `${folder}/b.ts`);
		await useAll(
			s,
			"bash",
			[700, 800].map((count) => ({ command: `cd ${folder} && seq ${count}` })),
		);
		const labels = (await foldAll(s)).map((placeholder) => placeholder.split(" · ")[1]);
		expect(labels).toEqual(["a.ts", "b.ts", "seq 700", "seq 800"].map((end) => expect.stringContaining(end)));
	});
});

describe("the wording", () => {
	it.each([
		["cached", 0],
		["plain", 8 * HOUR],
	])("of a %s request has the standing instructions, a length and the way back", async (author, pause) => {
		const s = await project({}, { thermos: { summaryInstructions: "List the ticket numbers." } });
		await s.work(10_000);
		await s.prompt(lines("next"));
		await s.wait(pause);
		await s.compact();
		const asked = s.sent(author)[0].request.lastUserText;
		const wanted = [
			"List the ticket numbers.",
			/at most \d+ words/,
			"looked up",
			"verified or only assumed",
			"language",
		];
		for (const words of wanted) expect(asked).toMatch(words);
	});

	it("of the recall tool explains each argument, and when to read the file instead", async () => {
		const s = await scenario(SMALL);
		const { description, parameters } = s.session.getAllTools().find(({ name }) => name === "recall");
		expect(description).toContain("read the file instead");
		expect(Object.values(parameters.properties).filter((argument) => !argument.description)).toEqual([]);
	});
});
