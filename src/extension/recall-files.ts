/** Recall for when an allowlist hides the tool: an original is written to a private file just before a tool opens it. */
import { accessSync, constants, lstatSync } from "node:fs";
import { chmod, lstat, mkdir, readdir, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import type { ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { shownFor, textsIn } from "../context/masks.ts";
import { imageFileName, jsonFileName, mentionsIn, textFileName } from "../context/recall/access.ts";
import { findOriginal, type Original, originalsOf, type Shelf } from "../context/recall/originals.ts";
import { writePrivateFile } from "../storage/private-files.ts";

/** The tools that can get at a file's content. */
export const FILE_TOOLS: readonly string[] = ["read", "grep", "bash"];

/** Files are written again whenever they are asked for, so they need not last. */
const MAX_AGE_MS = 7 * 24 * 60 * 60 * 1000;
/** For a search of the whole folder: the newest originals, as many as are written in about a second. */
const MAX_FILES = 2000;

/** Entry ids come from the session file, and must not steer a path. */
const SAFE_HANDLE = /^\w[\w.-]*$/;

function recallRoot(): string {
	const cache = process.env.XDG_CACHE_HOME;
	// The XDG specification says to ignore a relative value.
	return join(cache && isAbsolute(cache) ? cache : join(homedir(), ".cache"), "pi-thermos", "recall");
}

export function recallDirectory(sessionId: string): string {
	return join(recallRoot(), sessionId.replace(/^\W|[^\w-]/g, "_"));
}

/** Whether files could be written there now. It creates nothing. */
export function canWriteTo(directory: string): boolean {
	try {
		const stats = (path: string) => lstatSync(path, { throwIfNoEntry: false });
		if (levelsOf(directory).some((level) => stats(level)?.isDirectory() === false)) return false;
		let existing = directory;
		while (!stats(existing) && existing !== dirname(existing)) existing = dirname(existing);
		accessSync(existing, constants.W_OK);
		return true;
	} catch {
		return false;
	}
}

/** The folders that are ours, outermost first. Those above them are the user's, and may be links. */
function levelsOf(directory: string): string[] {
	return [dirname(recallRoot()), recallRoot(), directory];
}

/**
 * For the `tool_call` hook: writes the files that the call names, or all of them if it names only the folder. The folder
 * may be another session's, since a fork keeps its parent's placeholders. Rejects when a file cannot be written safely.
 */
export async function serveRecallFiles(event: ToolCallEvent, shelf: () => Shelf): Promise<void> {
	if (!FILE_TOOLS.includes(event.toolName)) return;
	for (const [folder, mentions] of Map.groupBy(mentionsIn({ ...event.input }), ({ folder }) => folder)) {
		const originals = mentions
			.flatMap(({ handle }) => wanted(shelf(), handle))
			.filter(({ handle }) => SAFE_HANDLE.test(handle));
		if (originals.length === 0) continue;
		const directory = join(recallRoot(), folder);
		for (const level of levelsOf(directory)) await makePrivateDirectory(level);
		await removeHidden(directory, shelf());
		for (const original of originals) await writeOriginal(directory, original);
	}
}

/** Removes the folders that have not been written to for a week. It follows no link. */
export async function purgeRecallFiles(): Promise<void> {
	const root = recallRoot();
	if (!(await isRealDirectory(dirname(root))) || !(await isRealDirectory(root))) return;
	for (const name of await readdir(root)) {
		// Another Pi may be purging too.
		const stats = await lstat(join(root, name)).catch(() => undefined);
		if (stats && Date.now() - stats.mtimeMs > MAX_AGE_MS) await rm(join(root, name), { recursive: true, force: true });
	}
}

function wanted(shelf: Shelf, handle: string | undefined): Original[] {
	if (handle) return [findOriginal(shelf, handle) ?? []].flat();
	return originalsOf(shelf)
		.filter(({ text }) => text !== "")
		.take(MAX_FILES)
		.toArray();
}

async function isRealDirectory(path: string): Promise<boolean> {
	return (await lstat(path).catch(() => undefined))?.isDirectory() ?? false;
}

async function makePrivateDirectory(path: string): Promise<void> {
	await mkdir(path, { recursive: true, mode: 0o700 });
	if (!(await isRealDirectory(path))) throw new Error(`${path} is a link, so no recall file is written there`);
	await chmod(path, 0o700);
}

/** A file from before another extension changed its original has what that one hid, and a glob would find it. */
async function removeHidden(directory: string, { pieces, masks }: Shelf): Promise<void> {
	const files = Map.groupBy(await readdir(directory), (name) => name.split(/[.-]/)[0]);
	for (const { entryId, redacted, message } of pieces) {
		if (!files.has(entryId)) continue;
		const isChanged = redacted || textsIn([message]).some((text) => shownFor(text, masks) !== undefined);
		for (const name of isChanged ? (files.get(entryId) ?? []) : []) await rm(join(directory, name), { force: true });
	}
}

async function writeOriginal(directory: string, { handle, text, images }: Original): Promise<void> {
	await writePrivateFile(join(directory, textFileName(handle)), text);
	if (!text.isWellFormed()) await writePrivateFile(join(directory, jsonFileName(handle)), JSON.stringify(text));
	for (const [index, image] of images.entries()) {
		await writePrivateFile(join(directory, imageFileName(handle, image, index)), Buffer.from(image.data, "base64"));
	}
}
