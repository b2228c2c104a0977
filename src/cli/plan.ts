/** Replays a set of sessions under a set of policies, and gathers the outcomes. */
import { inheritedResponses } from "../replay/forks.ts";
import type { Mode } from "../replay/host.ts";
import { missesIn } from "../replay/misses.ts";
import { fitsWindow, PLAIN_PI, type Policy } from "../replay/policies.ts";
import type { Job, Outcome } from "../replay/replay.ts";
import type { Comparison, SessionResult } from "../replay/report/comparison.ts";
import { responsesOf, type Session, startOf } from "../replay/session.ts";
import type { Source } from "../replay/sources.ts";
import { pricesIn, type Terms } from "../replay/terms.ts";
import { showProgress } from "./progress.ts";
import { type JobResult, runInWorkers, sizeOf } from "./workers.ts";

/** A session this long has filled the largest window, and Pi's work for each further reply keeps growing. */
export const DEFAULT_REPLIES = 1000;
/** More than Pi adds to a system prompt. */
const PI_PROMPT_TOKENS = 2000;

export interface Plan {
	sources: Source[];
	termsOf(source: Source): Terms;
	mode: Mode;
	policies: Policy[];
	/** The most replies of a session that are played, besides those that it inherits. Default: all. */
	replies?: number;
	/** What else is set for a job. */
	adjust?: (job: Job) => Job;
}

/** A session with its job for each policy. Policies that would do the same share one. */
export type Planned = Omit<SessionResult, "outcomes"> & { jobs: Map<Policy, Job> };

export interface OutcomeStore {
	load(job: Job): Outcome | undefined;
	save(job: Job, outcome: Outcome): void;
}

/** Whether the policy is Pi with a threshold that the session cannot reach. */
function playsAsPlainPi(policy: Policy, session: Session, contextWindow: number): boolean {
	if (policy.threshold === undefined) return policy.id === PLAIN_PI.id;
	if (!fitsWindow(policy, contextWindow)) return true;
	return "mostTokens" in session && session.baseTokens + PI_PROMPT_TOKENS + session.mostTokens < policy.threshold;
}

/** A fork that adds no response of its own is left out. */
export function planSessions(plan: Plan): Planned[] {
	const { sources, termsOf, mode, policies, replies = Infinity, adjust = (job) => job } = plan;
	const inheritance = inheritedResponses(sources);
	return sources.flatMap((source) => {
		const { file: name, title, skipped, recording } = source;
		const inherited = inheritance.get(source) ?? 0;
		const session = startOf(source.session, inherited + replies);
		if (inherited > 0 && inherited === responsesOf(session)) return [];
		const { standIn, ...terms } = termsOf(source);
		const jobFor = (policy: Policy): Job => adjust({ session, mode, policy, inherited, ...terms });
		const plain = jobFor(PLAIN_PI);
		const isPlain = (policy: Policy): boolean => playsAsPlainPi(policy, session, plain.contextWindow ?? Infinity);
		return {
			...{ name, title, model: terms.model, unit: terms.unit, standIn, skipped },
			inherited: inherited || undefined,
			unplayed: responsesOf(source.session) - responsesOf(session) || undefined,
			misses: recording && missesIn(recording.requests.slice(inherited), pricesIn(terms)),
			jobs: new Map(policies.map((policy) => [policy, isPlain(policy) ? plain : jobFor(policy)])),
		};
	});
}

export function jobsOf(planned: Planned[]): Job[] {
	return [...new Set(planned.flatMap(({ jobs }) => [...jobs.values()]))];
}

/** Why the job did not reach its end, if it has a result and did not. */
export function failureOf(result: JobResult | undefined): string | undefined {
	return result && ("error" in result ? result.error : result.outcome.failure);
}

/** The sessions that have an outcome so far. One that failed under any policy is a problem instead. */
export function gather(planned: Planned[], results: Map<Job, JobResult>): Pick<Comparison, "sessions" | "problems"> {
	const problems: string[] = [];
	const sessions = planned.flatMap(({ jobs, ...session }) => {
		const outcomes: SessionResult["outcomes"] = {};
		const failures = [...jobs].flatMap(([policy, job]) => {
			const result = results.get(job);
			if (result && "outcome" in result) outcomes[policy.id] = result.outcome;
			const failure = failureOf(result);
			return failure === undefined ? [] : `${session.name}: under "${policy.label}": ${failure}`;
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
