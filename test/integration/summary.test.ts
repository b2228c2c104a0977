import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { line, lines } from "../context/session.ts";
import {
	handlesOf,
	lastRequest,
	moveOn,
	recalled,
	refusals,
	resultsIn,
	SMALL,
	sectionOf,
	summarizeAll,
	summaryIn,
	use,
	useAll,
} from "../support/originals.ts";
import { HOUR, NARRATIVE, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";
import { NO_PROOF } from "../support/stand-ins.ts";

const RULE = "Never push to main, and keep the name `Größe` as it is.";
const HAIKU = "anthropic/claude-haiku-4-5";
const STEADY = { tokensPerRound: 3000, ms: 10_000 };
const withSettings = (thermos) => ({ ...SMALL, thermos: { ...ONLY_WHEN_ASKED, ...thermos } });
const write = (s, name, text) => writeFileSync(join(s.host.cwd, name), text);

describe("the user's requests", () => {
	it("keep the first prompt's rule through ten compactions whose narratives omit it, Pi's among them", async () => {
		const s = await scenario(SMALL);
		await s.prompt(RULE);
		for (let round = 1; round <= 10; round++) {
			await s.work(5000, { tokensPerRound: 5000, prompt: `Do task ${round}.` });
			await moveOn(s);
			// An expired cache hands the compaction to Pi.
			if (round % 4 === 0) await s.wait(HOUR);
			await s.compact();
			await s.prompt();
			expect(lastRequest(s).contains(RULE), `round ${round}`).toBe(true);
		}
		expect(s.entries("compaction")).toHaveLength(10);
	});

	it("end with the task in hand when a summary is written in the middle of it", async () => {
		const s = await scenario({ thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] } });
		await s.prompt(RULE);
		await s.work(6000, { ...STEADY, prompt: "Fix the lexer." });
		await s.work(60_000, { ...STEADY, prompt: "Now document the parser." });
		const requests = sectionOf(summaryIn(lastRequest(s)), "user-requests");
		expect([...requests.matchAll(/^```\n(.*)\n```$/gm)].map(([, text]) => text)).toEqual([
			RULE,
			"Fix the lexer.",
			"Now document the parser.",
		]);
		expect(refusals(s)).toEqual([]);
	});

	it("stay whole when the first is a long brief with a rule in its middle", async () => {
		const s = await scenario(SMALL);
		const brief = `${lines("the brief")}\n${RULE}\n${lines("the appendix")}`;
		await s.work(10_000, { prompt: brief });
		await s.prompt("Carry on.");
		expect(await summarizeAll(s)).toContain(brief);
	});

	it("that do not fit are marked or listed by handle, and recall has them whole", async () => {
		const s = await scenario(SMALL);
		const prompts = [lines("a pasted log", 1000), ...[1, 2, 3].map((task) => lines(`task ${task}`)), "Finish."];
		for (const prompt of prompts) await s.prompt(prompt);
		const handles = handlesOf(s, "user");
		const requests = sectionOf(await summarizeAll(s), "user-requests");
		expect(prompts.map((prompt) => requests.includes(prompt))).toEqual([false, false, false, true, true]);
		expect(requests).toMatch(/number 1;.*\[… \d+ characters left out …\].*number 1000;/s);
		for (const handle of handles) expect(requests).toContain(`[${handle}]`);
		expect(await recalled(s, handles)).toEqual(prompts);
	});
});

describe("over many compactions", () => {
	it("nothing that one of them kept is skipped by the next", async () => {
		// The cached request holds the kept messages too, so only a plain one shows what was summarized.
		const s = await scenario({ thermos: { ...ONLY_WHEN_ASKED, summaryModel: HAIKU } });
		const words = [];
		for (let round = 0; round < 3; round++) {
			for (let turn = 0; turn < 8; turn++) {
				words.push(`word-${round}-${turn}`);
				s.call(s.filler.prose(12_000), { text: `I found ${words.at(-1)}.` });
				await s.prompt();
			}
			await s.wait(HOUR);
			await s.compact();
		}
		await s.prompt();
		const places = [...s.sent("plain").map(({ request }) => request), lastRequest(s)];
		expect(places).toHaveLength(4);
		expect(words.filter((word) => places.filter((request) => request.contains(word)).length !== 1)).toEqual([]);
	});

	it("the summary does not grow, with 500 new paths each time and a model that echoes the old lists", async () => {
		const read = {
			name: "read",
			label: "Read",
			description: "Reads a file.",
			parameters: { type: "object", properties: { path: { type: "string" } } },
			execute: async (_id, { path }) => ({ content: [{ type: "text", text: lines(path, 6) }], details: undefined }),
		};
		const s = await scenario({ ...SMALL, tools: [read], persist: false });
		// The whole of a summary would not fit in a reply.
		const shortened = (summary) => summary.replace(/(?<=<working-set>\n.{2000}).*(?=\n<\/working-set>)/s, "");
		s.summarize = () => ({ text: shortened(s.entries("compaction").at(-1)?.summary ?? NARRATIVE) });
		const summaries = [];
		for (let round = 0; round < 10; round++) {
			const paths = Array.from({ length: 500 }, (_, at) => ({ path: `src/package-${round}/module-${at}.ts` }));
			await useAll(s, "read", paths);
			summaries.push(await summarizeAll(s));
		}
		expect(s.cards().map(({ outcome }) => outcome)).toEqual(Array(10).fill("summary"));
		for (const [round, summary] of summaries.entries()) {
			const tags = ["<summary>", "<user-requests>", "<earlier-outputs>", "<read-files>", "<working-set>"];
			expect(summary.match(/^<[\w-]+>$/gm)).toEqual(tags);
			expect(sectionOf(summary, "read-files")).toContain(`src/package-${round}/module-499.ts`);
			expect(sectionOf(summary, "read-files").length).toBeLessThan(1200);
			expect(sectionOf(summary, "earlier-outputs").length).toBeLessThan(2000);
		}
		expect(summaries[9].length).toBeLessThan(summaries[4].length * 1.1);
	});
});

