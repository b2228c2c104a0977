/** `npm run bench`: the manual's figures, as Markdown. */
import { mkdirSync, mkdtempSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { EXIT, exitCodeOf, oneOf, UsageError, warn, workerCount } from "../src/cli/command.ts";
import { type OutcomeStore, runJobs, runPlan } from "../src/cli/plan.ts";
import { type Comparison, inView, plainPi } from "../src/replay/comparison.ts";
import { LOCAL_MODEL } from "../src/replay/local.ts";
import {
	allPolicies,
	fitsWindow,
	MOVES,
	PLAIN_PI,
	type Policy,
	THRESHOLD_POLICIES,
	thermosPolicy,
} from "../src/replay/policies.ts";
import type { Job } from "../src/replay/replay.ts";
import { readSources } from "../src/replay/sources.ts";
import { costKindTable, percent, pooledTable, ratio, seconds, type Table } from "../src/replay/tables.ts";
import { termsOn } from "../src/replay/terms.ts";
import { GRID_BARS, gridSummary, missesOf, type Pair, pairTable, SESSION_BARS } from "./bars.ts";
import { gridCells, MODELS } from "./grid.ts";
import { openOutcomeStore } from "./outcome-store.ts";
import { costAtShare, tunedPi, worstSession } from "./rivals.ts";
import { markdown, waitTable } from "./tables.ts";

interface Row {
	name: string;
	set: "terminal" | "bot" | "autonomous";
	model: string;
	/** Default: the model's own. */
	contextWindow?: number;
	policies: Policy[];
}

const DEFAULT_RESULTS = "node_modules/.cache/pi-thermos-bench";

const BALANCED = thermosPolicy("balanced");
const RIVALS = [PLAIN_PI, ...THRESHOLD_POLICIES];
const ABLATIONS = MOVES.map((move) => ({ ...thermosPolicy("balanced", [move]), id: `without-${move}` }));
const MAIN = { set: "terminal", model: "claude-opus-5-5" } as const;
const USUAL = [...RIVALS, BALANCED];

function localRow(name: string, contextWindow: number, others: Policy[]): Row {
	return { name, ...MAIN, model: LOCAL_MODEL, contextWindow, policies: [...others, tunedPi(contextWindow), BALANCED] };
}

const ROWS: Row[] = [
	{ name: "terminal", ...MAIN, policies: USUAL },
	{ name: "200k", ...MAIN, model: "claude-opus-4-5", policies: USUAL },
	{ name: "context", ...MAIN, policies: [...RIVALS, thermosPolicy("context")] },
	{ name: "cost", ...MAIN, policies: [...RIVALS, thermosPolicy("cost")] },
	{ name: "bot", ...MAIN, set: "bot", policies: USUAL },
	{ name: "autonomous", ...MAIN, set: "autonomous", policies: USUAL },
	{ name: "gpt", ...MAIN, model: "gpt-5.6-sol", policies: USUAL },
	{ name: "sonnet", ...MAIN, model: "claude-sonnet-4-6", policies: USUAL },
	{ name: "gemini", ...MAIN, model: MODELS.gemini, policies: USUAL },
	{ name: "bedrock", ...MAIN, model: MODELS.bedrock, policies: USUAL },
	localRow("local", 65_536, [PLAIN_PI]),
	// With its defaults, Pi cannot finish a session in this window.
	localRow("local-32k", 32_768, []),
	{ name: "1h", ...MAIN, policies: [PLAIN_PI, ...allPolicies().filter((policy) => policy.longCache)] },
	{ name: "moves", ...MAIN, policies: [...USUAL, ...ABLATIONS] },
];
const GRID = "grid";
const ROW_NAMES = [...ROWS.map((row) => row.name), GRID];

const HELP = `Usage: npm run bench -- [folder] [options]

Prints the manual's figures as Markdown. The folder holds sessions or shapes in terminal/, bot/ and autonomous/.
Without one, only the grid of generated sessions is run.

Options:
  --rows <a,b>        Default: all of ${ROW_NAMES.join(", ")}
  --sessions <a,b>    Only the files with these names, without .jsonl
  --cells <a+b,c>     Only the grid's cells whose names hold both a and b, or c
  --half <odd|even>   Only every other session or cell: tune on one half, and check on the other
  --keep <folder>     Leave the agent folder of each replay of the extension here, with its session and decision log
  --baselines         Only Pi, without the extension
  --results <folder>  Keep each finished replay here and reuse it. A change to the extension repeats its replays;
                      after a change to src/replay, empty the folder. Default: ${DEFAULT_RESULTS}
  --jobs <n>          Worker processes. Default: one for each core
  -h, --help          Show this help

Exit code: 0, or 1 if a replay failed or the grid misses a bar, or 2 for a wrong option.`;

const OPTIONS = {
	rows: { type: "string" },
	sessions: { type: "string" },
	cells: { type: "string" },
	half: { type: "string" },
	keep: { type: "string" },
	baselines: { type: "boolean" },
	results: { type: "string", default: DEFAULT_RESULTS },
	jobs: { type: "string" },
	help: { type: "boolean", short: "h" },
} as const;

const HEADLINE = [
	"Sessions, model",
	"Policy",
	"Cost",
	"In view",
	"Waited",
	"To Pi's best threshold",
	"Worst session",
	"Refused",
	"Overflows",
	"Recall misses",
];

function headlineRows(title: string, comparison: Comparison): Table {
	const rivals = comparison.policies
		.filter(({ id }) => RIVALS.some((rival) => rival.id === id))
		.map(({ pooled }) => pooled);
	return comparison.policies
		.filter((policy) => policy.thermos)
		.map(({ id, label, pooled }) => {
			const worst = worstSession(comparison, id);
			return [
				title,
				label,
				ratio(pooled.cost, plainPi(comparison)?.cost),
				percent(inView(pooled)),
				seconds(pooled.waitedMs),
				ratio(pooled.cost, costAtShare(rivals, inView(pooled))),
				worst ? `${ratio(worst.ratio, 1)} (${basename(worst.name, ".jsonl")})` : "-",
				...[pooled.refused, pooled.overflows, pooled.recallMisses].map(String),
			];
		});
}

interface Run {
	workers: number;
	store: OutcomeStore;
	baselines: boolean;
	half<T>(items: T[]): T[];
	keep(job: Job): Job;
}

function halving(option: string | undefined): Run["half"] {
	if (option === undefined) return (items) => items;
	const remainder = oneOf("--half", option, ["odd", "even"]) === "odd" ? 0 : 1;
	return (items) => items.filter((_, index) => index % 2 === remainder);
}

function keeping(folder: string | undefined): Run["keep"] {
	if (folder === undefined) return (job) => job;
	mkdirSync(folder, { recursive: true });
	return (job) => {
		if (!job.policy.thermos) return job;
		const name = `${job.shape.id}-${job.policy.id}-`.replace(/[^\w-]/g, "_");
		return { ...job, agentDir: mkdtempSync(resolve(folder, name)) };
	};
}

async function runRow(row: Row, folder: string, only: string[] | undefined, run: Run): Promise<Comparison> {
	const read = readSources([join(folder, row.set)]);
	const sources = run.half(read.sources).filter(({ file }) => !only || only.includes(basename(file, ".jsonl")));
	const usual = termsOn(row.model);
	const { contextWindow = usual.contextWindow } = row;
	const policies = row.policies.filter(
		(policy) => fitsWindow(policy, contextWindow) && !(run.baselines && policy.thermos),
	);
	const exits = row.set !== "terminal";
	// The extension has to find out by itself what a request costs.
	const adjust = (job: Job): Job => run.keep({ ...job, exits, contextWindow, unit: undefined });
	const plan = { sources, termsOf: () => usual, mode: exits ? "print" : "tui", policies, adjust } as const;
	const comparison = await runPlan(plan, run.workers, run.store);
	const none = comparison.sessions.length === 0 ? [`The row "${row.name}" has no session`] : [];
	return { ...comparison, problems: [...read.problems, ...comparison.problems, ...none] };
}

function printRow(heading: string, comparison: Comparison): void {
	const pairs = comparison.sessions.flatMap(({ name, outcomes: { [PLAIN_PI.id]: pi, [BALANCED.id]: ours } }) =>
		pi && ours ? [{ name: basename(name, ".jsonl"), pi, ours }] : [],
	);
	const tables = [pooledTable(comparison), costKindTable(comparison)];
	if (pairs.length > 0) tables.push(pairTable(pairs, SESSION_BARS));
	console.log(`## ${heading}\n\n${tables.map(markdown).join("\n\n")}\n`);
}

/** Returns whether every bar holds. */
async function runGrid(filter: string | undefined, run: Run): Promise<boolean> {
	const wanted = (name: string): boolean =>
		(filter ?? "").split(",").some((parts) => parts.split("+").every((part) => name.includes(part)));
	const cells = run.half(gridCells()).filter(({ shape }) => wanted(shape.id));
	if (cells.length === 0) throw new UsageError(`No cell matches "${filter}"`);
	const policies = run.baselines ? [PLAIN_PI] : [PLAIN_PI, BALANCED];
	const planned = cells.map((cell) => policies.map((policy) => run.keep({ ...cell, policy })));
	const results = await runJobs(planned.flat(), run.workers, run.store);

	const outcomeOf = (job: Job) => {
		const result = results.get(job);
		if (result && "outcome" in result) return [result.outcome];
		warn(`${job.shape.id}: under "${job.policy.label}": ${result?.error}`);
		return [];
	};
	const pairs = planned.flatMap((jobs): Pair[] => {
		const [pi, ours] = jobs.flatMap(outcomeOf);
		return jobs[0] && pi && ours ? [{ name: jobs[0].shape.id, pi, ours }] : [];
	});
	const allRan = [...results.values()].every((result) => "outcome" in result);
	if (pairs.length === 0) return allRan;
	const { text, meanHolds } = gridSummary(pairs);
	console.log(`## ${GRID} (${pairs.length})\n\n${markdown(pairTable(pairs, GRID_BARS))}\n\n${text}\n`);
	return allRan && meanHolds && pairs.every((pair) => missesOf(pair, GRID_BARS).length === 0);
}

async function bench(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
	if (values.help) {
		console.log(HELP);
		return EXIT.ok;
	}
	const [folder, ...extra] = positionals;
	const chosen = values.rows?.split(",").map((name) => oneOf("--rows", name, ROW_NAMES));
	const sessionsOnly = values.sessions === undefined ? ROW_NAMES : ROWS.map((row) => row.name);
	const names = chosen ?? (folder === undefined || values.cells !== undefined ? [GRID] : sessionsOnly);
	const rows = ROWS.filter(({ name }) => names.includes(name));
	if (extra.length > 0 || (folder === undefined && rows.length > 0)) throw new UsageError("Give one folder");
	const run: Run = {
		workers: workerCount(values.jobs),
		baselines: values.baselines ?? false,
		half: halving(values.half),
		store: openOutcomeStore(values.results),
		keep: keeping(values.keep),
	};
	const headline = [HEADLINE];
	let failed = false;

	for (const row of rows) {
		const comparison = await runRow(row, folder as string, values.sessions?.split(","), run);
		comparison.problems.forEach(warn);
		failed ||= comparison.problems.length > 0;
		if (comparison.sessions.length === 0) continue;
		const title = `${row.set} (${comparison.sessions.length}), ${row.model}`;
		if (row.model === LOCAL_MODEL) {
			console.log(`## ${row.name}: ${title}\n\n${markdown(waitTable(comparison))}\n`);
			continue;
		}
		headline.push(...headlineRows(title, comparison));
		printRow(`${row.name}: ${title}`, comparison);
	}
	if (names.includes(GRID) && !(await runGrid(values.cells, run))) failed = true;
	if (headline.length > 1) console.log(`## Against Pi\n\n${markdown(headline)}`);
	return failed ? EXIT.failed : EXIT.ok;
}

process.exitCode = await exitCodeOf(bench(process.argv.slice(2)));
