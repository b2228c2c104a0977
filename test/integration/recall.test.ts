import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
	foldAll,
	handleIn,
	handlesOf,
	lastRequest,
	moveOn,
	placeholdersIn,
	png,
	recalled,
	recallPages,
	refusals,
	SMALL,
	summarizeAll,
	use,
	useAll,
} from "../support/originals.ts";
import { CLAUDE, HOUR, openScenario, scenario } from "../support/scenario.ts";
import { awkwardText, bodyOf, line, lines } from "../support/texts.ts";

const KNOWN_TRAPS = ["a\r\nb\r\n", "é😀\u2028\0", "\ud83d", "x\ude00\ud83d", " \n\t"];
const texts = fc.array(awkwardText, { minLength: 3, maxLength: 6 });

/** Runs `check` on a fresh session for the known traps, and for seeded random texts. */
function forAnyTexts(options, check) {
	const property = fc.asyncProperty(texts, async (some) => {
		const s = await openScenario({ ...SMALL, ...options });
		try {
			await check(s, some);
			expect(refusals(s)).toEqual([]);
		} finally {
			await s.finish();
		}
	});
	return fc.assert(property, { seed: 1, numRuns: 1, examples: [[KNOWN_TRAPS]] });
}

describe.each([CLAUDE, "openai/gpt-5.5"])("on %s, an original comes back identical", (model) => {
	it("after a fold and a restart, in pages that split no character", () =>
		forAnyTexts({ model }, async (s, some) => {
			const outputs = some.map((text, at) => `${text}${at}`.padEnd(3000, `${text}😀`) + text);
			for (const output of outputs) s.call(output);
			await s.prompt();
			const handles = (await foldAll(s)).map(handleIn);
			await s.restart();
			const pages = await recallPages(s, handles, { limit: 1001 });
			expect(pages.map((own) => own.flatMap((page) => [...page]))).toEqual(outputs.map((text) => [...text]));
		}));

	it("after a summary: results, empty ones too, prompts, replies and arguments", () =>
		forAnyTexts({ model }, async (s, some) => {
			// The scripted model takes a prompt with this heading for a request to summarize.
			const said = some.map((text) => `Said: ${text.replaceAll("## Goal", "## Aim")}`);
			s.call("", { text: lines("plan") });
			for (const [at, text] of some.entries()) {
				s.call(text, { text: said[at] });
				s.replies.at(-1).toolCalls[0].arguments.note = text;
				await s.prompt(said[at]);
			}
			const replies = s.entries("message").filter(({ message }) => message.stopReason === "toolUse");
			const calls = replies.slice(1).map(({ id }) => id);
			const handles = [...handlesOf(s, "toolResult"), ...handlesOf(s, "user"), ...calls];
			await summarizeAll(s);

			const texts = (await recalled(s, handles)).map((text) => text.replace(/\n\[\w+\.1\] call to probe .*$/s, ""));
			expect(texts).toEqual(["", ...some, ...said, ...said]);
			const callHandles = calls.map((id) => `${id}.1`);
			const notes = (await recalled(s, callHandles)).map((text) => text.replace(/^part: \S+\nnote:\s/, ""));
			expect(notes).toEqual(some);
		}));
});

describe("recall", () => {
	async function withLog() {
		const s = await scenario(SMALL);
		s.call(lines("log"));
		await s.prompt("Read the log.");
		return { s, handle: handlesOf(s, "toolResult")[0] };
	}

	it("works after our compactions and Pi's, a resume, a fork and a tree jump", async () => {
		const { s, handle } = await withLog();
		const expectLog = async () => expect(await recalled(s, [handle])).toEqual([lines("log")]);
		await summarizeAll(s);
		await expectLog();
		await s.work(10_000);
		await moveOn(s);
		await s.wait(HOUR);
		await s.compact();
		expect(s.cards().map(({ outcome }) => outcome)).toEqual(["summary", "fallback"]);
		await expectLog();

		await s.restart();
		await expectLog();
		const { sessionFile } = s.session;
		await s.clock.run(s.host.runtime.fork(handlesOf(s, "user").at(-1)));
		expect(s.session.sessionFile).not.toBe(sessionFile);
		await expectLog();
		await s.clock.run(s.session.navigateTree(s.entries("compaction")[0].id));
		await expectLog();
	});

	it("does not reach another branch, and says what to do about an unknown handle", async () => {
		const { s, handle } = await withLog();
		await s.clock.run(s.session.navigateTree(handlesOf(s, "user")[0]));
		expect(await use(s, "recall", { handle })).toMatch(new RegExp(`has the handle "${handle}".*search with grep`));
		expect(s.entries("message").at(-2).message).toMatchObject({ toolName: "recall", isError: true });
		expect(await use(s, "recall", { grep: "log has this" })).toMatch(/^\[0 matching lines/);
	});

	it("takes several handles, a range, an offset and a limit, past Pi's own check of them", async () => {
		const { s, handle } = await withLog();
		await summarizeAll(s);
		const answers = await useAll(s, "recall", [
			{ handles: [handlesOf(s, "user")[0], handle] },
			{ handles: JSON.stringify([handle]), range: [7, 8], grep: null },
			{ handle, range: 7, offset: "4", limit: "8" },
			{ handle, grep: "NUMBER 9\\d", range: "98-" },
			{ handle, range: "the middle" },
		]);
		expect(answers[0].text).toMatch(/user message.*\nRead the log\.\s*\[\w+ · probe part-0 · 100 lines/);
		expect(answers[0].text).toContain(lines("log"));
		expect(answers.slice(1, 3).map(bodyOf)).toEqual([`${line("log", 7)}\n${line("log", 8)}\n`, "has this"]);
		expect(answers[3].text.match(/^\d+: .*/gm)).toEqual([`98: ${line("log", 98)}`, `99: ${line("log", 99)}`]);
		expect(answers[4].text).toContain('like "120-240"');
	});

	it("returns the images of prompts and results", async () => {
		const s = await scenario(SMALL);
		const images = [png(1), png(2)];
		s.call([images[1]], { text: lines("plan") });
		await s.clock.run(s.session.prompt("Compare this.", { images: [images[0]] }));
		const sent = () => images.map(({ data }) => JSON.stringify(lastRequest(s).body).split(data).length - 1);
		await foldAll(s);
		expect(sent()).toEqual([1, 0]);
		await use(s, "recall", { handles: [handlesOf(s, "user")[0], handlesOf(s, "toolResult")[0]] });
		expect(sent()).toEqual([2, 1]);
	});

	it("resolves a handle that pi-zip left in the session", async () => {
		const { s, handle } = await withLog();
		const content = "[folded by pi-zip · probe · 10-11 02:31 · 3891 chars, 100 lines · handle k3f9a0x1qz]\n1: log";
		s.session.sessionManager.appendContextEdit(handle, { content });
		await s.restart();
		expect(await recalled(s, ["k3f9a0x1qz"])).toEqual([lines("log")]);
		expect(placeholdersIn(lastRequest(s))).toEqual([content]);
	});
});
