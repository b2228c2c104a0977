import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CLAUDE, MINUTE, NARRATIVE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";

const asked = (options = {}) =>
	scenario({ ...options, thermos: { ...ONLY_WHEN_ASKED, nativeCheckpoint: "never", ...options.thermos } });
const cachedShare = ({ usage, promptTokens }) => usage.cacheRead / promptTokens;

describe.each([
	["anthropic-messages", CLAUDE],
	["openai-responses", "openai/gpt-5.6-sol"],
	["openai-completions", "deepseek/deepseek-v4-pro"],
])("a warm session on %s", (api, model) => {
	it("is summarized from the cache, with every tool result in full", async () => {
		const s = await asked({ model });
		const outputs = await s.work(150_000);
		const before = s.session.getSessionStats().cost;
		await s.compact();

		const [summary, ...others] = s.sim.ledger.slice(outputs.length + 1);
		expect(others).toEqual([]);
		expect(summary.api).toBe(api);
		expect(summary.promptTokens).toBeGreaterThan(150_000);
		expect(cachedShare(summary)).toBeGreaterThanOrEqual(0.99);
		for (const output of outputs) expect(summary.request.contains(output)).toBe(true);
		expect(s.session.getSessionStats().cost - before).toBeCloseTo(summary.cost, 2);

		await s.prompt();
		const next = s.sent("turn").at(-1);
		expect(next.status).toBe(200);
		expect(next.request.contains(NARRATIVE)).toBe(true);
		expect(next.promptTokens).toBeLessThan(70_000);
	});

	it("keeps the fields that another extension added", async () => {
		const tagger = (pi) => pi.on("before_provider_request", ({ payload }) => ({ ...payload, service_tier: "auto" }));
		const s = await asked({ model, before: [tagger] });
		await s.work(40_000);
		await s.compact();
		expect(s.sent("cached")[0].request.body.service_tier).toBe("auto");
	});

	it.each([
		["a restart", (s) => s.restart()],
		["a reload", (s) => s.clock.run(s.session.reload())],
	])("keeps its prefix and its cached path through %s", async (_, reopen) => {
		const s = await asked({ model });
		await s.work(40_000);
		await reopen(s);
		await s.prompt();
		const [last, next] = s.sent("turn").slice(-2);
		expect(next.usage.cacheRead).toBeGreaterThan(last.promptTokens * 0.99);

		await reopen(s);
		await s.compact();
		expect(cachedShare(s.sent("cached")[0])).toBeGreaterThan(0.98);
	});
});

describe("the summary request", () => {
	it("carries the user's instructions", async () => {
		const s = await asked();
		await s.work(40_000);
		await s.compact("Keep the error codes.");
		expect(s.sent("cached")[0].request.lastUserText).toContain("Keep the error codes.");
	});

	it("includes what came after the last request", async () => {
		const s = await asked();
		await s.work(40_000);
		await s.session.sendCustomMessage({ customType: "ci", content: "The nightly build failed.", display: true });
		await s.compact();
		const [summary] = s.sent("cached");
		expect(summary.request.contains("The nightly build failed.")).toBe(true);
		expect(cachedShare(summary)).toBeGreaterThan(0.98);
	});

	it("hits the cache when another extension sets the system prompt or trims the context", async () => {
		const neighbour = (pi) => {
			pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `${systemPrompt}\nAnswer in French.` }));
			pi.on("context", ({ messages }) => ({ messages: messages.filter(({ customType }) => customType !== "private") }));
		};
		const s = await asked({ before: [neighbour] });
		await s.session.sendCustomMessage({ customType: "private", content: "For the user only.", display: true });
		await s.work(40_000);
		await s.compact();
		expect(cachedShare(s.sent("cached")[0])).toBeGreaterThan(0.98);
	});

	it.each([
		["still has its turn open", (s) => s.work(20_000)],
		[
			"lost its reply",
			async (s) => {
				s.sim.inject("cut");
				await s.prompt();
				await s.compact();
			},
		],
	])("hits the cache of a request that changed the tools and %s", async (_, goOn) => {
		const s = await scenario({
			thermos: { maxContextTokens: 50_000, disabledMoves: ["fold"] },
			settings: { retry: { enabled: false } },
		});
		await s.prompt("/thermos off");
		await s.work(60_000);
		await s.prompt("/thermos on");
		s.session.setActiveToolsByName(["probe", "read", "recall"]);
		await goOn(s);
		await s.wait(MINUTE);
		expect([...s.sent("plain"), ...s.sent("pi")]).toEqual([]);
		expect(cachedShare(s.sent("cached")[0])).toBeGreaterThan(0.98);
	});

	it("goes back to the cache after a proof failed on the settings of a resumed session", async () => {
		const s = await scenario({
			model: "anthropic/claude-opus-4-5",
			thermos: { maxContextTokens: 80_000, disabledMoves: ["fold"] },
		});
		await s.work(40_000);
		await s.restart();
		s.session.setThinkingLevel("high");
		await s.compact();
		expect(s.cards()).toMatchObject([{ reason: "prefix_differs", mismatch: { where: "fingerprint" } }]);
		await s.work(100_000);
		expect(s.sent("plain")).toEqual([]);
		expect(cachedShare(s.sent("cached")[0])).toBeGreaterThan(0.98);
	});

	it("leaves the session's Anthropic thread to go on", async () => {
		const s = await asked();
		await s.work(40_000);
		const wire = [];
		const simulated = globalThis.fetch;
		globalThis.fetch = (url, init) => {
			wire.push(JSON.parse(init.body));
			return simulated(url, init);
		};
		s.summarize = () => ({ text: NARRATIVE, latencyMs: MINUTE });
		const compacting = s.session.compact().catch((error) => error);
		await s.wait(5000);
		s.session.abortCompaction();
		await s.clock.run(compacting);
		await s.prompt();

		const [summary, next] = wire;
		expect(summary.thread).toBeUndefined();
		expect(next.thread).toMatchObject({ type: "continue" });
	});

	it("answers Pi's automatic compaction too", async () => {
		const s = await asked({ model: "anthropic/claude-opus-4-5" });
		await s.work(200_000, { tokensPerRound: 4000 });
		expect(s.cards()).toMatchObject([{ outcome: "summary", trigger: "threshold", making: { source: "cached" } }]);
		expect(cachedShare(s.sent("cached")[0])).toBeGreaterThan(0.97);
		expect(s.sent("pi")).toEqual([]);
	});
});

