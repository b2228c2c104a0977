// Quotes requests and errors without giving away opaque data or credentials.
import { at, isRecord } from "./json.ts";

/** Keys, tokens and encoded data are long unbroken runs; prose, code and most paths are not, or have no digit. */
const RUN_CHAR = /[\w+/=-]/;
const LONG_RUN = new RegExp(`${RUN_CHAR.source}{20,}`, "g");
export const HIDDEN = "[hidden]";
/** Two of these fit in a notice: a few shared words, then the difference. */
const LINE = { lead: 20, all: 60 };

export function redact(text: string): string {
	return text.replace(LONG_RUN, (run) => (/\d/.test(run) ? HIDDEN : run));
}

/** Without line breaks, escapes, or characters that turn the direction of the text. */
export function oneLine(text: string): string {
	const line = text.replace(/[\p{Cc}\p{Cf}\s]+/gu, " ").trim();
	return (line.length > LINE.all ? `${line.slice(0, LINE.all - 1)}…` : line).toWellFormed();
}

/** Two blocks' `words` from just before where they part. Both are empty if they do not. */
export function firstDifferingWords(before: unknown, after: unknown): { before: string; after: string } {
	const [old, now] = [textOf(before), textOf(after)];
	if (old === now) return { before: "", after: "" };
	let start = 0;
	while (old[start] === now[start]) start++;
	// A key that is cut in two is no longer known for one.
	while (RUN_CHAR.test(old[start - 1] ?? "")) start--;
	const shared = redact(old.slice(0, start));
	const lead = shared.length > LINE.lead ? `…${shared.slice(-LINE.lead).replace(/^\S*\s(?=\S)/, "")}` : shared;
	const from = (text: string): string => oneLine(lead + redact(text.slice(start)));
	return { before: from(old), after: from(now) };
}

/** Of a list of parts, only the texts: the rest is images and files. */
export function textOf(words: unknown): string {
	if (!Array.isArray(words)) return isRecord(words) ? JSON.stringify(words) : String(words ?? "");
	return words.map((part) => (typeof part === "string" ? part : (at(part, "text") ?? "[attachment]"))).join("\n");
}
