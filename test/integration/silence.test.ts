/** A request of ours is given up for its silence, never for its length. */
import { describe, expect, it } from "vitest";
import { on, task } from "../support/providers.ts";
import { authorOf, CLAUDE, MINUTE, NARRATIVE } from "../support/scenario.ts";
import { beforeBreak } from "../support/situations.ts";

const SECOND = 1000;

const NO_ANSWER = "hang";
const STOPS = { stall: { afterMs: 20 * SECOND, forMs: Infinity } };

/** Our first summary request is answered like this, and any other in 45 seconds. */
function firstSummary(s, timing) {
	if (timing === NO_ANSWER) return s.sim.inject(timing, { when: (request) => authorOf(request) === "cached" });
	const { summarize } = s;
	s.summarize = (request) => {
		s.summarize = summarize;
		return { ...summarize(request), ...timing };
	};
}

async function timed(s, work) {
	const start = s.clock.now();
	await work();
	return s.clock.now() - start;
}

describe("a summary that is asked for", () => {
	it("may stream for six minutes, and is paid for once", async () => {
		const s = await on(CLAUDE);
		s.summarize = () => ({ text: NARRATIVE, outputTokens: 3700, latencyMs: 6 * MINUTE });
		await task(s, "one");
		expect(await timed(s, s.compact)).toBe(6 * MINUTE);
		expect(s.cards()).toMatchObject([{ outcome: "summary" }]);
		expect(s.sent("pi")).toEqual([]);
	});

	it.each([
		["before its first byte", NO_ANSWER, 2],
		["in the middle", STOPS, 3.5],
	])("goes to Pi when it falls silent %s", async (_, timing, minutes) => {
		const s = await on(CLAUDE);
		firstSummary(s, timing);
		await task(s, "one");
		await s.compact();
		const [{ at, endedAt }] = s.sent("cached");
		expect(endedAt - at).toBeLessThan(minutes * MINUTE);
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "provider_error", landed: true }]);
	});

	it("outlasts a pause in which the model thinks", async () => {
		const s = await on(CLAUDE);
		firstSummary(s, { stall: { afterMs: 5 * SECOND, forMs: 2 * MINUTE } });
		await task(s, "one");
		await s.compact();
		expect(s.cards()).toMatchObject([{ outcome: "summary" }]);
	});

	it("is given as long as this model has taken to read a prompt", async () => {
		const s = await on(CLAUDE);
		await s.work(40_000, { firstByteMs: 2 * MINUTE, latencyMs: 2 * MINUTE + SECOND });
		firstSummary(s, { firstByteMs: 6 * MINUTE, latencyMs: 7 * MINUTE });
		await s.compact();
		expect(s.cards()).toMatchObject([{ outcome: "summary" }]);
	});
});

describe("/compact during a summary of our own", () => {
	/** Stops half a minute into a summary that was started for a break. */
	async function summarizing(timing) {
		const s = await beforeBreak();
		firstSummary(s, timing);
		await s.wait(5 * MINUTE);
		expect(s.sent("cached")).toHaveLength(1);
		return s;
	}

	it.each([
		["has had no answer", NO_ANSWER, 0],
		["stopped a minute ago", STOPS, MINUTE],
	])("replaces one that %s", async (_, timing, ms) => {
		const s = await summarizing(timing);
		await s.wait(ms);
		expect(await timed(s, s.compact)).toBe(45 * SECOND);
		expect(s.sent("cached")[0].aborted).toBe(true);
		expect(s.entries("compaction")).toHaveLength(1);
	});

	it("waits for one that is streaming", async () => {
		const s = await summarizing({ latencyMs: 2 * MINUTE });
		await s.compact();
		expect([...s.sent("cached"), ...s.sent("pi")]).toHaveLength(1);
		expect(s.cards()).toMatchObject([{ outcome: "summary", trigger: "manual" }]);
	});
});
