/** What the model still has, and what it never gets again, after each way in which a summary can come about. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
	expectToExtend,
	foldAll,
	handlesOf,
	lastRequest,
	png,
	project,
	readOn,
	recalled,
	refusals,
	run,
	SMALL,
	sectionOf,
	summarizeAll,
	summaryIn,
	use,
	useAll,
} from "../support/originals.ts";
import { CLAUDE, EXTENSION, HOUR, NARRATIVE, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { line, lines } from "../support/texts.ts";

const HAIKU = "anthropic/claude-haiku-4-5";
const SMALL_HAIKU = { "claude-haiku-4-5": { contextWindow: 40_000, maxTokens: 8000 } };
const cold = (s) => s.wait(8 * HOUR).then(() => s.compact());
const holds = (s, text) => JSON.stringify(lastRequest(s).body).includes(JSON.stringify(text).slice(1, -1));

/** Each with the options that it needs, and who then writes the last summary. */
const WAYS = {
	"a typed one": [{}, (s) => s.compact(), "cached"],
	"a plain one": [{ thermos: { summaryModel: HAIKU } }, cold, "plain"],
	"Pi's own": [{}, cold, "pi"],
	"a native checkpoint": [{ model: "openai/gpt-5.6-sol" }, (s) => s.compact(), "checkpoint"],
	"one at a limit": [
		{ thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] } },
		(s) => readOn(s, "Go on.", 18),
		"cached",
	],
	"Pi's after ours": [
		{},
		(s) =>
			s
				.compact()
				.then(() => readOn(s))
				.then(() => cold(s)),
		"pi",
	],
	"ours after Pi's": [
		{},
		(s) =>
			cold(s)
				.then(() => readOn(s))
				.then(() => s.compact()),
		"cached",
	],
	"one after a resume": [
		{},
		(s) =>
			s
				.restart()
				.then(() => s.compact())
				.then(() => s.restart()),
		"cached",
	],
	"one after an undo": [
		{},
		(s) =>
			s
				.compact()
				.then(() => s.prompt("/thermos undo --yes"))
				.then(() => cold(s)),
		"pi",
	],
	"one for a smaller model": [
		{ models: { providers: { anthropic: { modelOverrides: SMALL_HAIKU } } }, simulator: { models: SMALL_HAIKU } },
		(s) =>
			readOn(s, "Go on.", 20)
				.then(() => s.switchTo(HAIKU))
				.then(() => s.compact()),
		"pi",
	],
};

describe.each(Object.keys(WAYS))("after a summary, %s,", (way) => {
	const [options, summarize, author] = WAYS[way];

	async function summarized(s) {
		await readOn(s);
		await summarize(s);
		await s.prompt();
		expect(s.sent(author)).not.toEqual([]);
		expect(refusals(s)).toEqual([]);
	}

	it("the task and the pins are in view, the last test run is there as it was, and the rest can be recalled", async () => {
		const s = await project(options);
		const task = [
			"Никогда не делай push.",
			lines("skill", 20),
			"Backfill the rows",
			lines("plan", 20),
			lines("spec", 20),
		];
		s.queue([
			["read", { path: "deploy/SKILL.md" }, task[1]],
			["read", { path: "@scope/spec.md" }, task[4]],
			["read", { path: "big.txt" }, s.filler.prose(30_000)],
		]);
		s.queue([["todo", { add: task[2] }, "Added"]]);
		s.queue([["bash", { command: "npm test | tail -1" }, "# fail 1"]]);
		s.replies.push({ text: task[3] });
		await s.clock.run(s.session.prompt(task[0], { images: [png(1)] }));
		const big = s.entries("message").filter(({ message }) => message.role === "toolResult")[2];
		await s.prompt("/thermos pin @scope/spec.md");
		await readOn(s, "Yes.");
		await summarized(s);

		expect([...task, png(1).data, "# fail 1"].filter((text) => !holds(s, text))).toEqual([]);
		expect(holds(s, big.message.content[0].text)).toBe(false);
		expect(await use(s, "recall", { handle: big.id, limit: 500 })).toContain(big.message.content[0].text.slice(0, 500));
	});

	it("what another extension then hides is in no request: by recall, a pin, the next summaries or an undo", async () => {
		const s = await project(options);
		const secrets = ["prompt", "command", "output"].map((place) => `hunter2-of-the-${place}-0123456789`);
		s.summarize = (request) => ({ text: `${NARRATIVE}\n2. Use ${secrets.filter(request.contains)}.` });
		const result = await run(
			s,
			"bash",
			{ command: `login ${secrets[1]}` },
			`${secrets[2]}\n${lines("env")}`,
			`Key: ${secrets[0]}`,
		);
		const messages = s.entries("message").filter(({ message }) => JSON.stringify(message).includes("hunter2"));
		await use(s, "recall", { handles: messages.map(({ id }) => id) });
		await summarized(s);

		for (const { id, message } of messages) {
			const content = JSON.parse(JSON.stringify(message.content).replace(/hunter2[\w-]+/g, "***"));
			s.session.sessionManager.appendContextEdit(id, { content });
		}
		const from = s.sent().length;
		await useAll(s, "recall", [{ grep: "of-the" }, { handles: messages.map(({ id }) => id) }]);
		await s.prompt(`/thermos pin ${result}`);
		await readOn(s);
		await cold(s);
		for (const _ of [1, 2]) await s.prompt("/thermos undo --yes").then(() => s.prompt());
		const items = s
			.sent()
			.slice(from)
			.flatMap(({ request }) => request?.items ?? []);
		const opened = items.flatMap((item) => (item.kind === "checkpoint" ? s.sim.openCheckpoint(item.text) : item));
		expect(opened.map(({ text }) => text).filter((text) => text.includes("hunter2"))).toEqual([]);
		expect(refusals(s)).toEqual([]);
	});
});

