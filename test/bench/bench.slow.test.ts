import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { samplesIn, scriptOfSample } from "../../bench/corpus.ts";
import { costAtFetches, figuresOf } from "../../bench/figures.ts";
import { judge, ROWS } from "../../bench/rows.ts";
import { PLAIN_PI } from "../../src/replay/policies.ts";
import { compare } from "../../src/replay/report/comparison.ts";
import { outcome } from "../replay/comparison-fixture.ts";
import { jsonLines, scratchFolder, sessionEntries } from "../replay/fixtures.ts";

function corpus() {
	const credits = ["id\trepo\tharness", "t1\tann/a\tpi", "t2\tbob/b\tcodex", "t3\tann/c\toh-my-pi"];
	const folder = scratchFolder({ "people.tsv": credits.join("\n") });
	mkdirSync(join(folder, "people"));
	for (const id of ["t1", "t2", "t3"]) {
		writeFileSync(join(folder, `people/${id}.jsonl.gz`), gzipSync(jsonLines(sessionEntries(12, { id }))));
	}
	return folder;
}

describe("the corpus", () => {
	it("keeps an owner in one half, and gives another agent's session Pi's system prompt", () => {
		const samples = samplesIn(corpus(), "people");
		expect(samples.map((sample) => [sample.id, sample.half, scriptOfSample(sample).baseTokens])).toEqual([
			["t1", "odd", 3000],
			["t2", "even", 9400],
			["t3", "odd", 3000],
		]);
	});
});

describe("the benchmark", () => {
	it("prints Markdown, fails on a missed bar, and reuses finished replays", () => {
		const [folder, results] = [corpus(), scratchFolder()];
		const env = { PI_OFFLINE: "1", PI_CODING_AGENT_DIR: scratchFolder() };
		const bench = (...args) =>
			spawnSync(process.execPath, ["bench/index.ts", folder, "--results", results, "--jobs", "1", ...args], {
				env,
				encoding: "utf8",
			});

		const first = bench("--rows", "people", "--half", "even");
		expect(first.stdout).toMatch(
			/^## people: people \(1\).*\| Pi \| \$\d\.\d\d \| 1\.000x \|.*\| t2 \|.*Cost to Pi \| \S+ \| 0\.670x \| MISS/s,
		);
		expect([first.status, readdirSync(results).length]).toEqual([1, 2]);
		expect(bench("--rows", "people", "--sessions", "t2", "--baselines")).toMatchObject({ status: 0, stderr: "" });
	});
});

describe("a row's figures", () => {
	const figures = (costs, more = {}) => {
		const sessions = costs.map((cost, index) => ({
			name: `t${index}.jsonl.gz`,
			outcomes: { pi: outcome(10, { waitedMs: 50_000, fetches: 1 }), ours: outcome(cost, more) },
		}));
		return figuresOf(compare([PLAIN_PI, { id: "ours" }], sessions, []), "ours");
	};

	it("has the median, the worst and the share that lose beside the total", () => {
		expect(figures([2, 12, 10.1, 7, 8.9], { fetches: 3, edits: 4, blindEdits: 1 })).toMatchObject({
			total: expect.closeTo(0.8),
			median: 0.89,
			worst: { id: "t1", ratio: 1.2 },
			losing: 0.2,
			fetches: 3,
			blind: 0.25,
		});
	});

	it.each([
		["people", [6], { fetches: 1 }, []],
		[
			"people",
			[6.8],
			{ fetches: 2, edits: 100, blindEdits: 3 },
			["Cost to Pi", "Fetches in 100 replies", "Blind edits"],
		],
		["people", [1, 11.1], {}, ["Worst session"]],
		["context", [8], { fetches: 1 }, ["Cost to Pi", "Fetches in 100 replies"]],
		["200k", [9], { fetches: 1, waitedMs: 10_000 }, []],
		["200k", [9], { fetches: 2, waitedMs: 11_000 }, ["Fetches in 100 replies", "Waited"]],
		["short", [5, 10.3, 10.9], {}, ["Median session", "Worst session"]],
		...["sonnet", "gpt", "gemini", "bot"].map((name) => [
			name,
			[9.3],
			{},
			["To the best threshold at no more fetches"],
		]),
	])("in %s, costs of %j with %j miss %j", (name, costs, more, missed) => {
		const judged = ROWS.find((row) => row.name === name).bars.map((bar) => judge(bar, figures(costs, more)));
		expect(judged.filter(({ holds }) => !holds).map(({ what }) => what)).toEqual(missed);
	});

	it("interpolates between thresholds, and never beyond them", () => {
		const rivals = [10, 6, 5].map((cost, index) => ({ cost, fetches: 1 + 2 * index, responses: 100 }));
		expect([0, 2, 9].map((rate) => costAtFetches(rivals, rate))).toEqual([10, 8, 5]);
	});
});
