/** Nothing lands after the user has switched it off, or another extension has vetoed it. */
import { describe, expect, it } from "vitest";
import { warnings } from "../support/providers.ts";
import { EXTENSION, HOUR, MINUTE, scenario } from "../support/scenario.ts";
import { beforeBreak, holding } from "../support/situations.ts";

const CROWDED = { maxContextTokens: 40_000, disabledMoves: ["fold"] };
const STEADY = { tokensPerRound: 3000, ms: 10_000 };

describe.each(["before", "after"])("an extension that is loaded %s us and cancels compactions", (place) => {
	function guard() {
		const guard = { says: { cancel: true }, asked: [] };
		guard.options = {
			[place]: [
				(pi) => pi.on("session_before_compact", ({ preparation }) => guard.asked.push(preparation) && guard.says),
			],
		};
		return guard;
	}

	it("is asked about a summary inside a run, and no more are bought, also after a resume", async () => {
		const { options, asked } = guard();
		const s = await scenario({ thermos: CROWDED, ...options });
		await s.work(60_000, STEADY);
		await s.restart();
		await s.work(15_000, STEADY);
		expect(asked[0].messagesToSummarize).not.toEqual([]);
		expect([s.entries("compaction").length, s.sent("cached").length]).toEqual([0, 1]);
	});

	it("is asked about one from a break, which goes in once it agrees", async () => {
		const theirs = guard();
		const s = await holding(theirs.options);
		await s.wait(HOUR);
		await s.prompt();
		expect([theirs.asked.length, s.entries("compaction").length]).toEqual([1, 0]);
		expect(warnings(s)).toEqual([expect.stringContaining("cancelled a compaction")]);

		theirs.says = undefined;
		await s.wait(HOUR);
		await s.prompt();
		expect([s.entries("compaction").length, s.sent("cached").length]).toEqual([1, 1]);
	});
});

describe.each([
	["auto-compaction", (s) => s.session.setAutoCompactionEnabled(false)],
	["pi-thermos", (s) => s.prompt("/thermos off")],
])("switching %s off", (_, switchOff) => {
	it.each([
		["is being written", 4.6 * MINUTE],
		["is held", 6 * MINUTE],
	])("stops a summary that %s", async (_, ms) => {
		const s = await beforeBreak();
		await s.wait(ms);
		await switchOff(s);
		await s.wait(HOUR);
		await s.work(1000, { tokensPerRound: 500 });
		expect([s.sent("cached").length, s.entries("compaction").length]).toEqual([1, 0]);
	});
});

it.each([
	[
		"a fork from before it",
		(s) => s.host.runtime.fork(s.entries("message").find(({ message }) => message.role === "user").id),
	],
	["going back to before it", (s) => s.session.navigateTree(s.entries("message").at(-2).id)],
])("/thermos off holds after %s", async (_, leave) => {
	const s = await scenario({ thermos: CROWDED });
	await s.work(1000, { tokensPerRound: 500 });
	await s.prompt("/thermos off");
	await s.clock.run(leave(s));
	await s.work(60_000, STEADY);
	await s.restart();
	await s.work(3000, STEADY);
	expect([...s.sent("cached"), ...s.sent("plain"), ...s.entries("compaction")]).toEqual([]);
});

it.each(["before", "after"])("recall stays out of a list of tools that is set %s us", async (place) => {
	const s = await scenario({ [place]: [(pi) => pi.on("session_start", () => pi.setActiveTools(["read", "probe"]))] });
	await s.prompt();
	await s.clock.run(s.session.reload());
	await s.prompt();
	expect(s.sent("turn").map(({ request }) => request.toolNames.toSorted())).toEqual(Array(2).fill(["probe", "read"]));
});

it("a second copy says so and does nothing, so that one /thermos off stops all", async () => {
	const { default: copy } = await import(EXTENSION);
	const s = await scenario({ thermos: CROWDED, after: [copy] });
	await s.prompt("/thermos off");
	expect(s.sent()).toEqual([]);
	await s.work(60_000, STEADY);
	expect(s.sent("cached")).toEqual([]);
	expect(warnings(s)).toEqual([expect.stringContaining("installed twice")]);
});

it("/compact works in a context that we have made smaller than Pi's tail", async () => {
	const s = await scenario();
	await s.work(45_000, { tokensPerRound: 9000 });
	await s.prompt();
	await s.prompt("/thermos fold");
	await s.prompt();
	expect(s.sent("turn").at(-1).promptTokens).toBeLessThan(15_000);
	await s.compact("Keep the error codes.");
	expect(s.summaries()).toHaveLength(1);
	await expect(s.compact()).rejects.toThrow("Nothing to compact");
});
