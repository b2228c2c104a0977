import { readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { savingsIn } from "../../src/files/places.ts";
import { localServer, withTotals } from "../ledger/both-ways.ts";
import { totalCost } from "../support/providers.ts";
import { HOUR, MINUTE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { run } from "./screen.ts";

const stored = (s) => JSON.parse(readFileSync(savingsIn(s.agentDir), "utf8"));

it("counts each request once, over a resume, a reload, a fork and a new session", async () => {
	const s = await scenario({ thermos: ONLY_WHEN_ASKED });
	expect(await run(s)).not.toContain("all sessions");
	await s.work(40_000);
	await s.compact();
	await s.restart();
	await s.prompt();
	await s.clock.run(s.session.reload());
	await s.prompt();
	const lastPrompt = s.entries("message").findLast(({ message }) => message.role === "user");
	await s.clock.run(s.host.runtime.fork(lastPrompt.id));
	await s.prompt();
	await s.clock.run(s.host.runtime.newSession());
	await s.prompt();
	await s.restart();

	const { version, units } = stored(s);
	expect([version, Object.keys(units)]).toEqual([1, ["usd"]]);
	expect(units.usd.spent).toBeCloseTo(totalCost(s.sent()), 6);
	expect(units.usd.baseline).not.toBeCloseTo(units.usd.spent, 3);
	expect(statSync(savingsIn(s.agentDir)).mode & 0o777).toBe(0o600);
});

it("is the sum of each session's Net, also where a resume estimates one anew", async () => {
	const s = await withTotals(localServer());
	await s.work(60_000, { tokensPerRound: 6000 });
	const { sessionFile } = s.session;
	const before = await s.totals();
	await s.clock.run(s.host.runtime.newSession());
	s.sim.configure(localServer({ evaluated: 100 }).simulator);
	await s.work(12_000, { tokensPerRound: 6000 });
	const second = await s.totals();
	await s.restart({ sessionFile });
	const first = await s.totals();
	expect(first.baseline / before.baseline).toBeGreaterThan(1.2);

	const saved = 1 - (first.spent + second.spent) / (first.baseline + second.baseline);
	expect(await run(s)).toMatch(new RegExp(`Overall saved [^(]*\\(${Math.round(100 * saved)}%\\)`));
	await s.restart();
	expect(stored(s).units.seconds.baseline).toBeCloseTo(first.baseline + second.baseline, 6);
});

it("counts a break's refreshes once, when the next process books them", async () => {
	const s = await withTotals({ thermos: { cacheRetention: "short" } });
	await s.work(110_000, { tokensPerRound: 28_000 });
	await s.wait(10 * MINUTE);
	await s.restart();
	expect(s.parked("usage")).not.toEqual([]);
	await s.wait(HOUR);
	await s.prompt();
	const { spent, baseline } = await s.totals();
	await s.restart();
	expect(spent).toBeCloseTo(totalCost(s.sent()), 6);
	expect(stored(s).units.usd).toMatchObject({ spent: expect.closeTo(spent, 6), baseline: expect.closeTo(baseline, 6) });
});

it("shows each unit apart, with what another process has added meanwhile", async () => {
	const s = await scenario({ agentDir: scratchFolder({ "thermos/savings.json": "{" }) });
	expect(s.host.notifications).toMatchObject([{ message: expect.stringContaining("savings.json is damaged") }]);
	const since = new Date(2026, 2, 4, 12).getTime();
	const units = { usd: { spent: 60, baseline: 100, since }, seconds: { spent: 150, baseline: 100, since } };
	writeFileSync(savingsIn(s.agentDir), JSON.stringify({ version: 1, units }));
	const report = await run(s);
	expect(report).toMatch(/saved \D*\$40\.00 \(40%\) all sessions paid by the token since 4 Mar 2026/);
	expect(report).toMatch(/lost \D*50s of waiting \(50%\) all sessions on a local model since/);
});
