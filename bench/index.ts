/** `npm run bench`: the manual's figures, as Markdown. */
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { EXIT, exitCodeOf, oneOf, UsageError, warn, workerCount } from "../src/cli/command.ts";
import type { Table } from "../src/replay/report/format.ts";
import { HALVES, type Half, idOf, readSamples, type Sample, SETS, type SetName, samplesIn } from "./corpus.ts";
import { type Cell, gridCells } from "./grid.ts";
import { noteCells, oddCells } from "./odd-cells.ts";
import { openOutcomeStore } from "./outcome-store.ts";
import { ROWS, type Row } from "./rows.ts";
import { type RowResult, type Run, runCells, runRow } from "./run.ts";
import { FIGURE_TITLES, markdown } from "./tables.ts";

const DEFAULT_RESULTS = "node_modules/.cache/pi-thermos-bench";

/** The rows of generated sessions. */
const GENERATED = new Map([
	["grid", () => [...gridCells(), ...oddCells()]],
	["note", noteCells],
]);
const ROW_NAMES = [...ROWS.map((row) => row.name), ...GENERATED.keys()];

const HELP = `Usage: npm run bench -- [folder] [options]

Prints the manual's figures as Markdown. The folder holds sessions or shapes in ${SETS.map((set) => `${set}/`).join(", ")},
and people.tsv says whose they are. Without a folder, only the generated sessions are run.

Options:
  --rows <a,b>        Default: all of ${ROW_NAMES.join(", ")}
  --set <name>        Replay these sessions in place of each row's own
  --sessions <a,b>    Only the files with these names, without their endings
  --cells <a+b,c>     Only the generated sessions whose names hold both a and b, or c
  --half <odd|even>   Only every other owner or cell: tune on one half, and check on the other
  --each              List every session, and not only the worst
  --keep <folder>     Leave the agent folder of each replay of the extension here, with its session and decision log
  --baselines         Only Pi, without the extension
  --results <folder>  Keep each finished replay here and reuse it. A change to the extension repeats only its own.
                      Default: ${DEFAULT_RESULTS}
  --jobs <n>          Worker processes. Default: one for each core
  -h, --help          Show this help

Exit code: 0, or 1 if a replay failed or a bar is missed, or 2 for a wrong option.`;

const OPTIONS = {
	rows: { type: "string" },
	set: { type: "string" },
	sessions: { type: "string" },
	cells: { type: "string" },
	half: { type: "string" },
	each: { type: "boolean", default: false },
	keep: { type: "string" },
	baselines: { type: "boolean", default: false },
	results: { type: "string", default: DEFAULT_RESULTS },
	jobs: { type: "string" },
	help: { type: "boolean", short: "h" },
} as const;

interface Choice {
	set?: SetName;
	sessions?: string[];
	cells?: string;
	half?: Half;
}

function keeping(folder: string | undefined): Run["keep"] {
	if (folder === undefined) return (job) => job;
	mkdirSync(folder, { recursive: true });
	return (job) => {
		if (!job.policy.thermos) return job;
		const name = `${"file" in job.session ? idOf(job.session.file) : job.session.id}-${job.policy.id}-`;
		return { ...job, agentDir: mkdtempSync(resolve(folder, name.replace(/[^\w-]/g, "_"))) };
	};
}

/** Each set is read once, however many rows replay it. */
function reader(folder: string, { sessions, half }: Choice): (set: SetName) => ReturnType<typeof readSamples> {
	const read = new Map<SetName, ReturnType<typeof readSamples>>();
	const isChosen = (sample: Sample): boolean =>
		sample.half === (half ?? sample.half) && (sessions?.includes(sample.id) ?? true);
	return (set) => {
		const found = read.get(set) ?? readSamples(samplesIn(folder, set).filter(isChosen));
		read.set(set, found);
		return found;
	};
}

