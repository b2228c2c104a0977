/** The recorded sessions that the benchmark replays, and whose they are. */
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Script } from "../src/replay/script.ts";
import { scriptOf } from "../src/replay/session.ts";
import { filesAt, readSources, type Source } from "../src/replay/sources.ts";

export const SETS = ["people", "terminal", "bot", "autonomous"] as const;
export type SetName = (typeof SETS)[number];
export const HALVES = ["odd", "even"] as const;
export type Half = (typeof HALVES)[number];

/** The median system prompt of Pi's sessions, for those that another agent recorded. Theirs are three times as long. */
const PI_BASE_TOKENS = 9400;

export interface Sample {
	/** The file's name without its endings. */
	id: string;
	file: string;
	owner: string;
	/** All of an owner's sessions are in one half. */
	half: Half;
	isFromPi: boolean;
}

export const idOf = (file: string): string => basename(file).replace(/\.jsonl(\.gz)?$/, "");

/** The rows of `<set>.tsv` by their `id`, each by the names of the columns. */
function creditsIn(file: string): Map<string | undefined, Record<string, string | undefined>> {
	const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split(/\r?\n/) : [];
	const [names = [], ...rows] = lines.map((line) => line.split("\t"));
	const records = rows.map((row) => Object.fromEntries(names.map((name, column) => [name, row[column]])));
	return new Map(records.map((record) => [record.id, record]));
}

/** Reads no session. One that `<set>.tsv` does not list is its own owner. */
export function samplesIn(folder: string, set: SetName): Sample[] {
	const credits = creditsIn(join(folder, `${set}.tsv`));
	const samples = filesAt(join(folder, set)).map((file) => {
		const id = idOf(file);
		const { repo = id, harness = "pi" } = credits.get(id) ?? {};
		return { id, file, owner: repo.replace(/\/.*/, ""), isFromPi: harness.endsWith("pi") };
	});
	const owners = [...new Set(samples.map(({ owner }) => owner))].sort();
	return samples.map((sample) => ({ ...sample, half: owners.indexOf(sample.owner) % 2 === 0 ? "odd" : "even" }));
}

export function readSamples(samples: Sample[]): { sources: Source[]; problems: string[] } {
	const { sources, problems } = readSources(samples.map(({ file }) => file));
	const foreign = new Set(samples.flatMap(({ file, isFromPi }) => (isFromPi ? [] : file)));
	const asInPi = (source: Source): Source =>
		foreign.has(source.file) ? { ...source, session: { ...source.session, baseTokens: PI_BASE_TOKENS } } : source;
	return { sources: sources.map(asInPi), problems };
}

/** The sample as the benchmark plays it, with what each reply needs. For fitting a model of need. */
export function scriptOfSample(sample: Sample): Script {
	const { sources, problems } = readSamples([sample]);
	if (!sources[0]) throw new Error(problems[0]);
	return scriptOf(sources[0].session);
}
