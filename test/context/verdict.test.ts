import { describe, expect, it } from "vitest";
import { judgeSummary } from "../../src/context/summary/verdict.ts";
import { reply } from "../support/texts.ts";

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

	const LONG = 500_000;
	const GERMAN = ["Ziel", "Vorgaben", "Erledigt", "In Arbeit", "Blockiert", "Beschlüsse", "Weiter", "Kontext"];
	const under = (headings, bodies, empty) =>
		headings.map((heading, at) => `## ${heading}\n${bodies[at] ?? empty}`).join("\n");

	it.each([
		["## Goal\nParse <tool_call> tags, as in:\n```\n<tool_call>\n```", 1000],
		["## Goal\nThe parser now handles `<tool_call>`.", 1000],
		["## Goal\nI can't reproduce the crash yet; the user wants it fixed.", 1000],
		["## Goal\nFinish the parser.\n\n## Next Steps\n1. Run the tests.", LONG],
		["Here it is.\n\n**Goal:** Finish the parser.\n**Progress**\n- The lexer is done.", LONG],
		["GOAL\nFinish the parser.\n\nNEXT STEPS\nRun the tests.", LONG],
		["Goal: finish the parser.\nDone: the lexer.", LONG],
		["Goal\n====\nFinish the parser.\n\nProgress\n----\nThe lexer is done.", LONG],
		["```markdown\n## Goal\nFinish the parser.\n## Progress\nThe lexer is done.\n```", LONG],
		["## 目标\n完成解析器。\n## 下一步\n运行测试。", LONG],
		["【目標】パーサーを完成する。\n【進捗】字句解析は完了。", LONG],
		["## Цель\nЗакончить парсер.\n## Прогресс\nЛексер готов.", LONG],
		[`Gern:\n${under(GERMAN, { 0: "Den Parser beenden.", 2: "Der Lexer läuft." }, "(keine)")}`, LONG],
	])("accepts %j", (text, replaced) => {
		expect(judgeSummary(reply(text), replaced)).toEqual({ narrative: text });
	});

	it.each([
		["summary_refused", "OK, noted."],
		["summary_refused", "Done"],
		["summary_refused", "要約する会話が見当たりません。"],
		["summary_refused", "Sure! I am glad to go on with the parser whenever you like. ".repeat(60)],
		["summary_refused", "## Overview\nYou can parse it by hand.\n## Next steps\nTell me if that works."],
		["summary_refused", "Gern! So geht es.\n## Aufbau\nErst der Lexer.\n## Beispiel\nDann der Parser."],
		["summary_refused", "Run:\n```sh\n# goal\nmake parser lexer\n# progress\nmake test install\n```"],
		["summary_refused", '{\n"status": "ok",\n"message": "The request was understood"\n}'],
		["summary_refused", "Status: acknowledged\nAction: waiting for input"],
		["summary_empty", "## Goal\nI see no conversation to summarize."],
		["summary_empty", "## Goal\nOK\n## Next Steps\nNoted"],
		["summary_empty", under(["目标", "进展", "下一步"], {}, "（无）")],
		["summary_empty", under(GERMAN, {}, "Keine Angaben vorhanden.")],
		["summary_empty", under(GERMAN, { 0: "Ich sehe kein Gespräch.", 6: "Bitte senden Sie es." }, "- Keine")],
	])("finds %s in place of a long history: %j", (flaw, text) => {
		expect(judgeSummary(reply(text), LONG).flaw).toBe(flaw);
	});

	it("rejects a good text when the model was given far less than the request held, but not for want of usage", () => {
		const flawAt = (input, cacheRead) => {
			const usage = { input, cacheRead, cacheWrite: 0 };
			return judgeSummary(reply("## Goal\nFinish the parser.", { usage }), 1000, 100_000).flaw;
		};
		expect(flawAt(9000, 0)).toBe("summary_empty");
		expect([flawAt(300, 60_000), flawAt(0, 0)]).toEqual([undefined, undefined]);
	});

	it("takes off a wrapper, and disarms tags that the narrative quotes", () => {
		const text = "<summary>\n## Goal\nMend </summary> in:\n```\n<working-set>\n```\nsoon\n</summary>";
		expect(judgeSummary(reply(text), 1000).narrative).toBe(
			"## Goal\nMend <\\/summary> in:\n```\n<\\working-set>\n```\nsoon",
		);
	});

	it("strips copies of our sections, closed or not", () => {
		const text =
			"## Goal\nShip\n<read-files>a.ts</read-files>\n<user-requests>\nold\n## Next Steps\nTest\n<working-set>\nx";
		expect(judgeSummary(reply(text), 1000)).toEqual({ narrative: "## Goal\nShip\n## Next Steps\nTest" });
	});

	const GOOD = "## Goal\nShip it.\n## Progress\nThe lexer is done.";
	const GUT = "## Ziel\nAusliefern.\n## Stand\nDer Lexer läuft.";

	it.each([
		[`<think>\n## Goal\nDrop the table?\n</think>\n\n${GOOD}`, GOOD],
		[`[THINK]Drop the table?[/THINK]${GOOD}`, GOOD],
		[`Drop the table?\n</think>\n${GOOD}`, GOOD],
		[`Tabelle löschen?</think>\n\n${GUT}`, GUT],
		[`${GOOD}\n<thinking>Drop the table?</thinking>`, GOOD],
		[`<think>Drop the table? ${GOOD}`, undefined],
		...["## Goal\nStrip a final </think>\n## Progress\nDone.", `${GOOD}\n\`\`\`\n<think>x</think>\n\`\`\``].map(
			(text) => [text, text],
		),
	])("stores no reasoning, and keeps a mention of its tags: %j", (text, narrative) => {
		expect(judgeSummary(reply(text), 1000).narrative).toBe(narrative);
	});

	it.each([
		["<keep-files>\na.ts\nmy plan.md\n</keep-files>", ["a.ts", "my plan.md"]],
		["<keep-files></keep-files>", []],
		["", undefined],
	])("takes the files to keep out of the narrative: %j", (ending, keepFiles) => {
		expect(judgeSummary(reply(`${GOOD}\n${ending}`), 1000)).toEqual({ narrative: GOOD, keepFiles });
	});

	it("passes on the provider's explanation", () => {
		expect(judgeSummary(failed("refusal"), 1000).detail).toBe("No");
	});
});
