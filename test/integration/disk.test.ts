/** Permissions do not stop root, so a file where a folder should be stands for a read-only disk. */
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { decisionLogIn, learnedDataIn } from "../../src/files/places.ts";
import { CLAUDE, HOUR, MINUTE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

/** Every write to it fails as on a full disk. Only Linux has it. */
const FULL = "/dev/full";

const warningsOf = (s) => s.host.notifications.filter(({ type }) => type !== "info").map(({ message }) => message);

/** Three prompts and a cached compaction, all of which must go as they do on a sound disk. */
async function workUnharmed(s) {
	await s.work(30_000);
	await s.wait(MINUTE);
	await s.work(10_000);
	await s.compact();
	await s.prompt();
	await s.wait(HOUR);
	expect(s.sent("turn").map(({ status }) => status)).toEqual(Array(7).fill(200));
	expect(s.cards()).toMatchObject([{ outcome: "summary", making: { source: "cached" } }]);
}

const open = (agentDir, options) => scenario({ agentDir, thermos: ONLY_WHEN_ASKED, ...options });

describe("costs one warning and no turn", () => {
	it("a file where our folder should be", async () => {
		const agentDir = scratchFolder({ thermos: "in the way" });
		const s = await open(agentDir, { logless: true });
		await workUnharmed(s);
		expect(warningsOf(s)).toEqual([expect.stringContaining(join(agentDir, "thermos"))]);
	});

	it.runIf(existsSync(FULL))("a full disk under the log", async () => {
		const agentDir = scratchFolder();
		mkdirSync(join(agentDir, "thermos"));
		symlinkSync(FULL, decisionLogIn(agentDir));
		const s = await open(agentDir, { logless: true });
		// The scenario reads the log at the end, and the device has no end.
		onTestFinished(() => s.clock.run(s.host.close()).finally(() => rmSync(decisionLogIn(agentDir), { force: true })));
		await workUnharmed(s);
		expect(warningsOf(s)).toEqual([expect.stringContaining("no space left on device")]);
	});

	it("a folder where the learned data should be", async () => {
		const s = await open(scratchFolder({ "thermos/learned.json/in the way": "" }));
		await workUnharmed(s);
		expect(warningsOf(s)).toEqual([expect.stringContaining("learned.json")]);
	});

	it.each([
		["cut short", '{"version":1,"models":{"anthro'],
		["empty", ""],
		["zeroed", "\0".repeat(4096)],
		["out of range", { version: 1, models: { [CLAUDE]: { tokensPerChar: -1 } } }],
	])("learned data that is %s, which is then replaced", async (_, content) => {
		const s = await open(scratchFolder({ "thermos/learned.json": content }));
		await workUnharmed(s);
		expect(warningsOf(s)).toEqual([expect.stringContaining("learned.json is damaged")]);
		await s.restart();
		expect(warningsOf(s)).toEqual([]);
	});

	it("learned data of a newer version, which is left alone", async () => {
		const newer = '{"version":2,"figures":[]}';
		const s = await open(scratchFolder({ "thermos/learned.json": newer }));
		await workUnharmed(s);
		expect(warningsOf(s)).toEqual([expect.stringContaining("from a newer pi-thermos")]);
		await s.restart();
		expect(readFileSync(learnedDataIn(s.agentDir), "utf8")).toBe(newer);
	});

	it("a file that gets in the way of the recall files after a fold", async () => {
		const s = await open(scratchFolder(), { allowedTools: ["probe", "read"], expectErrors: true });
		await s.work(40_000);
		await s.prompt("/thermos fold");
		await s.prompt();
		const [path] = /\S*pi-thermos\/recall\/\S+\.txt/.exec(s.entries("context_edit")[0].replacement.content[0].text);
		writeFileSync(join(s.agentDir, "cache"), "in the way");
		const read = { toolCalls: [{ name: "read", arguments: { path } }] };
		s.replies.push(read, read);
		await s.prompt();
		expect(s.entries("message").at(-1).message.stopReason).toBe("stop");
		expect(warningsOf(s)).toEqual([expect.stringContaining("not a directory")]);
	});
});

describe.runIf(existsSync(FULL))("a disk that is full under the session file while the user is away", () => {
	it("costs nothing, since nothing is written to it then", async () => {
		const s = await open(scratchFolder());
		const [output] = await s.work(20_000);
		const { sessionFile } = s.session;
		renameSync(sessionFile, `${sessionFile}.aside`);
		symlinkSync(FULL, sessionFile);
		await s.wait(MINUTE);
		renameSync(`${sessionFile}.aside`, sessionFile);
		expect(warningsOf(s)).toEqual([]);

		await s.prompt();
		await s.restart();
		await s.prompt();
		expect(s.sent("turn").at(-1).request.contains(output)).toBe(true);
	});
});
