/** `npm run bench`: the manual's figures, as Markdown. */
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { type Comparison, costAtShare, inView, plainPi, worstSession } from "../replay/comparison.ts";
import { resolveModel } from "../replay/models.ts";
import {
	allPolicies,
	fitsWindow,
	MOVES,
	PLAIN_PI,
	type Policy,
	THRESHOLD_POLICIES,
	thermosPolicy,
} from "../replay/policies.ts";
import { readSources } from "../replay/sources.ts";
import { costKindTable, markdown, percent, pooledTable, ratio, seconds, type Table } from "../replay/tables.ts";
import { EXIT, exitCodeOf, oneOf, UsageError, warn, workerCount } from "./command.ts";
import { openOutcomeStore } from "./outcome-store.ts";
import { runPlan } from "./plan.ts";

interface Row {
	name: string;
	set: "terminal" | "bot" | "autonomous";
	model: string;
	policies: Policy[];
}

const DEFAULT_RESULTS = "node_modules/.cache/pi-thermos-bench";

const BALANCED = thermosPolicy("balanced");
const RIVALS = [PLAIN_PI, ...THRESHOLD_POLICIES];
const ABLATIONS = MOVES.map((move) => ({ ...thermosPolicy("balanced", [move]), id: `without-${move}` }));
const MAIN = { set: "terminal", model: "claude-opus-5-5" } as const;
const USUAL = [...RIVALS, BALANCED];

const ROWS: Row[] = [
	{ name: "terminal", ...MAIN, policies: USUAL },
	{ name: "200k", ...MAIN, model: "claude-opus-4-5", policies: USUAL },
	{ name: "context", ...MAIN, policies: [...RIVALS, thermosPolicy("context")] },
	{ name: "cost", ...MAIN, policies: [...RIVALS, thermosPolicy("cost")] },
	{ name: "bot", ...MAIN, set: "bot", policies: USUAL },
	{ name: "autonomous", ...MAIN, set: "autonomous", policies: USUAL },
	{ name: "gpt", ...MAIN, model: "gpt-5.6-sol", policies: USUAL },
	{ name: "sonnet", ...MAIN, model: "claude-sonnet-4-6", policies: USUAL },
	{ name: "1h", ...MAIN, policies: [PLAIN_PI, ...allPolicies().filter((policy) => policy.longCache)] },
	{ name: "moves", ...MAIN, policies: [...USUAL, ...ABLATIONS] },
];
const ROW_NAMES = ROWS.map((row) => row.name);

const HELP = `Usage: npm run bench -- <folder> [options]

Prints the manual's figures as Markdown. The folder holds sessions or shapes in terminal/, bot/ and autonomous/.

Options:
  --rows <a,b>        Default: all of ${ROW_NAMES.join(", ")}
  --sessions <a,b>    Only the files with these names, without .jsonl
  --baselines         Only Pi, without the extension
  --results <folder>  Keep each finished replay here and reuse it. A change to the extension repeats its replays;
                      after a change to src/replay, empty the folder. Default: ${DEFAULT_RESULTS}
  --jobs <n>          Worker processes. Default: one for each core
  -h, --help          Show this help`;

const OPTIONS = {
	rows: { type: "string" },
	sessions: { type: "string" },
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

async function bench(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
	if (values.help) {
		console.log(HELP);
		return EXIT.ok;
	}
	const [folder, ...extra] = positionals;
	if (folder === undefined || extra.length > 0) throw new UsageError("Give one folder");
	const names = values.rows?.split(",").map((name) => oneOf("--rows", name, ROW_NAMES)) ?? ROW_NAMES;
	const only = values.sessions?.split(",");
	const workers = workerCount(values.jobs);
	const store = openOutcomeStore(values.results);
	const headline = [HEADLINE];
	let failed = false;

	for (const row of ROWS.filter(({ name }) => names.includes(name))) {
		const read = readSources([join(folder, row.set)]);
		const sources = read.sources.filter(({ file }) => !only || only.includes(basename(file, ".jsonl")));
		const { fullName: model, contextWindow } = resolveModel(row.model);
		const policies = row.policies.filter(
			(policy) => fitsWindow(policy, contextWindow) && !(values.baselines && policy.thermos),
		);
		const mode = row.set === "terminal" ? "tui" : "print";
		const comparison = await runPlan({ sources, model, mode, policies }, workers, store);
		const problems = [...read.problems, ...comparison.problems];
		if (comparison.sessions.length === 0) problems.push(`The row "${row.name}" has no session`);
		problems.forEach(warn);
		failed ||= problems.length > 0;
		if (comparison.sessions.length === 0) continue;

		const title = `${row.set} (${comparison.sessions.length}), ${row.model}`;
		headline.push(...headlineRows(title, comparison));
		console.log(
			`## ${row.name}: ${title}\n\n${markdown(pooledTable(comparison))}\n\n${markdown(costKindTable(comparison))}\n`,
		);
	}
	if (headline.length > 1) console.log(`## Against Pi\n\n${markdown(headline)}`);
	return failed ? EXIT.failed : EXIT.ok;
}

process.exitCode = await exitCodeOf(bench(process.argv.slice(2)));
