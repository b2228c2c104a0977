import { describe, expect, it } from "vitest";
import { reopen } from "../released/reopen.ts";
import { totalCost } from "../support/providers.ts";
import { windowOf } from "../ui/screen.ts";
import { expectRightEstimate, withTotals } from "./both-ways.ts";
import { QUICK } from "./stories.ts";

describe("the estimate", () => {
	it.each(Object.keys(QUICK))("is within 5% of Pi's bill, with %s", (name) => expectRightEstimate(...QUICK[name]));

	it("is the same after a resume, and in a fork at the last prompt", async () => {
		const s = await withTotals({ thermos: { maxContextTokens: 45_000 } });
		await s.work(64_000, { tokensPerRound: 8000 });
		const forked = await s.totals();
		await s.prompt();
		const whole = await s.totals();
		expect(whole.baseline).not.toBeCloseTo(whole.spent, 2);
		await s.restart();
		expect(await s.totals()).toEqual(whole);
		await s.clock.run(s.host.runtime.fork(s.entries("message").findLast(({ message }) => message.role === "user").id));
		expect(await s.totals()).toEqual(forked);
	});

	it.each([
		["folds", 0.101],
		["undone-folds", 0.057],
	])("holds for a session of 3962f8a, which stored a change after its request: %s", async (session, baseline) => {
		const s = await reopen(session);
		expect((await s.totals()).baseline / baseline).toBeCloseTo(1, 1);
	});

	it("claims no saving where Pi alone could not go on", async () => {
		const s = await withTotals({ models: windowOf(64_000), settings: { compaction: { keepRecentTokens: 60_000 } } });
		await s.work(72_000, { tokensPerRound: 8000 });
		const [before, sent] = [await s.totals(), s.sent().length];
		await s.work(16_000, { tokensPerRound: 8000 });
		expect((await s.totals()).baseline - before.baseline).toBeLessThan(1.01 * totalCost(s.sent().slice(sent)));
	});
});
