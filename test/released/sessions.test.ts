/**
 * The files in 3962f8a/ were written by that commit, in Pi 1.10 against the simulator. Never change them.
 * Beside each session is what that commit gave on opening it, through the functions of reopen.ts: the session's cost,
 * the next request, recall's answers, and the request after `/thermos undo --yes` where that differs.
 */
import { describe, expect, it } from "vitest";
import { NARRATIVE, ONLY_WHEN_ASKED } from "../support/scenario.ts";
import { entriesOf, nextRequest, recalled, reopen, reopenHeld, SESSIONS, textOf } from "./reopen.ts";

const recorded = (session) => JSON.parse(textOf(`${session}.generated.json`));

/** Without the summary that stands for none, which is a notice and no part of the conversation. */
const conversation = (items) => items.filter(({ text }) => !text.includes("<summary>") || text.includes("## Goal"));
const spoken = (items) => conversation(items).filter(({ kind }) => kind !== "thinking");
const withoutHeader = (answer) => answer.slice(answer.indexOf("\n") + 1);
const warningsOf = (s) => s.host.notifications.filter(({ type }) => type !== "info");

/** What stays beside a held summary is chosen when it is applied, so by today's code. */
const APPLIED = Object.keys(SESSIONS).filter((session) => session !== "held");

describe("a session of 3962f8a", () => {
	it.each(APPLIED)("gives the same next request: %s", async (session) => {
		const s = await reopen(session);
		expect(warningsOf(s)).toEqual([]);
		// That relay signs thinking over the tools too, and recall's description has changed since.
		const compared = session === "unbound" ? spoken : conversation;
		expect(compared(await nextRequest(s))).toEqual(compared(recorded(session).request));
	});

	it.each(APPLIED)("gives the same request after an undo: %s", async (session) => {
		const { request, afterUndo = request } = recorded(session);
		const s = await reopen(session);
		await s.prompt("/thermos undo --yes");
		// With no notice before it, the thinking from before the summary is valid again.
		expect(spoken(await nextRequest(s))).toEqual(spoken(afterUndo));
	});

	it.each(Object.keys(SESSIONS))("has cost the same, and recalls the same text: %s", async (session) => {
		const { spent, recall } = recorded(session);
		const s = await reopen(session);
		expect((await s.totals()).spent).toBeCloseTo(spent, 6);
		const answers = await recalled(s, Object.keys(recall));
		for (const [handle, answer] of Object.entries(recall)) expect(answers[handle]).toContain(withoutHeader(answer));
	});

	it("has its held summary applied, and not paid for again", async () => {
		const { s, overflow } = await reopenHeld();
		await overflow();
		const texts = s
			.sent()
			.at(-1)
			.request.items.map(({ text }) => text);
		expect(texts).toContainEqual(expect.stringContaining(NARRATIVE));
		expect(texts).toContain(recorded("held").request.at(-2).text);
		expect(s.sent()).toEqual(s.sent("turn"));
	});

	it.each([
		["summary", [0, 2]],
		["supplement", [0]],
	])("keeps its pins through the next summary: %s", async (session, pinned) => {
		const results = entriesOf(session).filter(({ message }) => message?.role === "toolResult");
		const disabledMoves = [...ONLY_WHEN_ASKED.disabledMoves, "workingSet"];
		const s = await reopen(session, { thermos: { disabledMoves } });
		await s.work(1000, { tokensPerRound: 250 });
		await s.compact();
		await s.prompt();
		const { request } = s.sent("turn").at(-1);
		expect(pinned.filter((index) => !request.contains(results[index].message.content[0].text))).toEqual([]);
	});

	it("stays off if it was switched off", async () => {
		const s = await reopen("off");
		await s.compact();
		expect(s.entries("compaction")).toMatchObject([{ fromHook: false }]);
	});
});
