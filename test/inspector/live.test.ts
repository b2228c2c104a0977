import { get } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { momentsOf } from "../../src/inspector/client/moments.ts";
import { workOf } from "../../src/inspector/client/work.ts";
import { HOUR, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { run } from "../ui/screen.ts";

async function liveRecords(s) {
	const [url] = /http:\S+/.exec(await run(s, "inspect"));
	const page = await text(await new Promise((resolve) => get(url, { agent: false }, resolve)));
	return JSON.parse(/id="data">(.*)<\/script>/.exec(page)[1]).records;
}

describe("the live inspector in Pi", () => {
	it("has the whole session after a reload, each step once, with Pi's own compaction in the total", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		await s.work(40_000);
		await s.wait(2 * HOUR);
		await s.compact();
		await s.work(40_000);
		await s.compact();
		await s.clock.run(s.session.reload());
		await s.work(1000);
		await s.log();
		expect(await liveRecords(s)).toEqual(await s.log());
		await s.work(1000);
		const records = await liveRecords(s);
		expect(records).toEqual(await s.log());

		const moments = momentsOf(records);
		expect(moments.at(-1).spent.usd).toBeCloseTo(s.session.getSessionStats().cost, 6);
		const works = new Set([...workOf(moments).values()].flat());
		expect([...works].map(({ kind, billed }) => [kind, billed.record.cost])).toEqual([
			["fallback", expect.closeTo(s.entries("compaction")[0].usage.cost.total, 6)],
			["summary", expect.closeTo(s.sent("cached")[0].cost, 6)],
		]);
	});
});
