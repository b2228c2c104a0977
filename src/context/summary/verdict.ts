/** Whether a reply may replace history: by what was asked for and what the provider reported, never by its phrases. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { callsOf, textOf } from "../messages.ts";
import { oneLine } from "../text.ts";
import { hasAskedHeadings, type Outline, outlineOf } from "./outline.ts";
import { asNarrative, sectionIn } from "./sections.ts";

export type SummaryFlaw =
	| "provider_error"
	| "summary_empty"
	| "summary_cut_off"
	| "summary_refused"
	| "summary_tool_call"
	| "summary_not_smaller";

export type Verdict = { narrative: string; keepFiles?: string[] } | { flaw: SummaryFlaw; detail?: string };

/** Pi reports a refusal as an error, with the provider's own word in `rawStopReason`. */
const REFUSAL_STOP = /refusal|sensitive|content_filter|guardrail|safety|prohibited|blocklist|recitation|spii/i;

/** The ways in which models spell a tool call when their server does not parse it. */
const CALL_MARKUP =
	/<(?:[\w-]{1,20}:)?(?:function_calls|tool_calls?|tool_use|invoke name=|function=)|<[|｜](?:tool|DSML|channel|python_tag)|\[TOOL_CALLS\]|^\[(?:Assistant tool calls|Call to \w+)\]|^\{\s*"(?:name|tool)":\s*"[^"]+",\s*"(?:arguments|parameters|input)"/m;
const REASONING = "(?:seed:)?(?:think|thinking|thought|reasoning|analysis|scratchpad)";
const OPENS_REASONING = new RegExp(`^\\s*[<[◁]${REASONING}[>\\]▷]`, "i");
const ENDS_REASONING = new RegExp(`[<[◁]/${REASONING}[>\\]▷]`, "i");
/** At the start of a line, before our first heading, or before the first heading of all in any language. */
const ENDS_UNOPENED = new RegExp(
	`^${ENDS_REASONING.source}|${ENDS_REASONING.source}(?=\\s*^#+ )(?:(?=\\s*#+ Goal)|(?<!^#+ [\\s\\S]*))`,
	"im",
);
const CODE = /^```[\s\S]*?^```|`[^`\n]+`/gm;
const CODE_OR_REASONING = new RegExp(
	`${CODE.source}|^[<[◁]${REASONING}[>\\]▷][\\s\\S]*?${ENDS_REASONING.source}`,
	"gim",
);
const HEADING = /^#{1,6} /m;

/** A line that tells nothing: a heading, a list's label, a rule, a bare path, or "(none)" in any language. */
const FILLER =
	/^(?:#{1,6} .*|[\w *]{0,24}files?[ *]*:[ *]*|(?:[-*] |\d+\. )?(?:[*_]*[(（[][^)）\]]*[)）\]][*_.。]*|`?[\w@~.\\/-]*[./][\w-]+`?)|\P{L}*)$/iu;
const FILLER_CHARS = 300;

/** Our estimate can be twice too high, and providers drop old thinking. Below this share, the history was not there. */
const MIN_PROMPT_SHARE = 1 / 3;
/** Up to this many characters replaced for each byte written, the length of a summary is not in question. */
const EASY_RATIO = 200;
/** Beyond it, a summary says at least two things, in a few words each. Bytes weigh scripts more evenly than letters. */
const MIN_BYTES = 20;
/** In an exchange or two, nothing may have happened yet. */
const SHORT_HISTORY_CHARS = 4000;
/** This many of our nine headings make an outline ours, whatever stands before it and however it is marked. */
const MOST_HEADINGS = 5;
/** These make up about a sixth of English prose, and next to nothing of other languages, code and paths included. */
const ENGLISH_WORD = /^(?:the|and|you|your|that|this|with|it|are|not|have|can|I)$/;
const ENGLISH_SHARE = 0.05;

const DETAIL_CHARS = 200;

/** `promptTokens` is what the request is expected to have held. A reply without usage is judged by its text alone. */
export function judgeSummary(reply: AssistantMessage, replacedChars: number, promptTokens = 0): Verdict {
	if (REFUSAL_STOP.test(reply.rawStopReason ?? "")) return flawed("summary_refused", reply.errorMessage);
	if (reply.stopReason === "length") return flawed("summary_cut_off");
	if (reply.stopReason !== "stop" && reply.stopReason !== "toolUse") {
		return flawed("provider_error", reply.errorMessage ?? reply.stopReason);
	}
	const [call] = callsOf(reply.content);
	if (call) return flawed("summary_tool_call", call.name);

	const read = reply.usage.input + reply.usage.cacheRead + reply.usage.cacheWrite;
	if (read > 0 && read < promptTokens * MIN_PROMPT_SHARE) {
		return flawed("summary_empty", `the model was given ${read} of about ${Math.round(promptTokens)} tokens`);
	}

	const text = withoutReasoning(textOf(reply.content));
	const narrative = asNarrative(text);
	if (isCallMarkup(narrative)) return flawed("summary_tool_call", narrative);
	if (isFiller(narrative)) return flawed("summary_empty");
	if (narrative.length >= replacedChars) {
		return flawed("summary_not_smaller", `${narrative.length} characters in place of ${replacedChars}`);
	}
	const outline = outlineOf(narrative);
	if (!hasAskedHeadings(outline) && !isTranslation(outline)) return flawed("summary_refused", narrative);
	if (!accountsFor(outline, replacedChars)) return flawed("summary_empty", narrative);
	const keepFiles = sectionIn(text, "keep-files");
	return keepFiles ? { narrative, keepFiles } : { narrative };
}

/** A server with no parser for it leaves the reasoning in the text. Some templates write the opening tag themselves. */
function withoutReasoning(reply: string): string {
	const text = reply.replace(CODE_OR_REASONING, (found) => (found.startsWith("`") ? found : ""));
	const isOpened = OPENS_REASONING.test(text);
	const end = (isOpened ? ENDS_REASONING : ENDS_UNOPENED).exec(text);
	if (!end) return isOpened ? "" : text;
	return withoutReasoning(text.slice(end.index + end[0].length));
}

