/** Replays a set of sessions under a set of policies, and gathers the outcomes. */
import { type Comparison, compare, type SessionResult } from "../replay/comparison.ts";
import type { Mode } from "../replay/host.ts";
import { modelOf } from "../replay/models.ts";
import type { Policy } from "../replay/policies.ts";
import type { Job, Outcome } from "../replay/replay.ts";
import type { Source } from "../replay/sources.ts";
import { showProgress } from "./progress.ts";
import { type JobResult, runInWorkers, sizeOf } from "./workers.ts";

export interface Plan {
	sources: Source[];
	/** Default: each session's own. */
	model?: string;
	mode: Mode;
	policies: Policy[];
	/** What else is set for a job. */
	adjust?: (job: Job) => Job;
}

export interface OutcomeStore {
	load(job: Job): Outcome | undefined;
	save(job: Job, outcome: Outcome): void;
}

export async function runJobs(jobs: Job[], workers: number, store?: OutcomeStore): Promise<Map<Job, JobResult>> {
	const results = new Map<Job, JobResult>();
	const toRun: Job[] = [];
	for (const job of jobs) {
		const outcome = store?.load(job);
		if (outcome) results.set(job, { outcome });
		else toRun.push(job);
	}

	const advance = showProgress(toRun.reduce((sum, job) => sum + sizeOf(job), 0));
	await runInWorkers(toRun, workers, (job, result) => {
		results.set(job, result);
		if ("outcome" in result) store?.save(job, result.outcome);
		advance(sizeOf(job));
	});
	return results;
}

export async function runPlan(
	{ sources, model, mode, policies, adjust = (job) => job }: Plan,
	workers: number,
	store?: OutcomeStore,
): Promise<Comparison> {
	const planned = sources.map(({ file, shape }) => {
		const chosen = model ?? modelOf(shape);
		return {
			name: file,
			model: chosen,
			jobs: policies.map((policy) => adjust({ shape, model: chosen, mode, policy })),
		};
	});
	const results = await runJobs(
		planned.flatMap(({ jobs }) => jobs),
		workers,
		store,
	);

	const sessions: SessionResult[] = [];
	const problems: string[] = [];
	for (const { jobs, ...session } of planned) {
		const outcomes: SessionResult["outcomes"] = {};
		for (const job of jobs) {
			const result = results.get(job) as JobResult;
			const failure = "error" in result ? result.error : result.outcome.failure;
			if (failure !== undefined) problems.push(`${session.name}: under "${job.policy.label}": ${failure}`);
			else if ("outcome" in result) outcomes[job.policy.id] = result.outcome;
		}
		if (Object.keys(outcomes).length === jobs.length) sessions.push({ ...session, outcomes });
	}
	return compare(policies, sessions, problems);
}
