import { readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { decisionLogIn, learnedDataIn, rotated } from "../../src/files/places.ts";
import { readPageData } from "../../src/inspector/index.ts";
import { MAX_LOG_BYTES } from "../../src/storage/log-file.ts";
import { CLAUDE, HOUR, MINUTE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const stepsOn = (log, type) => log.filter(({ event }) => event?.type === type);
const total = (items) => items.reduce((sum, { cost }) => sum + cost, 0);

describe("the decision log", () => {
	it("tells a compaction's trigger, facts, rows, states, usage, estimate and time", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		await s.work(40_000);
		const at = s.clock.now();
		await s.compact();
		const log = await s.log();
		const [{ usage, cost }] = s.sent("cached");

		expect(stepsOn(log, "compact")).toMatchObject([
			{
				version: 2,
				at,
				session: s.session.sessionId,
				model: CLAUDE,
				trigger: "manual",
				event: { instructions: false },
				path: { table: "cachedPath", row: expect.any(String) },
				decisions: [{ row: expect.any(String) }],
				from: { cache: "warm", work: "idle" },
				to: { work: "compacting.cached" },
			},
		]);
		const [finished] = stepsOn(log, "finished");
		expect(finished).toMatchObject({ usage: { cacheRead: usage.cacheRead, output: usage.output }, seconds: 45 });
		expect(finished.cost).toBeCloseTo(cost, 6);
		expect(finished.piEstimate.tokens).toBeGreaterThan(0);
	});

	it("gives the reason for a fallback", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		await s.work(40_000);
		await s.wait(2 * HOUR);
		await s.compact();
		const delegating = (await s.log()).filter(({ effects }) => effects?.some(({ type }) => type === "delegate"));
		expect(delegating.map(({ to }) => to.reason)).toEqual(["cache_expired"]);
	});

	it("adds up to the provider's bill, and with the learned data is private and holds no conversation", async () => {
		const s = await scenario({ thermos: { cacheRetention: "short" }, systemPrompt: "Serve the CONFIDENTIAL client." });
		s.summarize = () => ({ text: "## Goal\nThe CONFIDENTIAL merger.\n\n## Next Steps\n1. Sign.", latencyMs: 45_000 });
		s.call("CONFIDENTIAL output", { text: "A CONFIDENTIAL reply.", thinking: "A CONFIDENTIAL thought." });
		const [output] = await s.work(200_000, { prompt: "A CONFIDENTIAL prompt." });
		await s.wait(2 * HOUR);
		await s.work(30_000, { ms: 5 * MINUTE });
		await s.prompt("/thermos fold");
		await s.work(30_000);
		await s.compact("Keep what is CONFIDENTIAL.");
		await s.restart();
		const log = await s.log();
		const effects = log.flatMap((record) => record.effects ?? []).map(({ type }) => type);
		expect(effects).toEqual(expect.arrayContaining(["refresh", "rewrite", "answer"]));

		expect(total(log.filter(({ cost }) => cost))).toBeCloseTo(total(s.sent()), 6);
		const own = log.filter(({ kind, event }) => kind === "refresh" || event.type === "finished");
		expect(total(own)).toBeCloseTo(total([...s.sent("refresh"), ...s.sent("cached"), ...s.sent("plain")]), 6);

		const files = [decisionLogIn(s.agentDir), learnedDataIn(s.agentDir)];
		const stored = files.map((file) => readFileSync(file, "utf8")).join("");
		for (const text of ["CONFIDENTIAL", "part-", output.slice(0, 24), "sk-simulated"])
			expect(stored).not.toContain(text);
		expect([dirname(files[0]), ...files].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
	});

	it("holds only a short excerpt where a prefix did not match", async () => {
		let words = "The plan";
		const rewrite = (pi) =>
			pi.on("before_provider_request", ({ payload }) => JSON.parse(JSON.stringify(payload).replace("The plan", words)));
		const s = await scenario({ thermos: ONLY_WHEN_ASKED, before: [rewrite] });
		await s.work(40_000, { prompt: `The plan: ${"and so on, ".repeat(50)}CONFIDENTIAL` });
		words = "A plan";
		await s.compact();
		const log = await s.log();
		expect(stepsOn(log, "proof")).toMatchObject([{ mismatch: { rebuilt: expect.stringContaining("A plan") } }]);
		expect(JSON.stringify(log)).not.toContain("CONFIDENTIAL");
	});

	it("moves aside at 5 MB in the middle of a session, which the inspector still shows whole", async () => {
		const older = { version: 1, at: 0, session: "older", kind: "error", error: "x".repeat(MAX_LOG_BYTES - 2000) };
		const agentDir = scratchFolder({ "thermos/decisions.jsonl": `${JSON.stringify(older)}\n` });
		const s = await scenario({ agentDir, expectErrors: true });
		await s.work(30_000);
		const [, ...own] = await s.log();

		const log = decisionLogIn(agentDir);
		expect(statSync(log).size).toBeLessThan(20_000);
		expect(readFileSync(rotated(log), "utf8")).toContain(s.session.sessionId);
		expect(readPageData(s.session.sessionFile, log)).toMatchObject({ records: own, notices: [] });
	});
});
