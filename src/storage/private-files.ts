/** What our files in Pi's agent folder share: their permissions, their lock and how they fail. */
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { lazy } from "../lazy.ts";

const properLockfile = lazy(() => import("proper-lockfile"));

export const PRIVATE_FILE_MODE = 0o600;
const PRIVATE_FOLDER_MODE = 0o700;

/** A lock is held for milliseconds, so one this old belongs to a killed process. It is proper-lockfile's minimum. */
const STALE_LOCK_MS = 2000;

/** Between 3 and 4 seconds in all: long enough to outlast a stale lock, short enough to wait for at exit. */
const LOCK_RETRIES = { retries: 35, minTimeout: 5, maxTimeout: 110, randomize: true };

export async function makeFolderFor(path: string): Promise<void> {
	await mkdir(dirname(path), { recursive: true, mode: PRIVATE_FOLDER_MODE });
}

/** Runs `work` while no other Pi process does so for the same path. It is synchronous so that the lock stays fresh. */
export async function withLock(path: string, work: () => void): Promise<void> {
	const { default: lockfile } = await properLockfile();
	const release = await lockfile.lock(path, {
		realpath: false,
		stale: STALE_LOCK_MS,
		retries: LOCK_RETRIES,
		// The default throws from a timer, which would end Pi. A lost lock makes `release` reject instead.
		onCompromised: () => {},
	});
	try {
		work();
	} finally {
		await release();
	}
}

/** Passes on the first warning only: a disk that fails once usually fails on every turn. */
export function firstOnly(warn: (message: string) => void): (message: string) => void {
	let warned = false;
	return (message) => {
		if (warned) return;
		warned = true;
		try {
			warn(message);
		} catch {
			// A write can fail after its session has closed, when Pi's UI throws and nobody is left to tell.
		}
	};
}

/** On one line and without control characters, since a parser's message quotes the file. */
export function errorMessage(error: unknown): string {
	return (error instanceof Error ? error.message : String(error)).replace(/\p{Cc}+/gu, " ");
}