function chosenCells(cells: Cell[], { cells: filter = "", half }: Choice): Cell[] {
	const matches = (name: string): boolean =>
		filter.split(",").some((parts) => parts.split("+").every((part) => name.includes(part)));
	return cells.filter(
		({ session }, index) => (half === undefined || half === HALVES[index % 2]) && matches(session.id),
	);
}

async function* runRecorded(rows: Row[], folder: string, choice: Choice, run: Run): AsyncGenerator<RowResult> {
	const read = reader(folder, choice);
	for (const row of rows) {
		const lacksPeople = row.set === "people" && !existsSync(join(folder, row.set));
		const set = choice.set ?? (lacksPeople ? "terminal" : row.set);
		const { sources, problems } = read(set);
		// A name picks sessions of one set, and the rows of the others have nothing to do.
		if (choice.sessions && sources.length + problems.length === 0) continue;
		const result = await runRow({ ...row, set, bars: lacksPeople ? [] : row.bars }, sources, run);
		yield {
			...result,
			problems: [...problems, ...result.problems],
			hasFailed: result.hasFailed || problems.length > 0,
		};
	}
}

async function* runGenerated(names: string[], choice: Choice, run: Run): AsyncGenerator<RowResult> {
	for (const [name, all] of GENERATED) {
		const cells = names.includes(name) ? chosenCells(all(), choice) : [];
		if (cells.length > 0) yield runCells(name, cells, run);
	}
}

function print(heading: string, tables: Table[]): void {
	const filled = tables.filter((table) => table.length > 1);
	if (filled.length > 0) console.log(`## ${heading}\n\n${filled.map(markdown).join("\n\n")}\n`);
}

function printSummary(results: RowResult[]): void {
	const headlines = results.flatMap(({ title, headlines }) => headlines.map((cells) => [title, ...cells]));
	const bars = results.flatMap(({ title, judged }) =>
		judged.map(({ what, measured, limit, holds }) => [title, what, measured, limit, holds ? "ok" : "MISS"]),
	);
	print("Against Pi", [[["Row", "Policy", ...FIGURE_TITLES], ...headlines]]);
	print("Bars", [[["Row", "Bar", "Measured", "At most", "Result"], ...bars]]);
}

async function bench(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
	if (values.help) {
		console.log(HELP);
		return EXIT.ok;
	}
	const [folder, ...extra] = positionals;
	const choice: Choice = {
		set: values.set === undefined ? undefined : oneOf("--set", values.set, SETS),
		half: values.half === undefined ? undefined : oneOf("--half", values.half, HALVES),
		sessions: values.sessions?.split(","),
		cells: values.cells,
	};
	const withFolder = choice.sessions ? ROWS.map((row) => row.name) : ROW_NAMES;
	const names =
		values.rows?.split(",").map((name) => oneOf("--rows", name, ROW_NAMES)) ??
		(folder === undefined || choice.cells !== undefined ? [...GENERATED.keys()] : withFolder);
	const rows = ROWS.filter(({ name }) => names.includes(name));
	if (extra.length > 0 || (folder === undefined && rows.length > 0)) throw new UsageError("Give one folder");
	const run: Run = {
		workers: workerCount(values.jobs),
		baselines: values.baselines,
		each: values.each,
		store: openOutcomeStore(values.results),
		keep: keeping(values.keep),
	};

	const results: RowResult[] = [];
	for (const pending of [runRecorded(rows, folder ?? "", choice, run), runGenerated(names, choice, run)]) {
		for await (const result of pending) {
			result.problems.forEach(warn);
			print(result.title, result.tables);
			results.push(result);
		}
	}
	if (results.length === 0) throw new UsageError(`No session or cell matches "${values.sessions ?? values.cells}"`);
	printSummary(results);
	const passes = results.every(({ hasFailed, judged }) => !hasFailed && judged.every(({ holds }) => holds));
	return passes ? EXIT.ok : EXIT.failed;
}

process.exitCode = await exitCodeOf(bench(process.argv.slice(2)));
