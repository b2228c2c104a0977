import { stripVTControlCharacters } from "node:util";
import { describe, expect, it } from "vitest";
import { LOCAL, LOCAL_MODEL, LOCAL_SPEED, localModels } from "../../src/replay/local.ts";
import { CODEX, GPT, intercept, lastTurn, totalCost } from "../support/providers.ts";
import { asksForSummary, CLAUDE, MINUTE } from "../support/scenario.ts";
import { compacted, expectText, fileOf, GEMINI, on, only, RELAY, task } from "../support/wire.ts";

const ALL_WORK = { cache: "works", summary: "works", refresh: "works", fold: "works", checkpoint: "works" };

const shown = (s) => stripVTControlCharacters(s.host.notifications.at(-1).message).replace(/[\s▎·]+/g, " ");
const isFolded = (request) => request.contains("[folded");
const isReplay = ({ items }) => items.some(({ kind }) => kind === "checkpoint");

/** Runs a check with a model that thinks, and returns each probe's result from the report. */
async function check(s, words = "--yes") {
	s.replies.push(...Array(8).fill({ thinking: "Three, seven and twelve.", text: "It is 151." }));
	await s.prompt(`/thermos check ${words}`);
	s.replies.length = 0;
	return Object.fromEntries(JSON.parse(fileOf(s, "check.json")).findings.map(({ probe, result }) => [probe, result]));
}

describe("/thermos check", () => {
	it.each([
		[CLAUDE, {}],
		[GPT, {}],
		[CODEX, {}],
		["anthropic/claude-haiku-4-5", { refresh: "not offered", checkpoint: "not offered" }],
		["amazon-bedrock/us.anthropic.claude-opus-5-5", { checkpoint: "not offered" }],
		[GEMINI, { checkpoint: "not offered" }],
		["mistral/mistral-medium-latest", { checkpoint: "not offered" }],
	])("passes on %s, well within the price that it named", async (model, exceptions) => {
		const questions = [];
		const confirm = async (_title, message) => questions.push(message) > 0;
		const s = await on(model, { ui: { confirm } });
		expect(await check(s, "")).toEqual({ ...ALL_WORK, ...exceptions });
		const most = Number(/at most \$([\d.]+\d)/.exec(questions[0])[1]);
		const { findings } = JSON.parse(fileOf(s, "check.json"));
		expect(totalCost(findings)).toBeCloseTo(totalCost(s.sent()), 6);
		expect(totalCost(s.sent())).toBeLessThan(most / 2);
	});

	it("sends nothing of the session, and leaves its cache and its savings as they were", async () => {
		const s = await on(CLAUDE);
		const [output] = await task(s, "one", 12_000);
		const turns = s.sent().length;
		await check(s);
		expect(shown(s)).toMatch(/Cached summary: works \$[\d.]+ read [\d,]+ of [\d,]+ tokens from the cache/);
		for (const { request } of s.sent().slice(turns)) {
			expect([request.toolNames, request.contains("Do one."), request.contains(output)]).toEqual([
				["read"],
				false,
				false,
			]);
		}
		await s.prompt();
		expect(lastTurn(s).usage.cacheRead).toBe(s.sent()[turns - 1].promptTokens);
		expect(s.entries("message").filter(({ message }) => JSON.stringify(message).includes("manifest"))).toEqual([]);
		const { spent, baseline } = (await s.log()).findLast((record) => record.spent);
		expect(spent).toBeCloseTo(totalCost(s.sent()), 6);
		expect(spent - baseline).toBeLessThan(0.01);
	});

	it.each([
		["the user declines", { ui: { confirm: async () => false } }, "", "Nothing was sent."],
		["it is off", { thermos: { enabled: false } }, "--yes", "Nothing is spent while pi-thermos is off."],
		["the flag is misspelled", {}, "--yse", 'has no "--yse"'],
	])("sends nothing when %s", async (_, options, words, answer) => {
		const s = await on(CLAUDE, options);
		await s.prompt(`/thermos check ${words}`);
		expect([s.sent(), shown(s)]).toEqual([[], expect.stringContaining(answer)]);
	});

	it("needs its flag without a UI", async () => {
		const s = await on(CLAUDE, { mode: "print" });
		await s.prompt("/thermos check");
		expect(s.sent()).toEqual([]);
		expect(await check(s)).toEqual(ALL_WORK);
	});

	it("waits for a turn and for another check", async () => {
		const s = await on(CLAUDE);
		const running = s.session.prompt("Go on.");
		await s.wait(1000);
		await s.prompt("/thermos check --yes");
		expect(shown(s)).toContain("when that is done");
		await s.clock.run(running);
		const first = s.session.prompt("/thermos check --yes");
		await s.wait(1000);
		await s.prompt("/thermos check --yes");
		expect(shown(s)).toBe("A check is running already.");
		await s.clock.run(first);
	});

	it.each([
		["Pi exits", (s) => s.restart()],
		["it is switched off", (s) => s.prompt("/thermos off")],
	])("sends no more once %s", async (_, end) => {
		const s = await on(CLAUDE);
		const running = s.session.prompt("/thermos check --yes");
		await s.wait(7000);
		await end(s);
		await s.clock.run(running);
		await s.wait(MINUTE);
		expect(s.sent()).toHaveLength(2);
	});

	it("gives way to a prompt on a server that takes one request at a time", async () => {
		const server = { [LOCAL.id]: { ...LOCAL, local: { ...LOCAL_SPEED, slots: "one" } } };
		const s = await on(LOCAL_MODEL, { models: localModels({}), simulator: { models: server } });
		const running = s.session.prompt("/thermos check --yes");
		await s.wait(1000);
		await s.prompt();
		await s.clock.run(running);
		expect(s.sent().map(({ aborted }) => aborted)).toEqual([true, false]);
		expect(shown(s)).toMatch(/Cache write and hit: not tested .* the check was ended/);
	});

	it("stops short of its limit, however much the provider bills", async () => {
		const s = await on(CLAUDE, { simulator: { charsPerToken: 1 } });
		s.sim.inject("cache-miss", { times: Infinity });
		expect(await check(s)).toMatchObject({ checkpoint: "untested" });
		const most = Number(/at most \$([\d.]+\d)/.exec(shown(s))[1]);
		expect(totalCost(s.sent())).toBeLessThan(most);
	});

	it("goes on without a change of ours that the gateway refuses", async () => {
		const s = await on(CLAUDE, { ...RELAY, simulator: { refuses: { fields: ["metadata"], named: false } } });
		expect(await check(s)).toEqual({ ...ALL_WORK, checkpoint: "not offered" });
	});

	it("lets Claude's checkpoints be made once they have passed", async () => {
		const s = await on(CLAUDE);
		await check(s);
		expect(shown(s)).toContain("native checkpoints are on for this model");
		const replays = s.sent().filter(({ request }) => isReplay(request));
		expect(replays.map(({ status, request }) => [status, request.body.thread?.type])).toEqual([
			[400, "create"],
			[200, undefined],
		]);
		expect(JSON.parse(fileOf(s, "learned.json")).models[CLAUDE].check).toMatchObject({ version: 1 });
		await s.restart();
		await task(s, "one");
		await s.compact();
		expect(s.cards()).toMatchObject([{ native: true }]);
	});
});

