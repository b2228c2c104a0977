import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Type } from "typebox";
import { describe, expect, it } from "vitest";
import { line, lines } from "../context/session.ts";
import {
	expectToExtend,
	foldAll,
	handleIn,
	handlesOf,
	lastRequest,
	moveOn,
	placeholdersIn,
	png,
	recalled,
	refusals,
	resultsIn,
	SMALL,
	summarizeAll,
	use,
	useAll,
} from "../support/originals.ts";
import { CLAUDE, HOUR, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";

const ONLY_FOLDS = { disabledMoves: ONLY_WHEN_ASKED.disabledMoves.filter((move) => move !== "fold") };
const batches = (s) => s.entries("thermos:folds").map(({ data }) => data);
const write = (s, name, text) => writeFileSync(join(s.host.cwd, name), text);

async function withLog(options = {}) {
	const s = await scenario({ ...SMALL, ...options });
	s.call(lines("log"));
	await s.prompt();
	return s;
}

describe("a placeholder", () => {
	it("tells the command, its exit status, size, key lines and handle, and not to guess", async () => {
		const s = await scenario(SMALL);
		write(s, "report", `${lines("early", 50)}\nTypeError: x is undefined\n${lines("late", 50)}\n79 passed, 2 failed`);
		const output = await use(s, "bash", { command: "cat report; exit 3" });
		const [handle] = handlesOf(s, "toolResult");
		expect((await foldAll(s))[0].split("\n")).toEqual([
			`[folded · bash cat report; exit 3 · exit 3 · ${output.length} chars, 104 lines · handle ${handle}]`,
			`1: ${line("early", 1)}`,
			"51: TypeError: x is undefined",
			"102: 79 passed, 2 failed",
			"104: Command exited with code 3",
			"Do not guess the rest. recall with this handle returns it exactly.",
		]);
	});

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
		await s.prompt("/thermos fold");
		const run = s.session.prompt("Go on.");
		await s.wait(1000);
		const sent = placeholdersIn(lastRequest(s));
		await s.clock.run(Promise.all([s.session.abort(), run]));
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

	it("changes nothing but results, in a history of twenty large writes", async () => {
		const s = await scenario({ ...SMALL, systemPrompt: lines("the system prompt") });
		for (let file = 0; file < 20; file++) {
			const content = lines(`file ${file}`);
			s.replies.push({ toolCalls: [{ name: "write", arguments: { path: `${file}.txt`, content } }] });
			s.call(lines(`check ${file}`), { text: lines(`reply ${file}`, 50) });
		}
		await s.prompt(lines("the request"));
		const rest = () => lastRequest(s).items.filter(({ kind }) => kind !== "tool_result");
		const before = rest();
		expect(await foldAll(s)).toHaveLength(20);
		expect(rest().slice(0, before.length)).toEqual(before);
		expect(readFileSync(join(s.host.cwd, "0.txt"), "utf8")).toBe(lines("file 0"));
	});

	it("spares recent work, and what was just recalled until twenty replies have passed", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		const outputs = await s.work(12_000, { tokensPerRound: 2000 });
		const [first] = await foldAll(s);
		expect(outputs.map((text) => lastRequest(s).contains(text))).toEqual([false, false, false, true, true, true]);

		await recalled(s, [handleIn(first)]);
		await s.work(8000, { tokensPerRound: 2000 });
		await foldAll(s);
		expect([outputs[0], outputs[5]].map((text) => lastRequest(s).contains(text))).toEqual([true, false]);
		await s.work(2000, { tokensPerRound: 100 });
		await foldAll(s);
		expect(lastRequest(s).contains(outputs[0])).toBe(false);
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
		expect(await summarizeAll(s)).toContain(lines("memory", 50));
		await s.restart();
		expect(await recalled(s, handles)).toEqual([lines("build")]);
	});

	it("leaves room for a reply on a model whose window the unfolded context exceeded", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED, settings: { retry: { enabled: false } } });
		await s.work(250_000);
		await s.prompt("/thermos fold");
		s.sim.inject(529);
		await s.prompt();
		await s.switchTo("anthropic/claude-opus-4-5");
		await s.prompt();
		expect(s.entries("compaction")).toEqual([]);
		expect(s.entries("message").at(-1).message).toMatchObject({ model: "claude-opus-4-5", stopReason: "stop" });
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

describe("a cold return", () => {
	it.each([CLAUDE, "openai/gpt-5.5"])("on %s folds its first request, and the second extends it", async (model) => {
		const s = await scenario({ model, thermos: ONLY_FOLDS });
		await s.work(50_000);
		// A change of tools puts a system message in the middle of the conversation.
		s.session.setActiveToolsByName(s.session.getActiveToolNames().filter((name) => name !== "write"));
		await s.work(100_000);
		await s.wait(30 * HOUR);
		await s.work(2000, { tokensPerRound: 2000 });

		const [warm, first, second] = s.sent("turn").slice(-3);
		expect(batches(s)).toMatchObject([{ why: "cache_cold" }]);
		expect(first.promptTokens).toBeLessThan(warm.promptTokens / 2);
		expect(second.request.items.slice(0, first.request.items.length)).toEqual(first.request.items);
		// OpenAI caches in whole blocks, so the last one is read anew.
		expect(first.promptTokens - second.usage.cacheRead).toBeLessThan(model === CLAUDE ? 1 : 2048);
		expect(s.entries("context_edit").map(({ replacement }) => replacement.content)).toHaveLength(
			placeholdersIn(first.request).length,
		);
	});

	it("after a restart folds a superseded read first, and keeps the later one", async () => {
		const s = await scenario({ thermos: ONLY_FOLDS });
		await s.work(130_000);
		for (const version of ["old", "new"]) {
			write(s, "parser.ts", lines(version));
			await use(s, "read", { path: "parser.ts" });
		}
		await s.work(10_000);
		await s.restart();
		await s.wait(HOUR);
		await s.prompt();
		expect(batches(s)[0].folds[0]).toMatchObject({ label: "read parser.ts", superseded: true });
		expect(["old", "new"].map((version) => lastRequest(s).contains(lines(version)))).toEqual([false, true]);
	});
});

describe("a hundred warm turns with folding as the only move", () => {
	async function run(options) {
		const s = await openScenario({ ...options, simulator: { keepRequests: false } });
		try {
			for (let prompt = 0; prompt < 10; prompt++) await s.work(27_000, { tokensPerRound: 3000 });
			return { turns: s.sim.ledger, folds: batches(s), cost: s.sim.ledger.reduce((sum, { cost }) => sum + cost, 0) };
		} finally {
			await s.finish();
		}
	}

	it("rewrite the cache only in a few batches, as predicted, and cost less than plain Pi", async () => {
		const { turns, folds, cost } = await run({ thermos: ONLY_FOLDS });
		const rewrites = turns.slice(1).filter(({ usage }, at) => usage.cacheRead < turns[at].promptTokens);
		expect(turns).toHaveLength(100);
		expect(folds.length).toBeGreaterThan(0);
		expect(folds.length).toBeLessThan(5);
		expect(rewrites.map(({ promptTokens }, at) => promptTokens / folds[at].tokensAfter)).toEqual(
			folds.map(() => expect.closeTo(1, 1)),
		);
		expect(cost).toBeLessThan((await run({ plain: true })).cost);
	});
});

describe("images", () => {
	const MB = 1_000_000;
	const AS_THEY_ARE = { ...SMALL, settings: { ...SMALL.settings, images: { autoResize: false } } };
	const holds = (s, { data }) => JSON.stringify(lastRequest(s).body).includes(data);

	it("are folded like text", async () => {
		const s = await scenario(SMALL);
		s.call([png(1)]);
		await s.prompt();
		expect(await foldAll(s)).toEqual([expect.stringContaining("1 image")]);
		expect(holds(s, png(1))).toBe(false);
	});

	it("of 40 MB in all never make a request or a summary too large, and can be recalled", async () => {
		const s = await scenario({ ...AS_THEY_ARE, simulator: { maxBodyBytes: 32 * MB } });
		for (let round = 0; round < 5; round++) {
			const shots = Array.from({ length: 8 }, (_, at) => s.call([png(round * 8 + at, MB)]));
			s.replies.push({ toolCalls: s.replies.splice(-shots.length).flatMap(({ toolCalls }) => toolCalls) });
		}
		await s.prompt();
		expect(new Set(batches(s).map(({ why }) => why))).toEqual(new Set(["images"]));
		expect([0, 39].map((shade) => holds(s, png(shade, MB)))).toEqual([false, true]);
		await summarizeAll(s);
		expect(s.cards()).toMatchObject([{ outcome: "summary" }]);
		await useAll(s, "recall", [{ handle: handlesOf(s, "toolResult")[0] }]);
		expect(holds(s, png(0, MB))).toBe(true);
		expect(refusals(s)).toEqual([]);
	});

	it.each([12, 17])("reach the model at least once beside %i MB of the user's own", async (megabytes) => {
		const s = await scenario(AS_THEY_ARE);
		const images = [1, 2, 3, 4].map((shade) => png(shade, (megabytes / 4) * MB));
		for (const shade of [5, 6]) s.call([png(shade, 3 * MB)]);
		await s.clock.run(s.session.prompt("Match these designs.", { images }));
		expect(resultsIn(lastRequest(s)).map((result) => result.images)).toEqual([0, 1]);
	});
});

describe("a result larger than the window", () => {
	it("is folded at once, so that the run goes on and can search it", async () => {
		const s = await scenario({ model: "anthropic/claude-opus-4-5" });
		await s.work(30_000);
		s.call(`${"x".repeat(1_000_000)} needle`);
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
		expect(s.sent("pi")[0].request.contains("<user-requests>")).toBe(true);
		expect(s.session.getLastAssistantText()).toBe("Done.");
		expect(refusals(s)).toEqual([]);
	});
});
