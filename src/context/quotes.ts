/** Which results the model has relied on, as far as its own words show. */
import { argumentsText } from "./calls.ts";
import type { History, Moment, Output } from "./outputs.ts";
import { headAndTail } from "./text.ts";
import { type Branch, callsOf, textOf } from "./view.ts";

/** Shorter lines and names turn up by chance. */
const MARK_CHARS = 24;
const NAME = new RegExp(`[\\w@./-]{${MARK_CHARS},}`, "g");

/** Twice the most that Pi's own tools return. It bounds the work on a huge text. */
const SCANNED_CHARS = 100_000;

/**
 * For each output, the replies that quoted it: they hold a whole line, identifier or path for which it is the latest
 * source, and which no reply had used before.
 */
export function findQuotes(
	branch: Branch,
	outputs: readonly Output[],
	replies: History["replies"],
): Map<Output, Moment[]> {
	// Replies are far smaller than outputs, so their marks are indexed and the outputs are only looked up.
	const firstUse = new Map<string, History["replies"][number]>();
	for (const reply of replies) {
		const entry = branch[reply.index];
		if (entry?.type !== "message" || entry.message.role !== "assistant") continue;
		const { content } = entry.message;
		const said = [textOf(content), ...callsOf(content).map(argumentsText)].join("\n");
		// A one-line argument stands behind its name.
		for (const mark of [...marksIn(said), ...linesIn(said.replace(/^[\w.]+: /gm, ""))]) {
			if (!firstUse.has(mark)) firstUse.set(mark, reply);
		}
	}

	const quotes = new Map<Output, Moment[]>();
	for (const output of outputs.toReversed()) {
		const moments = new Set<Moment>();
		for (const mark of marksIn(textOf(output.result.content))) {
			const reply = firstUse.get(mark);
			if (!reply || reply.index < output.index) continue;
			moments.add(reply.at);
			firstUse.delete(mark);
		}
		quotes.set(output, [...moments]);
	}
	return quotes;
}

function marksIn(text: string): string[] {
	const lines = linesIn(text);
	// A full stop after a name belongs to the sentence.
	const names = lines.flatMap((line) => line.match(NAME) ?? []).map((name) => name.replace(/\.$/, ""));
	return [...lines, ...names];
}

function linesIn(text: string): string[] {
	return headAndTail(text, SCANNED_CHARS)
		.split("\n")
		.map((line) => line.trim())
		.filter((line) => line.length >= MARK_CHARS);
}
