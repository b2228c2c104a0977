/** Keeps finished replays in a folder, so that a benchmark repeats only what has changed. */
import { hash } from "node:crypto";
import { existsSync, globSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "@earendil-works/pi-coding-agent";
import { warn } from "../src/cli/command.ts";
import type { OutcomeStore } from "../src/cli/plan.ts";
import { packageFile } from "../src/files/package.ts";
import type { Job } from "../src/replay/replay.ts";

const EXTENSION = packageFile("dist/extension/main.cjs");
/** All that plays a session. The report only words the outcome. */
const PLAYER = ["src/replay/*.ts", "src/replay/simulator/**/*.ts"].map(packageFile);

function digestOf(files: string[]): string {
	return hash("sha256", Buffer.concat(files.map((file) => readFileSync(file))));
}

/** An outcome is reused for the same job, Pi and replay and, if the job loads it, the same build of the extension. */
export function openOutcomeStore(folder: string): OutcomeStore {
	mkdirSync(folder, { recursive: true });
	const [player, extension] = [digestOf(globSync(PLAYER).sort()), digestOf([EXTENSION])];
	// Files count by their content, so that any clone can use the folder.
	const byContent = (key: string, value: unknown): unknown =>
		key === "file" || key === "neighbours" ? digestOf([value].flat() as string[]) : value;
	const fileOf = (job: Job): string => {
		const key = JSON.stringify([VERSION, player, job, job.policy.thermos && extension], byContent);
		return join(folder, `${job.policy.id}-${hash("sha256", key)}.json`);
	};
	return {
		load(job) {
			// Such a job is run for the files that it leaves.
			if (job.agentDir) return undefined;
			const file = fileOf(job);
			return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
		},
		save(job, outcome) {
			if (job.agentDir) return;
			if (job.policy.thermos && digestOf([EXTENSION]) !== extension) {
				return warn(`${job.session.id}: the extension was built anew meanwhile, so this result may be of either build`);
			}
			const file = fileOf(job);
			// Renamed into place, so that an interrupted benchmark leaves no half of a result.
			writeFileSync(`${file}.${process.pid}`, JSON.stringify(outcome));
			renameSync(`${file}.${process.pid}`, file);
		},
	};
}
