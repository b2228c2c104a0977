import { readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { savingsIn } from "../../src/files/places.ts";
import { ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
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
	expect(units.usd.spent).toBeCloseTo(
		s.sent().reduce((sum, { cost }) => sum + cost, 0),
		6,
	);
	expect(units.usd.baseline).not.toBeCloseTo(units.usd.spent, 3);
	expect(statSync(savingsIn(s.agentDir)).mode & 0o777).toBe(0o600);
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
