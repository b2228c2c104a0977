/** Reads the active branch of a Pi session file, one line at a time. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { damageList, FileError, type Line, type OnDamage, readLines } from "../files/json-lines.ts";
import { readSessionHeader } from "../files/session-header.ts";
import { activeBranch } from "./branch.ts";
import { type RecordedTurn, withNeeds } from "./needs.ts";
import { onMainModel, type Recording, recordingOf } from "./recording.ts";
import { CHARS_PER_TOKEN, paced, type Script } from "./script.ts";
import type { Shape } from "./shape.ts";
import { Transcript } from "./transcript.ts";

/** A session whose text stays in its file until it is played, so that any number of them fit in memory. */
export interface SessionFile extends Omit<Shape, "events"> {
	file: string;
	/** The numbers of its branch's lines. Pi may go on appending to the file. */
	lines: number[];
	/** How many of its responses are played. */
	responses: number;
	/** No context of its replay is larger, but for the system prompt and what an extension adds. */
	mostTokens: number;
}

interface ReadSession {
	session: SessionFile;
	recording: Recording;
	/** The user's name for it, or else its project and day. */
	title: string;
	/** The lines that were left out, in the file's order. */
	damage: FileError[];
}

/** More than any message takes, besides its text, in any wire format; and more than any provider bills for an image. */
const MOST_TOKENS = { message: 50, image: 2000 };

function mostTokensOf(turns: RecordedTurn[]): number {
	const sizeOf = ({ text, images }: { text: string; images: number }): number =>
		MOST_TOKENS.message + text.length / CHARS_PER_TOKEN + images * MOST_TOKENS.image;
	const sizes = turns.flatMap(({ inputs, outputTokens, actions }) => [
		MOST_TOKENS.message + outputTokens,
		...[...inputs, ...actions.map(({ result }) => result)].map(sizeOf),
	]);
	return Math.ceil(sizes.reduce((sum, size) => sum + size, 0));
}

function readTranscript(file: string, lines: ReadonlySet<number>, onDamage: OnDamage): Transcript {
	const transcript = new Transcript();
	// The search for the branch has reported the lines that are not JSON.
	for (const line of lines.size > 0 ? readLines(file, () => {}) : []) {
		try {
			if (lines.has(line.number)) transcript.add(line.value as SessionEntry);
		} catch (error) {
			const cause = error instanceof TypeError ? "a part of it is missing" : (error as Error).message;
			onDamage(new FileError(line, `not a valid session entry: ${cause}`));
		}
	}
	return transcript;
}

function titleOf({ cwd }: { cwd?: unknown }, start: number): string {
	const project = typeof cwd === "string" ? cwd.split(/[\\/]/).findLast(Boolean) : undefined;
	const day = new Date(start).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
	return project ? `${project}, ${day}` : day;
}

/** Undefined for a sound session with no response. */
export function readSession(header: Line): ReadSession | undefined {
	const { file } = header;
	const { id, forkedAt } = readSessionHeader(header);
	const { damage, onDamage } = damageList();
	const branch = activeBranch(file, header.number, onDamage);
	const transcript = readTranscript(file, branch, onDamage);
	damage.sort((a, b) => (a.place.number ?? 0) - (b.place.number ?? 0));

	const { turns, requests } = transcript.finish();
	const [main] = onMainModel(requests);
	if (!main && damage[0]) throw damage[0];
	if (!main) return undefined;
	const { provider, model, api } = main;
	const sizes = { baseTokens: transcript.baseTokens ?? 0, responses: turns.length, mostTokens: mostTokensOf(turns) };
	return {
		session: { id, provider, model, api, file, lines: [...branch], ...sizes },
		recording: { ...recordingOf(requests), forkedAt },
		title: transcript.name || titleOf(Object(header.value), main.start),
		damage,
	};
}

export function scriptOfFile({ file, lines, responses, baseTokens }: SessionFile): Script {
	const { turns } = readTranscript(file, new Set(lines), () => {}).finish();
	if (turns.length < responses) throw new Error("the file has changed since it was first read");
	return { baseTokens, steps: paced(withNeeds(turns.slice(0, responses))) };
}
