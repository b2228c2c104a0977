/** Whether a reply may replace history. A short or oddly formatted summary may; something that is no summary may not. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { narrativeOf } from "./sections.ts";
import { oneLine } from "./text.ts";
import { callsOf, textOf } from "./view.ts";

export type SummaryFlaw =
	| "provider_error"
	| "summary_empty"
	| "summary_cut_off"
	| "summary_refused"
	| "summary_tool_call"
	| "summary_not_smaller";

export type Verdict = { narrative: string } | { flaw: SummaryFlaw; detail?: string };

/** Pi reports a refusal as an error, with the provider's own word in `rawStopReason`. */
const REFUSAL_STOP = /refusal|sensitive|content_filter|guardrail|safety|prohibited|blocklist|recitation|spii/i;

/** The Responses adapter turns a refusal into ordinary text, so it is known by its words, and by being short. */
const REFUSAL_TEXT =
	/^(?:(?:I['’]m sorry|I am sorry|sorry|I apologi[sz]e|unfortunately)\b[^.\n]{0,40}[.,]? )?I(?: can['’]t| cannot| won['’]t| will not| must decline|(?:['’]m| am) (?:unable|not able))(?: to)? (?:help|assist|comply|provide|summari[sz]e|do|continue|fulfil|complete|share|write|produce)/i;
const REFUSAL_CHARS = 500;

/** The ways in which models spell a tool call when their server does not parse it. */
const CALL_MARKUP =
	/<(?:[\w-]{1,20}:)?(?:function_calls|tool_calls?|tool_use|invoke name=|function=)|<[|｜](?:tool|DSML|channel|python_tag)|\[TOOL_CALLS\]|^\[(?:Assistant tool calls|Call to \w+)\]|^\{\s*"(?:name|tool)":\s*"[^"]+",\s*"(?:arguments|parameters|input)"/m;
const CODE = /^```[\s\S]*?^```|`[^`\n]+`/gm;
const HEADING = /^#{1,6} /m;

/** A line that tells nothing: a heading, a list's label, "(none)", a rule or a bare path. */
const FILLER = /^(?:#{1,6} .*|[\w *]{0,24}files?[ *]*:[ *]*|(?:[-*] )?(?:\(none\)|`?[\w@~.\\/-]*[./][\w-]+`?)|[-`]*)$/i;
const FILLER_CHARS = 300;

const DETAIL_CHARS = 200;

export function judgeSummary(reply: AssistantMessage, replacedChars: number): Verdict {
	if (REFUSAL_STOP.test(reply.rawStopReason ?? "")) return flawed("summary_refused", reply.errorMessage);
	if (reply.stopReason === "length") return flawed("summary_cut_off");
	if (reply.stopReason !== "stop" && reply.stopReason !== "toolUse") {
		return flawed("provider_error", reply.errorMessage ?? reply.stopReason);
	}
	const [call] = callsOf(reply.content);
	if (call) return flawed("summary_tool_call", call.name);

	const narrative = narrativeOf(textOf(reply.content));
	if (isCallMarkup(narrative)) return flawed("summary_tool_call", narrative);
	if (narrative.split("\n").every(isFiller)) return flawed("summary_empty");
	if (isRefusal(narrative)) return flawed("summary_refused", narrative);
	if (narrative.length >= replacedChars) {
		return flawed("summary_not_smaller", `${narrative.length} characters in place of ${replacedChars}`);
	}
	return { narrative };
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

function isFiller(line: string): boolean {
	return line.length <= FILLER_CHARS && FILLER.test(line.trim());
}

function isRefusal(text: string): boolean {
	return text.length <= REFUSAL_CHARS && !HEADING.test(text) && REFUSAL_TEXT.test(text);
}
