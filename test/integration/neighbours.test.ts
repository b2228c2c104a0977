import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
	handlesOf,
	lastRequest,
	moveOn,
	placeholdersIn,
	recalled,
	refusals,
	SMALL,
	summarizeAll,
	summaryIn,
} from "../support/originals.ts";
import { HOUR, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { lines } from "../support/texts.ts";

const EAGER = { thermos: { maxContextTokens: 30_000 } };
const STEADY = { tokensPerRound: 3000, ms: 10_000 };
const warnings = (s) => s.host.notifications.flatMap(({ type, message }) => (type === "warning" ? message : []));
const command = (name) => (pi) => pi.registerCommand(name, { handler: async () => {} });

/** Pi's settings with a stand-in for this package installed. */
function installed(name, commandName) {
	const folder = scratchFolder({
		[`${name}/package.json`]: { name, pi: { extensions: ["./index.js"] } },
		[`${name}/index.js`]: `export default (pi) => pi.registerCommand("${commandName}", { handler: async () => {} });`,
	});
	return { packages: [join(folder, name)] };
}

describe("beside another context manager", () => {
	it.each([
		["pi-zip", "zip"],
		["pi-cached-compaction", "cached-compaction"],
		["pi-dual-compaction", "dual-compact"],
		["pi-context-prune", "prune"],
	])("%s: pauses, and says once how to remove it", async (name, commandName) => {
		const settings = installed(name, commandName);
		const s = await scenario({ ...EAGER, settings });
		await s.work(60_000);
		await s.wait(3 * HOUR);
		await s.prompt("/thermos on");
		await s.compact();
		expect(warnings(s)).toEqual([
			expect.stringMatching(`paused, because ${name} .*: pi remove ${settings.packages[0]}$`),
		]);
		expect((await s.effects()).filter(({ type }) => type !== "book")).toEqual([{ type: "standAside" }]);
		expect([...s.sent("cached"), ...s.sent("plain")]).toEqual([]);
		expect([...s.entries("context_edit"), ...s.cards()]).toEqual([]);
		expect(s.entries("compaction")).toHaveLength(1);
	});

	it("keeps recall and the guard, and takes over again once the other is removed", async () => {
		const s = await scenario(SMALL);
		s.call(lines("log"));
		await s.prompt();
		const handles = handlesOf(s, "toolResult");
		await s.prompt(`/thermos drop ${handles[0]}`);
		s.session.sessionManager.appendCompaction("The work has begun.", handles[0], 0);
		await s.restart({ settings: { ...SMALL.settings, ...installed("pi-zip", "zip") } });
		expect(await recalled(s, handles)).toEqual([lines("log")]);
		expect(warnings(s)).toHaveLength(1);
		expect(refusals(s)).toEqual([]);

		await s.restart();
		await s.prompt(lines("a long request"));
		expect(await summarizeAll(s)).toContain("<left-out>");
		expect(warnings(s)).toEqual([]);
	});

	it("pauses for one that shows itself only when the session starts", async () => {
		const late = (pi) => pi.on("session_start", () => command("dual-compact")(pi));
		const s = await scenario({ ...EAGER, after: [late] });
		await s.work(60_000, STEADY);
		expect(warnings(s)).toEqual([expect.stringContaining("pi-dual-compaction")]);
		expect(s.sent("cached")).toEqual([]);
	});
});

describe("beside an extension that only writes summaries", () => {
	const writer = (ms) => (pi) => {
		command("my-summary")(pi);
		pi.on("session_before_compact", async ({ preparation: { firstKeptEntryId, tokensBefore } }) => {
			await new Promise((resolve) => setTimeout(resolve, ms));
			return { compaction: { summary: "Their summary.", firstKeptEntryId, tokensBefore } };
		});
	};

	it.each([1, 30_000])("lets its summary stand, also after %i ms, and writes none over it", async (ms) => {
		const s = await scenario({ thermos: { maxContextTokens: 60_000, disabledMoves: ["fold"] }, after: [writer(ms)] });
		await s.work(40_000, { prompt: "Never push." });
		await s.compact();
		await s.prompt();
		expect(summaryIn(lastRequest(s))).toContain("Their summary.");
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "overruled" }]);

		await s.restart();
		await s.work(60_000, STEADY);
		expect([s.sent("cached").length, s.summaries().length]).toEqual([1, 1]);
		expect(warnings(s)).toEqual([]);
	});

	it("answers in its place when loaded after it, since Pi takes the last answer", async () => {
		const s = await scenario({ ...SMALL, before: [writer(1)] });
		await s.work(10_000);
		expect(await summarizeAll(s)).toContain("<left-out>");
		expect(warnings(s)).toEqual([]);
	});
});

