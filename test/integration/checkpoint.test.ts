import { describe, expect, it } from "vitest";
import {
	AZURE,
	CODEX,
	checkpointsIn,
	GPT,
	lastTurn,
	OLD_GPT,
	readShare,
	setCredential,
	storedCheckpoint,
	totalCost,
} from "../support/providers.ts";
import { HOUR, MINUTE, NARRATIVE } from "../support/scenario.ts";
import { compacted, dropResults, expectReplay, expectText, on, only, task } from "../support/wire.ts";

/** A run that reaches its cap, with tools slow enough for a summary to be written beside them. */
const CAPPED = { maxContextTokens: 25_000, disabledMoves: ["fold"] };
const STEADY = { tokensPerRound: 4000, ms: 20_000 };

describe("a compaction on an official surface", () => {
	it.each([
		["openai/gpt-6-sol", "off", "https://api.openai.com/v1/responses"],
		[GPT, "high", "https://api.openai.com/v1/responses"],
		[AZURE, "medium", "https://simulated.openai.azure.com/openai/v1/responses"],
		[CODEX, "medium", "https://chatgpt.com/backend-api/codex/responses"],
	])("of %s with thinking %s gets a checkpoint from %s, and replays it", async (model, thinking, url) => {
		const s = await compacted(model, { thinking, simulator: { checkpointLatencyMs: 30_000 } });
		const [checkpoint] = s.sent("checkpoint");
		const [summary] = s.sent("cached");
		expect(checkpoint.request.url.split("?")[0]).toBe(url);
		expect(checkpoint.request.body.input.at(-1)).toEqual({ type: "compaction_trigger" });
		expect(checkpoint.at).toBe(summary.at);
		expect(s.cards()).toMatchObject([{ native: true, waitedSeconds: 45 }]);

		const [{ summary: text }] = s.entries("compaction");
		expect(text.startsWith(NARRATIVE)).toBe(true);
		expect(Math.min(readShare(checkpoint), readShare(summary))).toBeGreaterThan(0.85);
		expect(s.cards()[0].making.cost).toBeCloseTo(totalCost([checkpoint, summary]), 6);

		await task(s, "two", 2000);
		expectReplay(s);
		const head = ({ request }) => request.items.filter(({ role, kind }) => role === "system" && kind !== "effort");
		const original = head(s.sent("turn")[0]);
		expect(head(lastTurn(s)).slice(0, original.length)).toEqual(original);
		expect(lastTurn(s).request.contains(text.slice(NARRATIVE.length).trim())).toBe(true);
		expect(s.sim.ledger.filter(({ status }) => status !== 200)).toEqual([]);
	});

	it("works on a ChatGPT sign-in", async () => {
		const s = await on(OLD_GPT);
		const access = `header.${btoa(JSON.stringify({ sub: "simulated" }))}.signature`;
		setCredential(s, "openai", { type: "oauth", access, refresh: "r", expires: Date.UTC(2100, 0) });
		await task(s, "one");
		await s.compact();
		await s.prompt();
		expect(s.sent("checkpoint")[0].request.body.input.at(-1)).toEqual({ type: "compaction_trigger" });
		expectReplay(s);
	});

	it("names the Azure deployment, and belongs to it", async () => {
		const limits = { contextWindow: 272_000, maxTokens: 128_000, cost: { input: 2, output: 10, cacheRead: 0.1 } };
		const env = (name) => ({
			AZURE_OPENAI_RESOURCE_NAME: "simulated",
			AZURE_OPENAI_DEPLOYMENT_NAME_MAP: `gpt-6.2-sol=${name}`,
		});
		const s = await compacted(AZURE, { env: env("blue"), simulator: { models: { blue: limits, green: limits } } });
		await s.prompt();
		expect(s.sent("checkpoint")[0].model).toBe("blue");
		expectReplay(s);
		await s.restart({ env: env("green") });
		await s.prompt();
		expectText(s);
	});

	it("gets a plain summary beside its checkpoint when the cache is cold", async () => {
		const s = await on(GPT);
		await task(s, "one");
		await s.wait(HOUR);
		await s.compact();
		await s.prompt();
		expect(s.cards()).toMatchObject([{ native: true, making: { source: "plain" } }]);
		expectReplay(s);
	});

	it("sends no image that the user told Pi to block", async () => {
		const s = await on(GPT, { settings: { images: { blockImages: true } } });
		const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
		s.call([{ type: "image", data: pixel, mimeType: "image/png" }]);
		await task(s, "one");
		await s.compact();
		expect(s.sent("checkpoint")).toHaveLength(1);
		expect(s.sent().flatMap(({ request }) => request.items.filter(({ images }) => images > 0))).toEqual([]);
	});
});

describe("a proxy", () => {
	const proxied = (provider) => ({ models: { providers: { [provider]: { baseUrl: "https://proxy.example/v1" } } } });

	it.each([
		[GPT, proxied("openai")],
		[CODEX, proxied("openai-codex")],
		[AZURE, { env: { AZURE_OPENAI_BASE_URL: "https://proxy.example/openai/v1" } }],
		["opencode-go/gpt-6-luna", {}],
	])("to %s is never asked for a checkpoint", async (model, options) => {
		const s = await compacted(model, { ...options, thermos: { nativeCheckpoint: "always" } });
		await s.prompt();
		expect(s.sent("checkpoint")).toEqual([]);
		expect(s.cards()).toMatchObject([{ native: false, making: { source: "cached" } }]);
		expectText(s);
	});

	it("is not given the checkpoint that the official endpoint made", async () => {
		const s = await compacted(GPT);
		await s.restart(proxied("openai"));
		await s.prompt();
		expect(lastTurn(s).request.url).toContain("proxy.example");
		expectText(s);
	});
});

