/** How the replayed model recognises a request for a summary, and what it answers, whoever asks. */
import { Filler } from "./filler.ts";
import { CHARS_PER_TOKEN } from "./script.ts";
import type { Reply, SimRequest } from "./simulator/index.ts";

/** The medians of recorded compactions. */
const SUMMARY_TOKENS = 3700;
export const SUMMARY_MS = 45_000;
/** Pi's second request, for the start of a turn that its cut splits. */
const TURN_PREFIX_TOKENS = 700;

/** Follows the first heading of every answer, which tells a summary that is quoted back from an instruction. */
const OPENING = "The work goes on as before.";
const SECTIONS = ["Constraints & Preferences", "Progress", "Key Decisions", "Next Steps", "Critical Context"];
const FORMATS = [
	{ first: "Goal", rest: SECTIONS, tokens: SUMMARY_TOKENS },
	{ first: "Original Request", rest: ["Progress So Far", "Context Needed to Continue"], tokens: TURN_PREFIX_TOKENS },
].map((format) => ({ ...format, instruction: new RegExp(`## ${format.first}(?!\\s+${OPENING})`) }));

/** A session's own text with these headings in lower case, so that no part of it passes for a request for a summary. */
export function withoutHeadings(text: string): string {
	return FORMATS.reduce((rest, { first }) => rest.replaceAll(`## ${first}`, `## ${first.toLowerCase()}`), text);
}

export function writingMs(tokens: number): number {
	return Math.round((SUMMARY_MS * tokens) / SUMMARY_TOKENS);
}

/** Pi's second request for a split turn adds to a summary, and is none of its own. */
export function isWholeSummary({ text }: Reply): boolean {
	return text?.startsWith(`## ${FORMATS[0]?.first}`) ?? false;
}

/** The answer to a request for a summary, or `undefined` for any other request. */
export function summaryFor(
	{ lastUserText }: Pick<SimRequest, "lastUserText">,
	summaryTokens: number = SUMMARY_TOKENS,
	charsPerToken: number = CHARS_PER_TOKEN,
): Reply | undefined {
	const format = FORMATS.find(({ instruction }) => instruction.test(lastUserText));
	if (!format) return undefined;
	const { first, rest } = format;
	const tokens = Math.round((format.tokens * summaryTokens) / SUMMARY_TOKENS);
	const filler = new Filler();
	const chars = Math.floor(tokens * charsPerToken);
	const sections = rest.map((heading) => `## ${heading}\n${filler.prose(Math.ceil(chars / rest.length))}`);
	const text = [`## ${first}\n${OPENING}`, ...sections].join("\n\n").slice(0, chars);
	return { text, outputTokens: tokens, latencyMs: writingMs(tokens) };
}
