import { describe, expect, it } from "vitest";
import {
	AZURE,
	CODEX,
	checkpointsIn,
	compacted,
	expectReplay,
	expectText,
	GPT,
	lastTurn,
	OLD_GPT,
	on,
	readShare,
	setCredential,
	storedCheckpoint,
	task,
	totalCost,
} from "../support/providers.ts";
import { HOUR, MINUTE, NARRATIVE } from "../support/scenario.ts";

/** Its cache is dear to re-read, so lost context and waiting weigh more. */
const DEAR_GPT = "openai/gpt-5.6-sol";
const STEADY = { tokensPerRound: 4000, ms: 20_000 };

describe("a compaction on an official surface", () => {
	it.each([
		[OLD_GPT, "medium", "https://api.openai.com/v1/responses"],
		["openai/gpt-6-sol", "off", "https://api.openai.com/v1/responses"],
		[GPT, "high", "https://api.openai.com/v1/responses"],
		["openai/gpt-6-luna", "medium", "https://api.openai.com/v1/responses"],
		[AZURE, "medium", "https://simulated.openai.azure.com/openai/v1/responses"],
		[CODEX, "medium", "https://chatgpt.com/backend-api/codex/responses"],
	])("of %s with thinking %s gets a checkpoint from %s, and replays it", async (model, thinking, url) => {
		const s = await compacted(model, { thinking, simulator: { checkpointLatencyMs: 30_000 } });
		const [checkpoint] = s.sent("checkpoint");
		// A model that drops its reasoning would miss the cache.
		const [summary] = s.sent(model === OLD_GPT ? "plain" : "cached");
		expect(checkpoint.request.url.split("?")[0]).toBe(url);
		expect(checkpoint.request.body.input.at(-1)).toEqual({ type: "compaction_trigger" });
		expect(checkpoint.at).toBe(summary.at);
		expect(s.cards()).toMatchObject([{ native: true, waitedSeconds: 45 }]);

		const [{ usage, summary: text }] = s.entries("compaction");
		expect(text.startsWith(NARRATIVE)).toBe(true);
		expect(usage.input + usage.cacheRead + usage.cacheWrite).toBe(checkpoint.promptTokens + summary.promptTokens);
		expect(usage.output).toBe(checkpoint.usage.output + summary.usage.output);
		expect(s.cards()[0].making.cost).toBeCloseTo(totalCost([checkpoint, summary]), 6);

		await task(s, "two", 8000);
		expectReplay(s);
		const head = ({ request }) => request.items.filter(({ role, kind }) => role === "system" && kind !== "effort");
		const original = head(s.sent("turn")[0]);
		expect(head(lastTurn(s)).slice(0, original.length)).toEqual(original);
		expect(lastTurn(s).request.contains(text.slice(NARRATIVE.length).trim())).toBe(true);
		expect(lastTurn(s).request.contains("<user-requests>")).toBe(true);
		expect(lastTurn(s).request.contains("<earlier-outputs>")).toBe(true);
		expect(s.sim.ledger.filter(({ status }) => status !== 200)).toEqual([]);
	});

	it.each([GPT, AZURE, CODEX])("of %s makes both from the warm prefix", async (model) => {
		const s = await compacted(model);
		expect(readShare(s.sent("checkpoint")[0])).toBeGreaterThan(0.99);
		expect(readShare(s.sent("cached")[0])).toBeGreaterThan(0.95);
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
		await task(s, "two", 4000);
		const first = lastTurn(s);
		expect(first.droppedThinking).toBeGreaterThan(0);
		s.session.setThinkingLevel("low");
		await task(s, "three", 4000);
		expectReplay(s);
		expect(lastTurn(s).request.items.findLast(({ kind }) => kind === "effort").text).toBe("low");
		expect(lastTurn(s).droppedThinking).toBe(first.droppedThinking);
		expect(lastTurn(s).usage.cacheRead).toBeGreaterThan(first.promptTokens);
	});

	it("holds after a fold, which touches only later messages", async () => {
		const s = await compacted(GPT, { thermos: { disabledMoves: ["backgroundSummary", "idleSummary", "refresh"] } });
		await task(s, "two", 60_000);
		await s.wait(2 * HOUR);
		await s.prompt();
		const ids = s.session.sessionManager.getBranch().map(({ id }) => id);
		const cut = ids.indexOf(s.entries("compaction")[0].firstKeptEntryId);
		expect(s.entries("context_edit").length).toBeGreaterThan(5);
		for (const { targetId } of s.entries("context_edit")) expect(ids.indexOf(targetId)).toBeGreaterThan(cut);

		const folded = lastTurn(s);
		await s.prompt();
		expect(folded.request.contains("[folded")).toBe(true);
		expect([folded, lastTurn(s)].flatMap(checkpointsIn)).toEqual([storedCheckpoint(s), storedCheckpoint(s)]);
		expect(lastTurn(s).usage.cacheRead).toBe(folded.promptTokens);
	});

	it.each([GPT, "openai/gpt-5.6-sol"])("holds with the 12-hour prefix on %s", async (model) => {
		const s = await compacted(model, { thermos: { cacheRetention: "long" } });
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

	it.each([GPT, AZURE, CODEX])("on %s leaves the next summary cached", async (model) => {
		const s = await compacted(model);
		const first = storedCheckpoint(s);
		await task(s, "two");
		await s.compact();
		expect(checkpointsIn(s.sent("cached")[1])).toEqual([first]);
		expect(readShare(s.sent("cached")[1])).toBeGreaterThan(0.95);
	});

	it("is kept warm by refreshes", async () => {
		const s = await compacted(CODEX, {
			settings: { cacheWarming: "streaming" },
			thermos: { disabledMoves: ["backgroundSummary", "idleSummary"] },
		});
		s.queueWork(30_000);
		s.call("The build passed.", { ms: 12 * MINUTE });
		await s.prompt();
		expect(s.sent("refresh").flatMap(checkpointsIn)).toEqual([storedCheckpoint(s), storedCheckpoint(s)]);
		expect(readShare(lastTurn(s))).toBeGreaterThan(0.95);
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
	/** A checkpoint is dear, and the guard's allowance is a share of what the session has cost. */
	async function earnAllowance(s) {
		await s.prompt("/thermos off");
		await s.work(40_000, { tokensPerRound: 40_000 });
		for (let days = 0; days < 40; days++) await s.wait(24 * HOUR).then(() => s.prompt());
		await s.prompt("/thermos on");
	}

	it.each([
		["makes one when Pi asks", earnAllowance, true],
		["makes none where that would put the session too far behind Pi", () => {}, false],
	])("auto %s", async (_, begin, native) => {
		const s = await on(DEAR_GPT, { settings: { compaction: { reserveTokens: 200_000 } } });
		await begin(s);
		await s.work(80_000, STEADY);
		expect(s.cards()[0]).toMatchObject({ trigger: "threshold", native });
	});

	it("never makes none", async () => {
		const s = await compacted(GPT, { thermos: { nativeCheckpoint: "never" } });
		await s.prompt();
		expect(s.sent("checkpoint")).toEqual([]);
		expectText(s);
	});

	it("always makes one in the background, which replays from the first request on", async () => {
		const s = await on(GPT, {
			thermos: { nativeCheckpoint: "always", maxContextTokens: 30_000, disabledMoves: ["fold"] },
		});
		await s.work(90_000, STEADY);
		expect(s.cards().length).toBeGreaterThan(1);
		for (const card of s.cards()) expect(card).toMatchObject({ trigger: "background", native: true });
		expect(s.sent("turn").filter(({ request }) => request.contains("<summary>"))).toEqual([]);
		expectReplay(s);
	});

	/** Reads many results up to a cap far below Pi's threshold, so that the engine writes a summary of its own accord. */
	async function untilHeld(priority) {
		const s = await on(DEAR_GPT, {
			thermos: { priority, minContextTokens: 80_000, maxContextTokens: 80_000, disabledMoves: ["fold"] },
		});
		await earnAllowance(s);
		await s.work(39_000, { tokensPerRound: 13_000 });
		await s.wait(2 * MINUTE);
		expect(s.entries("thermos:held")).toHaveLength(1);
		return s;
	}

	it("auto adds one to a summary of our own where it pays", async () => {
		const s = await untilHeld("context");
		expect(s.sent("checkpoint")).toHaveLength(1);
	});

	it("auto adds none where it does not, and /compact then takes that summary without a wait", async () => {
		const s = await untilHeld("cost");
		await s.compact();
		expect(s.cards()).toMatchObject([{ trigger: "manual", native: false, waitedSeconds: 0 }]);
		expect([s.sent("cached").length, s.sent("checkpoint").length]).toEqual([1, 0]);
	});

	it("keeps the checkpoint of a summary that was held over a restart", async () => {
		const s = await on(GPT, {
			thermos: { nativeCheckpoint: "always", maxContextTokens: 40_000, disabledMoves: ["fold"] },
		});
		await s.work(40_000);
		await s.wait(4 * HOUR);
		expect([s.entries("thermos:held").length, s.cards().length]).toEqual([1, 0]);
		await s.restart();
		await s.prompt();
		expect(s.cards()).toMatchObject([{ native: true }]);
		expectReplay(s);
	});

	it.each(["context", "cost"])("auto with priority %s makes one ahead of Pi's threshold", async (priority) => {
		const settings = { compaction: { reserveTokens: 200_000 } };
		const s = await on(DEAR_GPT, {
			settings,
			thermos: { priority, minContextTokens: 80_000, disabledMoves: ["fold"] },
		});
		await earnAllowance(s);
		await s.work(36_000, { tokensPerRound: 1000, ms: 20_000 });
		expect(s.cards()[0]).toMatchObject({ native: true, waitedSeconds: 0, making: { trigger: "background" } });
		expectReplay(s);
	});
});
