/** Keeps finished replays in a folder, so that a benchmark repeats only what has changed. */
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "@earendil-works/pi-coding-agent";
import type { OutcomeStore } from "../src/cli/plan.ts";
import { COMPARISON_VERSION } from "../src/replay/comparison.ts";
import { SOURCE_DIR } from "../src/replay/policies.ts";
import type { Job } from "../src/replay/replay.ts";

function hashOfExtension(): string {
	const names = readdirSync(SOURCE_DIR, { recursive: true, encoding: "utf8" });
	const files = names.filter((name) => name.endsWith(".ts") && !/^(replay|cli)\b/.test(name)).sort();
	return hash("sha256", files.map((name) => readFileSync(join(SOURCE_DIR, name), "utf8")).join(""));
}

/** An outcome is reused for the same job and Pi and, if the job loads it, the same source of the extension. */
export function openOutcomeStore(folder: string): OutcomeStore {
	mkdirSync(folder, { recursive: true });
	const extension = hashOfExtension();
	const fileOf = (job: Job): string => {
		const key = JSON.stringify([VERSION, job, job.policy.thermos && extension]);
		return join(folder, `${job.policy.id}-${hash("sha256", key)}.v${COMPARISON_VERSION}.json`);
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
			const file = fileOf(job);
			// Renamed into place, so that an interrupted benchmark leaves no half of a result.
			writeFileSync(`${file}.${process.pid}`, JSON.stringify(outcome));
			renameSync(`${file}.${process.pid}`, file);
		},
	};
}
