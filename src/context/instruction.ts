/** What the summarizer is asked, and the one message that asks it at the end of a cached conversation. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { HEADINGS } from "./outline.ts";
import { escapeTags } from "./sections.ts";
import { head, plural } from "./text.ts";
import { callsOf, textOf, turnsOf, type View } from "./view.ts";

/** Enough to tell messages apart; those that still begin alike are counted. */
const QUOTE_CHARS = 200;

/** The request for a checkpoint in Pi's format. It ends with the headings. */
export function checkpointRequest(hasPrevious: boolean, focus: string | undefined): string {
	return [
		"Write for an assistant who will carry on the work from your summary. Be brief and concrete: keep exact paths, names, commands, error messages, the user's standing rules, and what was tried and failed. Say what is finished, so that it is not done again.",
		hasPrevious &&
			"Yours replaces the earlier summary: merge in all of its narrative that still holds, and bring its progress up to date.",
		"The user's requests, the index of outputs, the file lists and the working set are attached by code. Do not write or copy those sections.",
		focus?.trim() && `The user asks you to focus on: ${escapeTags(focus.trim())}`,
		`Reply with the summary alone, under these headings, with "(none)" under an empty one:\n${HEADINGS}`,
	]
		.filter(Boolean)
		.join("\n\n");
}

/** The user message to append to the cached conversation; undefined when the first kept message cannot be quoted. */
export function summaryInstruction(view: View, firstKeptEntryId: string, focus?: string): string | undefined {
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
		`${which}From there on everything stays in the context (${plural(kept.length, "message")}), so write as if the conversation ended before it.`,
		checkpointRequest(hasPrevious, focus),
		"Leave out the quoted message and all that follows it.",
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