describe("another extension's edit", () => {
	const SECRET = `token=hunter2\n${lines("env")}`;
	const REDACTED = `token=[hidden]\n${lines("env")}`;

	/** An extension that stores the drafts that it is given at the end of the next turn. */
	function editor() {
		const drafts = [];
		const extension = (pi) => pi.on("turn_end", ({ entries }) => ({ entries: [...entries, ...drafts.splice(0)] }));
		return {
			extension,
			redact: (targetId) => drafts.push({ type: "context_edit", targetId, replacement: { content: REDACTED } }),
		};
	}

	async function withSecret(place, options = {}) {
		const { extension, redact } = editor();
		const s = await scenario({ ...SMALL, ...options, [place]: [extension] });
		s.call(SECRET);
		s.call(lines("log"));
		await s.work(10_000);
		await moveOn(s);
		redact(handlesOf(s, "toolResult")[0]);
		return s;
	}

	it("stands in its result's placeholder and recall", async () => {
		const s = await withSecret("before");
		await s.prompt(`/thermos drop ${handlesOf(s, "toolResult")[0]}`);
		await s.prompt();
		await s.prompt(`/thermos drop ${handlesOf(s, "toolResult")[0]}`);
		expect(await recalled(s, handlesOf(s, "toolResult").slice(0, 1))).toEqual([REDACTED]);
		expect(placeholdersIn(lastRequest(s))).toEqual([expect.stringContaining("token=[hidden]")]);
		expect(lastRequest(s).contains("hunter2")).toBe(false);
	});

	it("stands in what outlasts a summary, and does not stop cached summaries", async () => {
		const s = await withSecret("before", { thermos: { ...SMALL.thermos, protectedTools: ["probe"] } });
		await s.work(30_000);
		await summarizeAll(s);
		expect([REDACTED, "hunter2"].map((text) => lastRequest(s).contains(text))).toEqual([true, false]);
		expect(s.cards()).toMatchObject([{ making: { source: "cached" } }]);
	});

	it.each(["before", "after"])("stands when it comes in the very turn of our fold, loaded %s us", async (place) => {
		const s = await withSecret(place);
		await s.prompt("/thermos fold");
		await s.prompt();
		await s.prompt();
		expect([REDACTED, "hunter2"].map((text) => lastRequest(s).contains(text))).toEqual([true, false]);
	});

	it("that comes from its context hook is not undone by a placeholder's key lines", async () => {
		const hides = (pi) =>
			pi.on("context", ({ messages }) => ({
				messages: JSON.parse(JSON.stringify(messages).replaceAll("hunter2", "[hidden]")),
			}));
		const s = await scenario({ ...SMALL, before: [hides] });
		s.call(SECRET);
		await s.work(10_000);
		await s.prompt(`/thermos drop ${handlesOf(s, "toolResult")[0]}`);
		await s.prompt();
		expect(placeholdersIn(lastRequest(s))).toEqual([expect.stringContaining("token=[hidden]")]);
		expect(s.sent().filter(({ request }) => request.contains("hunter2")).length).toBe(0);
	});
});
