import { get } from "node:http";
import { createInterface } from "node:readline";
import { describe, expect, it } from "vitest";
import { decisionLogIn } from "../../src/files/places.ts";
import { FILTERS, momentsOf } from "../../src/inspector/client/moments.ts";
import { readPageData } from "../../src/inspector/index.ts";
import { HOUR, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { run } from "../ui/screen.ts";
import { pieces } from "./fixtures.ts";

async function liveRecords(s) {
	const [url] = /http:\S+/.exec(await run(s, "inspect"));
	const input = await new Promise((resolve) => get(`${url}events`, { agent: false }, resolve));
	for await (const line of createInterface({ input })) {
		if (line.startsWith("data: ")) return JSON.parse(line.slice("data: ".length));
	}
}

describe("the inspector on a session of the real Pi", () => {
	it("has each step once after a reload, and each compaction with its own bill, though their texts are equal", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		for (const tokens of [80_000, 120_000]) {
			await s.work(tokens);
			await s.wait(2 * HOUR);
			await s.compact();
		}
		await s.work(80_000);
		await s.compact();
		await s.clock.run(s.session.reload());
		await s.work(80_000);
		await s.log();
		expect(await liveRecords(s)).toEqual(await s.log());
		await run(s, "off");
		await s.compact();
		const records = await liveRecords(s);
		expect(records).toEqual(await s.log());

		expect(momentsOf(records).at(-1).spent.usd).toBeCloseTo(s.session.getSessionStats().cost, 6);
		const billsOfPi = s
			.entries("compaction")
			.flatMap(({ usage }) => (usage ? expect.closeTo(usage.cost.total, 6) : []));
		expect(pieces(records).map(({ kind, cost }) => [kind, cost])).toEqual([
			["fallback", billsOfPi[0]],
			["fallback", billsOfPi[1]],
			["summary", expect.closeTo(s.sent("cached")[0].cost, 6)],
			["compaction", billsOfPi[2]],
		]);
		const bare = readPageData(s.session.sessionFile, "no log").records;
		expect(bare.filter(({ kind }) => kind === "compaction")).toHaveLength(4);
	});

	it("marks a neighbour's misses, with the log or without, and counts them in Pi's bill too", async () => {
		let prompts = 0;
		const clock = (pi) =>
			pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `Hour ${prompts++}.\n${systemPrompt}` }));
		const s = await scenario({ thermos: ONLY_WHEN_ASKED, before: [clock] });
		for (let prompt = 0; prompt < 3; prompt++) await s.work(20_000);
		await s.log();

		const [logged, bare] = [decisionLogIn(s.agentDir), "no log"].map((log) =>
			momentsOf(readPageData(s.session.sessionFile, log).records),
		);
		const stored = s.entries("thermos:miss").map(({ data }) => ({ cause: "system", cost: data.cost }));
		expect(stored).toHaveLength(2);
		for (const moments of [logged, bare]) {
			expect(moments.filter(FILTERS.misses).map(({ miss }) => miss)).toMatchObject(stored);
			expect(JSON.stringify(moments)).not.toContain("Hour");
		}
		expect(logged.at(-1).baseline.usd / logged.at(-1).spent.usd).toBeCloseTo(1, 1);
	});
});
