/** Runs replays in worker processes: each replay takes over its process's clock, `fetch` and environment. */
import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import { SOURCE_DIR } from "../replay/policies.ts";
import { type Job, type Outcome, replay } from "../replay/replay.ts";
import { responsesOf } from "../replay/session.ts";

/** The argument that makes the command a worker. */
export const WORKER_ARGUMENT = "--replay-worker";
const ENTRY = join(SOURCE_DIR, "cli/launch.mjs");

export type JobResult = { outcome: Outcome } | { error: string };

/** Ties this process to the one that started it, so that it ends when that does. Returns the way to answer. */
export function toParent(): (message: object) => void {
	if (!process.connected) process.exit();
	process.on("disconnect", () => process.exit()).channel?.unref();
	return (message) => process.send?.(message, () => {});
}

export function serveJobs(): void {
	const send = toParent();
	process.channel?.ref();
	process.on("message", (job: Job) =>
		replay(job).then(
			(outcome) => send({ outcome } satisfies JobResult),
			(error: Error) => send({ error: error.message } satisfies JobResult),
		),
	);
}

function ask(worker: ChildProcess, job: Job): Promise<JobResult> {
	return new Promise((resolve) => {
		const finish = (result: JobResult): void => {
			worker.removeAllListeners("message").removeAllListeners("exit").removeAllListeners("error");
			resolve(result);
		};
		worker.on("message", finish);
		worker.on("error", (error) => finish({ error: error.message }));
		worker.on("exit", (code, signal) => finish({ error: `its worker ended with ${signal ?? `code ${code}`}` }));
		worker.send(job);
	});
}

export function sizeOf(job: Job): number {
	return responsesOf(job.session);
}

/** Starts the jobs in their order. */
export async function runInWorkers(
	jobs: Job[],
	workers: number,
	onResult: (job: Job, result: JobResult) => void,
): Promise<void> {
	const queue = jobs.toReversed();
	async function work(): Promise<void> {
		let worker: ChildProcess | undefined;
		try {
			for (let job = queue.pop(); job; job = queue.pop()) {
				// Whatever a worker prints goes to stderr, apart from the report.
				worker ??= fork(ENTRY, [WORKER_ARGUMENT], { stdio: ["ignore", 2, 2, "ipc"] });
				const result = await ask(worker, job);
				onResult(job, result);
				// A failed replay may have left anything behind.
				if ("error" in result) {
					worker.kill();
					worker = undefined;
				}
			}
		} finally {
			worker?.kill();
		}
	}
	await Promise.all(Array.from({ length: Math.min(workers, jobs.length) }, work));
}
