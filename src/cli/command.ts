/** What every subcommand shares: its form, exit codes and the checking of options. */
import { accessSync, constants, existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import { printable } from "../replay/report/format.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2 } as const;

export interface Command {
	/** One line for `pi-thermos --help`. */
	summary: string;
	/** Returns the exit code. */
	run(args: string[]): Promise<number>;
}

export class UsageError extends Error {}

export function oneOf<T extends string>(option: string, value: string, choices: readonly T[]): T {
	const choice = choices.find((candidate) => candidate === value);
	if (choice === undefined) throw new UsageError(`${option} must be one of ${choices.join(", ")}, not "${value}"`);
	return choice;
}

export function wholeNumber(option: string, value: string): number {
	if (!/^[1-9]\d*$/.test(value)) throw new UsageError(`${option} must be a whole number above 0, not "${value}"`);
	return Number(value);
}

export function workerCount(jobs: string | undefined): number {
	return jobs === undefined ? availableParallelism() : wholeNumber("--jobs", jobs);
}

/** For before the work starts. The ending keeps a slip such as `--html *.jsonl` from overwriting a session or a log. */
export function checkPageFile(option: string, file: string | undefined): void {
	if (file === undefined) return;
	if (!/\.html?$/i.test(file)) throw new UsageError(`${option} needs a file that ends in .html, not "${file}"`);
	if (!existsSync(dirname(file))) throw new Error(`${option}: there is no folder "${dirname(file)}"`);
	accessSync(dirname(file), constants.W_OK);
}

export function warn(message: string): void {
	console.error(`pi-thermos: ${printable(message)}`);
}

/** Turns whatever a command throws into one line and an exit code. */
export async function exitCodeOf(work: Promise<number>): Promise<number> {
	try {
		return await work;
	} catch (thrown) {
		const error = thrown as NodeJS.ErrnoException;
		const isUsage = error instanceof UsageError || error.code?.startsWith("ERR_PARSE_ARGS");
		warn(isUsage ? `${error.message} (see --help)` : error.message);
		return isUsage ? EXIT.usage : EXIT.failed;
	}
}
