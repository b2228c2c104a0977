import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { judgeKnowledge, meanCost, missesOf } from "../../bench/bars.ts";
import { gridCells } from "../../bench/grid.ts";
import { noteCells, oddCells } from "../../bench/odd-cells.ts";
import { workloadShape } from "../../bench/workload.ts";
import { PLAIN_PI } from "../../src/replay/policies.ts";
import { replay } from "../../src/replay/replay.ts";
import { startOf } from "../../src/replay/session.ts";
import { Stage } from "../../src/replay/stage.ts";
import { scratchFolder } from "../replay/fixtures.ts";

const MINUTE = 60_000;
const model = "anthropic/claude-opus-5-5";
const shapeOf = (turnTokens, prompts) =>
	workloadShape("test", { seed: 1, baseTokens: 4000, turnTokens, turnMs: 6000, prompts });
const run = (shape, more) => replay({ session: shape, model, mode: "print", policy: PLAIN_PI, ...more });

describe("a process that exits", () => {
	it("resumes the same session, and spends nothing in its breaks", async () => {
		const shape = shapeOf(100_000, [
			{ pauseMs: 0, turns: 2 },
			{ pauseMs: 8 * MINUTE, turns: 0 },
		]);
		const [living, exiting] = [await run(shape), await run(shape, { exits: true })];
		expect(exiting.context).toEqual(living.context);
		expect(living.costByKind.refreshes).toBeGreaterThan(0);
		expect(exiting.costByKind.refreshes).toBe(0);
		expect(exiting.costByKind.writes).toBeGreaterThan(1.9 * living.costByKind.writes);
	});

	it("makes its caller wait for a compaction after the answer", async () => {
		const shape = shapeOf(15_000, [{ pauseMs: 0, turns: 3 }]);
		Object.assign(shape.events.at(-1), { usage: { output: 9000 } });
		const policy = { ...PLAIN_PI, threshold: 55_000 };
		expect(await run(shape, { policy })).toMatchObject({ compactions: 1, waitedMs: 0 });
		expect((await run(shape, { policy, exits: true })).waitedMs).toBeGreaterThan(8000);
	});

	it("loads its extensions afresh, ends their timers, and is held by those that Node waits for", async () => {
		const folder = scratchFolder();
		const [extension, log] = [join(folder, "extension.ts"), join(folder, "log")];
		const source = `import { appendFileSync } from "node:fs";
			let loads = 0;
			export default () => {
				appendFileSync(${JSON.stringify(log)}, String(++loads));
				setTimeout(() => {}, 7000);
				setTimeout(() => appendFileSync(${JSON.stringify(log)}, "late"), 60_000).unref();
			};`;
		writeFileSync(extension, source);
		const stage = new Stage(undefined);
		try {
			stage.set({ model, simulator: { fetch }, extensions: [extension], persist: true });
			for (const _ of ["first", "second"]) {
				const start = Date.now();
				await stage.open();
				await stage.exit();
				expect(Date.now() - start).toBe(7000);
				await stage.clock.advance(2 * MINUTE);
			}
		} finally {
			await stage.strike();
		}
		expect(readFileSync(log, "utf8")).toBe("11");
	});
});

it("reports a session that Pi cannot finish as an outcome", async () => {
	const shape = { ...shapeOf(1000, [{ pauseMs: 0, turns: 1 }]), baseTokens: 40_000 };
	expect(await run(shape, { contextWindow: 32_000 })).toMatchObject({
		responses: 0,
		failure: expect.stringContaining("too long"),
	});
});