describe("the file lists", () => {
	it("are carried forward, also across a compaction by Pi", async () => {
		const s = await asked();
		mkdirSync(join(s.host.cwd, "src"));
		const use = async (name) => {
			writeFileSync(join(s.host.cwd, "src", `${name}.md`), `# ${name}\n`);
			const read = { name: "read", arguments: { path: `src/${name}.md` } };
			const write = { name: "write", arguments: { path: `src/${name}.ts`, content: "export {};\n" } };
			s.replies.push({ toolCalls: [read, write] });
			await s.work(40_000);
		};
		await use("first");
		await s.compact();
		await use("second");
		await s.wait(10 * MINUTE);
		await s.compact();
		await use("third");
		await s.compact();

		expect(s.cards().map(({ outcome }) => outcome)).toEqual(["summary", "fallback", "summary"]);
		const { details, summary } = s.entries("compaction").at(-1);
		expect(details.readFiles.toSorted()).toEqual(["src/first.md", "src/second.md", "src/third.md"]);
		expect(details.modifiedFiles.toSorted()).toEqual(["src/first.ts", "src/second.ts", "src/third.ts"]);
		expect(summary).toMatch(/<modified-files>[^<]*src\/first\.ts/);
	});
});

describe("the cache's clock", () => {
	const outcomeAfter = async (s, ms) => {
		await s.wait(ms);
		await s.compact();
		const [{ outcome, reason }] = s.cards();
		return reason ?? outcome;
	};
	const declared = (short) => ({
		models: { providers: { anthropic: { modelOverrides: { "claude-opus-5-5": { promptCache: { short } } } } } },
	});

	it.each([
		["the model's declaration", declared(120), 1.5, 2.5],
		["the tier that the provider reported", { env: { PI_CACHE_RETENTION: "long" } }, 55, 61],
		["what is documented", { model: "openai/gpt-5.6-sol" }, 28, 31],
	])("follows %s", async (_, options, alive, gone) => {
		const outcomes = [];
		for (const minutes of [alive, gone]) {
			const s = await asked({ ...options, settings: { cacheWarming: "off" } });
			await s.work(40_000);
			outcomes.push(await outcomeAfter(s, minutes * MINUTE));
			await s.finish();
		}
		expect(outcomes).toEqual(["summary", "cache_expired"]);
	});

	it("runs from the start of the last request, not from its end", async () => {
		const s = await asked({ settings: { cacheWarming: "off" } });
		s.queueWork(40_000);
		s.replies.push({ text: "Done at last.", latencyMs: 4 * MINUTE });
		await s.prompt();
		expect(await outcomeAfter(s, 2 * MINUTE)).toBe("cache_expired");
	});

	it("is restarted by Pi's own warmer", async () => {
		const s = await asked();
		await s.work(150_000);
		expect(await outcomeAfter(s, 20 * MINUTE)).toBe("summary");
		expect(s.sent("refresh")).toHaveLength(4);
		expect(cachedShare(s.sent("cached")[0])).toBeGreaterThanOrEqual(0.99);
	});
});

describe("a second /compact", () => {
	it.each([
		["ours", 0],
		["Pi's", 10 * MINUTE],
	])("takes the place of one that is running, when that is %s", async (_, away) => {
		const s = await asked();
		await s.work(40_000);
		await s.wait(away);
		const first = s.session.compact().catch((error) => error);
		await s.wait(5000);
		await s.compact();
		expect(await first).toBeInstanceOf(Error);
		expect(s.summaries()).toHaveLength(1);
	});
});

describe("Escape", () => {
	it("cancels the compaction, and starts nothing else", async () => {
		const s = await scenario({ thermos: { disabledMoves: ["refresh", "backgroundSummary"] } });
		await s.work(200_000, { tokensPerRound: 25_000 });
		const compacting = s.session.compact().catch((error) => error);
		await s.wait(5000);
		s.session.abortCompaction();

		expect(await s.clock.run(compacting)).toMatchObject({ message: "Compaction cancelled" });
		await s.wait(60 * MINUTE);
		expect([...s.sent("cached"), ...s.sent("plain"), ...s.sent("pi")]).toHaveLength(1);
		expect(s.entries("compaction")).toEqual([]);
		expect(await s.effects()).toContainEqual({ type: "cancel", reason: "cancelled" });
	});
});
