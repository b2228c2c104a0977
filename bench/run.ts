/** Runs one row of the benchmark, and returns what is to be printed of it. */
import { failureOf, gather, jobsOf, type OutcomeStore, type Planned, planSessions, runJobs } from "../src/cli/plan.ts";
import type { JobResult } from "../src/cli/workers.ts";
import { LOCAL_MODEL } from "../src/replay/local.ts";
import { fitsWindow, type Move, PLAIN_PI, type Policy, thermosPolicy } from "../src/replay/policies.ts";
import type { Job } from "../src/replay/replay.ts";
import { type Comparison, compare } from "../src/replay/report/comparison.ts";
import type { Table } from "../src/replay/report/format.ts";
import { startOf } from "../src/replay/session.ts";
import type { Source } from "../src/replay/sources.ts";
import { termsOn } from "../src/replay/terms.ts";
import * as bars from "./bars.ts";
import { idOf } from "./corpus.ts";
import { figuresOf } from "./figures.ts";
import type { Cell } from "./grid.ts";
import { type Judged, judge, type Row } from "./rows.ts";
import { detailTable, figureCells, figureTable, times, waitTable } from "./tables.ts";

/** Of a larger row, only so many of the worst sessions are listed. */
const LISTED_SESSIONS = 25;

export interface Run {
	workers: number;
	store: OutcomeStore;
	/** Only Pi, without the extension. */
	baselines: boolean;
	/** List every session. */
	each: boolean;
	keep(job: Job): Job;
}

export interface RowResult {
	title: string;
	tables: Table[];
	/** The extension's policies, each with its label and figures. */
	headlines: string[][];
	judged: Judged[];
	problems: string[];
	/** Whether a replay broke down, or the extension failed where Pi did not. */
	hasFailed: boolean;
}

function isOurFailure({ jobs }: Planned, results: Map<Job, JobResult>): boolean {
	const failed = [...jobs.values()].filter((job) => failureOf(results.get(job)) !== undefined);
	const brokeDown = failed.some((job) => "error" in (results.get(job) ?? {}));
	return brokeDown || (failed.length > 0 && failed.every(({ policy }) => policy.thermos));
}

function sessionTable({ policies, sessions }: Comparison, each: boolean): Table[] {
	const { id = "" } = policies.find(({ thermos }) => thermos) ?? {};
	const pairs = sessions
		.flatMap(({ name, outcomes: { [PLAIN_PI.id]: pi, [id]: ours } }) =>
			pi && ours ? { name: idOf(name), pi, ours, maxCost: bars.MAX_SESSION_COST } : [],
		)
		.sort((a, b) => bars.costRatio(b) - bars.costRatio(a));
	return pairs.length > 0 ? [bars.pairTable(each ? pairs : pairs.slice(0, LISTED_SESSIONS))] : [];
}

export async function runRow(row: Row, whole: Source[], run: Run): Promise<RowResult> {
	const { exits = false, replies = () => Infinity, rethinkShare = 0 } = row;
	const usual = termsOn(row.model);
	const { contextWindow = usual.contextWindow } = row;
	const policies = row.policies.filter(
		(policy) => fitsWindow(policy, contextWindow) && !(run.baselines && policy.thermos),
	);
	const planned = planSessions({
		sources: whole.map((source) => ({ ...source, session: startOf(source.session, replies(idOf(source.file))) })),
		termsOf: () => usual,
		mode: exits ? "print" : "tui",
		policies,
		// The extension has to find out by itself what a request costs.
		adjust: (job) =>
			run.keep({ ...job, exits, contextWindow, unit: undefined, conditions: { switches: { rethinkShare } } }),
	});
	const results = await runJobs(jobsOf(planned), run.workers, run.store);
	const { sessions, problems } = gather(planned, results);
	const comparison = compare(policies, sessions, problems);
	const ours = policies.flatMap(({ id, label, thermos }) => {
		const figures = thermos && row.model !== LOCAL_MODEL && figuresOf(comparison, id);
		return figures ? { label, figures } : [];
	});
	const priced = (): Table[] => [
		figureTable(comparison),
		detailTable(comparison),
		...sessionTable(comparison, run.each),
	];
	return {
		title: `${row.name}: ${row.set} (${sessions.length}), ${row.model}`,
		tables: row.model === LOCAL_MODEL ? [waitTable(comparison)] : priced(),
		headlines: ours.map(({ label, figures }) => [label, ...figureCells(figures)]),
		judged: ours.flatMap(({ figures }) => row.bars?.map((bar) => judge(bar, figures)) ?? []),
		problems: sessions.length > 0 ? problems : [...problems, `The row "${row.name}" has no session`],
		hasFailed: sessions.length === 0 || planned.some((session) => isOurFailure(session, results)),
	};
}

function judgeCells(pairs: bars.Pair[], inMean: bars.Pair[]): Judged[] {
	const each = Object.values(bars.PAIR_BARS).map((bar) => {
		const missing = pairs.filter((pair) => !bar.holds(pair)).length;
		return {
			what: bar.asks,
			measured: `missed in ${missing} of ${pairs.length}`,
			limit: "none",
			holds: missing === 0,
		};
	});
	const mean = bars.meanCost(inMean);
	if (mean === undefined) return each;
	const [measured, limit] = [times(mean), times(bars.MAX_MEAN_COST)];
	return [
		{ what: "Geometric mean of the usual cells", measured, limit, holds: mean <= bars.MAX_MEAN_COST },
		...each,
		...bars.judgeKnowledge(pairs),
	];
}

export async function runCells(name: string, cells: Cell[], run: Run): Promise<RowResult> {
	const policies = (without?: Move[]): Policy[] => [
		PLAIN_PI,
		...(run.baselines ? [] : [thermosPolicy("balanced", without)]),
	];
	const planned = cells.map(({ maxCost, excusedMs, isUsual, without, ...job }) => ({
		...{ name: job.session.id, contextWindow: job.contextWindow, maxCost, excusedMs, isUsual },
		jobs: policies(without).map((policy) => run.keep({ ...job, policy })),
	}));
	const jobs = planned.flatMap((cell) => cell.jobs);
	const results = await runJobs(jobs, run.workers, run.store);
	const problems = [...results].flatMap(([{ session, policy }, result]) =>
		"error" in result ? `${session.id}: under "${policy.label}": ${result.error}` : [],
	);
	const pairs = planned.flatMap(({ jobs, ...cell }) => {
		const [pi, ours] = jobs
			.map((job) => results.get(job))
			.flatMap((one) => (one && "outcome" in one ? one.outcome : []));
		return pi && ours ? { ...cell, pi, ours } : [];
	});
	const usual = pairs.filter(({ isUsual }) => isUsual);
	return {
		title: `${name} (${cells.length})`,
		tables: pairs.length > 0 ? [bars.pairTable(pairs)] : [],
		headlines: [],
		judged: pairs.length > 0 ? judgeCells(pairs, usual) : [],
		problems,
		hasFailed: problems.length > 0,
	};
}
