/**
 * What was learned about each model, kept across sessions in one file that all Pi processes share.
 * A process saves its changes rather than its values, so it never overwrites what another has learned.
 */
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { learnedDataIn } from "../files/places.ts";
import { MEGABYTE, readText } from "../files/text.ts";
import { errorMessage, firstOnly, makeFolderFor, PRIVATE_FILE_MODE, withLock } from "./private-files.ts";
import { isJsonObject } from "./schema-salvage.ts";

const VERSION = 1;

/** A model takes a few kilobytes, so this is room for thousands. */
const MAX_BYTES = 16 * MEGABYTE;

/** Changes kept for another try after a failed save: hours of work, yet little memory if the disk never recovers. */
const MAX_UNSAVED_CHANGES = 1000;

export interface LearnedStore<T> {
	get(key: string): T;
	/** Takes effect at once. `change` must be pure: it runs again at the next flush, on what the file then holds. */
	update(key: string, change: (old: T) => T): void;
	/** Saves the changes so far and takes in those of other processes. Never rejects. */
	flush(): Promise<void>;
}

export interface LearnedStoreOptions<T> {
	agentDir: string;
	isValid: (value: unknown) => value is T;
	initial: () => T;
	warn: (message: string) => void;
}

export function openLearnedStore<T>(options: LearnedStoreOptions<T>): LearnedStore<T> {
	const { isValid, initial } = options;
	const path = learnedDataIn(options.agentDir);
	const warn = firstOnly(options.warn);
	const warnUnusable = (error: unknown): void =>
		warn(`${path} cannot be used, so what is learned now may not outlast this session: ${errorMessage(error)}`);
	const read = (): Map<string, T> =>
		readModels(path, isValid, () => warn(`${path} is damaged. What cannot be read from it will be learned again.`));

	let models = new Map<string, T>();
	let unsaved: ((target: Map<string, T>) => void)[] = [];
	let saving = Promise.resolve();

	try {
		models = read();
	} catch (error) {
		warnUnusable(error);
	}

	async function save(): Promise<void> {
		if (unsaved.length === 0) return;
		try {
			await makeFolderFor(path);
			await withLock(path, () => {
				const merged = read();
				for (const apply of unsaved) apply(merged);
				writeModels(path, merged);
				models = merged;
				unsaved = [];
			});
		} catch (error) {
			unsaved = unsaved.slice(-MAX_UNSAVED_CHANGES);
			warnUnusable(error);
		}
	}

	return {
		get: (key) => models.get(key) ?? initial(),
		update(key, change) {
			const apply = (target: Map<string, T>): void => void target.set(key, change(target.get(key) ?? initial()));
			apply(models);
			unsaved.push(apply);
		},
		flush() {
			saving = saving.then(save);
			return saving;
		},
	};
}

/** Skips what is damaged, which the next save replaces. Throws for a file that must not be replaced. */
function readModels<T>(path: string, isValid: (value: unknown) => value is T, onDamage: () => void): Map<string, T> {
	if (!existsSync(path)) return new Map();
	const file = parseObject(readText(path, MAX_BYTES));
	if (typeof file.version === "number" && file.version > VERSION) {
		throw new Error(`it has version ${file.version}, from a newer pi-thermos, and is left as it is`);
	}
	const stored = file.version === VERSION && isJsonObject(file.models) ? Object.entries(file.models) : undefined;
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

/** Readers take no lock, so they must see either the old file or the whole new one. */
function writeModels(path: string, models: Map<string, unknown>): void {
	const draft = `${path}.tmp`;
	const text = JSON.stringify({ version: VERSION, models: Object.fromEntries(models) });
	writeFileSync(draft, `${text}\n`, { mode: PRIVATE_FILE_MODE });
	renameSync(draft, path);
}