describe("a check of a server that reports no cached tokens", () => {
	const local = (speed) => {
		const models = { [LOCAL.id]: { ...LOCAL, local: { ...LOCAL_SPEED, slots: "one", ...speed } } };
		return on(LOCAL_MODEL, { models: localModels({}), simulator: { models, hidesCache: true } });
	};
	const onCache = (result) => ({ cache: result, summary: result, refresh: result, fold: "works" });

	it("goes by the wait, and names the flag that would report them", async () => {
		const s = await local();
		expect(await check(s)).toMatchObject(onCache("works"));
		expect(shown(s)).toContain("--enable-prompt-tokens-details");
		s.sim.inject("cache-miss", { times: Infinity });
		expect(await check(s)).toMatchObject(onCache("fails"));
	});

	it.each([
		["is too fast to tell", () => local({ evaluated: 50_000 })],
		["is hosted", () => on("deepseek/deepseek-flash", { simulator: { hidesCache: true } })],
	])("switches nothing off if it %s", async (_, start) => {
		const s = await start();
		expect(await check(s)).toMatchObject(onCache("untested"));
		expect(shown(s)).toContain("nothing is switched off");
	});
});

describe("a check's fold on Gemini", () => {
	const CALL = { thinking: "I need the file.", toolCalls: [{ name: "read", arguments: { path: "tides.txt" } }] };

	async function calling() {
		const s = await on(GEMINI);
		// Two questions come first, and the summary and the refresh take nothing from the script.
		s.replies.push({ text: "It is 151." }, { text: "It is 4." }, CALL);
		return s;
	}

	it("is inside a run, with a user's text after the result", async () => {
		const s = await calling();
		expect(await check(s)).toMatchObject({ fold: "works" });
		const { items } = s.sent().findLast(({ request }) => isFolded(request)).request;
		expect(items.slice(-3).map(({ role }) => role)).toEqual(["assistant", "tool", "user"]);
		expect(shown(s)).toContain(", inside a run");
	});

	it("fails if it is refused only at times", async () => {
		const s = await calling();
		let folds = 0;
		s.sim.inject(400, { when: (request) => isFolded(request) && ++folds === 2 });
		expect(await check(s)).toMatchObject({ fold: "fails" });
	});
});

