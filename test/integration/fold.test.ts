import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Type } from "typebox";
import { describe, expect, it } from "vitest";
import {
	expectToExtend,
	foldAll,
	handleIn,
	handlesOf,
	lastRequest,
	moveOn,
	placeholdersIn,
	png,
	project,
	recalled,
	refusals,
	resultsIn,
	run,
	SMALL,
	summarizeAll,
	use,
	windowOf,
} from "../support/originals.ts";
import { scenario } from "../support/scenario.ts";
import { line, lines } from "../support/texts.ts";

const batches = (s) => s.entries("thermos:folds").map(({ data }) => data);
const write = (s, name, text) => writeFileSync(join(s.host.cwd, name), text);

async function withLog(options = {}) {
	const s = await scenario({ ...SMALL, ...options });
	s.call(lines("log"));
	await s.prompt();
	return s;
}

describe("a placeholder", () => {
	it("keeps its bytes through a later fold and a restart in another time zone", async () => {
		const s = await withLog({ env: { TZ: "Pacific/Auckland" } });
		const [first] = await foldAll(s);
		const before = s.sent("turn").at(-1);
		await s.restart({ env: { TZ: "America/Lima" } });
		await s.prompt();
		expectToExtend(s.sent("turn").at(-1), before);
		s.call(lines("other log"));
		await s.prompt();
		expect(await foldAll(s)).toEqual([first, expect.stringContaining("other log")]);
		expect(s.entries("context_edit")).toHaveLength(2);
	});

	it.each([529, "cut"])("is sent again as it was when its first request fails with %s", async (fault) => {
		const s = await withLog();
		s.sim.inject(fault, { when: (request) => placeholdersIn(request).length > 0 });
		const placeholders = await foldAll(s);
		const [failed, retried] = s.sent("turn").slice(-2);
		expect([failed.fault, retried.status]).toEqual([fault, 200]);
		expect(retried.request.items).toEqual(failed.request.items);
		expect(placeholders).toHaveLength(1);
	});

	it("stays when the user stops its first request", async () => {
		const s = await withLog();
		await moveOn(s);
		await s.prompt(`/thermos drop ${handlesOf(s, "toolResult")}`);
		const running = s.session.prompt("Go on.");
		await s.wait(1000);
		const sent = placeholdersIn(lastRequest(s));
		await s.clock.run(Promise.all([s.session.abort(), running]));
		await s.prompt();
		expect(placeholdersIn(lastRequest(s))).toEqual(sent);
		expect(sent).toHaveLength(1);
	});
});

