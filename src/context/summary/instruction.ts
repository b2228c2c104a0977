/** What the summarizer is asked, and the one message that asks it at the end of a cached conversation. */
import { oneLine } from "../text.ts";
import { HEADINGS } from "./outline.ts";
import { escapeTags } from "./sections.ts";

/** What a summary is to be like. */
export interface Brief {
	/** Of the history that it stands for. */
	size: number;
	hasPrevious: boolean;
	/** The `summaryInstructions` setting, and what followed `/compact`. */
	standing?: string;
	focus?: string;
	canRecall: boolean;
}

/** A word for every thirty bytes is about a fifth of a short history. Long ones get the size of Pi's summaries. */
const BYTES_PER_WORD = 30;
const WORDS = { least: 200, most: 1500 };
/** Enough to find a message by, for the newest few. */
const NOTES = { chars: 60, most: 8 };

/** The request for a summary in Pi's format. It ends with the headings. */
export function summaryRequest({ size, hasPrevious, standing, focus, canRecall }: Brief): string {
	const words = Math.min(WORDS.most, Math.max(WORDS.least, Math.round(size / BYTES_PER_WORD / 100) * 100));
	const [always, now] = [standing?.trim(), focus?.trim()];
	return [
		`The work goes on from your summary and some of the messages, chosen later. The others leave the context${canRecall ? ", and come back only if they are looked up" : " for good"}. Code adds lists of files; do not write those.`,
		"So state each rule and open request of the user yourself. Keep exact paths, names, commands and errors. Say what is finished, what was tried and failed, how the tests last ran, and what was verified or only assumed.",
		hasPrevious && "Yours replaces the earlier summary: merge in what still holds, and bring its progress up to date.",
		always && `The user's settings ask of every summary: ${escapeTags(always)}`,
		now && `This summary was asked for with these words: ${escapeTags(now)}`,
		(always || now) &&
			"After the summary, write <keep-files>, then the path of each file that those words ask to keep, one to a line, then </keep-files>. List none that they ask to drop or only mention. Write both tags even with nothing between.",
		`Whatever form your other replies must take, reply with the summary alone, in the language that the user writes in, in at most ${words} words. Keep these headings as they are, with "(none)" under an empty one:\n${HEADINGS}`,
	]
		.filter(Boolean)
		.join("\n\n");
}

/** The user message to append to the cached conversation. `notes` are the texts that Pi sent in the user's role for others. */
export function summaryInstruction(brief: Brief, notes: readonly string[] = []): string {
	const openings = new Set(notes.map((note) => escapeTags(JSON.stringify(oneLine(note, NOTES.chars)))));
	return [
		"Pause the task and summarize the conversation so far. Do not call any tool.",
		openings.size > 0 &&
			`Extensions sent the messages that begin as follows, so do not give them as the user's words:\n${[...openings].slice(-NOTES.most).join("\n")}`,
		summaryRequest(brief),
	]
		.filter(Boolean)
		.join("\n\n");
}
