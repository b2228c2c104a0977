/** A session file is written only while its user is there, and one session never reaches into another. */
import { readFileSync } from "node:fs";
import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";
import { describe, expect, it } from "vitest";
import { totalCost } from "../support/providers.ts";
import { HOUR, MINUTE, NARRATIVE, scenario } from "../support/scenario.ts";
import { beforeBreak, holding } from "../support/situations.ts";

const fileOf = (s) => readFileSync(s.session.sessionFile, "utf8");
const booked = (s) => s.entries("usage").reduce((sum, { usage }) => sum + usage.cost.total, 0);

describe("a break", () => {
	it.each([
		["refreshes", { settings: {}, thermos: { cacheRetention: "short" } }, "refresh"],
		["a summary", {}, "cached"],
	])(
		"with %s adds nothing to the file, nor does the exit, and the next run books it once",
		async (_, options, author) => {
			const s = await beforeBreak(options);
			const before = fileOf(s);
			await s.wait(HOUR);
			await s.restart();
			await s.restart();
			expect(s.sent(author)).not.toEqual([]);
			expect(fileOf(s)).toBe(before);

			const spent = totalCost([...s.sent("refresh"), ...s.sent("cached")]);
			await s.prompt();
			await s.restart();
			await s.prompt();
			expect(booked(s)).toBeCloseTo(spent, 6);
			expect(s.parked("usage")).toEqual([]);
		},
	);

	it("leaves its summary and its charge to whichever process goes on", async () => {
		const s = await holding();
		await s.wait(HOUR);
		await s.elsewhere(() => s.prompt("Go on here."));
		await s.wait(HOUR);
		await s.restart();
		expect(s.entries("message").at(-2).message.content[0].text).toBe("Go on here.");
		expect([s.summaries().length, s.entries("usage").length, s.sent("cached").length]).toEqual([1, 1, 1]);
	});

	it("in a terminal that was left open does not hide the work of another", async () => {
		const s = await beforeBreak();
		await s.elsewhere(() => s.prompt("Go on here."));
		await s.wait(HOUR);
		await s.restart();
		await s.prompt();
		expect(s.sent("turn").at(-1).request.contains("Go on here.")).toBe(true);
	});

	it("books no charge a second time in the process that made it", async () => {
		const s = await holding();
		await s.elsewhere(() => s.prompt());
		await s.prompt();
		await s.restart();
		expect(s.session.sessionManager.getEntries().filter(({ type }) => type === "usage")).toHaveLength(1);
	});
});

describe("two sessions from one resource loader", () => {
	it("keep their own messages, switches and summaries", async () => {
		const s = await scenario({ logless: true, settings: { compaction: { keepRecentTokens: 100 } } });
		const { resourceLoader, settingsManager, modelRuntime, model } = s.session;
		const shared = { cwd: s.host.cwd, agentDir: s.agentDir, resourceLoader, settingsManager, modelRuntime, model };
		const { session: other } = await s.clock.run(
			createAgentSession({ ...shared, sessionManager: SessionManager.create(s.host.cwd) }),
		);
		await s.clock.run(other.bindExtensions({}));
		await s.clock.run(other.prompt("/thermos off"));
		for (let turn = 0; turn < 3; turn++) {
			await s.work(4000, { prompt: "The first session's task.", tokensPerRound: 4000 });
			await s.clock.run(other.prompt("The second session's task."));
		}
		await s.compact();
		await s.prompt();
		other.dispose();

		const requests = [...s.sent("cached"), s.sent("turn").at(-1)].map(({ request }) => request);
		expect(requests.map((request) => ["first", "second"].map((name) => request.contains(`${name} session's`)))).toEqual(
			[
				[true, false],
				[true, false],
			],
		);
		expect(other.messages.some(({ summary }) => summary?.includes(NARRATIVE))).toBe(false);
	});
});

it("dispose() ends a request of ours, which is charged, and nothing follows", async () => {
	const s = await beforeBreak();
	await s.wait(4.6 * MINUTE);
	const before = fileOf(s);
	s.session.dispose();
	await s.wait(HOUR);
	expect(s.sent("cached")).toMatchObject([{ aborted: true }]);
	expect(s.parked("thermos:charge")).toHaveLength(1);
	expect(fileOf(s)).toBe(before);
	// Pi raises this host's shutdown on a context that is stale by now.
	await s.clock.run(s.host.close());
	s.host.errors.length = 0;
});