describe("after Pi's own compaction", () => {
	it.each([CLAUDE, "google/gemini-3.1-pro-preview"])("%s has the additions, in bytes that then stay", async (model) => {
		const s = await project({ model });
		await readOn(s, "Never push.");
		await cold(s);
		await s.prompt();
		const { items } = lastRequest(s);
		expect(sectionOf(summaryIn(lastRequest(s)), "left-out")).toContain("recall");

		await s.restart();
		await readOn(s);
		expect(lastRequest(s).items.slice(0, items.length)).toEqual(items);
		await s.restart();
		await s.compact();
		expect(s.cards().at(-1)).toMatchObject({ making: { source: "cached" } });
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

describe("an undo", () => {
	it.each([
		["no summary", () => {}],
		["a summary of ours", (s) => s.compact()],
		["Pi's summary with our additions", cold],
	])("to %s gives the request from before, and reads it from the cache", async (_, first) => {
		const s = await project();
		await readOn(s, "Never push.");
		await first(s);
		await readOn(s);
		const before = s.sent("turn").at(-1);
		await s.compact();
		await s.prompt("/thermos undo --yes");
		await s.prompt();
		expect(lastRequest(s).items.slice(0, before.request.items.length)).toEqual(before.request.items);
		expectToExtend(s.sent("turn").at(-1), before);
	});
});

describe("files that the user wants kept", () => {
	async function afterReading(thermos) {
		const s = await project({ thermos: { disabledMoves: [...SMALL.thermos.disabledMoves, "workingSet"], ...thermos } });
		for (const path of ["db/schema.sql", "README.md"]) await run(s, "read", { path }, lines(path));
		await readOn(s);
		return s;
	}
	const inView = (s) => ["db/schema.sql", "README.md"].filter((path) => holds(s, lines(path)));

	it.each([{ protectedPaths: ["*.sql"] }, { summaryInstructions: "请保留db/schema.sql。" }])(
		"stay through folds and summaries under %j",
		async (thermos) => {
			const s = await afterReading(thermos);
			await foldAll(s);
			expect(inView(s)).toEqual(["db/schema.sql"]);
			for (const _ of [1, 2]) await readOn(s).then(() => summarizeAll(s));
			expect(inView(s)).toEqual(["db/schema.sql"]);
		},
	);

	describe.each([
		["warm", 0],
		["cold", 8 * HOUR],
	])("on a %s cache", (_, pause) => {
		it.each([
			["keep @db/schema.sql in full. Forget README.md.", "", ["db/schema.sql"]],
			[
				"Behalte das Schema db/schema.sql, vergiss README.md",
				"<keep-files>\ndb/schema.sql\n</keep-files>",
				["db/schema.sql"],
			],
			["Forget README.md", "", []],
		])("follow /compact %s", async (focus, said, expected) => {
			const s = await afterReading();
			s.summarize = ({ lastUserText }) => ({
				text: `${NARRATIVE}\n${lastUserText.includes("<keep-files>") ? said : ""}`,
			});
			await s.wait(pause);
			await s.compact(focus);
			await s.restart();
			await s.prompt();
			expect(inView(s)).toEqual(expected);
		});
	});

	it("come back for /compact keep when they have left the view already", async () => {
		const s = await afterReading();
		await summarizeAll(s);
		await readOn(s);
		expect(inView(s)).toEqual([]);
		await s.compact("keep db/schema.sql");
		await s.prompt();
		expect(inView(s)).toEqual(["db/schema.sql"]);
	});
});

describe("a file's old text", () => {
	it("is marked by recall whoever changed the file, and in a summary where the model cannot know", async () => {
		const names = ["editor", "edit", "same", "@same"];
		const cwd = scratchFolder(Object.fromEntries(names.map((name) => [name, lines(name)])));
		const s = await scenario({ ...SMALL, cwd, thermos: { ...SMALL.thermos, protectedTools: ["read"] } });
		await useAll(
			s,
			"read",
			names.map((path) => ({ path })),
		);
		const handles = handlesOf(s, "toolResult");
		writeFileSync(join(cwd, "editor"), "new");
		await use(s, "edit", { path: "edit", edits: [{ oldText: line("edit", 50), newText: "new" }] });
		await s.work(10_000);

		expect(sectionOf(await summarizeAll(s), "changed-files")).toMatch(/^\[\w+\] read editor \(OUTDATED[^\n]*$/);
		const answers = await useAll(
			s,
			"recall",
			handles.map((handle) => ({ handle })),
		);
		expect(answers.map(({ text }) => text.includes("OUTDATED"))).toEqual([true, true, false, false]);
	});
});

describe("a summary's handles", () => {
	it("bring back what the model wrote and read", async () => {
		const s = await project({
			cwd: scratchFolder(),
			thermos: { disabledMoves: [...SMALL.thermos.disabledMoves, "workingSet"] },
		});
		await use(s, "write", { path: "a.ts", content: lines("code") });
		await run(s, "read", { path: "b.ts" }, lines("other"));
		await readOn(s);
		const rows = sectionOf(await summarizeAll(s), "left-out");
		const handles = [/\[([\w.]+)\] call to write a\.ts/, /\[(\w+)\] read b\.ts/].map((row) => row.exec(rows)?.[1]);
		expect(await recalled(s, handles)).toEqual([expect.stringContaining(lines("code")), lines("other")]);
	});
});
