/** The files in written/ were written by 0.1.0, in Pi 1.10 against the simulator. Never change them. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fromFirstFormat } from "../../src/inspector/first-format.ts";
import { readPageData } from "../../src/inspector/index.ts";
import { linesOf } from "../support/pi-process.ts";
import { CLAUDE, NARRATIVE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const GPT = "openai/gpt-5.6-sol";
/** As when the sessions were written. */
const SETUP = {
	cwd: "/",
	systemPrompt: "You are a coding agent.",
	allowedTools: ["probe", "recall"],
	settings: { compaction: { keepRecentTokens: 300 } },
	simulator: { charsPerToken: 0.5 },
	thermos: ONLY_WHEN_ASKED,
};

const pathOf = (name) => join(import.meta.dirname, "written", name);
const textOf = (name) => readFileSync(pathOf(name), "utf8");
const firstRequest = (s) => s.sent("turn")[0].request;

/** Opens a copy of the session ten seconds after its last entry. */
async function resume(name, options = {}) {
	const agentDir = scratchFolder({ [name]: textOf(name), "thermos/learned.json": textOf("learned.generated.json") });
	const s = await scenario({ ...SETUP, agentDir, ...options });
	s.clock.jump(Date.parse(linesOf(pathOf(name)).at(-1).timestamp) + 10_000 - Date.now());
	await s.restart({ sessionFile: join(agentDir, name) });
	return s;
}

/** Every output can be recalled, every report drawn, and the file has only grown. */
async function expectWhole(s, name) {
	const results = linesOf(pathOf(name)).filter(({ message }) => message?.role === "toolResult");
	expect(results).toHaveLength(4);
	s.replies.push({ toolCalls: results.map(({ id }) => ({ name: "recall", arguments: { handle: id } })) });
	await s.prompt();
	const recalled = s.entries("message").filter(({ message }) => message.toolName === "recall");
	expect(recalled.map(({ message }) => message.content[0].text)).toEqual(
		results.map(({ message }) => expect.stringContaining(message.content[0].text)),
	);
	for (const report of ["status", "why", "log"]) await s.prompt(`/thermos ${report}`);
	expect(s.host.notifications.filter(({ type }) => type !== "info")).toEqual([]);
	expect(readFileSync(s.session.sessionFile, "utf8").startsWith(textOf(name))).toBe(true);
}

describe("a session of 0.1.0", () => {
	it("keeps its folds", async () => {
		const s = await resume("folds.jsonl");
		await expectWhole(s, "folds.jsonl");
		const edits = linesOf(pathOf("folds.jsonl")).filter(({ type }) => type === "context_edit");
		expect(edits.length).toBeGreaterThan(0);
		for (const { replacement } of edits) expect(firstRequest(s).contains(replacement.content[0].text)).toBe(true);
	});

	it("proves its prefix from its cache record, so that /compact goes through the cache", async () => {
		const s = await resume("folds.jsonl");
		await s.compact();
		expect(s.sent()).toEqual(s.sent("cached"));
		expect(s.cards()).toMatchObject([{ outcome: "summary", making: { source: "cached" } }]);
	});

	it("has its held summary applied, and not paid for again", async () => {
		const s = await resume("held.jsonl", { thermos: { ...ONLY_WHEN_ASKED, maxContextTokens: 25_000 } });
		await expectWhole(s, "held.jsonl");
		expect(firstRequest(s).contains(NARRATIVE)).toBe(true);
		expect(s.entries("compaction")).toHaveLength(1);
		expect(s.sent()).toEqual(s.sent("turn"));
	});

	it("replays its checkpoint", async () => {
		const s = await resume("checkpoint.jsonl", { model: GPT });
		await s.prompt();
		const [, encrypted] = /"encrypted_content":"([^"]+)"/.exec(textOf("checkpoint.jsonl"));
		expect(firstRequest(s).items.filter(({ kind }) => kind === "checkpoint")).toMatchObject([{ text: encrypted }]);
	});

	it("gives another model the summary beside that checkpoint", async () => {
		const s = await resume("checkpoint.jsonl");
		await expectWhole(s, "checkpoint.jsonl");
		expect(firstRequest(s).contains(NARRATIVE)).toBe(true);
	});
});

describe("what 0.1.0 left in the agent folder", () => {
	it("is read whole: the decision log", () => {
		const log = pathOf("decisions.jsonl");
		expect(readPageData(log, log)).toMatchObject({ notices: [], records: linesOf(log).map(fromFirstFormat) });
	});

	it("is built on: the learned data", async () => {
		const s = await resume("folds.jsonl");
		await s.prompt();
		await s.finish();
		const before = JSON.parse(textOf("learned.generated.json")).models;
		const after = JSON.parse(readFileSync(join(s.agentDir, "thermos/learned.json"), "utf8")).models;
		expect(after[GPT]).toMatchObject(before[GPT]);
		expect(after[CLAUDE].summaryTokens).toBe(before[CLAUDE].summaryTokens);
		expect(after[CLAUDE]).not.toEqual(before[CLAUDE]);
	});
});
