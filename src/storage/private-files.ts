/** What our files in Pi's agent folder share: how they are written, their lock and how they fail. */
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export const PRIVATE_FILE_MODE = 0o600;
const PRIVATE_FOLDER_MODE = 0o700;

/** A lock is held for milliseconds, so one this old belongs to a killed process. It is proper-lockfile's minimum. */
const STALE_LOCK_MS = 2000;

/** Under 4 seconds in all: long enough to outlast a stale lock, short enough to wait for at exit. */
const LOCK_RETRIES = 40;
const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 100;

export function makeFolderFor(path: string): void {
	mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER_MODE });
}

/**
 * Makes the folder if need be. A reader sees the old file or the whole new one, and a link in its place is replaced,
 * not followed.
 */
export async function writePrivateFile(path: string, data: string | Uint8Array): Promise<void> {
	makeFolderFor(path);
	const draft = draftFor(path);
	try {
		await writeFile(draft, data, { mode: PRIVATE_FILE_MODE, flag: "wx" });
		await rename(draft, path);
	} finally {
		await rm(draft, { force: true });
	}
}

/** As `writePrivateFile`, for work under a lock or at an exit. */
export function writePrivateFileSync(path: string, data: string | Uint8Array): void {
	makeFolderFor(path);
	const draft = draftFor(path);
	try {
		writeFileSync(draft, data, { mode: PRIVATE_FILE_MODE, flag: "wx" });
		renameSync(draft, path);
	} finally {
		rmSync(draft, { force: true });
	}
}

const draftFor = (path: string): string => join(dirname(path), `.${randomUUID()}`);

/** Waits only for a lock that is held. The library's own retries would also wait out a read-only or full disk. */
async function lock(path: string, retry = 0): Promise<() => void> {
	const { default: lockfile } = await import("proper-lockfile");
	try {
		// By default a lost lock throws from a timer, which would end Pi. This way its release throws instead.
		return lockfile.lockSync(path, { realpath: false, stale: STALE_LOCK_MS, onCompromised: () => {} });
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code !== "ELOCKED" || retry === LOCK_RETRIES) throw error;
		await new Promise((resolve) => setTimeout(resolve, Math.min(FIRST_PAUSE_MS * 2 ** retry, LONGEST_PAUSE_MS)));
		return lock(path, retry + 1);
	}
}

/** Runs `work` while no other Pi process does so for the same path. It is synchronous so that the lock stays fresh. */
export async function withLock(path: string, work: () => void): Promise<void> {
	const release = await lock(path);
	try {
		work();
	} finally {
		release();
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
