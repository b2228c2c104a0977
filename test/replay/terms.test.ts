import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { planSessions } from "../../src/cli/plan.ts";
import { readSetup } from "../../src/cli/setup.ts";
import { PLAIN_PI, thermosPolicy } from "../../src/replay/policies.ts";
import { replay } from "../../src/replay/replay.ts";
import { readSources } from "../../src/replay/sources.ts";
import { ownTerms } from "../../src/replay/terms.ts";
import { jsonLines, scratchFolder, sessionEntries } from "./fixtures.ts";

function plan(sessions, agentFiles = {}, policies = [PLAIN_PI]) {
	const texts = (files, write) =>
		Object.fromEntries(Object.entries(files).map(([name, value]) => [name, write(value)]));
	const folder = scratchFolder(texts(sessions, jsonLines));
	const setupOf = readSetup(scratchFolder(texts(agentFiles, JSON.stringify)));
	const { sources } = readSources(Object.keys(sessions).map((name) => join(folder, name)));
	return planSessions({
		sources,
		termsOf: (source) => ownTerms(source, setupOf(source.session)),
		mode: "tui",
		policies,
	});
}

const firstJob = ({ jobs }) => jobs.values().next().value;
const on = (response, agentFiles, policies) => plan({ s: sessionEntries(3, {}, response) }, agentFiles, policies)[0];

describe("a fork", () => {
	const fork = (turns, id = "f") => sessionEntries(turns, { id, parentSession: "s", timestamp: id });

	it("costs, with its parent, what one session of their length costs", async () => {
		const planned = plan({ fork: fork(5), parent: sessionEntries(3) });
		const [own, parent] = [await replay(firstJob(planned[0])), await replay(firstJob(planned[1]))];
		const whole = await replay(firstJob(plan({ fork: fork(5) })[0]));
		expect([own.responses, parent.responses, whole.responses]).toEqual([2, 3, 5]);
		expect(own.cost + parent.cost).toBeCloseTo(whole.cost, 6);
	});

	it("is left out if it adds nothing, and so is a copy", () => {
		expect(plan({ parent: sessionEntries(3), fork: fork(2), copy: sessionEntries(3) })).toHaveLength(1);
	});

	it("shares with another fork once when their parent is gone", () => {
		expect(plan({ b: fork(5, "b"), a: fork(3, "a") }).map(({ inherited }) => inherited)).toEqual([3, undefined]);
	});
});

describe("a session's model", () => {
	it("that cannot be simulated is replayed on the nearest, at its own prices and window", async () => {
		const usage = { input: 5000, output: 50, cacheRead: 1000, cost: { input: 0.5, output: 0.01, cacheRead: 0.01 } };
		const models = { providers: { acme: { models: [{ id: "eu.claude-opus-4.5", contextWindow: 64_000 }] } } };
		const session = on({ provider: "acme", model: "eu.claude-opus-4.5", usage }, { "models.json": models });
		expect(session).toMatchObject({ model: "anthropic/claude-opus-4-5", unit: "money" });
		expect(session.standIn).toMatch(/acme\/eu.claude-opus-4.5 .* own prices and a window of 64k/);
		expect(firstJob(session)).toMatchObject({
			contextWindow: 64_000,
			prices: { input: 100, output: 200, cacheRead: 10 },
		});
		expect((await replay(firstJob(session))).costByKind.output).toBeCloseTo((3 * 50 * 200) / 1e6, 6);
	});

	it("that runs locally costs time and no money", async () => {
		const session = on({ provider: "ollama", model: "qwen3:8b" }, {}, [thermosPolicy("balanced")]);
		const { cost, replyMs, responses, context } = await replay(firstJob(session));
		expect([session.unit, cost, responses]).toEqual(["time", 0, 3]);
		// Each token is evaluated once, and three replies of 50 tokens are written.
		expect(replyMs / 1000).toBeCloseTo(context.at(-1)[1] / 500 + 150 / 25, 0);
	});

	it.each([
		["money", { provider: "openai", model: "gpt-5.5" }, {}],
		["quota", { provider: "openai", model: "gpt-5.5" }, { "auth.json": { openai: { type: "oauth" } } }],
		["money", {}, { "auth.json": { anthropic: { type: "oauth" } } }],
		["quota", { provider: "github-copilot", model: "claude-opus-4.5" }, {}],
		["quota", {}, { "settings.json": { thermos: { unit: "quota" } } }],
		[
			"time",
			{ provider: "box", model: "m" },
			{ "models.json": { providers: { box: { baseUrl: "http://localhost:1" } } } },
		],
		["quota", { provider: "zai", model: "glm-0.9", api: "openai-completions" }, {}],
		["quota", { provider: "box", model: "m" }, {}],
		["quota", { provider: "ollama", model: "qwen3:480b-cloud" }, {}],
		[
			"quota",
			{ provider: "box", model: "m" },
			{ "models.json": { providers: { box: { baseUrl: "https://10.example.com" } } } },
		],
		[
			"quota",
			{ provider: "box", model: "claude-next" },
			{ "models.json": { providers: { box: { baseUrl: "http://localhost:1" } } } },
		],
	])("counts in %s for %j with %j", (unit, response, files) => {
		expect(on(response, files).unit).toBe(unit);
	});
});

