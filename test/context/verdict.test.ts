import { describe, expect, it } from "vitest";
import { judgeSummary } from "../../src/context/verdict.ts";
import { reply } from "./session.ts";

const failed = (rawStopReason) => reply("", { stopReason: "error", rawStopReason, errorMessage: "No" });

describe("judgeSummary", () => {
	it.each([
		["provider_error", failed(undefined)],
		["provider_error", reply("## Goal\nHalf", { stopReason: "aborted" })],
		["summary_refused", failed("refusal")],
		["summary_refused", failed("incomplete.content_filter")],
		["summary_refused", failed("PROHIBITED_CONTENT")],
		["summary_refused", failed("guardrail_intervened")],
		["summary_refused", reply("I'm sorry, but I can't help with that.")],
		["summary_refused", reply("I’m sorry, I cannot assist with that request.")],
		["summary_refused", reply("I am unable to summarize this.")],
		["summary_cut_off", reply("## Goal\nShip the", { stopReason: "length" })],
		["summary_empty", reply(" \n")],
		["summary_empty", reply([{ type: "thinking", thinking: "## Goal\nShip it" }])],
		["summary_empty", reply("<read-files>\na.ts\n</read-files>\n\n<modified-files>\nb.ts\n</modified-files>")],
		["summary_empty", reply("Read files:\n- src/a.ts\n\n**Modified files:**\n- `b.ts`")],
		["summary_empty", reply("## Goal\n(none)\n## Progress\n- (none)")],
		[
			"summary_tool_call",
			reply([{ type: "toolCall", id: "1", name: "bash", arguments: {} }], { stopReason: "toolUse" }),
		],
		["summary_tool_call", reply('Let me check. <tool_call>{"name":"bash"}</tool_call>')],
		["summary_tool_call", reply('## Goal\nShip it\n<invoke name="bash">')],
		["summary_tool_call", reply("<｜DSML｜function_calls>")],
		["summary_tool_call", reply('{"name": "bash", "arguments": {}}')],
		["summary_not_smaller", reply("word ".repeat(300))],
	])("finds %s (%#)", (flaw, message) => {
		expect(judgeSummary(message, 1000).flaw).toBe(flaw);
	});

	it.each([
		"Fixed the parser.",
		"Done",
		"I can't reproduce the crash yet; the user wants it fixed.",
		"## Goal\nParse <tool_call> tags, as in:\n```\n<tool_call>\n```",
		"The parser now handles `<tool_call>`.",
	])("accepts %j", (text) => {
		expect(judgeSummary(reply(text), 1000)).toEqual({ narrative: text });
	});

	it("strips copies of our sections, closed or not", () => {
		const text =
			"## Goal\nShip\n<read-files>a.ts</read-files>\n<user-requests>\nold\n## Next Steps\nTest\n<working-set>\nx";
		expect(judgeSummary(reply(text), 1000)).toEqual({ narrative: "## Goal\nShip\n## Next Steps\nTest" });
	});

	it("passes on the provider's explanation", () => {
		expect(judgeSummary(failed("refusal"), 1000).detail).toBe("No");
	});
});
