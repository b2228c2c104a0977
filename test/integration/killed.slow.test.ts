import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { assertPathOfModel } from "../../formal/trace.ts";
import { decisionLogIn } from "../../src/files/places.ts";
import { linesOf, READ_ALL, REPORTS, until, workplace } from "../support/pi-process.ts";
import { asksForSummary, HOUR, NARRATIVE } from "../support/scenario.ts";

/** Passed while the reports are read. */
const SMALL = { maxContextTokens: 30_000, disabledMoves: ["fold"] };

const entriesOf = ({ sessionFile }, type) =>
	linesOf(sessionFile).filter((entry) => (entry.customType ?? entry.type) === type);
const messagesOf = (pi, role) => entriesOf(pi, "message").filter(({ message }) => message.role === role);
const isParked = ({ agentDir }) => globSync(join(agentDir, "thermos", "parked", "*", "held.json")).length > 0;
const isFolded = ({ request }) => request.contains("[folded · ");
const isSummarized = ({ request }) => request.contains(NARRATIVE);

async function afterReading(options) {
	const place = await workplace(options);
	const pi = await place.start();
	await pi.ask(READ_ALL);
	return { ...place, pi };
}

async function holding() {
	const runEnded = Promise.withResolvers();
	const place = await afterReading({ thermos: SMALL, summaryStarts: runEnded.promise });
	runEnded.resolve();
	await until(() => isParked(place));
	expect(entriesOf(place.pi, "compaction")).toEqual([]);
	return place;
}

async function aboutToFold() {
	const place = await afterReading();
	await place.pi.client.prompt("/thermos fold");
	return place;
}

/** Kills Pi, opens its session in another, and has the model recall each report. Returns the first new request. */
async function killAndCarryOn({ pi, sim, start, cwd, agentDir }, typed) {
	await pi.kill();
	const before = readFileSync(pi.sessionFile, "utf8");
	const turns = sim.sent("turn").length;
	const handles = messagesOf(pi, "toolResult").map(({ id }) => id);
	const recall = `Recall ${handles[0]} ${handles.at(-1)}`;

	const next = await start("--session", pi.sessionFile);
	await next.ask(recall);
	await next.client.stop();

	const texts = (role) => messagesOf(next, role).map(({ message }) => message.content[0].text);
	const originals = [REPORTS[0], REPORTS.at(-1)].map((name) => readFileSync(join(cwd, name), "utf8"));
	expect(texts("toolResult").slice(-2)).toEqual(originals.map((text) => expect.stringContaining(text)));
	expect(texts("user")).toEqual([READ_ALL, ...typed, recall]);
	expect(texts("assistant").at(-1)).toBe("Done.");
	expect(readFileSync(pi.sessionFile, "utf8").startsWith(before)).toBe(true);
	expect(sim.ledger.filter(({ refused }) => refused)).toEqual([]);
	expect(next.events.filter((event) => event.type === "extension_error" || event.notifyType === "warning")).toEqual([]);
	assertPathOfModel(linesOf(decisionLogIn(agentDir)), { killed: 1 });

	const first = sim.sent("turn")[turns];
	for (const text of typed) expect(first.request.contains(text)).toBe(true);
	return first;
}

describe("a Pi process that is killed", () => {
	it("while warm leaves a session that still reads the cache", async () => {
		const place = await afterReading();
		const { promptTokens } = place.sim.ledger.at(-1);
		expect((await killAndCarryOn(place, [])).usage.cacheRead).toBe(promptTokens);
	});

	it("while a summary is being written leaves no trace of it", async () => {
		const place = await afterReading({ thermos: SMALL, summaryMs: HOUR });
		await until(() => place.sim.sent("cached").length > 0);
		await killAndCarryOn(place, []);
		expect([entriesOf(place.pi, "compaction"), isParked(place)]).toEqual([[], false]);
	});

	it("while a summary is held leaves it for the next request", async () => {
		expect(isSummarized(await killAndCarryOn(await holding(), []))).toBe(true);
	});

	describe.each([
		["a summary", holding, isSummarized, "compaction"],
		["folds", aboutToFold, isFolded, "context_edit"],
	])("in a turn on %s", (_, prepare, isShrunk, entryType) => {
		async function expectNothingLost(place, typed) {
			expect(isShrunk(place.sim.sent("turn").at(-1))).toBe(true);
			expect(entriesOf(place.pi, entryType)).not.toEqual([]);
			expect(isShrunk(await killAndCarryOn(place, [typed]))).toBe(true);
			expect(place.sim.sent("cached").length).toBeLessThanOrEqual(1);
		}

		it("before the reply loses nothing", async () => {
			const place = await prepare();
			place.sim.inject("hang", { when: (request) => !asksForSummary(request) });
			await place.pi.client.prompt("Mind the error codes.");
			await until(() => place.sim.ledger.at(-1).fault === "hang");
			await expectNothingLost(place, "Mind the error codes.");
		});

		it("while a tool runs loses nothing", async () => {
			const place = await prepare();
			await place.pi.client.prompt("Watch everything");
			await until(() => place.pi.events.some(({ type, args }) => type === "tool_execution_start" && args.command));
			await expectNothingLost(place, "Watch everything");
		});
	});
});