describe("the grid", () => {
	it("has distinct cells, and every trait in each half", () => {
		const names = [...gridCells(), ...oddCells(), ...noteCells()].map(({ session }) => session.id);
		expect(new Set(names).size).toBe(names.length);
		expect(names.length).toBeGreaterThanOrEqual(60);
		for (const half of [0, 1]) {
			const traits = names.filter((_, index) => index % 2 === half).flatMap((name) => name.split("-"));
			expect(traits).toEqual(expect.arrayContaining("claude gpt steady bursts fast slow task chat run bot".split(" ")));
		}
	});

	it("uses results again as often and as late as real sessions do", () => {
		const results = shapeOf(1000, [{ pauseMs: 0, turns: 5000 }]).events.filter(({ kind }) => kind === "result");
		const usedAfter = (age) => results.filter(({ usedAt }, at) => usedAt.at(-1) > at + age).length / results.length;
		expect(Math.abs(usedAfter(20) - 0.14)).toBeLessThan(0.04);
		expect(Math.abs(usedAfter(60) - 0.1)).toBeLessThan(0.03);
	});

	const pi = { cost: 10, waitedMs: 45_000, uses: 100, usesInView: 95 };
	const ours = { ...pi, cost: 8, usesInView: 88, estimate: { spent: 8, baseline: 10.4 } };

	it.each([
		[{}, {}, []],
		[{ cost: 10.6, estimate: { spent: 10.6, baseline: 10 } }, {}, ["cost"]],
		[{ waitedMs: 50_000 }, {}, ["wait"]],
		[{ estimate: { spent: 8, baseline: 10.6 } }, {}, ["estimate"]],
		[{ estimate: { spent: 7.4, baseline: 10 } }, {}, ["estimate"]],
		[{ estimate: undefined }, {}, ["estimate"]],
		[{ failure: "stuck" }, {}, ["finish"]],
		[{ cost: 0, replyMs: 60_000 }, { cost: 0, replyMs: 50_000 }, ["cost"]],
		[{ cost: 0, replyMs: 10_000, waitedMs: 50_000 }, { cost: 0, replyMs: 50_000 }, []],
		[{ cost: 50 }, { failure: "stuck" }, []],
	])("judges ours with %j beside Pi's with %j", (change, piChange, misses) => {
		const [{ maxCost }] = gridCells();
		expect(missesOf({ maxCost, pi: { ...pi, ...piChange }, ours: { ...ours, ...change } })).toEqual(misses);
	});

	it.each([
		[[89], 95, true],
		[[87], 95, false],
		[[78], 80, true],
		[[76], 80, false],
		[[70, 100, 100], 95, true],
	])("judges %j of 100 uses in view beside Pi's %i", (cells, pis, holds) => {
		const pairs = cells.map((usesInView) => ({ pi: { ...pi, usesInView: pis }, ours: { ...ours, usesInView } }));
		expect(judgeKnowledge(pairs)).toMatchObject([{ holds }]);
	});

	it("takes the geometric mean of the costs", () => {
		expect(meanCost([4, 16].map((cost) => ({ pi, ours: { ...ours, cost } })))).toBeCloseTo(0.8);
	});
});

describe("an odd cell", () => {
	/** Pi alone plays its start. Returns what the provider saw and Pi was told. */
	async function played(name, responses) {
		const cell = [...oddCells(), ...noteCells()].find(({ session }) => session.id.startsWith(name));
		const ledger = [];
		const switches = { ...cell.conditions?.switches, onExchange: (exchange) => ledger.push(exchange) };
		const job = { ...cell, session: startOf(cell.session, responses), conditions: { ...cell.conditions, switches } };
		const outcome = await replay({ ...job, policy: PLAIN_PI }, scratchFolder());
		const entries = readFileSync(outcome.sessionFile, "utf8")
			.trim()
			.split("\n")
			.map((line) => JSON.parse(line));
		return { outcome, ledger, told: entries.flatMap(({ message }) => message?.usage ?? []) };
	}

	it("hides a cache that works", async () => {
		const { ledger, told } = await played("hidden-cache", 2);
		expect([ledger[1].usage.cacheRead > 3000, told[1].cacheRead]).toEqual([true, 0]);
	});

	it("bills a gateway at the prices that Pi has", async () => {
		const { outcome, told } = await played("gateway", 2);
		expect(outcome.cost).toBeGreaterThan(0.04);
		expect(told[0].cost.total + told[1].cost.total).toBeCloseTo(outcome.cost, 6);
	});

	it("has a tool through which Pi keeps the cache", async () => {
		const { ledger, told } = await played("slow-tool", 13);
		expect(ledger.filter(({ kind }) => kind === "refresh").length).toBeGreaterThanOrEqual(12);
		expect(told.at(-1).cacheRead).toBeGreaterThan(40_000);
	});

	it.each([
		["odd-usage", "inflated-usage", 18],
		["overload-503-reply", 503, 10],
	])("has %s strike once, and goes on", async (name, fault, at) => {
		const { ledger, outcome } = await played(name, 20);
		expect(ledger.flatMap((exchange, index) => (exchange.fault ? [exchange.fault, index] : []))).toEqual([fault, at]);
		expect(outcome.responses).toBe(20);
	});

	it.each(["note-in-context", "note-in-payload"])(
		"has a %s that keeps the conversation out of the cache",
		async (name) => {
			const { ledger } = await played(name, 6);
			expect(ledger[5].usage.cacheRead).toBeLessThan(ledger[0].promptTokens);
		},
	);
});
