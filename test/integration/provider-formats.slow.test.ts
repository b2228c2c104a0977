import { describe, expect, it } from "vitest";
import { lastTurn, readShare, setCredential } from "../support/providers.ts";
import { MINUTE } from "../support/scenario.ts";
import { BEDROCK, dropResults, expectText, GEMINI, MISTRAL, on, only, task } from "../support/wire.ts";

const refusals = (s) => s.sent().flatMap(({ status }) => (status === 200 ? [] : status));

/** Makes a large context of little text. */
const DENSE = { charsPerToken: 0.5 };

// Gemini reads only most of a prefix that it holds.
describe.each([
	["google/gemini-4-argon", 0.7],
	["google-vertex/gemini-4-argon", 0.7],
	["mistral/mistral-medium-latest", 0.85],
	[BEDROCK, 0.85],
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

	it("summarizes inside a run, right after a tool result", async () => {
		const s = await on(model, { thermos: { ...only("backgroundSummary"), maxContextTokens: 25_000 } });
		await s.work(32_000, { tokensPerRound: 4000, ms: 20_000, thinking: "Next part." });
		expect(refusals(s)).toEqual([]);
		expect(s.cards()[0]).toMatchObject({ making: { source: "cached" } });
		expect(s.sent("cached")[0].usage.cacheRead).toBeGreaterThan(10_000);
		expectText(s);
	});

	it("keeps the cache through a long tool call", async () => {
		const [provider, id] = model.split("/");
		const models = { providers: { [provider]: { modelOverrides: { [id]: { promptCache: { short: 300 } } } } } };
		const s = await on(model, { thermos: only("refresh"), models, simulator: DENSE });
		s.queueWork(25_000, { tokensPerRound: 25_000 });
		s.call("Building.");
		s.call("The build passed.", { ms: 8 * MINUTE });
		await s.prompt();
		expect(s.sent("refresh").map(readShare)).toEqual([expect.toSatisfy((read) => read > share)]);
		expect(readShare(lastTurn(s))).toBeGreaterThan(share);
	});

	it("folds, recalls an original, and summarizes the folded context from the cache", async () => {
		const s = await on(model);
		const [original] = await task(s, "one");
		await dropResults(s);
		await s.prompt();
		const folded = lastTurn(s).request;
		const [{ handle }] = s.entries("thermos:folds")[0].data.folds;
		s.replies.push({ text: "Recalling.", toolCalls: [{ name: "recall", arguments: { handle } }] });
		await task(s, "two");
		const count = ({ items }) =>
			items.filter(({ kind, text }) => kind === "tool_result" && text.length > original.length / 2).length;
		expect([count(folded), count(lastTurn(s).request)]).toEqual([0, 5]);
		await s.compact();
		expect(readShare(s.sent("cached")[0])).toBeGreaterThan(share);
		expect(refusals(s)).toEqual([]);
	});
});

describe("Gemini 4, which refuses a call of the current turn whose past has changed,", () => {
	const ROUNDS = { tokensPerRound: 4000, ms: 20_000, thinking: "Next part." };
	const AT_25K = { compaction: { reserveTokens: 1_048_576 - 25_000, keepRecentTokens: 2500 } };
	const isNote = ({ text }) => text.startsWith("(Automatic note");

	it.each([
		["a fold", { thermos: { ...only("fold"), maxContextTokens: 25_000 } }],
		["a summary that Pi asks for", { settings: AT_25K }],
		["Pi's own compaction", { settings: AT_25K, simulator: { lifetimes: { shortMs: 1 } } }],
	])("takes every request after %s inside a run", async (_, options) => {
		const s = await on(GEMINI, options);
		await s.work(32_000, ROUNDS);
		expect([refusals(s), s.replies]).toEqual([[], []]);
		expect(lastTurn(s).request.items.some(isNote)).toBe(true);
	});

	it("is the only one to get the note, which Mistral would refuse after a tool result", async () => {
		const s = await on(GEMINI, { thermos: { ...only("fold"), maxContextTokens: 25_000 } });
		await s.work(32_000, ROUNDS);
		setCredential(s, "mistral", { type: "api_key", key: "simulated" });
		await s.switchTo(MISTRAL);
		await s.prompt();
		expect([refusals(s), lastTurn(s).request.items.some(isNote)]).toEqual([[], false]);
	});
});

it("keeps Claude's cache on Bedrock for an hour when asked to", async () => {
	const s = await on(BEDROCK, { thermos: { ...only("longCache"), cacheRetention: "long" } });
	await task(s, "one");
	await s.wait(50 * MINUTE);
	await s.compact();
	expect(readShare(s.sent("cached")[0])).toBeGreaterThan(0.85);
});