describe("a fold", () => {
	it("follows branches: a fork after it has it, and a jump to before it does not", async () => {
		const s = await withLog();
		const beforeFold = s.session.sessionManager.getLeafId();
		const placeholders = await foldAll(s);
		await s.prompt();
		await s.clock.run(s.host.runtime.fork(handlesOf(s, "user").at(-1)));
		await s.prompt();
		expect(placeholdersIn(lastRequest(s))).toEqual(placeholders);
		await s.clock.run(s.session.navigateTree(beforeFold));
		await s.prompt();
		expect(resultsIn(lastRequest(s)).map(({ text }) => text)).toEqual([lines("log")]);
	});

	it("changes nothing but results, in a history of large writes", async () => {
		const s = await scenario({ ...SMALL, systemPrompt: lines("the system prompt") });
		for (let file = 0; file < 3; file++) {
			const content = lines(`file ${file}`);
			s.replies.push({ toolCalls: [{ name: "write", arguments: { path: `${file}.txt`, content } }] });
			s.call(lines(`check ${file}`), { text: lines(`reply ${file}`, 50) });
		}
		await s.prompt(lines("the request"));
		const rest = () => lastRequest(s).items.filter(({ kind }) => kind !== "tool_result");
		const before = rest();
		expect(await foldAll(s)).toHaveLength(3);
		expect(rest().slice(0, before.length)).toEqual(before);
		expect(readFileSync(join(s.host.cwd, "0.txt"), "utf8")).toBe(lines("file 0"));
	});

	it("by /thermos fold takes old outputs and pictures, and spares the task and what has not been worked with yet", async () => {
		const s = await project({ settings: {} });
		await run(s, "read", { path: "deploy/SKILL.md" }, lines("skill"));
		await run(s, "todo", { action: "list" }, lines("items"));
		const old = [
			await run(s, "bash", { command: "make" }, lines("log")),
			await run(s, "read", { path: "a.png" }, [png(1)]),
		];
		await s.prompt();
		s.session.recordBashResult("ls", { output: lines("unseen"), exitCode: 0 });
		await s.prompt("/thermos fold");
		await s.prompt();
		expect(placeholdersIn(lastRequest(s)).map(handleIn)).toEqual(old);
		expect(JSON.stringify(lastRequest(s).body)).not.toContain(png(1).data);
		expect(lastRequest(s).contains(lines("unseen"))).toBe(true);
	});

	it("of a ! command holds in every request and after a restart, though Pi takes no edit of one", async () => {
		const s = await project();
		await s.prompt();
		s.session.recordBashResult("make", { output: lines("log"), exitCode: 2 });
		await s.prompt();
		const [handle] = handlesOf(s, "bashExecution");
		await s.prompt(`/thermos drop ${handle}`);
		await s.restart();
		await s.prompt();
		expect([line("log", 50), `handle ${handle}`, "code 2"].map(lastRequest(s).contains)).toEqual([false, true, true]);
		expect(await recalled(s, [handle])).toEqual([lines("log")]);
	});

	it("is announced, spares a protected tool, and outlives its source file, a summary and a restart", async () => {
		const memory = {
			name: "memory",
			label: "Memory",
			description: "What the user asked to have remembered.",
			parameters: Type.Object({}),
			execute: async () => ({ content: [{ type: "text", text: lines("memory", 50) }], details: undefined }),
		};
		const s = await scenario({ ...SMALL, tools: [memory], thermos: { ...SMALL.thermos, protectedTools: ["memory"] } });
		write(s, "build.log", lines("build"));
		await use(s, "memory", {});
		await use(s, "read", { path: "build.log" });
		const handles = (await foldAll(s)).map(handleIn);
		expect(batches(s)).toMatchObject([{ why: "asked", folds: [{ label: "read build.log", handle: handles[0] }] }]);
		expect(lastRequest(s).contains(lines("memory", 50))).toBe(true);

		rmSync(join(s.host.cwd, "build.log"));
		await s.work(10_000);
		await summarizeAll(s);
		expect(lastRequest(s).contains(lines("memory", 50))).toBe(true);
		await s.restart();
		expect(await recalled(s, handles)).toEqual([lines("build")]);
	});

	it("tells results apart when the server gives every call the same id", async () => {
		const s = await scenario({ ...SMALL, model: "deepseek/deepseek-v4-pro" });
		const outputs = [lines("first"), "Short.", lines("third")];
		for (const output of outputs) {
			s.call(output, { latencyMs: undefined });
			s.replies.at(-1).toolCalls[0].id = "call_0";
		}
		await s.prompt();
		const handles = (await foldAll(s)).map(handleIn);
		const overlaid = resultsIn(lastRequest(s));
		expect(await recalled(s, handles)).toEqual([outputs[0], outputs[2]]);
		expect(resultsIn(lastRequest(s)).slice(0, 3)).toEqual(overlaid);
	});
});

describe("a result larger than the window", () => {
	it("can be read in a small one, page by page and in any script, and is not folded again", async () => {
		const s = await project({ ...windowOf(24_000), settings: {} });
		const text = "これは報告の一行です。数字は合っています。\n".repeat(2000);
		const handle = await run(s, "bash", { command: "./report" }, text);
		expect(placeholdersIn(lastRequest(s))).toHaveLength(1);
		const page = await use(s, "recall", { handle });
		expect(page).toMatch(/more with offset=\d+\]\nこれは/);
		expect(refusals(s)).toEqual([]);
	});

	it("is folded at once, so that the run goes on and can search it", async () => {
		const s = await scenario(windowOf(60_000));
		await s.work(10_000);
		s.call(`${"x".repeat(300_000)} needle`);
		await s.prompt();
		expect(s.session.getLastAssistantText()).toBe("Done.");
		expect(await use(s, "recall", { grep: "needle" })).toContain("x needle");
		expect(refusals(s)).toEqual([]);
	});
});

describe("with pi-thermos removed", () => {
	it("a session with its folds and summaries opens, goes on and compacts", async () => {
		const s = await withLog();
		await summarizeAll(s);
		s.call(lines("other log"));
		await s.prompt();
		await recalled(s, (await foldAll(s)).map(handleIn));
		const conversation = () => lastRequest(s).items.filter(({ role }) => role !== "system");
		const before = conversation();

		await s.restart({ extensions: [] });
		await s.work(2000, { tokensPerRound: 2000 });
		expect(s.session.getActiveToolNames()).not.toContain("recall");
		expect(conversation().slice(0, before.length)).toEqual(before);
		await summarizeAll(s);
		expect(s.sent("pi")[0].request.contains("<left-out>")).toBe(true);
		expect(s.session.getLastAssistantText()).toBe("Done.");
		expect(refusals(s)).toEqual([]);
	});
});
