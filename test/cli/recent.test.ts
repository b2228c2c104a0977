import { utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { readRecent } from "../../src/cli/recent.ts";
import { jsonLines, scratchFolder, sessionEntries } from "../replay/fixtures.ts";

/** The files are given oldest first. */
function recentOf(texts: string[]) {
	const folder = scratchFolder(Object.fromEntries(texts.map((text, index) => [`${index}.jsonl`, text])));
	for (const index of texts.keys()) utimesSync(join(folder, `${index}.jsonl`), index, index);
	const { sources, unread } = readRecent([folder, folder, join(folder, "missing")]);
	return { sources, unread, numbers: sources.map(({ file }) => Number(basename(file, ".jsonl"))) };
}

const SHORT = jsonLines(sessionEntries(1));

describe("the sessions of /thermos replay", () => {
	it("are the newest twenty with a response, and a bad file is named", () => {
		const { numbers, unread } = recentOf([...Array(22).fill(SHORT), jsonLines(sessionEntries(0)), "text"]);
		expect(numbers).toEqual(Array.from({ length: 20 }, (_, index) => 21 - index));
		expect(unread).toEqual([expect.stringContaining("23.jsonl:1: not valid JSON")]);
	});

	it("end once they hold enough replies, of which a very long one counts only those that are played", () => {
		const brief = (turns) =>
			jsonLines(
				sessionEntries(turns).map((entry) =>
					entry.message ? { ...entry, message: { ...entry.message, content: "Yes." } } : entry,
				),
			);
		const { numbers } = recentOf([SHORT, ...Array(4).fill(brief(1000)), brief(4000), SHORT]);
		expect(numbers).toEqual([6, 5, 4, 3, 2, 1]);
	});
});
