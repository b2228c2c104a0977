/** The process behind `/thermos replay`: it replays the latest sessions, and reports to Pi as results come in. */
import { existsSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { MEGABYTE } from "../files/text.ts";
import { PLAIN_PI, type Policy, thermosPolicy } from "../replay/policies.ts";
import type { Job } from "../replay/replay.ts";
import { printable } from "../replay/report/format.ts";
import { verdictOf } from "../replay/report/verdict.ts";
import { responsesOf } from "../replay/session.ts";
import { filesAt, NothingToReplay, readSource, type Source } from "../replay/sources.ts";
import { ownTerms } from "../replay/terms.ts";
import { loadSettings } from "../storage/settings.ts";
import { PRIORITIES } from "../storage/settings-schema.ts";
import { DEFAULT_REPLIES, gather, type Planned, planSessions } from "./plan.ts";
import { readSetup } from "./setup.ts";
import { type JobResult, runInWorkers, sizeOf } from "./workers.ts";

export interface Update {
	/** The share of the work that is done. */
	progress: number;
	/** Paragraphs, on the sessions that have finished. */
	verdict: string[];
	/** What was left out or read only in part, and why. */
	skipped: string[];
}

/** A week or two of work. */
const RECENT_SESSIONS = 20;
/** No further file is read after this much, which takes some seconds. */
const RECENT_BYTES = 100 * MEGABYTE;
/** Nor after this many replies, which take a few minutes on two cores. */
const RECENT_REPLIES = 5000;
/** This many replay in a few seconds. If every session has more, the start of one gives a first verdict. */
const PREVIEW_REPLIES = 150;
/** Each worker holds a whole Pi, and the user is working meanwhile. */
const MAX_WORKERS = 4;

export function readRecent(folders: string[]): { sources: Source[]; unread: string[] } {
	const files = [...new Set(folders.filter(existsSync).flatMap(filesAt))]
		.map((file) => ({ file, mtimeMs: 0, size: 0, ...statSync(file, { throwIfNoEntry: false }) }))
		.sort((a, b) => b.mtimeMs - a.mtimeMs);
	const sources: Source[] = [];
	const unread: string[] = [];
	let [bytes, replies] = [0, 0];
	for (const { file, size } of files) {
		if (sources.length === RECENT_SESSIONS || bytes > RECENT_BYTES || replies >= RECENT_REPLIES) break;
		try {
			const source = readSource(file);
			sources.push(source);
			bytes += size;
			replies += Math.min(responsesOf(source.session), DEFAULT_REPLIES);
		} catch (error) {
			if (!(error instanceof NothingToReplay)) unread.push((error as Error).message);
		}
	}
	return { sources, unread };
}

function jobsFor(planned: Planned[], policies: Policy[]): Job[] {
	return planned.flatMap(({ jobs }) => policies.flatMap((policy) => jobs.get(policy) ?? []));
}

/** `folders` may hold sessions besides those in Pi's agent folder. */
export async function replayRecent(folders: string[], report: (update: Update) => void): Promise<void> {
	const { sources, unread } = readRecent([join(getAgentDir(), "sessions"), ...folders]);
	const setupOf = readSetup(getAgentDir());
	const { priority } = loadSettings(getAgentDir()).settings;
	const own = thermosPolicy(priority);
	// The verdict needs only two. The others add advice, so they come last.
	const needed = [PLAIN_PI, own];
	const forAdvice = PRIORITIES.filter((other) => other !== priority).map((other) => thermosPolicy(other));
	const policies = [...needed, ...forAdvice];
	const plan = (some: Source[], replies: number): Planned[] =>
		planSessions({
			sources: some,
			termsOf: (source) => ownTerms(source, setupOf(source.session)),
			mode: "tui",
			policies,
			replies,
		});
	const shortestFirst = sources.toSorted((a, b) => responsesOf(a.session) - responsesOf(b.session));
	const planned = plan(shortestFirst, DEFAULT_REPLIES);
	const preview = plan(shortestFirst.slice(0, 1), PREVIEW_REPLIES).filter(({ unplayed }) => unplayed);
	const jobs = [...jobsFor([...preview, ...planned], needed), ...jobsFor(planned, forAdvice)];
	const results = new Map<Job, JobResult>();
	const work = (some: Job[]): number => some.reduce((sum, job) => sum + sizeOf(job), 0);

	function verdictOn(some: Planned[]): string[] {
		const ready = some.filter((session) => jobsFor([session], needed).every((job) => results.has(job)));
		return verdictOf({ policies, own, ...gather(ready, results) });
	}

	function update(): void {
		const whole = verdictOn(planned);
		const [start] = whole.length === 0 && results.size < jobs.length ? verdictOn(preview) : [];
		const skipped = [
			...unread,
			...planned.flatMap(({ skipped }) => skipped ?? []),
			...gather(planned, results).problems,
		];
		report({
			progress: jobs.length === 0 ? 1 : work([...results.keys()]) / work(jobs),
			verdict: (start ? [`${start} That is only its first ${PREVIEW_REPLIES} replies.`] : whole).map(printable),
			skipped: skipped.map(printable),
		});
	}

	update();
	await runInWorkers(jobs, Math.min(availableParallelism(), MAX_WORKERS), (job, result) => {
		results.set(job, result);
		update();
	});
}
