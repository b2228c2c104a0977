import { join } from "node:path";
import { RpcClient } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { writeAgentDir } from "../../src/replay/agent-dir.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { awkwardText, bodyOf, line, lines } from "../context/session.ts";
import {
	foldAll,
	handleIn,
	handlesOf,
	lastRequest,
	moveOn,
	placeholdersIn,
	png,
	recalled,
	recallPages,
	refusals,
	resultsIn,
	SMALL,
	summarizeAll,
	use,
	useAll,
} from "../support/originals.ts";
import { CLAUDE, HOUR, openScenario, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const KNOWN_TRAPS = ["a\r\nb\r\n", "é😀\u2028\0", "\ud83d", "x\ude00\ud83d", " \n\t"];
const texts = fc.array(awkwardText, { minLength: 3, maxLength: 6 });

/** Runs `check` on a fresh session for the known traps, and for seeded random texts. */
function forAnyTexts(options, check) {
	const property = fc.asyncProperty(texts, async (some) => {
		const s = await openScenario({ ...SMALL, ...options });
		try {
			await check(s, some);
			expect(refusals(s)).toEqual([]);
		} finally {
			await s.finish();
		}
	});
	return fc.assert(property, { seed: 1, numRuns: 4, examples: [[KNOWN_TRAPS]] });
}

describe.each([CLAUDE, "openai/gpt-5.5"])("on %s, an original comes back identical", (model) => {
	it("after a fold and a restart, in pages that split no character", () =>
		forAnyTexts({ model }, async (s, some) => {
			const outputs = some.map((text, at) => `${text}${at}`.padEnd(3000, `${text}😀`) + text);
			for (const output of outputs) s.call(output);
			await s.prompt();
			const handles = (await foldAll(s)).map(handleIn);
			await s.restart();
			const pages = await recallPages(s, handles, { limit: 1001 });
			expect(pages.map((own) => own.flatMap((page) => [...page]))).toEqual(outputs.map((text) => [...text]));
		}));

	it("after a summary: results, empty ones too, prompts, replies and arguments", () =>
		forAnyTexts({ model }, async (s, some) => {
			// The scripted model takes a prompt with this heading for a request to summarize.
			const said = some.map((text) => `Said: ${text.replaceAll("## Goal", "## Aim")}`);
			s.call("", { text: lines("plan") });
			for (const [at, text] of some.entries()) {
				s.call(text, { text: said[at] });
				s.replies.at(-1).toolCalls[0].arguments.note = text;
				await s.prompt(said[at]);
			}
			const replies = s.entries("message").filter(({ message }) => message.stopReason === "toolUse");
			const calls = replies.slice(1).map(({ id }) => id);
			const handles = [...handlesOf(s, "toolResult"), ...handlesOf(s, "user"), ...calls];
			await summarizeAll(s);
			expect(resultsIn(lastRequest(s))).toEqual([]);

			expect(await recalled(s, handles)).toEqual(["", ...some, ...said, ...said]);
			const callHandles = calls.map((id) => `${id}.1`);
			const notes = (await recalled(s, callHandles)).map((text) => text.replace(/^part: \S+\nnote:\s/, ""));
			expect(notes).toEqual(some);
		}));
});

describe("one line of 5 MB", () => {
	const ROOMY = { contextWindow: 10_000_000 };
	const roomy = {
		...SMALL,
		models: { providers: { anthropic: { modelOverrides: { "claude-opus-5-5": ROOMY } } } },
		simulator: { models: { "claude-opus-5-5": ROOMY } },
	};

	it("comes back identical after a fold and a summary", async () => {
		const s = await scenario(roomy);
		const output = Array.from({ length: 500_000 }, (_, at) => `é${at.toString(36).padStart(6, "x")}😀`).join(" ");
		s.call(output, { text: lines("plan") });
		await s.prompt();
		const [handle] = (await foldAll(s)).map(handleIn);
		expect(lastRequest(s).promptTokens).toBeLessThan(10_000);
		await summarizeAll(s);

		// A multiple of the line's period, so that all pages can be asked for at once.
		const limit = 50_000;
		const offsets = Array.from({ length: 100 }, (_, page) => ({ handle, limit, offset: page * limit }));
		const pages = await useAll(s, "recall", offsets);
		expect(pages.map(bodyOf).join("") === output).toBe(true);
	});

	it("is searched with a hostile pattern in under a second", async () => {
		const s = await scenario(roomy);
		const noise = Array.from({ length: 50_000 }, (_, at) => "ab"[Math.floor(Math.abs(Math.sin(at)) * 1e6) % 2]);
		s.call(`${noise.join("").repeat(99)}${"a".repeat(50_000)}!`);
		await s.prompt();
		await foldAll(s);

		// The thread's own time, since other work on the machine is not the pattern's fault.
		const spent = [];
		let start = process.threadCpuUsage();
		s.session.subscribe(({ type }) => {
			if (type === "tool_execution_start") start = process.threadCpuUsage();
			if (type === "tool_execution_end") spent.push(process.threadCpuUsage(start));
		});
		for (const grep of ["(a+)+$", "(a|aa)*c", "a*a*a*a*a*a*a*c", "(a?){900}a[ab]{900}[cd]"]) {
			const [handle] = handlesOf(s, "toolResult");
			expect(await use(s, "recall", { handle, grep })).toMatch(/^\[0 matching lines/);
			expect((spent.at(-1).user + spent.at(-1).system) / 1000, grep).toBeLessThan(1000);
		}
	});
});

describe("recall", () => {
	async function withLog() {
		const s = await scenario(SMALL);
		s.call(lines("log"));
		await s.prompt("Read the log.");
		return { s, handle: handlesOf(s, "toolResult")[0] };
	}

	it("works after our compactions and Pi's, a resume, a fork and a tree jump", async () => {
		const { s, handle } = await withLog();
		const expectLog = async () => expect(await recalled(s, [handle])).toEqual([lines("log")]);
		await summarizeAll(s);
		await expectLog();
		await moveOn(s);
		await s.wait(HOUR);
		await s.compact();
		expect(s.cards().map(({ outcome }) => outcome)).toEqual(["summary", "fallback"]);
		await expectLog();

		await s.restart();
		await expectLog();
		const { sessionFile } = s.session;
		await s.clock.run(s.host.runtime.fork(handlesOf(s, "user").at(-1)));
		expect(s.session.sessionFile).not.toBe(sessionFile);
		await expectLog();
		await s.clock.run(s.session.navigateTree(s.entries("compaction")[0].id));
		await expectLog();
	});

	it("does not reach another branch, and says what to do about an unknown handle", async () => {
		const { s, handle } = await withLog();
		await s.clock.run(s.session.navigateTree(handlesOf(s, "user")[0]));
		expect(await use(s, "recall", { handle })).toMatch(new RegExp(`has the handle "${handle}".*search with grep`));
		expect(s.entries("message").at(-2).message).toMatchObject({ toolName: "recall", isError: true });
		expect(await use(s, "recall", { grep: "log has this" })).toBe("[0 matching lines]");
	});

	it("takes several handles, a range, an offset and a limit", async () => {
		const { s, handle } = await withLog();
		await summarizeAll(s);
		const answers = await useAll(s, "recall", [
			{ handles: [handlesOf(s, "user")[0], handle] },
			{ handle, range: "7-8" },
			{ handle, range: "7", offset: 4, limit: 8 },
			{ handle, grep: "NUMBER 9\\d", range: "98-" },
			{ handle, range: "the end" },
		]);
		expect(answers[0].text).toMatch(/user message.*\nRead the log\.\s*\[\w+ · probe part-0 · 100 lines/);
		expect(answers[0].text).toContain(lines("log"));
		expect(answers.slice(1, 3).map(bodyOf)).toEqual([`${line("log", 7)}\n${line("log", 8)}\n`, "has this"]);
		expect(answers[3].text.split("\n").slice(2)).toEqual([`98: ${line("log", 98)}`, `99: ${line("log", 99)}`]);
		expect(answers[4].text).toContain('like "120-240"');
	});

	it("searches prompts, replies, arguments and results, newest first, with handles and line numbers", async () => {
		const s = await scenario(SMALL);
		s.call(`${lines("log")}\nport 8080 (in use`, { text: "I will try\nport 8081." });
		s.replies[0].toolCalls[0].arguments.flags = "port 8082";
		await s.prompt("Use port 8079.");
		const [[prompt], [reply], [result]] = ["user", "assistant", "toolResult"].map((role) => handlesOf(s, role));
		await moveOn(s);
		await s.wait(HOUR);
		await s.compact();

		expect((await use(s, "recall", { grep: "Port \\d+" })).split("\n")).toEqual([
			"[4 matching lines]",
			`[${result}] probe part-0 port 8082`,
			"101: port 8080 (in use",
			`[${reply}.1] call to probe part-0 port 8082`,
			"2: flags: port 8082",
			`[${reply}] assistant message`,
			"2: port 8081.",
			`[${prompt}] user message`,
			"1: Use port 8079.",
		]);
		expect(await use(s, "recall", { grep: "8080 (in" })).toMatch(/^\[1 matching line.*searched literally.*101: /s);
	});

	it("returns the images of prompts and results", async () => {
		const s = await scenario(SMALL);
		const images = [png(1), png(2)];
		s.call([images[1]], { text: lines("plan") });
		await s.clock.run(s.session.prompt("Compare this.", { images: [images[0]] }));
		const sent = () => images.map(({ data }) => JSON.stringify(lastRequest(s).body).includes(data));
		await summarizeAll(s);
		expect(sent()).toEqual([false, false]);
		await use(s, "recall", { handles: [handlesOf(s, "user")[0], handlesOf(s, "toolResult")[0]] });
		expect(sent()).toEqual([true, true]);
	});

	it("resolves a handle that pi-zip left in the session", async () => {
		const { s, handle } = await withLog();
		const content = "[folded by pi-zip · probe · 10-11 02:31 · 3891 chars, 100 lines · handle k3f9a0x1qz]\n1: log";
		s.session.sessionManager.appendContextEdit(handle, { content });
		await s.restart();
		expect(await recalled(s, ["k3f9a0x1qz"])).toEqual([lines("log")]);
		expect(placeholdersIn(lastRequest(s))).toEqual([content]);
	});

	it("gives its name to an earlier extension that also registers when the session starts", async () => {
		const theirs = { name: "recall", label: "Memory", description: "Notes.", parameters: { type: "object" } };
		const memory = (pi) => pi.on("session_start", () => pi.registerTool({ ...theirs, execute: async () => ({}) }));
		const s = await scenario({ ...SMALL, before: [memory] });
		s.call(lines("log"));
		await s.prompt();
		expect(await summarizeAll(s)).toContain("The thermos_recall tool");
		expect(await recalled(s, handlesOf(s, "toolResult"), { tool: "thermos_recall" })).toEqual([lines("log")]);
	});

	it("adds under 200 tokens to a request", async () => {
		const { s } = await withLog();
		const definition = lastRequest(s).items.find(({ kind, text }) => kind === "tool" && text.includes('"recall"'));
		expect(definition.tokens).toBeLessThan(200);
	});
});

describe("the pi executable, when another extension has the name", () => {
	const MEMORY = `export default (pi) => pi.registerTool({
		name: "recall", label: "Memory", description: "Notes.", parameters: { type: "object", properties: {} },
		execute: async () => ({ content: [{ type: "text", text: "No notes." }], details: {} }),
	});`;

	it.each([
		["before", ["memory.ts", ROOT]],
		["after", [ROOT, "memory.ts"]],
	])("and loads %s us, starts and offers thermos_recall, in placeholders too", async (_, extensions) => {
		const replies = [{ toolCalls: [{ name: "read", arguments: { path: "log.txt" } }] }];
		const simulator = createSimulator({ respond: () => replies.shift() ?? { text: lines("reply", 10) } });
		const server = await simulator.listen();
		onTestFinished(() => server.close());
		const cwd = scratchFolder({ "memory.ts": MEMORY, "log.txt": lines("log") });
		const { env } = writeAgentDir({ ...SMALL, model: CLAUDE, baseUrl: server.url, agentDir: scratchFolder() });
		const keys = Object.keys(process.env).filter((name) => /_(API_KEY|TOKEN)$|^PI_/.test(name));
		const pi = new RpcClient({
			cliPath: join(ROOT, "node_modules/.bin/pi"),
			cwd,
			args: extensions.flatMap((path) => ["-e", path]),
			env: { ...Object.fromEntries(keys.map((name) => [name, undefined])), ...env, XDG_CACHE_HOME: cwd },
		});
		await pi.start();
		onTestFinished(() => pi.stop());

		await pi.promptAndWait("Read the log.");
		await pi.prompt("/thermos fold");
		await pi.promptAndWait("Go on.");
		const [placeholder] = placeholdersIn(simulator.ledger.at(-1).request);
		expect(placeholder).toContain(" thermos_recall with this handle");

		const ours = { name: "thermos_recall", arguments: { handle: handleIn(placeholder) } };
		replies.push({ toolCalls: [ours, { name: "recall", arguments: {} }] });
		await pi.promptAndWait("Look again.");
		const [original, notes] = resultsIn(simulator.ledger.at(-1).request).slice(-2);
		expect([bodyOf(original), notes.text]).toEqual([lines("log"), "No notes."]);
	});
});
