import { describe, expect, it } from "vitest";
import { expectText, lastTurn, on, readShare, task } from "../support/providers.ts";
import { HOUR, MINUTE } from "../support/scenario.ts";

const BEDROCK = "amazon-bedrock/us.anthropic.claude-opus-5-5";
const only = (...moves) => ({
	disabledMoves: ["backgroundSummary", "idleSummary", "fold", "refresh", "longCache"].filter(
		(move) => !moves.includes(move),
	),
});
const refusals = (s) => s.sent().flatMap(({ status }) => (status === 200 ? [] : status));

/** The first late returns teach a lifetime that nobody states, and that this user stays away. */
async function returnLate(s) {
	for (let count = 0; count < 4; count++) {
		await s.wait(2 * HOUR);
		await s.prompt();
	}
}

// Gemini reads only most of a prefix that it holds.
describe.each([
	["google/gemini-4-argon", 0.8],
	["google-vertex/gemini-4-argon", 0.8],
	["mistral/mistral-medium-latest", 0.95],
	[BEDROCK, 0.95],
])("%s", (model, share) => {
	it("answers /compact from the cache, also after a restart", async () => {
		const s = await on(model);
		await task(s, "one");
		await s.compact();
		await task(s, "two");
		await s.restart();
		await s.compact();
		await s.prompt();
		expect(s.cards()).toMatchObject(Array(2).fill({ making: { source: "cached" } }));
		for (const [index, summary] of s.sent("cached").entries()) {
			expect(readShare(summary)).toBeGreaterThan(share);
			expect(s.cards()[index].making.cost).toBeCloseTo(summary.cost, 6);
		}
		expect(refusals(s)).toEqual([]);
		expectText(s);
	});

	it("summarizes a run in the background, right after a tool result", async () => {
		const s = await on(model, { thermos: { ...only("backgroundSummary"), maxContextTokens: 40_000 } });
		await s.work(56_000, { tokensPerRound: 4000, ms: 20_000, thinking: "Next part." });
		expect(refusals(s)).toEqual([]);
		expect(s.cards()[0]).toMatchObject({ trigger: "background", making: { source: "cached" } });
		expect(s.sent("cached")[0].usage.cacheRead).toBeGreaterThan(20_000);
		expectText(s);
	});

	it("summarizes in a break, and starts from that summary on a late return", async () => {
		const s = await on(model, { thermos: { ...only("idleSummary"), priority: "cost" } });
		await s.work(160_000, { tokensPerRound: 20_000 });
		await returnLate(s);
		expect(s.cards()[0]).toMatchObject({ trigger: "return", making: { source: "cached" } });
		expect(readShare(s.sent("cached")[0])).toBeGreaterThan(share);
		expectText(s);
	});

	it("keeps the cache through a long tool call", async () => {
		const s = await on(model, { thermos: only("refresh") });
		s.queueWork(60_000, { tokensPerRound: 20_000 });
		s.call("The build passed.", { ms: 8 * MINUTE });
		await s.prompt();
		expect(s.sent("refresh").length).toBeGreaterThan(0);
		expect(readShare(lastTurn(s))).toBeGreaterThan(share);
	});

	it("folds after a break, recalls an original, and summarizes the folded context from the cache", async () => {
		const s = await on(model, { thermos: { ...only("fold"), priority: "cost" } });
		await s.work(150_000, { thinking: "Next part." });
		await returnLate(s);
		const folded = lastTurn(s).request;
		const [{ handle }] = s.entries("thermos:folds")[0].data.folds;
		const original = s.session.sessionManager.getEntry(handle).message.content[0].text;
		s.replies.push({ text: "Recalling.", toolCalls: [{ name: "recall", arguments: { handle } }] });
		await task(s, "two");
		expect([folded.contains(original), lastTurn(s).request.contains(original)]).toEqual([false, true]);
		await s.compact();
		expect(readShare(s.sent("cached")[0])).toBeGreaterThan(share);
		expect(refusals(s)).toEqual([]);
	});
});

it("keeps Claude's cache on Bedrock for an hour when asked to", async () => {
	const s = await on(BEDROCK, { thermos: { ...only("longCache"), cacheRetention: "long" } });
	await task(s, "one");
	await s.wait(50 * MINUTE);
	await s.compact();
	expect(readShare(s.sent("cached")[0])).toBeGreaterThan(0.95);
});
