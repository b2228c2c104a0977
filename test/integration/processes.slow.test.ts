import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { assertPathOfModel } from "../../formal/trace.ts";
import { decisionLogIn, learnedDataIn, savingsIn } from "../../src/files/places.ts";
import { linesOf, listeningSimulator, READ_ALL, workplace } from "../support/pi-process.ts";
import { asksForSummary, CLAUDE, HOUR } from "../support/scenario.ts";

/** Passed while the reports are read. */
const SMALL = { maxContextTokens: 25_000, disabledMoves: ["fold"] };

describe("several Pi processes", () => {
	it("share the log, the learned data and the savings, and lose nothing of them", async () => {
		const { sim, agentDir, print } = await workplace();
		const models = [CLAUDE, "anthropic/claude-sonnet-4-6", "anthropic/claude-opus-4-5"];
		const prompts = ["Read a.txt", ...Array(10).fill("Go on.")];
		const results = await Promise.all(models.map((model) => print("--model", model, ...prompts)));
		expect(results).toEqual(Array(3).fill({ stdout: "Done.\n", stderr: "" }));

		const log = linesOf(decisionLogIn(agentDir));
		assertPathOfModel(log);
		expect(log.filter(({ event }) => event.type === "reply")).toHaveLength(sim.ledger.length);
		expect(log.filter(({ event }) => event.type === "shutdown")).toHaveLength(3);
		const learned = JSON.parse(readFileSync(learnedDataIn(agentDir), "utf8"));
		expect(Object.keys(learned.models).sort()).toEqual(models.toSorted());
		expect(readdirSync(join(agentDir, "thermos")).sort()).toEqual([
			"decisions.jsonl",
			"learned.json",
			"parked",
			"savings.json",
		]);
		const { spent } = JSON.parse(readFileSync(savingsIn(agentDir), "utf8")).units.usd;
		expect(spent).toBeCloseTo(
			sim.ledger.reduce((sum, { cost }) => sum + cost, 0),
			6,
		);
	});
});

describe("pi -p", () => {
	const lastStep = (agentDir) => linesOf(decisionLogIn(agentDir)).at(-1);

	it("exits with the cache warm, having spoken only to the provider", async () => {
		const { sim, agentDir, print, connections } = await workplace();
		expect(await print(READ_ALL)).toEqual({ stdout: "Done.\n", stderr: "" });
		expect(lastStep(agentDir)).toMatchObject({ event: { type: "shutdown" }, from: { cache: "warm" } });
		expect(connections()).toEqual(new Set([new URL(sim.url).host]));
	});

	it.each([
		["is being written", () => {}],
		["hangs", (sim) => sim.inject("hang", { when: asksForSummary })],
	])("exits while a summary %s", async (_, arrange) => {
		const { sim, agentDir, print } = await workplace({ thermos: SMALL, summaryMs: HOUR });
		arrange(sim);
		expect((await print(READ_ALL)).stdout).toBe("Done.\n");
		expect(sim.sent("cached")).toHaveLength(1);
		expect(
			linesOf(decisionLogIn(agentDir)).filter(({ event }) => ["closing", "shutdown"].includes(event.type)),
		).toMatchObject([
			{ event: { type: "closing" }, from: { work: "compacting.cached" } },
			{ event: { type: "closing" } },
			{ event: { type: "shutdown" } },
		]);
	});
});

describe("with a summary model on another provider", () => {
	it("that provider gets the one summary that the cache cannot give, and nobody else gets anything", async () => {
		const other = await listeningSimulator();
		const { sim, start, connections } = await workplace({
			thermos: { summaryModel: "openai/gpt-5.4-mini" },
			models: { providers: { openai: { baseUrl: other.url } } },
		});
		const { client, ask } = await start();
		await ask(READ_ALL);
		await client.compact();
		expect([sim.sent("cached").length, other.ledger.length]).toEqual([1, 0]);

		await ask(READ_ALL);
		await client.setModel("anthropic", "claude-sonnet-4-6");
		await client.compact();
		await ask("Go on.");
		expect(other.ledger).toEqual(other.sent("plain"));
		expect(other.ledger).toMatchObject([{ model: "gpt-5.4-mini", status: 200 }]);
		expect(connections()).toEqual(new Set([sim, other].map(({ url }) => new URL(url).host)));
	});
});
