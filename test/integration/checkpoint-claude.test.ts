import { describe, expect, it } from "vitest";
import {
	checkpointsIn,
	GPT,
	lastTurn,
	readShare,
	setCredential,
	storedCheckpoint,
	totalCost,
} from "../support/providers.ts";
import { CLAUDE } from "../support/scenario.ts";
import { aroundCut, compacted, expectAfterCut, expectText, notices, on, spokenBy, task } from "../support/wire.ts";

const ALWAYS = { thermos: { nativeCheckpoint: "always" } };
const thinkingIn = ({ request }) => request.items.filter(({ kind }) => kind === "thinking").length;

/** The last turn began with the newest checkpoint, which holds all before the cut, and lost no thinking after it. */
function expectReplay(s) {
	const turn = lastTurn(s);
	const { covered } = aroundCut(s);
	expect(checkpointsIn(turn)).toEqual([storedCheckpoint(s)]);
	expect(spokenBy(s.sim.openCheckpoint(storedCheckpoint(s)))).toEqual(covered);
	expectAfterCut(s, turn.request.items);
	expect(turn.request.contains("Notes kept beside")).toBe(true);
	expect(thinkingIn(turn)).toBeGreaterThan(0);
	expect(s.sent("turn").filter(({ droppedThinking }) => droppedThinking > 0)).toEqual([]);
	// Pi tries a thread first, and sends the request again without one.
	for (const { error } of s.sent("turn")) if (error) expect(error).toContain("A thread cannot hold");
}

describe("Claude's own compaction", () => {
	it("is not asked for by default", async () => {
		const s = await compacted(CLAUDE);
		await s.prompt();
		expect(s.sent("checkpoint")).toEqual([]);
		expectText(s);
		expect(lastTurn(s).droppedThinking).toBeGreaterThan(0);
	});

	it("keeps the thinking after the cut, through a restart and a second compaction, and is billed in full", async () => {
		const s = await compacted(CLAUDE, ALWAYS);
		const both = [...s.sent("cached"), ...s.sent("checkpoint")];
		expect(s.cards()).toMatchObject([{ native: true, making: { cost: expect.closeTo(totalCost(both), 6) } }]);
		expect(readShare(both[1])).toBeGreaterThan(0.95);

		await task(s, "two");
		expectReplay(s);
		await s.restart();
		await s.prompt();
		expect(readShare(lastTurn(s))).toBeGreaterThan(0.99);
		await s.compact();
		await s.prompt();
		expect(readShare(s.sent("cached")[1])).toBeGreaterThan(0.85);
		expectReplay(s);
	});

	it("is made inside a run, and the turns on it extend each other", async () => {
		const disabledMoves = ["idleSummary", "fold", "refresh", "longCache"];
		const s = await on(CLAUDE, { thermos: { ...ALWAYS.thermos, disabledMoves, maxContextTokens: 30_000 } });
		await s.work(39_000, { tokensPerRound: 3000, ms: 20_000, thinking: "Next part." });
		expect(s.cards()).toMatchObject([{ native: true }]);
		expectReplay(s);
		const replays = s.sent("turn").filter((turn) => !turn.error && checkpointsIn(turn).length > 0);
		expect(replays.length).toBeGreaterThan(2);
		expect(replays.slice(1).map(({ usage }) => usage.cacheRead)).toEqual(
			replays.slice(0, -1).map(({ promptTokens }) => promptTokens),
		);
	});

	it("goes to no other model and no other key", async () => {
		const s = await compacted(CLAUDE, ALWAYS);
		for (const model of ["anthropic/claude-sonnet-5-5", GPT]) {
			await s.switchTo(model);
			await s.prompt();
			expectText(s);
		}
		await s.switchTo(CLAUDE);
		await s.prompt();
		expect(checkpointsIn(lastTurn(s))).toHaveLength(1);
		setCredential(s, "anthropic", { type: "api_key", key: "another" });
		await s.prompt();
		expectText(s);
	});

	it("is retired when it is refused, and the turn goes on with the text", async () => {
		const s = await compacted(CLAUDE, ALWAYS);
		await task(s, "two", 2000);
		s.sim.inject("reject-checkpoint");
		await s.prompt();
		expectText(s);
		expect(notices(s)).toEqual([expect.stringContaining("refused a request with the native checkpoint")]);
		await s.restart();
		await s.prompt();
		expectText(s);
	});

	it("leaves the summary alone when it comes back empty, and is paid for all the same", async () => {
		const s = await on(CLAUDE, ALWAYS);
		await task(s, "one");
		s.sim.inject("empty-checkpoint");
		await s.compact();
		await s.prompt();
		const cost = expect.closeTo(totalCost([...s.sent("cached"), ...s.sent("checkpoint")]), 6);
		expect(s.cards()).toMatchObject([{ native: false, making: { cost, checkpointError: expect.any(String) } }]);
		expectText(s);
	});
});
