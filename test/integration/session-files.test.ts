import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { readPageData } from "../../src/inspector/index.ts";
import { readSource } from "../../src/replay/sources.ts";
import { jsonLines } from "../replay/fixtures.ts";
import { ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";

const NAME = "mes séances/l'été 1.jsonl";

/** The file as an older Pi wrote it: no entries of ours, and in format 1 no ids. */
const inFormat = (version) => (text) => {
	const [header, ...entries] = text
		.trimEnd()
		.split("\n")
		.map((line) => JSON.parse(line));
	const messages = entries.filter(({ message }) => message && message.role !== "system");
	const linked = messages.map(({ id, parentId, ...entry }, index) =>
		version === 1 ? entry : { ...entry, id, parentId: messages[index - 1]?.id ?? null },
	);
	return jsonLines([{ ...header, version: version === 1 ? undefined : version }, ...linked]);
};

/** Goes on in a changed copy of the session file, as it is at this moment. */
async function reopenCopy(s, change) {
	const sessionFile = join(s.agentDir, NAME);
	mkdirSync(dirname(sessionFile));
	writeFileSync(sessionFile, change(readFileSync(s.session.sessionFile, "utf8")));
	await s.restart({ sessionFile });
	return sessionFile;
}

describe("a session file", () => {
	it.each([
		["CRLF", (text) => text.replaceAll("\n", "\r\n")],
		["blank lines", (text) => `\n${text.replaceAll("\n", "\n \n")}`],
		["a torn last line", (text) => `${text}{"type":"custom","customType":"thermos:he`],
		["format 1", inFormat(1)],
		["format 2", inFormat(2)],
		["our entries in a newer version", (text) => text.replaceAll('"version":1}', '"version":2}')],
	])("with %s can be carried on, compacted, recalled from, replayed and inspected", async (_, change) => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		const [output] = await s.work(30_000, { tokensPerRound: 5000 });
		await s.wait(5000);
		const file = await reopenCopy(s, change);
		await s.prompt();
		await s.compact();
		const { id } = s.entries("message").find(({ message }) => message.role === "toolResult");
		s.replies.push({ toolCalls: [{ name: "recall", arguments: { handle: id } }] });
		await s.prompt();

		expect(s.cards()).toMatchObject([{ outcome: "summary", making: { source: "cached" } }]);
		expect(
			s
				.sent("turn")
				.at(-1)
				.request.items.findLast(({ kind }) => kind === "tool_result").text,
		).toContain(output);
		expect(s.sim.ledger.filter(({ refused }) => refused)).toEqual([]);
		expect(s.host.notifications).toEqual([]);

		const turns = s.sent("turn").length;
		expect(readSource(file).session.responses).toBe(turns);
		expect(readPageData(file, "no log").records.filter(({ kind }) => kind === "reply")).toHaveLength(turns);
	});

	it("with a byte-order mark is refused by Pi itself, which names the file", async () => {
		const s = await scenario({ plain: true });
		await s.prompt();
		await expect(reopenCopy(s, (text) => `\uFEFF${text}`)).rejects.toThrow(/not a valid .*l'été 1\.jsonl/);
	});

	it("that ends on a reply, as a killed Pi leaves it, keeps its warm cache", async () => {
		const s = await scenario();
		await s.work(60_000);
		const { promptTokens } = s.sent("turn").at(-1);
		await reopenCopy(s, (text) => text);
		await s.prompt();
		expect(s.sent("turn").at(-1).usage.cacheRead).toBe(promptTokens);
	});
});