function flawed(flaw: SummaryFlaw, detail?: string): Verdict {
	return detail ? { flaw, detail: oneLine(detail, DETAIL_CHARS) } : { flaw };
}

/** A summary may mention markup, in code or in a sentence under its headings. */
function isCallMarkup(text: string): boolean {
	const prose = text.replace(CODE, "…");
	if (!HEADING.test(prose)) return CALL_MARKUP.test(prose);
	return prose.split("\n").some((line) => line.trimStart().search(CALL_MARKUP) === 0);
}

function isFiller(text: string): boolean {
	return text.split("\n").every((line) => line.length <= FILLER_CHARS && FILLER.test(line.trim()));
}

/** Headings that we cannot read may be ours in another language. In English, they belong to some other answer. */
function isTranslation({ preamble, parts, byLabels }: Outline): boolean {
	const words = parts.flatMap(({ body }) => body.replace(/\bThe\b/g, "the").split(/\s+/));
	if (words.filter((word) => ENGLISH_WORD.test(word)).length > words.length * ENGLISH_SHARE) return false;
	return parts.length >= (preamble || byLabels ? MOST_HEADINGS : 2);
}

/** Whether there is enough under the headings to stand for a history of this size. */
function accountsFor({ parts }: Outline, replacedChars: number): boolean {
	const bodies = parts.map(({ body }) => body).filter(Boolean);
	// A line that stands under several headings is that language's way to say "nothing".
	const isStock = (body: string): boolean =>
		body.length <= FILLER_CHARS && bodies.indexOf(body) < bodies.lastIndexOf(body);
	const tells = (body: string): boolean => !isFiller(body) && !isStock(body);
	const told = bodies.filter(tells);
	const bytes = Buffer.byteLength(told.join("").replace(/[^\p{L}\p{M}\p{N}]/gu, ""));
	// A model that saw nothing still fills in the goal and the last two headings, by saying so. What happened is between.
	const isHollow = told.length * 2 < bodies.length && !bodies.slice(1, -2).some(tells);
	if (isHollow) return told.length > 0 && replacedChars <= SHORT_HISTORY_CHARS;
	return bytes * EASY_RATIO >= replacedChars || (told.length > 1 && bytes >= MIN_BYTES);
}
