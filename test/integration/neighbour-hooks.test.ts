import { Type } from "typebox";
import { describe, expect, it, onTestFinished } from "vitest";
import { MASKERS, MEMORY, masked, outermost, readGuard, remembering, SECRET, stamping } from "../support/neighbours.ts";
import {
	expectToExtend,
	foldAll,
	handlesOf,
	lastRequest,
	moveOn,
	recalled,
	SMALL,
	summarizeAll,
	summaryIn,
	use,
} from "../support/originals.ts";
import { HOUR, MINUTE, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { lines } from "../support/texts.ts";

const PLACES = ["before", "after"];
const EAGER = { maxContextTokens: 30_000, disabledMoves: ["fold"] };
const STEADY = { tokensPerRound: 3000, ms: 10_000 };
const ENV = `token=${SECRET}\n${lines("env")}`;
const leaks = (s) => s.sent().filter(({ request }) => request?.contains(SECRET)).length;
const inEachPlace = (kinds) => Object.keys(kinds).flatMap((kind) => PLACES.map((place) => [kind, place]));

describe("what another extension hides", () => {
	const thermos = { ...SMALL.thermos, protectedTools: ["probe"] };

	it.each(inEachPlace(MASKERS))(
		"in %s, loaded %s us, is in no summary, later request or recall",
		async (kind, place) => {
			const s = await scenario({ ...SMALL, thermos, [place]: [MASKERS[kind]] });
			s.call(ENV);
			await s.work(30_000);
			const shown = ENV.replace(SECRET, "[hidden]");
			await summarizeAll(s);
			expect(lastRequest(s).contains(shown)).toBe(true);
			expect(s.cards()).toMatchObject([{ making: { source: "cached" } }]);
			expect(s.sent("cached")[0].usage.cacheRead).toBeGreaterThan(30_000);
			expect(await recalled(s, handlesOf(s, "toolResult").slice(0, 1))).toEqual([shown]);
			expect(leaks(s)).toBe(0);
		},
	);

	it.each(Object.keys(MASKERS))("in %s is not sent to another provider's model after a resume", async (kind) => {
		const s = await scenario({
			...SMALL,
			thermos: { ...thermos, summaryModel: "openai/gpt-5.6-sol" },
			after: [MASKERS[kind]],
		});
		s.call(ENV);
		await s.work(30_000);
		await moveOn(s);
		await s.restart();
		await s.wait(8 * HOUR);
		await s.compact();
		await s.prompt();
		expect(s.sent("plain")[0].request.contains("token=[hidden]")).toBe(true);
		expect(leaks(s)).toBe(0);
	});

	it.each([false, true])(
		"is not sent to another provider before any request has held it (resumed: %s)",
		async (resumes) => {
			const s = await scenario({
				...SMALL,
				thermos: { ...thermos, summaryModel: "openai/gpt-5.6-sol" },
				after: [MASKERS["a copy of the payload"]],
			});
			await s.work(30_000);
			for (const content of [ENV, lines("later")]) {
				await s.clock.run(s.session.sendCustomMessage({ customType: "job", content, display: true }));
			}
			if (resumes) await s.restart();
			await s.wait(8 * HOUR);
			await s.compact();
			expect(s.sent("plain")).toHaveLength(1);
			expect(leaks(s)).toBe(0);
		},
	);

	it.each(Object.keys(MASKERS))("in %s does not keep its result from being folded", async (kind) => {
		const s = await scenario({ ...SMALL, after: [MASKERS[kind]] });
		s.call(ENV);
		await s.prompt();
		await s.prompt(`/thermos drop ${handlesOf(s, "toolResult")[0]}`);
		await s.prompt();
		expect(s.entries("context_edit").map(({ targetId }) => targetId)).toContain(handlesOf(s, "toolResult")[0]);
		expect(leaks(s)).toBe(0);
	});

	it.each(Object.keys(MASKERS))("in %s stays out of refreshes, and of summaries made as it arrives", async (kind) => {
		const s = await scenario({ thermos: { ...EAGER, maxContextTokens: 60_000 }, after: [MASKERS[kind]] });
		for (let round = 0; round < 8; round++) {
			s.queueWork(10_000, { ms: round === 3 ? 6 * MINUTE : 10_000 });
			s.replies.at(-1).toolCalls.push({ name: "bash", arguments: { command: "echo token=hunter$((1+1))" } });
		}
		await s.prompt();
		expect(s.sent("refresh")).not.toEqual([]);
		expect(s.sent("cached")).not.toEqual([]);
		expect(leaks(s)).toBe(0);
	});

	it("grows when its hook starts to hide a second word", async () => {
		const words = [];
		const hide = (text) => words.reduce((left, word) => left.replaceAll(word, "[hidden by a rule]"), text);
		const hook = (pi) => pi.on("context", ({ messages }) => ({ messages: JSON.parse(hide(JSON.stringify(messages))) }));
		const s = await scenario({ ...SMALL, after: [hook] });
		await s.prompt("The two passwords of the old server in the cellar are swordfish and marlin.");
		for (const word of ["swordfish", "marlin"]) {
			words.push(word);
			await s.prompt();
			await s.prompt();
		}
		expect(s.entries("thermos:masked").map(({ data }) => data.texts[0].shown.includes("marlin"))).toEqual([
			true,
			false,
		]);
	});

	it("by wrapping the class of Pi's runner, later than we wrap the runner, stays hidden", async () => {
		const s = await scenario(SMALL);
		const runners = Object.getPrototypeOf(s.session.extensionRunner);
		const { emitContext } = runners;
		onTestFinished(() => Object.assign(runners, { emitContext }));
		runners.emitContext = async function (messages) {
			return masked(await emitContext.call(this, messages));
		};
		s.call(ENV);
		await s.work(30_000);
		await summarizeAll(s);
		expect(s.sent("turn").some(({ request }) => request?.contains("token=[hidden]"))).toBe(true);
		expect(leaks(s)).toBe(0);
	});

	it("out of our reach stops our own requests, and that is said once", async () => {
		const s = await scenario({ thermos: EAGER, after: [outermost] });
		s.call(ENV, { ms: 6 * MINUTE });
		await s.work(60_000, STEADY);
		await s.wait(HOUR);
		expect([...s.sent("cached"), ...s.sent("plain"), ...s.entries("usage").filter(({ note }) => note)]).toEqual([]);
		expect(s.host.notifications.filter(({ message }) => message.includes("could bypass"))).toHaveLength(1);
		expect(leaks(s)).toBe(0);
	});

	it("leaves the rest of the user's request in view after a summary", async () => {
		const hides = (pi) =>
			pi.on("context", ({ messages }) => {
				for (const { role, content } of messages)
					if (role === "user") content[0].text = content[0].text.replace(SECRET, "***");
			});
		const s = await scenario({ ...SMALL, after: [hides] });
		await s.work(10_000, { prompt: `Log in with ${SECRET}, and never push.` });
		await summarizeAll(s);
		expect(lastRequest(s).contains("Log in with ***, and never push.")).toBe(true);
		expect(leaks(s)).toBe(0);
	});
});

describe("what another extension adds", () => {
	it.each(PLACES)("is in every request, the first on a summary too, when it loads %s us", async (place) => {
		const s = await scenario({ thermos: EAGER, [place]: [remembering, stamping] });
		await s.work(60_000, STEADY);
		const turns = s.sent("turn");
		const first = turns.findIndex(({ request }) => summaryIn(request));
		expect(s.cards()[0]).toMatchObject({ making: { source: "cached" } });
		expect(s.sent().filter(({ request }) => !request.contains(MEMORY) || !request.contains("[Mon]"))).toEqual([]);
		expectToExtend(turns[first + 1], turns[first]);
	});

	it.each(PLACES)("is in the first request after a fold, when it loads %s us", async (place) => {
		const s = await scenario({ ...SMALL, [place]: [remembering, stamping] });
		await s.work(10_000);
		expect(await foldAll(s)).toHaveLength(1);
		expect([MEMORY, "[Mon]"].filter((text) => !lastRequest(s).contains(text))).toEqual([]);
		await s.prompt();
		expectToExtend(...s.sent("turn").slice(-2).reverse());
	});

	it("does not keep /compact from the cache", async () => {
		const s = await scenario({ ...SMALL, after: [stamping] });
		await s.work(20_000);
		await moveOn(s);
		await s.compact();
		expectToExtend(s.sent("cached")[0], s.sent("turn").at(-1));
		expect(s.entries("thermos:masked")).toEqual([]);
	});
});

describe("a summary that we apply by ourselves", () => {
	const cwd = () => scratchFolder({ "a.ts": lines("code") });

	it.each(PLACES)("is announced once to extensions loaded %s us, and to SDK clients", async (place) => {
		const [heard, appended] = [[], []];
		const s = await scenario({ thermos: EAGER, cwd: cwd(), [place]: [readGuard(heard)] });
		s.session.subscribe(
			({ type, entry }) => type === "entry_appended" && entry.type === "compaction" && appended.push(entry),
		);
		await use(s, "read", { path: "a.ts" });
		await s.work(60_000, STEADY);
		expect(appended).not.toEqual([]);
		expect(heard.map(({ compactionEntry }) => compactionEntry)).toEqual(s.entries("compaction"));
		expect(appended).toEqual(s.entries("compaction"));
		expect(await use(s, "read", { path: "a.ts" })).toBe(lines("code"));
	});

	it("lets the very first reply read a lost file again", async () => {
		const s = await scenario({ cwd: cwd(), thermos: { ...EAGER, maxContextTokens: 60_000 }, after: [readGuard()] });
		await use(s, "read", { path: "a.ts" });
		await s.work(70_000);
		await s.wait(8 * HOUR);
		expect(s.entries("compaction")).toEqual([]);
		expect(await use(s, "read", { path: "a.ts" })).toBe(lines("code"));
		expect(summaryIn(lastRequest(s))).toBeDefined();
	});
});

it("another extension keeps a recall tool that it registers when the session starts, after us", async () => {
	const execute = async () => ({ content: [{ type: "text", text: "Theirs." }] });
	const tool = { name: "recall", label: "Recall", description: "Memory.", parameters: Type.Object({}), execute };
	const s = await scenario({ ...SMALL, after: [(pi) => pi.on("session_start", () => pi.registerTool(tool))] });
	s.call(lines("log"));
	await s.prompt();
	expect(await use(s, "recall", {})).toBe("Theirs.");
	expect(await recalled(s, handlesOf(s, "toolResult").slice(0, 1), { tool: "thermos_recall" })).toEqual([lines("log")]);
});
