/** The process behind `/thermos replay`: it replays the latest sessions, and reports to Pi as results come in. */
import { existsSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { MEGABYTE } from "../files/text.ts";
import { PLAIN_PI, thermosPolicy } from "../replay/policies.ts";
import type { Job } from "../replay/replay.ts";
import { responsesIn } from "../replay/shape.ts";
import { filesAt, NothingToReplay, readSource, type Source } from "../replay/sources.ts";
import { printable } from "../replay/tables.ts";
import { ownTerms } from "../replay/terms.ts";
import { verdictOf } from "../replay/verdict.ts";
import { gather, type Planned, planSessions } from "./plan.ts";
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
/** Nor after this many messages, which take some five minutes on two cores. A session with more is replayed only so far. */
const RECENT_EVENTS = 10_000;
/** This many messages replay in a few seconds. If every session has more, the start of one gives a first verdict. */
const PREVIEW_EVENTS = 300;
/** Each worker holds a whole Pi, and the user is working meanwhile. */
const MAX_WORKERS = 4;

/** The verdict needs the first two. The others only add advice, so they come last. */
const POLICIES = [PLAIN_PI, thermosPolicy("balanced"), thermosPolicy("context"), thermosPolicy("cost")];
const NEEDED = 2;

export function readRecent(folders: string[]): { sources: Source[]; unread: string[] } {
	const files = [...new Set(folders.filter(existsSync).flatMap(filesAt))]
		.map((file) => ({ file, mtimeMs: 0, size: 0, ...statSync(file, { throwIfNoEntry: false }) }))
		.sort((a, b) => b.mtimeMs - a.mtimeMs);
	const sources: Source[] = [];
	const unread: string[] = [];
	let [bytes, events] = [0, 0];
	for (const { file, size } of files) {
		if (sources.length === RECENT_SESSIONS || bytes > RECENT_BYTES || events >= RECENT_EVENTS) break;
		try {
			const { shape, ...source } = readSource(file);
			sources.push({ ...source, shape: { ...shape, events: shape.events.slice(0, RECENT_EVENTS) } });
			if (shape.events.length > RECENT_EVENTS) unread.push(`${file}: all after its first ${RECENT_EVENTS} messages`);
			bytes += size;
			events += shape.events.length;
		} catch (error) {
			if (!(error instanceof NothingToReplay)) unread.push((error as Error).message);
		}
	}
	return { sources, unread };
}

function previewOf(session: Planned | undefined): { session: Planned; responses: number } | undefined {
	const shape = session?.jobs[0]?.shape;
	if (!shape || shape.events.length <= PREVIEW_EVENTS) return undefined;
	const events = shape.events.slice(0, PREVIEW_EVENTS);
	const jobs = session.jobs.slice(0, NEEDED).map((job) => ({ ...job, shape: { ...shape, events }, inherited: 0 }));
	return { session: { ...session, jobs }, responses: responsesIn(events) };
}

/** `folders` may hold sessions besides those in Pi's agent folder. */
export async function replayRecent(folders: string[], report: (update: Update) => void): Promise<void> {
	const { sources, unread } = readRecent([join(getAgentDir(), "sessions"), ...folders]);
	const setupOf = readSetup(getAgentDir());
	const planned = planSessions({
		sources: sources.toSorted((a, b) => a.shape.events.length - b.shape.events.length),
		termsOf: (source) => ownTerms(source, setupOf(source.shape)),
		mode: "tui",
		policies: POLICIES,
	});
	const preview = previewOf(planned[0]);
	const jobs = [
		...(preview?.session.jobs ?? []),
		...planned.flatMap(({ jobs }) => jobs.slice(0, NEEDED)),
		...planned.flatMap(({ jobs }) => jobs.slice(NEEDED)),
	];
	const results = new Map<Job, JobResult>();
	const work = (some: Job[]): number => some.reduce((sum, job) => sum + sizeOf(job), 0);

	function verdictOn(some: Planned[]): string[] {
		const ready = some.filter(({ jobs }) => jobs.slice(0, NEEDED).every((job) => results.has(job)));
		return verdictOf({ policies: POLICIES, ...gather(ready, results) });
	}

	function update(): void {
		const whole = verdictOn(planned);
		const [start] = preview && whole.length === 0 && results.size < jobs.length ? verdictOn([preview.session]) : [];
		const skipped = [
			...unread,
			...planned.flatMap(({ skipped }) => skipped ?? []),
			...gather(planned, results).problems,
		];
		report({
			progress: jobs.length === 0 ? 1 : work([...results.keys()]) / work(jobs),
			verdict: (start ? [`${start} That is only its first ${preview?.responses} responses.`] : whole).map(printable),
			skipped: skipped.map(printable),
		});
	}

	update();
	await runInWorkers(jobs, Math.min(availableParallelism(), MAX_WORKERS), (job, result) => {
		results.set(job, result);
		update();
	});
}
