/**
 * Values by key, kept across sessions in one file that all Pi processes share.
 * A process saves its changes rather than its values, so it never overwrites those of another.
 */
import { existsSync } from "node:fs";
import { MEGABYTE, readText } from "../files/text.ts";
import { errorMessage, firstOnly, makeFolderFor, withLock, writePrivateFileSync } from "./private-files.ts";
import { isJsonObject } from "./schema-salvage.ts";

const VERSION = 1;

/** A value takes at most a few kilobytes, so this is room for thousands. */
const MAX_BYTES = 16 * MEGABYTE;

/** Changes kept for another try after a failed save: hours of work, yet little memory if the disk never recovers. */
const MAX_UNSAVED_CHANGES = 1000;

export interface SharedStore<T> {
	get(key: string): T;
	/** Takes effect at once. `change` must be pure: it runs again at the next flush, on what the file then holds. */
	update(key: string, change: (old: T) => T): void;
	/** Saves the changes so far and takes in those of other processes. Never rejects. */
	flush(): Promise<void>;
	/** Takes in the changes of other processes, and saves nothing. */
	reload(): void;
}

export interface Values<T> {
	isValid: (value: unknown) => value is T;
	initial: () => T;
	warn: (message: string) => void;
}

interface StoreFile<T> extends Values<T> {
	path: string;
	/** The file is `{ version, [field]: values }`. */
	field: string;
	/** What either means for the user. */
	ifUnusable: string;
	ifDamaged: string;
}

export function openSharedStore<T>(options: StoreFile<T>): SharedStore<T> {
	const { path, initial, ifUnusable, ifDamaged } = options;
	const warn = firstOnly(options.warn);
	const warnUnusable = (error: unknown): void =>
		warn(`${path} cannot be used, so ${ifUnusable}: ${errorMessage(error)}`);

	let values = new Map<string, T>();
	let unsaved: ((target: Map<string, T>) => void)[] = [];
	let saving = Promise.resolve();

	function merge(): Map<string, T> {
		const merged = readValues(options, () => warn(`${path} is damaged. ${ifDamaged}`));
		for (const apply of unsaved) apply(merged);
		return merged;
	}

	function reload(): void {
		try {
			values = merge();
		} catch (error) {
			warnUnusable(error);
		}
	}

	async function save(): Promise<void> {
		if (unsaved.length === 0) return;
		try {
			makeFolderFor(path);
			await withLock(path, () => {
				const merged = merge();
				writeValues(options, merged);
				values = merged;
				unsaved = [];
			});
		} catch (error) {
			unsaved = unsaved.slice(-MAX_UNSAVED_CHANGES);
			warnUnusable(error);
		}
	}

	reload();
	return {
		reload,
		get: (key) => values.get(key) ?? initial(),
		update(key, change) {
			const apply = (target: Map<string, T>): void => void target.set(key, change(target.get(key) ?? initial()));
			apply(values);
			unsaved.push(apply);
		},
		flush() {
			saving = saving.then(save);
			return saving;
		},
	};
}

/** Skips what is damaged, which the next save replaces. Throws for a file that must not be replaced. */
function readValues<T>({ path, field, isValid }: StoreFile<T>, onDamage: () => void): Map<string, T> {
	if (!existsSync(path)) return new Map();
	const file = parseObject(readText(path, MAX_BYTES));
	if (typeof file.version === "number" && file.version > VERSION) {
		throw new Error(`it has version ${file.version}, from a newer pi-thermos, and is left as it is`);
	}
	const values = file[field];
	const stored = file.version === VERSION && isJsonObject(values) ? Object.entries(values) : undefined;
	const valid = stored?.filter((entry): entry is [string, T] => isValid(entry[1])) ?? [];
	if (valid.length !== stored?.length) onDamage();
	return new Map(valid);
}

function parseObject(text: string): Record<string, unknown> {
	try {
		return { ...JSON.parse(text) };
	} catch {
		return {};
	}
}

function writeValues<T>({ path, field }: StoreFile<T>, values: Map<string, T>): void {
	const text = JSON.stringify({ version: VERSION, [field]: Object.fromEntries(values) });
	writePrivateFileSync(path, `${text}\n`);
}
