import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { PRIORS } from "../../src/policy/index.ts";
import { tariffOf } from "../../src/providers/tariff.ts";
import { providerOf } from "../providers/conversation.ts";
import { believedSeconds, CODEX, GPT, lastTurn, loggedCosts, readShare } from "../support/providers.ts";
import { CLAUDE, HOUR, MINUTE } from "../support/scenario.ts";
import { expectText, on, task } from "../support/wire.ts";

const KIMI = "moonshotai/kimi-k3";
const GO_GPT = "opencode-go/gpt-6-luna";
const LONG = { thermos: { cacheRetention: "long" } };

async function expectBilledRightly(s) {
	expect(await loggedCosts(s)).toEqual(s.sent("turn").map(({ cost }) => expect.closeTo(cost, 6)));
}

describe("the summary is read from the cache", () => {
	it.each([
		[GPT, "none"],
		[CODEX, "auto"],
		[KIMI, undefined],
		["openrouter/anthropic/claude-opus-5.5", undefined],
	])("on %s, with tool_choice %s", async (model, toolChoice) => {
		const s = await on(model, { thermos: { nativeCheckpoint: "never" } });
		await task(s, "one");
		await s.compact();
		await s.prompt();
		const [summary] = s.sent("cached");
		expect(readShare(summary)).toBeGreaterThan(0.85);
		expect(summary.request.body.tool_choice).toBe(toolChoice);
		expect(s.cards()[0].making.cost).toBeCloseTo(summary.cost, 6);
		expect(s.sent("turn").filter(({ request }) => request.body.tool_choice === "none")).toEqual([]);
		expectText(s);
	});
});

describe("GPT-5.6 and later", () => {
	it.each([
		[GPT, 29, "cached"],
		[GPT, 31, "plain"],
	])("on %s get, after %i minutes, a %s summary", async (model, minutes, source) => {
		const s = await on(model);
		await task(s, "one");
		await s.wait(minutes * MINUTE);
		await s.compact();
		expect(s.cards()[0].making.source).toBe(source);
		expect(readShare(s.sent(source)[0]) > 0.85).toBe(source === "cached");
	});

	it("keep the system prompt and tools for 12 hours, under one key a project, at the right price", async () => {
		const s = await on(GPT, LONG);
		await task(s, "one", 2000);
		const [first] = s.sent("turn");
		const head = first.request.items.filter(({ role, kind }) => role === "system" && kind !== "effort");
		expect(first.usage.cacheWriteLong).toBe(head.reduce((sum, { tokens }) => sum + tokens, 0));
		expect(await believedSeconds(s)).toBe(1800);

		await s.wait(11 * HOUR);
		await s.restart({ sessionFile: undefined });
		await s.prompt();
		expect(lastTurn(s).usage).toMatchObject({ cacheRead: first.usage.cacheWriteLong, cacheWriteLong: 0 });

		await s.restart({ sessionFile: undefined, cwd: join(s.agentDir, "another project") });
		await s.prompt();
		expect(lastTurn(s).request.body.prompt_cache_key).not.toBe(first.request.body.prompt_cache_key);
		await expectBilledRightly(s);
	});

	it("get Pi's own request with short retention", async () => {
		const s = await on(GPT, { thermos: { cacheRetention: "short" } });
		await s.prompt();
		expect(lastTurn(s).request.body.prompt_cache_key).toBe(s.session.sessionId);
		expect(lastTurn(s).usage.cacheWriteLong).toBe(0);
	});
});

describe("the 1-hour cache", () => {
	describe.each([KIMI, "opencode-go/claude-haiku-5-5"])("on %s", (model) => {
		it.each([
			["short", 300],
			["long", 3600],
		])("is timed and priced rightly with %s retention", async (cacheRetention, seconds) => {
			const s = await on(model, { thermos: { cacheRetention } });
			await task(s, "one");
			expect(await believedSeconds(s)).toBe(seconds);
			await s.wait((seconds - 30) * 1000);
			await s.compact();
			expect(readShare(s.sent("cached")[0])).toBeGreaterThan(0.85);
			expect(s.cards()[0].making.cost).toBeCloseTo(s.sent("cached")[0].cost, 6);
			await expectBilledRightly(s);
		});
	});

	it("is not taken for granted on Kimi, which ignores PI_CACHE_RETENTION", async () => {
		const s = await on(KIMI, { env: { PI_CACHE_RETENTION: "long" } });
		await task(s, "one");
		expect([lastTurn(s).request.body.prompt_cache_options, await believedSeconds(s)]).toEqual([undefined, 300]);
		await expectBilledRightly(s);
	});

	it("is not asked of Kimi through another host", async () => {
		const s = await on(KIMI, {
			...LONG,
			models: { providers: { moonshotai: { baseUrl: "https://proxy.example/v1" } } },
		});
		await s.prompt();
		expect(lastTurn(s).request.body.prompt_cache_options).toBeUndefined();
	});

	it("costs $0.80 for 100k tokens on Opus 5.5, and is kept warm at that rate", async () => {
		const disabledMoves = ["backgroundSummary", "idleSummary", "fold"];
		const s = await on(CLAUDE, { thermos: { cacheRetention: "long", disabledMoves } });
		s.call("The build passed.", { ms: 70 * MINUTE });
		await s.prompt("word ".repeat(64_000));
		const [{ usage }] = s.sent("turn");
		const [cost] = await loggedCosts(s);
		expect(usage.cacheWriteLong).toBeGreaterThan(100_000);
		expect((cost / usage.cacheWriteLong) * 100_000).toBeCloseTo(0.8, 3);

		expect(s.sent("refresh").map(({ at }) => (at - s.sent("turn")[0].at) / MINUTE)).toEqual([54]);
		expect(readShare(lastTurn(s))).toBeGreaterThan(0.99);
	});

	it("is weighed at its own write price", () => {
		const provider = providerOf(CLAUDE);
		const [short, long] = ["short", "long"].map((tier) => tariffOf(provider, PRIORS, "money").rates(tier)[0]);
		expect([short.write / short.input, long.write / long.input]).toEqual([expect.closeTo(1.25), 2]);
	});
});

