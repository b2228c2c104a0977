/** The tagged sections that code adds to a summary, how to take them off again, and how text is kept from forging one. */
import { CODE_BLOCK } from "./outline.ts";

const TAGS = [
	"left-out",
	"names",
	"read-files",
	"modified-files",
	"changed-files",
	// The model's own answer to "keep this file".
	"keep-files",
	// In summaries that earlier releases stored.
	"user-requests",
	"earlier-outputs",
	"work-done",
	"standing-instructions",
	"pinned-outputs",
	"working-set",
] as const;

export type Tag = (typeof TAGS)[number];
const OPENING = new RegExp(`^\\s*<(${TAGS.join("|")})>(?:\\s*$|.*</\\1>)`);

/** With those that Pi puts around a summary, and that Pi's and our plain requests put around a history. */
const NAMES = [...TAGS, "summary", "conversation", "previous-summary", "transcript", "earlier-summary"].join("|");
/** A closing tag in any spelling. An opening one only as we write it, since `List<Summary>` is ordinary code. */
const CLOSING = `\\s{0,8}/\\s{0,8}(?:${NAMES})(?![\\w-])`;
const BARE_TAGS = [new RegExp(`<(?=${CLOSING})`, "gi"), new RegExp(`<(?=(?:${NAMES})>)`, "g")];

/** A section with a blank line before it, or nothing when it has no lines. */
export function section(tag: Tag, lines: readonly string[]): string {
	return lines.length === 0 ? "" : `\n\n<${tag}>\n${lines.join("\n")}\n</${tag}>`;
}

/** The text with a backslash in each tag that could open or close a section. Doing it twice changes nothing more. */
export function escapeTags(text: string): string {
	return BARE_TAGS.reduce((escaped, tag) => escaped.replace(tag, "<\\"), text);
}

/** What a model wrote, fit to be stored: without a wrapper or copied sections, and with no tag left that has force. */
export function asNarrative(reply: string): string {
	const unwrapped = reply.trim().replace(/^<summary>([\s\S]*)<\/summary>$/, "$1");
	// A tag in a block of code is a quote, not a copy.
	return escapeTags(narrativeOf(unwrapped.replace(CODE_BLOCK, (code) => escapeTags(code))));
}

/** A summary without the sections, whether code added them or a model copied them. */
export function narrativeOf(summary: string): string {
	return linesOf(summary)
		.flatMap(({ line, tag }) => (tag ? [] : [line]))
		.toArray()
		.join("\n")
		.trim();
}

/** Pi may copy the summary before its own, with our lists. Its lists of files stay. */
export function withoutOurLists(summary: string): string {
	const files = (["read-files", "modified-files"] as const).map((tag) =>
		section(tag, [...new Set(sectionIn(summary, tag))]),
	);
	return narrativeOf(summary) + files.join("");
}

/** What stands between a section's tags, line by line. Undefined when there is no such section. */
export function sectionIn(summary: string, wanted: Tag): string[] | undefined {
	const lines = linesOf(summary).filter(({ tag }) => tag === wanted);
	const bare = lines.map(({ line }) => line.replace(new RegExp(`</?${wanted}>`, "g"), "").trim()).toArray();
	return bare.length > 0 ? bare.filter(Boolean) : undefined;
}

/** Each line with its section. Fenced text cannot end one; a copy that was never closed ends at the next heading. */
function* linesOf(summary: string): Generator<{ line: string; tag: string | undefined }> {
	let tag: string | undefined;
	let fence: string | undefined;
	for (const line of summary.split("\n")) {
		const quoted = fence !== undefined;
		if (quoted) fence = line === fence ? undefined : fence;
		else if (line.startsWith("## ")) tag = undefined;
		else if (tag) fence = /^`{3,}/.exec(line)?.[0];
		else tag = OPENING.exec(line)?.[1];
		yield { line, tag };
		const closes = OPENING.test(line) ? line.includes(`</${tag}>`) : line.trim() === `</${tag}>`;
		if (closes && !quoted) tag = undefined;
	}
}
