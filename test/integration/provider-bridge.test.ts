import { describe, expect, it } from "vitest";
import { believedSeconds, expectText, on, readShare, task } from "../support/providers.ts";
import { HOUR, MINUTE } from "../support/scenario.ts";
import { customApi } from "../support/stand-ins.ts";

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/**
 * pi-claude-bridge as its interface describes it. A call joins the live conversation, which has the 1-hour cache,
 * unless it is run on a fork of that conversation or, having no retention, on its own.
 */
async function onBridge({ forks, ...options }) {
	const calls = [];
	const route = (call) => {
		const aside = call.cacheRetention === "none" ? "alone" : "live";
		const where = forks && call.headers?.["x-claude-bridge-fork"] === "1" ? "fork" : aside;
		calls.push({ ...call, where });
		return { cacheRetention: where === "alone" ? "none" : "long" };
	};
	const s = await on(undefined, { ...customApi("claude-bridge", { cost: FREE, route }), ...options });
	return { s, asides: () => calls.filter(({ where }) => where !== "live") };
}

describe("a bridge with fork support", () => {
	it("writes the summary on a fork, with no proof of the payload, and compares in tokens", async () => {
		const { s, asides } = await onBridge({ forks: true });
		await task(s, "one");
		expect(await believedSeconds(s)).toBe(3600);
		await s.wait(50 * MINUTE);
		await s.compact();
		await s.prompt();

		const [summary] = s.sent("cached");
		expect(asides()).toMatchObject([{ where: "fork", onPayload: undefined }]);
		expect(readShare(summary)).toBeGreaterThan(0.95);
		const [{ priced, making }] = s.cards();
		const { input, cacheRead, cacheWrite, output } = summary.usage;
		expect(priced).toBe(false);
		expect(making.cost).toBeCloseTo(input + 0.1 * cacheRead + 2 * cacheWrite + 5 * output, 0);
		expect(making.piEstimate.cost).toBeCloseTo(making.piEstimate.tokens + 5 * output, 0);
		expectText(s);
	});

	it("summarizes a long run in the background", async () => {
		const { s } = await onBridge({ forks: true, thermos: { maxContextTokens: 40_000, disabledMoves: [] } });
		await s.work(56_000, { tokensPerRound: 4000, ms: 20_000 });
		expect(s.cards()).toMatchObject([{ trigger: "background", making: { source: "cached" } }]);
		expectText(s);
	});

	it("is not asked to fork a conversation whose cache has expired", async () => {
		const { s, asides } = await onBridge({ forks: true });
		await task(s, "one");
		await s.wait(2 * HOUR);
		await s.compact();
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "cache_expired", landed: true }]);
		expect(asides().filter(({ where }) => where === "fork")).toEqual([]);
	});

	it("has its query ended when the summarizer calls a tool, which it would wait on for ever", async () => {
		const { s, asides } = await onBridge({ forks: true });
		await task(s, "one");
		const usual = s.summarize;
		s.summarize = (request) =>
			request.toolNames.length > 0 ? { toolCalls: [{ name: "bash", arguments: { command: "ls" } }] } : usual(request);
		await s.compact();
		expect(asides()[0]).toMatchObject({ where: "fork", signal: { aborted: true } });
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "summary_tool_call", landed: true }]);
	});
});

describe("a bridge without fork support", () => {
	it("gives a right summary that stays out of the live conversation, and the card shows the miss", async () => {
		const { s, asides } = await onBridge({ forks: false });
		const outputs = await task(s, "one");
		await s.compact();
		await s.prompt();
		expect(asides()).toMatchObject([{ where: "alone" }]);
		for (const output of outputs) expect(s.sent("cached")[0].request.contains(output)).toBe(true);
		expect(s.cards()).toMatchObject([{ outcome: "summary", making: { usage: { cacheRead: 0 } } }]);
		expectText(s);
	});

	it("is not counted on after two misses, which teach nothing about the lifetime", async () => {
		const { s } = await onBridge({ forks: false });
		for (const name of ["one", "two", "three"]) {
			await task(s, name);
			await s.wait(2 * MINUTE);
			await s.compact();
		}
		expect(s.sent("cached")).toHaveLength(2);
		expect(s.cards().at(-1)).toMatchObject({ outcome: "fallback", landed: true });
		await s.prompt();
		expect(await believedSeconds(s)).toBe(3600);
	});
});
