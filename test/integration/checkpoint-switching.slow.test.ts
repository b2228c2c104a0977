import { describe, expect, it } from "vitest";
import {
	AZURE,
	CODEX,
	checkpointsIn,
	GPT,
	lastTurn,
	readShare,
	setCredential,
	storedCheckpoint,
} from "../support/providers.ts";
import { CLAUDE } from "../support/scenario.ts";
import { aroundCut, compacted, expectReplay, expectText, on, spokenBy, task } from "../support/wire.ts";

describe("a session that goes OpenAI, Claude, OpenAI across two compactions and a restart", () => {
	it.each([GPT, CODEX])("misses and doubles no message on %s", async (model) => {
		const s = await compacted(model);
		await task(s, "two", 2000);
		expectReplay(s);

		await s.switchTo(CLAUDE);
		await task(s, "three", 4000);
		expectText(s);

		await s.restart();
		await s.switchTo(model);
		await task(s, "four", 4000);
		expectReplay(s);

		await s.compact();
		await task(s, "five", 2000);
		expectReplay(s);
		expect(spokenBy(s.sim.openCheckpoint(storedCheckpoint(s)))).toContain("assistant: Finished three.");

		await s.switchTo(CLAUDE);
		await s.prompt();
		expectText(s);
		expect(s.cards()).toMatchObject([{ native: true }, { native: true }]);
		expect(s.sim.ledger.filter(({ status }) => status !== 200)).toEqual([]);
	});

	it("never goes back to the checkpoint when Claude made the second", async () => {
		const s = await compacted(GPT);
		await s.switchTo(CLAUDE);
		await task(s, "two");
		await s.compact();
		await s.restart();
		await s.switchTo(GPT);
		await s.prompt();
		expectText(s);

		const summarized = s.sent("cached").flatMap(({ request }) => spokenBy(request.items));
		expect(summarized).toEqual(expect.arrayContaining(aroundCut(s).covered.filter((line) => !line.startsWith("tool"))));
	});
});

describe("the text summary is sent", () => {
	it.each([
		["another OpenAI model", (s) => s.switchTo("openai/gpt-6-sol")],
		["the same model by another API", (s) => s.switchTo(CODEX)],
		["Pi without the extension", (s) => s.restart({ extensions: [] })],
	])("to %s", async (_, change) => {
		const s = await compacted(GPT);
		await change(s);
		await s.prompt();
		expectText(s);
	});

	it("to another Azure resource", async () => {
		const s = await compacted(AZURE);
		await s.restart({ env: { AZURE_OPENAI_RESOURCE_NAME: "other" } });
		await s.prompt();
		expectText(s);
	});

	it("under another API key, until the first is back", async () => {
		const s = await compacted(GPT);
		setCredential(s, "openai", { type: "api_key", key: "sk-another" });
		await s.prompt();
		expect(lastTurn(s).request.headers.authorization).toBe("Bearer sk-another");
		expectText(s);
		setCredential(s, "openai", { type: "api_key", key: "sk-simulated" });
		await s.prompt();
		expectReplay(s);
	});

	it("to another ChatGPT account, but not after a renewed token", async () => {
		const s = await compacted(CODEX);
		const signIn = (accountId) => {
			const claims = { jti: "renewed", "https://api.openai.com/auth": { chatgpt_account_id: accountId } };
			const access = `header.${btoa(JSON.stringify(claims))}.renewed`;
			setCredential(s, "openai-codex", { type: "oauth", access, refresh: "r", expires: Date.UTC(2100, 0), accountId });
		};
		signIn("simulated");
		await s.prompt();
		expect(lastTurn(s).request.headers.authorization).toMatch(/\.renewed$/);
		expectReplay(s);
		signIn("other");
		await s.prompt();
		expectText(s);
	});

	it("after a later compaction by Pi", async () => {
		const s = await compacted(GPT);
		await task(s, "two");
		s.sim.inject(500);
		s.sim.inject(500);
		await s.compact();
		await s.prompt();
		expect(s.cards().at(-1)).toMatchObject({ outcome: "fallback", landed: true });
		expectText(s);
	});
});

describe("a later checkpoint", () => {
	it("builds on the one before, from the cache, also after a restart", async () => {
		const s = await compacted(GPT);
		const first = storedCheckpoint(s);
		await task(s, "two");
		await s.compact();
		const second = storedCheckpoint(s);
		await s.restart();
		await task(s, "three");
		await s.compact();
		await s.prompt();
		expect(s.sent("checkpoint").map(checkpointsIn)).toEqual([[], [first], [second]]);
		expect(s.sent("cached").map(checkpointsIn)).toEqual([[], [first], [second]]);
		expect(Math.min(...s.sent("cached").map(readShare))).toBeGreaterThan(0.85);
		expectReplay(s);
	});

	it("is made right after a restart, from the cache", async () => {
		const s = await compacted(GPT);
		await task(s, "two");
		await s.restart();
		await s.compact();
		await s.prompt();
		expect(s.cards()[1]).toMatchObject({ native: true, making: { source: "cached" } });
		expect(s.sent("checkpoint")[1].usage.cacheRead).toBeGreaterThan(8000);
		expectReplay(s);
	});

	it("builds on the first in a fork", async () => {
		const s = await compacted(GPT);
		await task(s, "two", 2000);
		await task(s, "abandoned", 2000);
		await s.clock.run(s.host.runtime.fork(s.entries("message").findLast(({ message }) => message.role === "user").id));
		await task(s, "three");
		expectReplay(s);
		await s.compact();
		await s.prompt();
		expectReplay(s);
		expect(JSON.stringify(s.sim.openCheckpoint(storedCheckpoint(s)))).not.toContain("abandoned");
	});

	it("is right when the earlier compaction lies among the kept messages", async () => {
		const s = await on(GPT, { settings: { compaction: { keepRecentTokens: 12_000 } } });
		await task(s, "one", 32_000);
		await s.compact();
		await task(s, "two");
		await s.compact();
		const branch = s.session.sessionManager.getBranch().map(({ id }) => id);
		const [first, second] = s.entries("compaction");
		expect(branch.indexOf(second.firstKeptEntryId)).toBeLessThan(branch.indexOf(first.id));

		await s.restart();
		await task(s, "three", 2000);
		expectReplay(s);
		await s.compact();
		await s.prompt();
		expectReplay(s);
	});

	it("gives way to the one before when the user goes back in the tree", async () => {
		const s = await compacted(GPT);
		const first = storedCheckpoint(s);
		await task(s, "two");
		const before = s.session.sessionManager.getLeafId();
		await s.compact();
		await s.clock.run(s.session.navigateTree(before));
		await s.prompt();
		expect(checkpointsIn(lastTurn(s))).toEqual([first]);
		expectReplay(s);
	});

	it("keeps the short prompts readable when the newest is too long to keep", async () => {
		const s = await on(CODEX);
		await task(s, "one", 2000);
		await s.work(8000, { prompt: `Read this log. ${"line ".repeat(10_000)}`, tokensPerRound: 4000 });
		await s.compact();
		await s.prompt();
		expectReplay(s);
		const { items } = lastTurn(s).request;
		const checkpoint = items.findIndex(({ kind }) => kind === "checkpoint");
		expect(spokenBy(items.slice(0, checkpoint))).toEqual(["user: Do one."]);
	});
});