describe("/thermos cache-flag", () => {
	it("turns on the cache options of opencode-go's GPT in the running session, and keeps the user's file", async () => {
		const s = await on(GO_GPT, { ...LONG, thinking: "high", settings: { defaultThinkingLevel: "low" } });
		const path = join(s.agentDir, "models.json");
		const lines = [
			"// My models",
			"{",
			'    "providers": {',
			'        "openai": { "name": "Work" } // billed',
			"    }",
			"}",
		];
		writeFileSync(path, lines.join("\n"));
		await task(s, "one", 2000);
		expect(await believedSeconds(s)).toBe(1800);
		expect(JSON.stringify(lastTurn(s).request.body)).not.toContain("12h");

		await s.prompt("/thermos cache-flag --yes");
		expect(s.host.notifications.at(-1).message).toContain("This session now uses them");
		const kept = readFileSync(path, "utf8").split("\n");
		expect(kept.filter((line) => lines.includes(line) && /\w/.test(line))).toEqual(
			lines.filter((line) => /\w/.test(line)),
		);

		await task(s, "two");
		expect(lastTurn(s).request.body.reasoning.effort).toBe("high");
		expect(await believedSeconds(s)).toBe(1800);
		await s.wait(25 * MINUTE);
		await s.compact();
		expect(readShare(s.sent("cached")[0])).toBeGreaterThan(0.85);
		// The project's key would have lost the live cache, so the 12-hour prefix waited for this rewrite.
		await s.prompt();
		expect(s.sent("turn").filter(({ usage }) => usage.cacheWriteLong > 0)).toEqual([lastTurn(s)]);
		await expectBilledRightly(s);
	});
});

describe("a lifetime that nobody states", () => {
	it.each([
		["deepseek/deepseek-flash", 120],
		["openrouter/z-ai/glm-5.3", 9],
		[CODEX, 6.5],
	])("is learned on %s from a hit after %d minutes", async (model, minutes) => {
		const s = await on(model);
		await task(s, "one");
		expect(await believedSeconds(s)).toBe(300);
		await s.wait(minutes * MINUTE);
		await s.prompt();
		await s.restart();
		await s.wait((minutes - 0.5) * MINUTE);
		await s.compact();
		expect(readShare(s.sent("cached")[0])).toBeGreaterThan(0.85);
	});

	it.each([
		[6, 7, 300],
		[3, 4, 184],
	])(
		"on Codex, with entries that last %d minutes and a miss after %d, is taken as %d s",
		async (lasts, away, seconds) => {
			const s = await on(CODEX, { simulator: { lifetimes: { shortMs: lasts * MINUTE } } });
			await task(s, "one", 12_000);
			await s.wait(away * MINUTE);
			await s.prompt();
			expect(lastTurn(s).usage.cacheRead).toBe(0);
			await s.prompt();
			expect(await believedSeconds(s)).toBeCloseTo(seconds, 0);
		},
	);
});

describe("a summary on Claude, whose thinking is bound to its prefix", () => {
	it("drops the kept thinking once, and the turns after it hit the cache", async () => {
		const s = await on(CLAUDE);
		await task(s, "one");
		await s.compact();
		for (const name of ["a", "b", "c", "d", "e"]) {
			s.replies.push({ text: `Finished ${name}.`, thinking: `Thinking about ${name}.` });
			await s.prompt();
		}
		const turns = s.sent("turn").slice(-5);
		expect(turns[0].droppedThinking).toBeGreaterThan(0);
		for (const [index, turn] of turns.slice(1).entries()) {
			expect(turn.droppedThinking).toBe(turns[0].droppedThinking);
			expect(turn.usage.cacheRead).toBe(turns[index].promptTokens);
		}
	});
});
