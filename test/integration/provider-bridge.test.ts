import { describe, expect, it } from "vitest";
import { believedSeconds } from "../support/providers.ts";
import { MINUTE } from "../support/scenario.ts";
import { customApi } from "../support/stand-ins.ts";
import { expectText, on, task } from "../support/wire.ts";

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/**
 * pi-claude-bridge as its source has it. A call joins the live conversation, which has the 1-hour cache. One with no
 * retention runs on its own, and sees only the user messages at its end.
 */
async function onBridge(options) {
	const asides = [];
	const route = (call, context) => {
		if (call.cacheRetention !== "none") return { cacheRetention: "long" };
		asides.push({
			...call,
			unseen: context.messages.filter(({ role }) => role === "assistant" || role === "toolResult"),
		});
		return { cacheRetention: "none" };
	};
	const s = await on(undefined, { ...customApi("claude-bridge", { cost: FREE, route }), ...options });
	return { s, asides };
}

describe("pi-claude-bridge", () => {
	it("is never asked to summarize a conversation that it would not see", async () => {
		const { s, asides } = await onBridge();
		await task(s, "one");
		expect(await believedSeconds(s)).toBe(3600);
		await s.wait(2 * MINUTE);
		await s.compact();
		await s.prompt();
		expect(s.sent("cached")).toEqual([]);
		expect(asides.length).toBeGreaterThan(0);
		expect(asides.flatMap(({ unseen }) => unseen)).toEqual([]);
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "unsupported_api", landed: true }]);
		expect(await believedSeconds(s)).toBe(3600);
	});

	it("gets a plain summary of a long run, weighed in tokens, and has its query ended", async () => {
		const { s, asides } = await onBridge({ thermos: { maxContextTokens: 25_000, disabledMoves: ["fold"] } });
		await s.work(32_000, { tokensPerRound: 4000, ms: 20_000 });
		expect(s.cards()).toMatchObject([{ unit: "tokens", making: { source: "plain" } }]);
		expect(asides).toMatchObject([{ unseen: [], signal: { aborted: true } }]);
		const { input, output } = s.sent("plain")[0].usage;
		expect(s.cards()[0].making.cost).toBeCloseTo(input + 5 * output, 0);
		expectText(s);
	});
});
