/** Replays a set of sessions under a set of policies, and gathers the outcomes. */
import { type Comparison, compare, type SessionResult } from "../replay/comparison.ts";
import { inheritedResponses } from "../replay/forks.ts";
import type { Mode } from "../replay/host.ts";
import type { Policy } from "../replay/policies.ts";
import type { Job, Outcome } from "../replay/replay.ts";
import { responsesIn } from "../replay/shape.ts";
import type { Source } from "../replay/sources.ts";
import type { Terms } from "../replay/terms.ts";
import { showProgress } from "./progress.ts";
import { type JobResult, runInWorkers, sizeOf } from "./workers.ts";

export interface Plan {
	sources: Source[];
	termsOf(source: Source): Terms;
	mode: Mode;
	policies: Policy[];
	/** What else is set for a job. */
	adjust?: (job: Job) => Job;
}

/** A session with one job for each policy. */
export type Planned = Omit<SessionResult, "outcomes"> & { jobs: Job[] };

export interface OutcomeStore {
	load(job: Job): Outcome | undefined;
	save(job: Job, outcome: Outcome): void;
}

/** A fork that adds no response of its own is left out. */
export function planSessions({ sources, termsOf, mode, policies, adjust = (job) => job }: Plan): Planned[] {
	const inheritance = inheritedResponses(sources);
	return sources.flatMap((source) => {
		const { file: name, shape, skipped } = source;
		const inherited = inheritance.get(source) || undefined;
		if (inherited === responsesIn(shape.events)) return [];
		const { standIn, ...terms } = termsOf(source);
		const jobs = policies.map((policy) => adjust({ shape, mode, policy, inherited, ...terms }));
		return { name, model: terms.model, unit: terms.unit, standIn, inherited, skipped, jobs };
	});
}

/** The sessions that have an outcome so far. One that failed under any policy is a problem instead. */
export function gather(planned: Planned[], results: Map<Job, JobResult>): Pick<Comparison, "sessions" | "problems"> {
	const problems: string[] = [];
	const sessions = planned.flatMap(({ jobs, ...session }) => {
		const outcomes: SessionResult["outcomes"] = {};
		const failures = jobs.flatMap((job) => {
			const result = results.get(job);
			if (result && "outcome" in result) outcomes[job.policy.id] = result.outcome;
			const failure = result && ("error" in result ? result.error : result.outcome.failure);
			return failure === undefined ? [] : `${session.name}: under "${job.policy.label}": ${failure}`;
		});
		problems.push(...failures);
		return failures.length === 0 && Object.keys(outcomes).length > 0 ? { ...session, outcomes } : [];
	});
	return { sessions, problems };
}

export async function runJobs(jobs: Job[], workers: number, store?: OutcomeStore): Promise<Map<Job, JobResult>> {
	const results = new Map<Job, JobResult>();
	const toRun: Job[] = [];
	for (const job of jobs) {
		const outcome = store?.load(job);
		if (outcome) results.set(job, { outcome });
		else toRun.push(job);
	}

	// Longest first, so that no worker is left with a long one at the end.
	toRun.sort((a, b) => sizeOf(b) - sizeOf(a));
	const advance = showProgress(toRun.reduce((sum, job) => sum + sizeOf(job), 0));
	await runInWorkers(toRun, workers, (job, result) => {
		results.set(job, result);
		if ("outcome" in result) store?.save(job, result.outcome);
		advance(sizeOf(job));
	});
	return results;
}

export async function runPlan(plan: Plan, workers: number, store?: OutcomeStore): Promise<Comparison> {
	const planned = planSessions(plan);
	const jobs = planned.flatMap((session) => session.jobs);
	const { sessions, problems } = gather(planned, await runJobs(jobs, workers, store));
	return compare(plan.policies, sessions, problems);
}
