/**
 * What a break or an exit produces waits here for the session's next run, in any process: charges, the record of the
 * last request, and a held summary. Each is a file, and the process that removes it is the one that books it.
 */
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmdirSync, unlinkSync } from "node:fs";
import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { parkedIn } from "../files/places.ts";
import { errorMessage, writePrivateFileSync } from "./private-files.ts";
import { type Unwritten, UsageSchema, VERSION } from "./stored.ts";

/** A break spends a dozen requests at most and holds one summary, so a session's folder is some 50 KB, or 1 MB with a checkpoint. */
const KEPT = { sessions: 200, ms: 30 * 24 * 60 * 60 * 1000 };
/** Of these, the newest replaces the one before. They hold only on the leaf where they were made. */
const SINGLE: Record<string, string> = { "thermos:cache": "cache", "thermos:held": "held" };

const ItemSchema = Type.Object({
	version: Type.Literal(VERSION),
	leafId: Type.Union([Type.String(), Type.Null()]),
	entry: Type.Union([
		Type.Object({ type: Type.Literal("custom"), customType: Type.String({ pattern: "^thermos:" }) }),
		Type.Object({
			type: Type.Literal("usage"),
			kind: Type.String(),
			provider: Type.String(),
			model: Type.String(),
			usage: Type.Intersect([UsageSchema, Type.Object({ cost: Type.Object({ total: Type.Number() }) })]),
		}),
	]),
});

type Item = Pick<Static<typeof ItemSchema>, "leafId"> & { entry: Unwritten; isOnDisk: boolean };

export class Parked {
	readonly #folder: string | undefined;
	readonly #warn: (message: string) => void;
	readonly #items = new Map<string, Item>();

	/** A session that is not saved leaves nothing on the disk, so it has no `sessionId` here. */
	constructor(agentDir: string, sessionId: string | undefined, warn: (message: string) => void) {
		this.#folder = sessionId && join(parkedIn(agentDir), sessionId.replace(/^\W|[^\w-]/g, "_"));
		this.#warn = warn;
	}

	/** `holds` says whether the session still stands at a leaf. */
	entries(holds: (leafId: string | null) => boolean): Unwritten[] {
		return this.#due(holds).map(([, { entry }]) => entry);
	}

	/** Takes in what other processes have parked or booked. */
	reload(): void {
		const folder = this.#folder;
		for (const [name, { isOnDisk }] of this.#items) if (isOnDisk) this.#items.delete(name);
		if (!folder || !existsSync(folder)) return;
		for (const name of this.#guarded(() => readdirSync(folder).sort()) ?? []) {
			const item = name.endsWith(".json") ? parsed(join(folder, name)) : undefined;
			if (Value.Check(ItemSchema, item) && !this.#items.has(name)) {
				this.#items.set(name, { leafId: item.leafId, entry: item.entry as Unwritten, isOnDisk: true });
			}
		}
	}

	/** If the disk fails, this process still has it. */
	put(entry: Unwritten, leafId: string | null): void {
		const name = `${singleName(entry) ?? `${Date.now()}-${randomUUID()}`}.json`;
		const folder = this.#folder;
		const write = (path: string): true => {
			writePrivateFileSync(path, JSON.stringify({ version: VERSION, leafId, entry }));
			return true;
		};
		this.#items.set(name, {
			leafId,
			entry,
			isOnDisk: Boolean(folder && this.#guarded(() => write(join(folder, name)))),
		});
	}

	/** The entries that are now this process's to append. */
	take(holds: (leafId: string | null) => boolean): Unwritten[] {
		const due = this.#due(holds);
		for (const [name] of due) this.#items.delete(name);
		const taken = due.filter(([name, { isOnDisk }]) => !isOnDisk || isRemoved(join(this.#folder ?? "", name)));
		if (due.length > 0 && this.#folder) removeIfEmpty(this.#folder);
		return taken.map(([, { entry }]) => entry);
	}

	#due(holds: (leafId: string | null) => boolean): [string, Item][] {
		return [...this.#items].filter(([, { entry, leafId }]) => !singleName(entry) || holds(leafId));
	}

	#guarded<T>(work: () => T): T | undefined {
		try {
			return work();
		} catch (error) {
			this.#warn(
				`${this.#folder} cannot be used, so what a break cost or wrote may not outlast this session: ${errorMessage(error)}`,
			);
			return undefined;
		}
	}
}

/** Removes the folders of all but the latest sessions. */
export async function purgeParked(agentDir: string): Promise<void> {
	const root = parkedIn(agentDir);
	const names = await readdir(root).catch(() => []);
	const times = await Promise.all(
		names.map((name) =>
			lstat(join(root, name)).then(
				({ mtimeMs }) => mtimeMs,
				() => 0,
			),
		),
	);
	const newestFirst = names.map((name, index) => ({ name, at: times[index] ?? 0 })).sort((a, b) => b.at - a.at);
	// Files have the system's time, so their age is taken from the newest of them.
	const now = newestFirst[0]?.at ?? 0;
	const old = newestFirst.filter(({ at }, index) => index >= KEPT.sessions || now - at > KEPT.ms);
	await Promise.all(old.map(({ name }) => rm(join(root, name), { recursive: true, force: true })));
}

function singleName(entry: Unwritten): string | undefined {
	return entry.type === "custom" ? SINGLE[entry.customType] : undefined;
}

function parsed(path: string): unknown {
	try {
		return JSON.parse(readFileSync(path, "utf8"));
	} catch {
		return undefined;
	}
}

function isRemoved(path: string): boolean {
	try {
		unlinkSync(path);
		return true;
	} catch {
		return false;
	}
}

function removeIfEmpty(folder: string): void {
	try {
		rmdirSync(folder);
	} catch {
		// Something else waits there.
	}
}
