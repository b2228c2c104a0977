import { describe, expect, it } from "vitest";
import { HOUR, MINUTE, scenario } from "../support/scenario.ts";

describe("a break", () => {
	it("of three hours ends with a small first request and no wait", async () => {
		const s = await scenario();
		await s.work(110_000);
		expect(s.sent("turn").at(-1).promptTokens).toBeGreaterThan(110_000);
		await s.wait(3 * HOUR);

		const back = s.clock.now();
		await s.prompt();
		const first = s.sent("turn").at(-1);
		expect(first.at).toBe(back);
		expect(first.promptTokens).toBeLessThan(65_000);
		expect(s.cards()).toMatchObject([{ trigger: "return", making: { source: "cached", trigger: "idle" } }]);

		await s.prompt();
		expect(s.sent("turn").at(-1).usage.cacheRead).toBe(first.promptTokens);
		await s.wait(MINUTE);
	});
});
