/** What the user can see of the context, and steer. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { MINUTE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { complete, ESCAPES, run } from "./screen.ts";

const ASKED = { thermos: ONLY_WHEN_ASKED, settings: { cacheWarming: "off" } };

const numberOf = (text) => Number.parseFloat(text) * (text.endsWith("k") ? 1000 : 1);

/** Has the model read a file of some 3k tokens, and returns its text. */
function reading(s, path) {
	const { text } = s.filler.output(9600, 100);
	mkdirSync(join(s.host.cwd, path, ".."), { recursive: true });
	writeFileSync(join(s.host.cwd, path), text);
	s.replies.push({ toolCalls: [{ name: "read", arguments: { path } }] });
	return text;
}

describe("/thermos context", () => {
	it("has parts that add up to what the provider counts and bills, and names the largest results", async () => {
		const s = await scenario(ASKED);
		const [, atFirst] = /In all (\S+)/.exec(await run(s, "context"));
		await s.work(40_000, { tokensPerRound: 1500 });
		expect(Math.abs(numberOf(atFirst) / s.sent()[0].promptTokens - 1)).toBeLessThan(0.2);
		await s.compact();
		await s.work(12_000, { tokensPerRound: 12_000 });
		const report = await run(s, "context");
		await s.prompt();

		const rows = [...report.matchAll(/([A-Z][a-z ]+) ([\d.]+k?) \d+% <?\$([\d.]+) /g)];
		const [, , total, cost] = rows.pop();
		const names = ["System prompt", "Tools", "Summary", "Working set", "Conversation", "Tool results"];
		expect(rows.map(([, name]) => name)).toEqual(names);
		const { promptTokens, usage } = s.sent().at(-1);
		expect(Math.abs(numberOf(total) - promptTokens)).toBeLessThan(600);
		expect(Math.abs(rows.reduce((sum, row) => sum + numberOf(row[2]), 0) - promptTokens)).toBeLessThan(1200);
		expect(Number(cost)).toBeCloseTo((usage.cacheRead * s.session.model.cost.cacheRead) / 1e6, 3);
		expect(report).toContain(`Largest 12k probe part-27 ${s.entries("message").at(-4).id}`);
	});
});

describe("/thermos preview", () => {
	it("shows the waiting summary after a resume, and what it says stays and goes does so", async () => {
		const s = await scenario({
			thermos: { cacheRetention: "short", maxContextTokens: 40_000, disabledMoves: ["fold"] },
		});
		expect(await run(s, "preview")).toContain("too little to summarize");
		const outputs = await s.work(24_000, { tokensPerRound: 4000 });
		expect(await run(s, "preview")).toMatch(/^thermos If a summary were written now 2\dk → about/);
		outputs.push(...(await s.work(16_000, { tokensPerRound: 4000 })));
		await s.wait(10 * MINUTE);
		await s.restart();

		const pattern =
			/A summary is waiting \S+ → about (\S+) tokens Stays (.*) Goes (.*) Summary ## Goal Finish the parser/;
		const [, after, stays, goes] = pattern.exec(await run(s, "preview"));
		await s.prompt();
		const { request, promptTokens } = s.sent("turn").at(-1);
		const sent = (list) => [...list.matchAll(/part-(\d+)/g)].map(([, index]) => request.contains(outputs[index]));
		expect(new Set(sent(stays))).toEqual(new Set([true]));
		expect(new Set(sent(goes))).toEqual(new Set([false]));
		expect(Math.abs(numberOf(after) - promptTokens)).toBeLessThan(1000);
	});
});

describe("/thermos pin", () => {
	it("keeps a file and a result through folds and a summary, until they are unpinned", async () => {
		const s = await scenario(ASKED);
		const file = reading(s, "db/schema.sql");
		const [result, other] = await s.work(40_000, { tokensPerRound: 4000 });
		const handle = /probe part-0 (\w+)/.exec(await run(s, "preview"))[1];
		await run(s, "pin db");
		await run(s, `pin ${handle}`);
		await s.restart();
		const inView = async () => {
			await s.work(40_000, { tokensPerRound: 4000 });
			return [file, result, other].map((text) => s.sent("turn").at(-1).request.contains(text));
		};

		await run(s, "fold");
		expect(await inView()).toEqual([true, true, false]);
		await s.compact();
		expect(await inView()).toEqual([true, true, false]);
		expect(await run(s, "context")).toMatch(/Pins and rules 7\.\dk .* Pinned db/);
		const folded = s.entries("thermos:folds")[0].data.folds[0].handle;
		expect(await run(s, `pin ${folded}`)).toContain("comes back with the next summary");
		await run(s, "unpin --all");
		await s.compact();
		expect(await inView()).toEqual([false, false, false]);
	});

	it("takes each spelling of a path once, a handle, and nothing else", async () => {
		const s = await scenario(ASKED);
		reading(s, "db/my schema.sql");
		await s.work(2000, { tokensPerRound: 2000 });
		const { id: handle } = s.entries("message").at(-2);
		expect(await complete(s, "pin ")).toEqual(["pin db/my schema.sql", expect.any(String), `pin ${handle}`]);

		expect(await run(s, 'pin @"./db/my schema.sql"')).toMatch(/^Pinned db\/my schema.sql. It stays in full/);
		expect(await run(s, `pin ${join(s.host.cwd, "db/my schema.sql")}`)).toContain("pinned already");
		expect(await run(s, `pin ${handle}`)).toContain(`Pinned ${handle} (probe part-0).`);
		expect(await run(s, "pin db/*.sql")).toContain("Globs go in the protectedPaths setting");
		expect(await run(s, `pin x${ESCAPES}`)).toContain("is no file, folder or handle");
		expect(await run(s, "unpin db")).toContain('"db" is not pinned');
		expect(s.host.notifications.slice(-3).map(({ type }) => type)).toEqual(["warning", "warning", "warning"]);

		await s.restart();
		expect(await run(s, "pin")).toBe(`Pinned: db/my schema.sql, ${handle}.`);
		expect(await complete(s, "unpin db/")).toEqual(["unpin db/my schema.sql"]);
		expect(await run(s, "unpin ./db/my schema.sql")).toBe("Unpinned db/my schema.sql.");
		expect(await run(s, "unpin --all")).toBe(`Unpinned ${handle}.`);
	});
});

describe("/thermos priority", () => {
	it("steers this session's decisions, also after a resume, until it is set back", async () => {
		const s = await scenario({ thermos: { cacheRetention: "short", priority: "cost" } });
		const shrinks = () => s.sent("cached").length + s.entries("thermos:folds").length;
		await s.prompt();
		expect(await run(s, "priority fast")).toContain("Expected context, balanced, cost or default");
		expect(await complete(s, "priority co")).toEqual(["priority context", "priority cost"]);
		expect(await run(s, "priority context")).toContain("The priority is context, for this session.");
		await s.restart();
		expect(await run(s)).toContain("priority context");
		await s.work(300_000, { tokensPerRound: 5000 });
		expect(shrinks()).toBe(0);

		expect(await run(s, "priority default")).toContain("The priority is cost, from your settings.");
		await s.work(20_000, { tokensPerRound: 2000 });
		await s.wait(MINUTE);
		expect(shrinks()).toBeGreaterThan(0);
	});
});