describe("what fails a check", () => {
	const compacts = async (s) => {
		await task(s, String(s.sent().length));
		await s.compact();
		return s.cards().at(-1);
	};
	const summarizes = async (s) => (await compacts(s)).making?.source === "cached";
	const checkpoints = async (s) => (await compacts(s)).native;
	const refreshes = async (s) => {
		s.queueWork(60_000, { tokensPerRound: 60_000 });
		s.call("The build passed.", { ms: 8 * MINUTE });
		await s.prompt();
		return (await s.effects()).some(({ type }) => type === "refresh");
	};
	const folds = async (s) => {
		await s.work(60_000, { tokensPerRound: 10_000 });
		return s.entries("thermos:folds").length > 0;
	};
	const always = { nativeCheckpoint: "always" };

	it.each([
		["the cache", "cache-miss", { times: 3 }, ["cache", "summary", "refresh"], {}, summarizes],
		["a cached summary", "cache-miss", { times: 2, when: asksForSummary }, ["summary"], {}, summarizes],
		["a refresh", "reject-refresh", {}, ["refresh"], only("refresh"), refreshes],
		["a fold", 400, { when: isFolded }, ["fold"], { ...only("fold"), maxContextTokens: 40_000 }, folds],
		["a checkpoint", "empty-checkpoint", {}, ["checkpoint"], always, checkpoints],
		["its replay", "reject-checkpoint", { when: isReplay }, ["checkpoint"], always, checkpoints],
	])("%s: is off, also after a restart, until a check passes", async (_, fault, injection, failed, thermos, isUsed) => {
		const s = await on(CLAUDE, { thermos });
		s.sim.inject(fault, injection);
		expect(await check(s)).toEqual({ ...ALL_WORK, ...Object.fromEntries(failed.map((probe) => [probe, "fails"])) });
		await s.restart();
		await s.prompt("/thermos");
		expect(shown(s)).toContain("switched off for this model");
		expect(await isUsed(s)).toBe(false);
		await s.wait(MINUTE);
		expect(await check(s)).toEqual(ALL_WORK);
		expect(await isUsed(s)).toBe(true);
	});

	it("is not replayed either, if it is a checkpoint", async () => {
		const s = await compacted(GPT);
		s.sim.inject("reject-checkpoint");
		await check(s);
		await s.prompt();
		expectText(s);
	});

	it("is a model that answers a summary's request with something else", async () => {
		const s = await on(CLAUDE);
		s.summarize = () => ({ text: "Which crate do you mean?" });
		expect(await check(s)).toEqual({ ...ALL_WORK, summary: "fails" });
	});

	it("is not a miss by chance on a best-effort cache", async () => {
		const s = await on(GEMINI);
		s.sim.inject("cache-miss", { times: 3 });
		expect(await check(s)).toMatchObject({ cache: "works", summary: "works" });
	});

	it("is not a busy server, which leaves an earlier verdict standing", async () => {
		const s = await on(CLAUDE);
		s.sim.inject("reject-refresh");
		await check(s);
		s.sim.inject(529, { times: 2, when: (request) => request.kind === "refresh" || isFolded(request) });
		expect(await check(s)).toEqual({ ...ALL_WORK, refresh: "untested", fold: "untested" });
		expect(shown(s)).toContain("switched off for this model: refreshes until");
		s.sim.inject(401);
		expect(new Set(Object.values(await check(s)))).toEqual(new Set(["untested"]));
		expect(shown(s)).toContain("switched off for this model: refreshes until");
	});
});

it("keeps names, addresses, keys and the provider's words out of a check's report", async () => {
	const provider = { api: "anthropic-messages", baseUrl: "https://llm.acme.test", apiKey: "acme-key" };
	const models = { providers: { acme: { ...provider, models: [{ id: "claude-opus-5-5", reasoning: true }] } } };
	const s = await on("acme/claude-opus-5-5", { models });
	const error = { message: "https://llm.acme.test refused acme-key at: Read the manifest" };
	intercept(s, (_url, { body }, send) =>
		body.includes("[folded") ? Response.json({ error }, { status: 400 }) : send(),
	);
	await check(s);
	expect(shown(s)).toContain("llm.acme.test refused");
	const report = fileOf(s, "check.json");
	expect(report).not.toMatch(/acme|manifest|crate|151\./i);
	expect(JSON.parse(report)).toMatchObject({ version: 1, provider: "custom", endpoint: "custom" });
	expect(JSON.parse(report).findings[3]).toMatchObject({ probe: "fold", result: "fails", status: 400 });
});
