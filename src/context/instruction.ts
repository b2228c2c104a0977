/** What the summarizer is asked, and the one message that asks it at the end of a cached conversation. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { HEADINGS } from "./outline.ts";
import { escapeTags } from "./sections.ts";
import { head, plural } from "./text.ts";
import { callsOf, charsOf, textOf, turnsOf, type View } from "./view.ts";

/** Enough to tell messages apart; those that still begin alike are counted. */
const QUOTE_CHARS = 200;

/** What the user wants of a summary, and what the model can fall back on afterwards. */
export interface Brief {
	/** The `summaryInstructions` setting. */
	standing?: string;
	canRecall?: boolean;
}

/** A word for every thirty characters is about a fifth of a short history. Long ones get the size of Pi's summaries. */
const CHARS_PER_WORD = 30;
const WORDS = { least: 200, most: 1500 };

/**
 * The request for a checkpoint in Pi's format, of a history of `chars`. It ends with the headings. How many of the
 * user's messages fit beside it is known only once it is written, so none is promised.
 */
export function checkpointRequest(
	chars: number,
	hasPrevious: boolean,
	focus: string | undefined,
	brief: Brief,
): string {
	const words = Math.min(WORDS.most, Math.max(WORDS.least, Math.round(chars / CHARS_PER_WORD / 100) * 100));
	return [
		`The work goes on from your summary and the later messages. Code adds what fits of the user's words, skills, file lists and a few outputs; do not write those sections. Everything else leaves the context${brief.canRecall ? ", and comes back only if it is looked up" : " for good"}.`,
		"So state each rule and open request of the user yourself. Keep exact paths, names, commands and errors. Say what is finished, what was tried and failed, how the tests last ran, and what was verified or only assumed.",
		hasPrevious && "Yours replaces the earlier summary: merge in what still holds, and bring its progress up to date.",
		brief.standing?.trim() && `The user asks of every summary: ${escapeTags(brief.standing.trim())}`,
		focus?.trim() && `The user asks you to focus on: ${escapeTags(focus.trim())}`,
		`Whatever form your other replies must take, reply with the summary alone, in the language that the user writes in, in at most ${words} words. Keep these headings as they are, with "(none)" under an empty one:\n${HEADINGS}`,
	]
		.filter(Boolean)
		.join("\n\n");
}

/** The user message to append to the cached conversation; undefined when the first kept message cannot be quoted. */
export function summaryInstruction(
	view: View,
	firstKeptEntryId: string,
	focus?: string,
	brief: Brief = {},
): string | undefined {
	const cut = view.findIndex((entry) => entry.sourceEntry.id === firstKeptEntryId);
	const kept = cut < 0 ? [] : turnsOf(view.slice(cut));
	const opening = kept[0] && openingOf(kept[0]);
	if (!opening) return undefined;

	const beginsAlike = (turn: AgentMessage): boolean => {
		const other = openingOf(turn);
		return other?.kind === opening.kind && other.quote.startsWith(opening.quote);
	};
	const fromEnd = kept.filter(beginsAlike).length;
	const alike = fromEnd + turnsOf(view.slice(0, cut)).filter(beginsAlike).length;
	const which = alike > 1 ? `${alike} messages begin that way; this is number ${fromEnd} counting from the end. ` : "";
	const hasPrevious = view[0]?.sourceEntry.type === "compaction";

	return [
		"Pause the task and summarize the earlier part of this conversation. Do not call any tool.",
		`Stop just before the ${opening.kind} that begins:\n${escapeTags(JSON.stringify(opening.quote))}`,
		`${which}From there on everything stays in the context (${plural(kept.length, "message")}), so do not describe it.`,
		checkpointRequest(charsOf(view.slice(0, cut)), hasPrevious, focus, brief),
		"List nothing as in progress, blocked or next that the later messages have already settled.",
	].join("\n\n");
}

/** How a message begins, in terms that the model can find it by. Thinking and images cannot be quoted. */
export function openingOf(turn: AgentMessage): { kind: string; quote: string } | undefined {
	const [message] = convertToLlm([turn]);
	if (message?.role !== "user" && message?.role !== "assistant") return undefined;
	const text = textOf(message.content).trim();
	if (text) return { kind: `${message.role} message`, quote: head(text, QUOTE_CHARS) };
	const [call] = callsOf(message.content);
	return call && { kind: "tool call", quote: head(`${call.name} ${JSON.stringify(call.arguments)}`, QUOTE_CHARS) };
}