describe("the additions", () => {
	it("list files, carry what the model came back to, and index the rest by handles that work", async () => {
		const s = await scenario(SMALL);
		write(s, "api.ts", lines("api", 200));
		await use(s, "read", { path: "api.ts" });
		await use(s, "write", { path: "notes.md", content: "Notes." });
		const outputs = await s.work(40_000, { tokensPerRound: 4000 });
		s.replies.push({ text: `It says:\n${line("api", 7)}` });
		await s.prompt();

		const summary = await summarizeAll(s);
		expect(["read-files", "modified-files"].map((tag) => sectionOf(summary, tag))).toEqual(["api.ts", "notes.md"]);
		expect(sectionOf(summary, "working-set")).toContain(lines("api", 200));
		const indexed = sectionOf(summary, "earlier-outputs").match(/(?<=^\[)\w+/gm);
		expect(indexed.length).toBeGreaterThan(3);
		expect(await recalled(s, indexed)).toEqual(outputs.filter((output) => !summary.includes(output)));
	});

	it("mark a file as outdated that is edited while the summary is being written", async () => {
		const s = await scenario({ thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] } });
		write(s, "api.ts", lines("api"));
		s.replies.push({ toolCalls: [{ name: "read", arguments: { path: "api.ts" } }] });
		s.queueWork(60_000, STEADY);
		s.summarize = () => {
			const edits = [{ oldText: line("api", 50), newText: "mended" }];
			s.replies.unshift({ toolCalls: [{ name: "edit", arguments: { path: join(s.host.cwd, "api.ts"), edits } }] });
			s.summarize = () => ({ text: NARRATIVE });
			return { text: NARRATIVE, latencyMs: 45_000 };
		};
		await s.prompt();
		const summaries = s.sent("turn").flatMap(({ request }) => summaryIn(request) ?? []);
		const carrying = summaries.filter((summary) => summary.includes(line("api", 50)));
		expect(carrying.length).toBeGreaterThan(0);
		for (const summary of carrying) expect(summary).toMatch(/read api\.ts \(OUTDATED[^\n]*\n```\napi has/);
	});
});

describe("the cut", () => {
	const round = fc.record({
		sizes: fc.array(fc.integer({ min: 0, max: 12_000 }), { minLength: 1, maxLength: 3 }),
		aside: fc.constantFrom("none", "none", "steer", "note", "shell", "failure"),
		silent: fc.boolean(),
	});
	const rounds = fc.array(round, { minLength: 25, maxLength: 25 });

	it("is valid inside any long run, wastes no summary and needs no help from the guard", () => {
		const keep = fc.option(fc.integer({ min: 1, max: 6000 }), { nil: undefined, freq: 2 });
		const property = fc.asyncProperty(rounds, keep, async (run, keepRecentTokens) => {
			const s = await openScenario({
				thermos: { maxContextTokens: 20_000, disabledMoves: ["fold"] },
				settings: { compaction: { keepRecentTokens } },
			});
			try {
				const asides = {
					steer: () => s.session.steer("Mind the tests."),
					note: () => s.session.sendCustomMessage({ customType: "note", content: "Built.", display: true }),
					shell: () => s.session.recordBashResult("ls", { output: "a.ts", exitCode: 0 }, { excludeFromContext: true }),
					failure: () => s.sim.inject(529, { when: (request) => !request.contains("Pause the task") }),
				};
				const waiting = run.map(({ aside }) => aside);
				s.session.subscribe(({ type, message }) => {
					if (type === "message_end" && message.stopReason === "toolUse") asides[waiting.shift()]?.();
				});
				for (const { sizes, silent } of run) {
					for (const size of sizes) s.call(s.filler.prose(size), { ms: 20_000 });
					const toolCalls = s.replies.splice(-sizes.length).flatMap((reply) => reply.toolCalls);
					s.replies.push({ text: silent ? undefined : "Looking.", toolCalls });
				}
				await s.prompt();
				expect(s.replies).toEqual([]);
				expect(s.cards().length).toBeGreaterThan(1);
				expect(refusals(s)).toEqual([]);
				expect((await s.effects()).filter(({ type }) => type === "drop" || type === "cancel")).toEqual([]);
				expect(s.sent().some(({ request }) => request.contains("no longer in the conversation"))).toBe(false);
			} finally {
				await s.finish();
			}
		});
		return fc.assert(property, { seed: 1, numRuns: 5, endOnFailure: true });
	});

	const KEEP = { settings: { compaction: { keepRecentTokens: 24_000 } } };

	it("is Pi's own when the user has set keepRecentTokens and asks for a compaction", async () => {
		const kept = [];
		for (const plain of [false, true]) {
			const s = await openScenario({ ...KEEP, thermos: ONLY_WHEN_ASKED, plain });
			try {
				await s.work(50_000, { tokensPerRound: 2500 });
				await s.compact();
				await s.prompt();
				kept.push(resultsIn(lastRequest(s)).map(({ text }) => text));
			} finally {
				await s.finish();
			}
		}
		expect(kept[0].length).toBeGreaterThan(10);
		expect(kept[0]).toEqual(kept[1]);
	});

	it("keeps the user's keepRecentTokens in a summary of the engine's own", async () => {
		const s = await scenario({ ...KEEP, thermos: { maxContextTokens: 70_000, disabledMoves: ["fold"] } });
		await s.work(100_000, { tokensPerRound: 2500 });
		const { request } = s.sent("turn").find(({ request }) => summaryIn(request));
		const kept = resultsIn(s.sent("cached")[0].request).filter(({ text }) =>
			resultsIn(request).some((result) => result.text === text),
		);
		// Pi counts four characters to a token, which makes 2,000 for each round.
		expect(kept).toHaveLength(12);
	});
});

describe("the plain request", () => {
	async function compactCold(options) {
		const s = await scenario(options);
		await s.work(10_000, { prompt: RULE });
		await moveOn(s);
		await s.wait(HOUR);
		await s.compact();
		await s.prompt();
		return s;
	}

	it.each([
		[undefined, undefined],
		["low", "enabled"],
	])("goes to summaryModel with thinking %s, writes no cache and gets the additions", async (level, thinking) => {
		const s = await compactCold(withSettings({ summaryModel: HAIKU, summaryThinkingLevel: level }));
		expect(s.sent("plain")).toMatchObject([{ model: "claude-haiku-4-5", usage: { cacheWrite: 0, cacheRead: 0 } }]);
		expect(s.sent("plain")[0].request.body.thinking?.type === "enabled").toBe(thinking === "enabled");
		expect(sectionOf(summaryIn(lastRequest(s)), "user-requests")).toContain(RULE);
		expect(s.sent("pi")).toEqual([]);
	});

	it("is not used while the cache can be, even with summaryModel", async () => {
		const s = await scenario(withSettings({ summaryModel: HAIKU }));
		await s.work(10_000);
		await summarizeAll(s);
		expect(s.cards()).toMatchObject([{ making: { source: "cached" } }]);
	});

	it("leaves a requested compaction to Pi without summaryModel", async () => {
		const s = await compactCold(SMALL);
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "cache_expired", landed: true }]);
		expect(s.sent("plain")).toEqual([]);
	});

	it("is written beside a native checkpoint when the cache is gone", async () => {
		const s = await scenario({ ...SMALL, model: "openai/gpt-5.5" });
		await s.work(10_000, { prompt: RULE });
		await moveOn(s);
		await s.wait(30 * HOUR);
		await s.compact();
		await s.prompt();
		expect(s.cards()).toMatchObject([{ native: true, making: { source: "plain" } }]);
		expect(lastRequest(s).items.some(({ kind }) => kind === "checkpoint")).toBe(true);
		expect(lastRequest(s).contains("<earlier-outputs>")).toBe(true);
	});

	it("serves the engine's own work where the cache cannot be used", async () => {
		const s = await scenario({ ...NO_PROOF, thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] } });
		await s.work(45_000, { ...STEADY, prompt: RULE });
		expect(s.cards()[0]).toMatchObject({ trigger: "background", making: { source: "plain" } });
		expect(summaryIn(lastRequest(s))).toContain(RULE);
	});

	it("goes in pieces when 400k tokens must fit a 200k model", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		for (let part = 0; part < 10; part++) await s.prompt(`Part ${part}. ${s.filler.prose(128_000)}`);
		await moveOn(s);
		expect(lastRequest(s).promptTokens).toBeGreaterThan(400_000);
		await s.switchTo(HAIKU);
		s.summarize = () => ({ text: `${NARRATIVE}\nPiece ${s.sent("plain").length}.` });
		await s.compact();
		await s.prompt();

		const pieces = s.sent("plain").map(({ request }) => request);
		expect(pieces.length).toBeGreaterThan(2);
		expect(pieces.flatMap(({ lastUserText }) => lastUserText.match(/Part \d\./g))).toHaveLength(10);
		for (const piece of pieces.slice(1)) expect(piece.lastUserText).toMatch(/Piece \d\.\n<\/earlier-summary>/);
		expect(refusals(s)).toEqual([]);
		expect(lastRequest(s).promptTokens).toBeLessThan(20_000);
	});
});
