/** A summary holds when its edits are cut off, when a request fails, and when Pi compacts after it. */
import { estimateTokens } from "@earendil-works/pi-coding-agent";
import { describe, expect, it } from "vitest";
import { lastRequest, project, readOn, refusals, run, summarizeAll } from "../support/originals.ts";
import { HOUR, MINUTE, NARRATIVE, scenario } from "../support/scenario.ts";
import { lines } from "../support/texts.ts";

const size = (s) => s.sent("turn").at(-1).promptTokens;

/** Its weight is talk, which no fold can take out. */
async function talked(options) {
	const s = await scenario(options);
	for (const prompt of ["First task.", "Second task."]) {
		for (let n = 0; n < 10; n++) s.call("ok", { text: s.filler.prose(10_000) });
		await s.prompt(prompt);
	}
	return { s, full: size(s) };
}

describe("a summary without its edits still shortens the context", () => {
	it.each([false, true])("after a jump to it, with a restart: %s", async (restarts) => {
		const { s, full } = await talked();
		await s.compact();
		await s.clock.run(s.session.navigateTree(s.entries("compaction").at(-1).id));
		await s.prompt();
		if (restarts) await s.restart();
		await s.prompt();
		expect(size(s)).toBeLessThan(full / 2);
		expect(lastRequest(s).contains("First task.")).toBe(true);
		await s.prompt("/thermos undo --yes");
		await s.prompt();
		expect(size(s)).toBeGreaterThan(full);
	});

	it("when another extension starts a run as it lands", async () => {
		const goOn = (pi) =>
			pi.on("session_compact", async () => {
				pi.sendMessage({ customType: "resume", content: "Carry on.", display: true }, { triggerTurn: true });
				await new Promise((resolve) => setTimeout(resolve, 50));
			});
		const { s, full } = await talked({ before: [goOn] });
		await s.compact();
		await s.wait(MINUTE);
		await s.prompt();
		expect(size(s)).toBeLessThan(full / 2);
	});

	it("when we are switched off while another extension is asked", async () => {
		const slow = (pi) => pi.on("session_before_compact", () => new Promise((resolve) => setTimeout(resolve, MINUTE)));
		const { s, full } = await talked({ after: [slow] });
		const compacting = s.session.compact();
		await s.wait(MINUTE);
		await s.prompt("/thermos off");
		await s.clock.run(compacting);
		await s.prompt();
		expect(size(s)).toBeLessThan(full / 2);
	});
});

describe("a 400 that has nothing to do with us", () => {
	async function failOnePrompt(s) {
		let isDown = true;
		s.sim.inject(400, { times: Infinity, when: () => isDown });
		await s.prompt();
		isDown = false;
		await s.prompt();
	}

	it("leaves a summary in force, and it can still be undone", async () => {
		const { s, full } = await talked();
		await s.compact();
		await failOnePrompt(s);
		expect(size(s)).toBeLessThan(full / 2);
		await s.prompt("/thermos undo --yes");
		await s.prompt();
		expect(size(s)).toBeGreaterThan(full);
	});

	it("leaves out what the user has dropped", async () => {
		const s = await project();
		await s.prompt(`/thermos drop ${await run(s, "bash", { command: "make" }, lines("make"))}`);
		await failOnePrompt(s);
		expect(lastRequest(s).contains("line number 50;")).toBe(false);
	});

	it("undoes nothing while we are off", async () => {
		const { s } = await talked();
		await s.compact();
		await s.prompt("/thermos off");
		await failOnePrompt(s);
		expect(s.entries("thermos:undo")).toEqual([]);
	});
});

describe.each(["on", "off"])("Pi's compaction after one of ours, while we are %s,", (position) => {
	it("leaves a context that Mistral takes", async () => {
		const settings = { compaction: { keepRecentTokens: 20_000 } };
		const s = await project({ model: "mistral/mistral-medium-latest", settings });
		await s.prompt(`Start. ${s.filler.prose(6000)}`);
		await s.prompt(`And more. ${s.filler.prose(3000)}`);
		for (const task of ["one", "two"]) {
			s.queue([["todo", { add: task }, `Added ${task}.`]]);
			await readOn(s, `Task ${task}.`, 12);
		}
		await readOn(s, "The last task.", 12);
		await s.compact();
		await s.prompt(`/thermos ${position}`);
		// So much that Pi's tail starts among the pieces that outlasted our summary.
		const later = s.session.messages.slice(2).filter(({ role }) => role !== "compactionSummary");
		await s.prompt(`Long. ${s.filler.prose(4 * later.reduce((left, one) => left - estimateTokens(one), 21_000))}`);
		await s.wait(8 * HOUR);
		await s.compact();
		await s.prompt();
		expect(refusals(s)).toEqual([]);
	});

	it("is not given what has been blanked in our summary", async () => {
		const s = await project();
		const handle = await run(s, "bash", { command: "env" }, `token hunter2\n${lines("env")}`);
		s.summarize = () => ({ text: `${NARRATIVE}\nThe token is hunter2.` });
		await summarizeAll(s);
		s.summarize = () => ({ text: NARRATIVE });
		s.session.sessionManager.appendContextEdit(handle, { content: "(redacted)" });
		const from = s.sent().length;
		await s.prompt(`/thermos ${position}`);
		await readOn(s, "Next.", 12);
		await s.wait(8 * HOUR);
		await s.compact();
		const holding = (text) =>
			s
				.sent()
				.slice(from)
				.filter(({ request }) => request?.contains(text));
		expect(holding("The token is [withheld]").at(-1).request.toolNames).toEqual([]);
		expect(holding("hunter2")).toEqual([]);
	});

	it("does not pay again for the outputs of ! commands", async () => {
		const s = await scenario();
		await s.prompt("First task.");
		for (let n = 0; n < 12; n++) {
			s.session.recordBashResult(`cat log${n}`, { output: s.filler.prose(30_000), exitCode: 0 });
			await s.prompt();
		}
		await s.work(25_000, { tokensPerRound: 3000 });
		await s.compact();
		await s.prompt(`/thermos ${position}`);
		await s.work(25_000, { tokensPerRound: 3000 });
		await s.restart();
		await s.wait(8 * HOUR);
		await s.compact();
		expect(s.sent("pi").reduce((tokens, { promptTokens }) => tokens + promptTokens, 0)).toSatisfy(
			(tokens) => tokens > 0 && tokens < 30_000,
		);
	});
});
