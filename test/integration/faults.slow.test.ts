import { describe, expect, it } from "vitest";
import { actionsOn } from "../support/actions.ts";
import { authorOf, HOUR, scenario } from "../support/scenario.ts";
import { fill, SITUATIONS } from "../support/situations.ts";
import { expectSound } from "../support/soundness.ts";

/** 401 is what a token gets that was rotated behind Pi's back. */
const FAULTS = [400, 401, 413, 429, 529, "cut", "stream-error", "hang", "cache-miss"];

const stages = Object.entries(SITUATIONS).filter(([, { sends }]) => sends);

describe.each(stages)("%s", (_, { options, reach, sends }) => {
	it.each(FAULTS)("that meets %s leaves a sound session", async (fault) => {
		const s = await scenario(options);
		const actions = actionsOn(s);
		await fill(actions);
		actions.fault(fault, sends);
		await reach(actions);

		await expectSound(s, actions);
		expect(s.sim.ledger.filter((exchange) => exchange.fault === fault)).toHaveLength(1);
	});
});

describe("a provider that keeps failing", () => {
	const unasked = stages.filter(([, { state, sends }]) => !state.asked && sends !== "turn" && sends !== "pi");

	it.each(unasked)("at %s is tried at most twice, with at most one notice", async (_, { options, reach, sends }) => {
		const s = await scenario(options);
		const actions = actionsOn(s);
		await fill(actions);
		// A cut stream is paid for. It would still renew the cache, so a refresh gets an error instead.
		actions.fault(sends === "refresh" ? 529 : "cut", sends, Infinity);
		await reach(actions);
		await actions.wait(12 * HOUR);

		const tries = s.sim.ledger.filter(({ request }) => request && authorOf(request) === sends);
		expect(tries.length).toBeGreaterThan(0);
		expect(tries.length).toBeLessThanOrEqual(2);
		expect(s.host.notifications.filter(({ type }) => type === "warning").length).toBeLessThanOrEqual(1);
		expect(s.sent("pi")).toEqual([]);
	});

	it("at the very first request leaves the next one to go out", async () => {
		const s = await scenario();
		s.sim.inject(401);
		await s.prompt();
		await s.prompt();
		expect(s.sent("turn").map(({ status }) => status)).toEqual([401, 200]);
	});
});