describe("replay", () => {
	it("holds through changes of the thinking level, and drops no more reasoning as the session goes on", async () => {
		const s = await compacted(GPT, { thinking: "high" });
		await task(s, "two", 2000);
		const first = lastTurn(s);
		expect(first.droppedThinking).toBeGreaterThan(0);
		s.session.setThinkingLevel("low");
		await task(s, "three", 2000);
		expectReplay(s);
		expect(lastTurn(s).request.items.findLast(({ kind }) => kind === "effort").text).toBe("low");
		expect(lastTurn(s).droppedThinking).toBe(first.droppedThinking);
		expect(lastTurn(s).usage.cacheRead).toBeGreaterThan(first.promptTokens);
	});

	it("holds after a fold", async () => {
		const s = await compacted(GPT);
		await task(s, "two");
		await dropResults(s);
		await s.prompt();
		const folded = lastTurn(s);
		await s.prompt();
		expect(folded.request.contains("[folded")).toBe(true);
		expect([folded, lastTurn(s)].flatMap(checkpointsIn)).toEqual([storedCheckpoint(s), storedCheckpoint(s)]);
		expect(lastTurn(s).usage.cacheRead).toBe(folded.promptTokens);
	});

	it("holds with the 12-hour prefix", async () => {
		const s = await compacted(GPT, { thermos: { cacheRetention: "long" } });
		await s.wait(3 * HOUR);
		await s.prompt();
		expectReplay(s);
		expect(JSON.stringify(lastTurn(s).request.body)).toContain('"ttl":"12h"');
		expect(lastTurn(s).usage.cacheRead).toBe(s.sent("turn")[0].usage.cacheWriteLong);
		expect(lastTurn(s).usage.cacheRead).toBeGreaterThan(1000);
	});

	it("holds when the system prompt and the tools change", async () => {
		const s = await compacted(GPT);
		await s.restart({ systemPrompt: "Answer in French.", allowedTools: ["probe", "read"] });
		await s.prompt();
		expectReplay(s);
		expect(lastTurn(s).request.contains("Answer in French.")).toBe(true);
	});

	it("is kept warm by refreshes", async () => {
		const s = await compacted(GPT, { thermos: only("refresh"), simulator: { charsPerToken: 1 } });
		s.queueWork(30_000, { tokensPerRound: 30_000 });
		s.call("The build passed.", { ms: 35 * MINUTE });
		await s.prompt();
		expect(s.sent("refresh").flatMap(checkpointsIn)).toEqual([storedCheckpoint(s)]);
		expect(readShare(lastTurn(s))).toBeGreaterThan(0.95);
	});

	it("ends when another extension takes out a message that it holds", async () => {
		const s = await compacted(GPT);
		const prompt = s.entries("message").find(({ message }) => message.role === "user");
		s.session.sessionManager.appendContextEdit(prompt.id, { content: "[redacted]" });
		s.session.refreshContext();
		await s.prompt();
		expect([checkpointsIn(lastTurn(s)), lastTurn(s).request.contains("Do one.")]).toEqual([[], false]);
	});

	it("stops while pi-thermos is off, and comes back with it", async () => {
		const s = await compacted(GPT);
		await s.prompt("/thermos off");
		await s.prompt();
		expectText(s);
		await s.prompt("/thermos on");
		await s.prompt();
		expectReplay(s);
	});
});

describe("nativeCheckpoint", () => {
	it.each([
		["makes one at Pi's threshold, if a dear session has earned it", 12, true],
		["makes none where that would put the session too far behind Pi", 0, false],
	])("auto %s", async (_, days, native) => {
		const compaction = { reserveTokens: 240_000, keepRecentTokens: 2500 };
		const s = await on("openai/gpt-5.6-sol", { settings: { compaction } });
		// The guard's allowance is a share of what the session has cost.
		s.replies.push(...Array(days).fill({ text: "Done.", outputTokens: 20_000 }));
		while (s.replies.length > 0) await s.prompt();
		await s.work(36_000, { tokensPerRound: 6000 });
		expect(s.cards()[0]).toMatchObject({ trigger: "threshold", native });
	});

	it("never makes none", async () => {
		const s = await compacted(GPT, { thermos: { nativeCheckpoint: "never" } });
		await s.prompt();
		expect(s.sent("checkpoint")).toEqual([]);
		expectText(s);
	});

	it("always makes one inside a run, which replays from the first request on", async () => {
		const s = await on(GPT, { thermos: { ...CAPPED, nativeCheckpoint: "always" } });
		await s.work(56_000, STEADY);
		expect(s.cards().length).toBeGreaterThan(1);
		for (const card of s.cards()) expect(card.native).toBe(true);
		expect(s.sent("turn").filter(({ request }) => request.contains("<summary>"))).toEqual([]);
		expectReplay(s);
	});

	it("keeps the checkpoint of a summary that was held over a restart", async () => {
		const s = await on(GPT, { thermos: { ...CAPPED, nativeCheckpoint: "always" } });
		await s.work(24_000, { tokensPerRound: 6000 });
		await s.wait(4 * HOUR);
		expect([s.parked("thermos:held").length, s.cards().length]).toEqual([1, 0]);
		await s.restart();
		await s.prompt();
		expect(s.cards()).toMatchObject([{ native: true }]);
		expectReplay(s);
	});
});
