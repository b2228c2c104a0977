/** The tagged sections that code adds to a summary, how to take them off again, and how text is kept from forging one. */
import { CODE_BLOCK } from "./outline.ts";
import { fenced } from "./text.ts";

const TAGS = [
	"user-requests",
	"earlier-outputs",
	"read-files",
	"modified-files",
	"work-done",
	"standing-instructions",
	"pinned-outputs",
	"working-set",
	"changed-files",
] as const;
export type Tag = (typeof TAGS)[number];
const OPENING = new RegExp(`^\\s*<(${TAGS.join("|")})>(?:\\s*$|.*</\\1>)`);

/** With those that Pi puts around a summary, and that Pi's and our plain requests put around a history. */
const NAMES = [...TAGS, "summary", "conversation", "previous-summary", "transcript", "earlier-summary"].join("|");
/** A closing tag in any spelling. An opening one only as we write it, since `List<Summary>` is ordinary code. */
const CLOSING = `\\s{0,8}/\\s{0,8}(?:${NAMES})(?![\\w-])`;
const tagsAfter = (prefix: string): RegExp[] => [
	new RegExp(`<(?=${prefix}${CLOSING})`, "gi"),
	new RegExp(`<(?=${prefix}(?:${NAMES})>)`, "g"),
];
const BARE_TAGS = tagsAfter("");
const BARE_OR_ESCAPED_TAGS = tagsAfter("\\\\*");
const ESCAPED = " (tags such as <\\/summary> have one backslash more here than in the original)";

/** A section with a blank line before it, or nothing when it has no lines. */
export function section(tag: Tag, lines: readonly string[]): string {
	return lines.length === 0 ? "" : `\n\n<${tag}>\n${lines.join("\n")}\n</${tag}>`;
}

/** The text with a backslash in each tag that could open or close a section. Doing it twice changes nothing more. */
export function escapeTags(text: string, tags: readonly RegExp[] = BARE_TAGS): string {
	return tags.reduce((escaped, tag) => escaped.replace(tag, "<\\"), text);
}

/** A title, then the text in a fence. The model edits from it, so the title says how to undo any change. */
export function quotation(title: string, text: string): string {
	if (escapeTags(text) === text) return `${title}\n${fenced(text)}`;
	return `${title}${ESCAPED}\n${fenced(escapeTags(text, BARE_OR_ESCAPED_TAGS))}`;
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

/** The lines of a section that are ours, without the text that it quotes. */
export function titlesIn(summary: string, wanted: Tag): string[] {
	return linesOf(summary)
		.flatMap(({ line, tag, quoted }) => (tag === wanted && !quoted ? [line] : []))
		.toArray();
}

/** The characters of each section, its tags included. */
export function sectionSizes(summary: string): Partial<Record<Tag, number>> {
	const sizes: Record<string, number> = {};
	for (const { line, tag } of linesOf(summary)) if (tag) sizes[tag] = (sizes[tag] ?? 0) + line.length + 1;
	return sizes;
}

/** Each line with its section. Fenced text cannot end one; a copy that was never closed ends at the next heading. */
function* linesOf(summary: string): Generator<{ line: string; tag: string | undefined; quoted: boolean }> {
	let tag: string | undefined;
	let fence: string | undefined;
	for (const line of summary.split("\n")) {
		const quoted = fence !== undefined;
		if (quoted) fence = line === fence ? undefined : fence;
		else if (line.startsWith("## ")) tag = undefined;
		else if (tag) fence = /^`{3,}/.exec(line)?.[0];
		else tag = OPENING.exec(line)?.[1];
		yield { line, tag, quoted };
		const closes = OPENING.test(line) ? line.includes(`</${tag}>`) : line.trim() === `</${tag}>`;
		if (closes && !quoted) tag = undefined;
	}
}