describe("a threshold", () => {
	const at = (threshold) => ({ id: `pi-${threshold}`, threshold });

	it("that the session cannot reach shares Pi's replay, and would have given the same", async () => {
		const [{ jobs }] = plan({ s: sessionEntries(12) }, {}, [PLAIN_PI, at(38_000), at(32_000)]);
		const [pi, high, low] = jobs.values();
		expect([high === pi, low === pi]).toEqual([true, false]);
		expect(await replay({ ...pi, policy: at(38_000) })).toEqual(await replay(pi));
		expect((await replay(low)).compactions).toBeGreaterThan(0);
	});
});

describe("a recording's cache misses", () => {
	/** Each request is [minute, prompt, read], in thousands of tokens. What is not read is written. */
	function missesOf(requests, between = []) {
		const [header, ...entries] = sessionEntries(requests.length);
		for (const [index, [minute, prompt, read]] of requests.entries()) {
			const usage = { input: 0, output: 0, cacheRead: read * 1000, cacheWrite: (prompt - read) * 1000 };
			Object.assign(entries[2 * index + 1].message, { usage, timestamp: minute * 60_000 });
		}
		const all = entries.toSpliced(2, 0, ...between).map(({ id, parentId, ...entry }) => entry);
		return plan({ s: [header, ...all] })[0].misses;
	}
	const FIRST = [0, 100, 0];
	const NONE = { count: 0, lost: 0 };

	it("are priced at what a hit would have saved, with and without a break", () => {
		// Opus 5.5 writes a million tokens for $5, and reads them for $0.20.
		expect(missesOf([FIRST, [1, 110, 10], [2, 120, 110], [20, 130, 0]])).toEqual({
			paid: expect.closeTo(340 * 0.005 + 120 * 0.0002),
			withoutBreak: { count: 1, lost: expect.closeTo(90 * 0.0048) },
			afterBreak: { count: 1, lost: expect.closeTo(120 * 0.0048) },
		});
	});

	it.each([
		["a cache that reads most of a prompt", [FIRST, [1, 110, 87]], []],
		["a context that shrank", [FIRST, [1, 60, 0]], []],
		["a compaction", [FIRST, [1, 110, 0]], [{ type: "compaction", timestamp: 0, summary: "" }]],
		["an edit", [FIRST, [1, 110, 0]], [{ type: "context_edit", timestamp: 0, replacement: null }]],
	])("do not include %s", (_, requests, between) => {
		expect(missesOf(requests, between)).toMatchObject({ withoutBreak: NONE, afterBreak: NONE });
	});

	it("are unknown where the provider reports no cache", () => {
		expect(on({}).misses).toBeUndefined();
	});
});
