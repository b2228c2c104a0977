/** A made-up project, and a scripted model that reads it. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Filler } from "../../../src/replay/filler.ts";
import type { Reply, SimRequest } from "../../../src/replay/simulator/index.ts";

/** Some 4k tokens, as a source file has. */
const FILE_CHARS = 12_000;
const FILE_LINES = 240;
/** The first prompt reads enough for a summary to pay. Later ones read enough for Pi to have something to compact. */
const FIRST_PARTS = ["lexer", "parser", "resolver", "checker", "emitter", "printer", "watcher", "server"];
const LATER_PARTS = ["routes", "worker"];

const SUMMARY = `## Goal
Find out why the parser drops the last token.

## Progress
- Read the compiler's sources. The buffer is flushed before the final check.

## Next Steps
1. Move the flush, and add a test.`;

function filesOf(part: string): string[] {
	return ["index", "state", "errors", "test"].map((name) => `${part}/${name}.ts`);
}

function read(...paths: string[]): Reply {
	return { toolCalls: paths.map((path) => ({ name: "read", arguments: { path } })) };
}

export function writeProject(folder: string): void {
	const filler = new Filler();
	for (const part of [...FIRST_PARTS, ...LATER_PARTS]) {
		mkdirSync(join(folder, part));
		for (const file of filesOf(part)) {
			const note = file === "lexer/state.ts" ? "// TODO: flush last\n" : "";
			writeFileSync(join(folder, file), note + filler.output(FILE_CHARS, FILE_LINES).text);
		}
	}
}

/** Whatever is typed, it works through the project. `pace` scales how long it takes. */
export function scriptedModel(pace: number): (request: SimRequest) => Reply {
	const first: Reply[] = [
		// One at a time, since a summary leaves the latest replies alone.
		...FIRST_PARTS.flatMap(filesOf).map((path) => read(path)),
		{ text: "The parser flushes its buffer before the final check." },
	];
	const later: Reply[] = [
		// In one turn, so that the card after it stays on screen.
		read(...LATER_PARTS.flatMap(filesOf)),
		{ toolCalls: [{ name: "recall", arguments: { grep: "TODO" } }] },
		{ text: "Nothing else depends on that order, so the flush can move." },
	];
	let replies = 0;
	return ({ lastUserText }) => {
		// A summary that was applied has the same headings, but Pi wraps it in a tag.
		const asksForSummary =
			/## (Goal|Original Request)/.test(lastUserText) && !lastUserText.trimEnd().endsWith("</summary>");
		if (asksForSummary) return { text: SUMMARY, outputTokens: 1800, latencyMs: 5000 * pace };
		const index = replies++;
		return { ...(first[index] ?? later[(index - first.length) % later.length]), latencyMs: 100 * pace };
	};
}
