import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { quotesIn } from "../../src/replay/needs.ts";
import { PLAIN_PI, thermosPolicy } from "../../src/replay/policies.ts";
import { replay } from "../../src/replay/replay.ts";
import { scriptOf } from "../../src/replay/session.ts";
import { readSource } from "../../src/replay/sources.ts";
import { jsonLines, scratchFolder } from "./fixtures.ts";

const LINE = 'export const limit = readLimit("options");';
const text = (value) => [{ type: "text", text: value }];
const user = (content) => ({ role: "user", content });
const reply = (content) => ({
	role: "assistant",
	provider: "anthropic",
	model: "claude-opus-5-5",
	content,
	usage: { input: 3000, output: 20 },
});
const say = (value) => reply(text(value));
const call = (name, args, result = "Done.") => [
	reply([{ type: "toolCall", id: "c", name, arguments: args }]),
	{ role: "toolResult", toolCallId: "c", content: text(result) },
];
const edit = (oldText) => call("edit", { path: "a.ts", edits: [{ oldText, newText: "" }] });
/** Enough to make Pi compact at 60k, and to fill the tail that it keeps. */
const MUCH = [1, 2, 3, 4].map((part) => call("read", { path: `${part}.txt` }, "word\n".repeat(10_000)));

function sessionOf(...parts) {
	const entries = parts.flat(2).map((part, index) => ({
		id: `e${index}`,
		parentId: index > 0 ? `e${index - 1}` : null,
		timestamp: index * 1000,
		...(part.role ? { type: "message", message: part } : part),
	}));
	const content = jsonLines([{ type: "session", version: 3, id: "s" }, ...entries]);
	return readSource(join(scratchFolder({ "s.jsonl": content }), "s.jsonl")).session;
}

const run = (session, policy = PLAIN_PI, agentDir = undefined) =>
	replay({ session, policy, model: "claude-opus-5-5", mode: "tui" }, agentDir);
const COMPACTING = { ...PLAIN_PI, threshold: 60_000 };

describe("a quote", () => {
	it.each([
		[`  ${LINE}  `, [LINE]],
		[`12\t${LINE}`, [LINE]],
		[`a.ts:12:  ${LINE}`, [LINE]],
		["see src/components/Button.tsx", ["see src/components/Button.tsx", "src/components/Button.tsx"]],
		["too short to tell", []],
		["-------- 1234567890 -------- abc", []],
	])("of %j", (source, quotes) => {
		expect(quotesIn(source)).toEqual(quotes);
	});
});

describe("a reply's needs", () => {
	const needsOf = (...parts) => scriptOf(sessionOf(user("Go"), ...parts)).steps.at(-1).needs;
	const written = call("write", { path: "a.ts", content: LINE });
	const read = call("read", { path: "a.ts" }, LINE);

	it("come from the latest call or result that held them", () => {
		expect(needsOf(read, written, edit(LINE))).toEqual([{ step: 1, action: 0, part: "arguments", quotes: [LINE] }]);
		expect(needsOf(written, read, say(LINE))).toMatchObject([{ step: 1, part: "result" }]);
	});

	it("leave out what only the user or a reply said", () => {
		expect(needsOf(say(LINE), user(LINE), say(LINE))).toEqual([]);
	});

	it("leave out what the recorded model had lost to a compaction", () => {
		const compaction = (firstKeptEntryId) => ({ type: "compaction", summary: "", firstKeptEntryId });
		expect(needsOf(read, say("Yes"), compaction("e3"), say(LINE))).toEqual([]);
		expect(needsOf(read, say("Yes"), compaction("e1"), say(LINE))).toHaveLength(1);
	});
});

describe("a replay with the session's own text", () => {
	it("fetches again what the model wrote itself, and counts the edit as blind", async () => {
		const session = sessionOf(
			user("Go"),
			call("write", { path: "a.ts", content: LINE }),
			MUCH,
			edit(LINE),
			edit(LINE),
			say("Done"),
		);
		expect(await run(session)).toMatchObject({ uses: 2, usesInView: 2, fetches: 0, edits: 2, blindEdits: 0 });
		const compacted = await run(session, COMPACTING, scratchFolder());
		expect(compacted).toMatchObject({
			responses: 8,
			compactions: 1,
			usesInView: 1,
			fetches: 1,
			edits: 2,
			blindEdits: 1,
		});
		expect(readFileSync(compacted.sessionFile, "utf8")).toContain('"name":"read","arguments":{"path":"a.ts"}');
	});

	it("fetches at most three sources in one round trip", async () => {
		const lines = [1, 2, 3, 4, 5].map((number) => `${LINE} // ${number}`);
		const sources = lines.map((line) => call("lookup", {}, line));
		const outcome = await run(sessionOf(user("Go"), sources, MUCH, say(lines.join("\n"))), COMPACTING, scratchFolder());
		expect(outcome).toMatchObject({ uses: 5, usesInView: 0, fetches: 1, blindEdits: 0 });
		expect(readFileSync(outcome.sessionFile, "utf8").match(/"toolName":"lookup"/g)).toHaveLength(5 + 3);
	});

	it("carries out no recorded call or command", async () => {
		const file = join(scratchFolder(), "made");
		const calls = [call("bash", { command: `touch '${file}'` }), call("write", { path: file, content: "" })];
		const others = [call("recall", { grep: "x" }, "As recorded"), call("my.server/tool", {})];
		const session = sessionOf(user("/thermos off"), calls, others, say("Done"));
		const outcome = await run(session, thermosPolicy("balanced"), scratchFolder());
		expect([outcome.responses, outcome.refused, existsSync(file)]).toEqual([5, 0, false]);
		expect(readFileSync(outcome.sessionFile, "utf8")).toMatch(/"text":"\/thermos off".*"text":"As recorded"/s);
	});

	it("takes no prompt for a request for a summary", async () => {
		const outcome = await run(
			sessionOf(user("## Goal\nA parser"), say("Yes"), user("## Original Request"), say("Yes")),
		);
		expect(outcome).toMatchObject({ responses: 2, summariesWritten: 0, costByKind: { summaries: 0 } });
	});

	it("goes on past empty messages", async () => {
		const session = sessionOf(user(" "), call("bash", {}, ""), reply([]), user([]), say(" "));
		expect(await run(session)).toMatchObject({ responses: 3, refused: 0 });
	});
});
