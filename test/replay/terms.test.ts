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
	return planSessions({ sources, termsOf: (source) => ownTerms(source, setupOf(source.shape)), mode: "tui", policies });
}

const on = (response, agentFiles, policies) => plan({ s: sessionEntries(3, {}, response) }, agentFiles, policies)[0];

describe("a fork", () => {
	const fork = (turns, id = "f") => sessionEntries(turns, { id, parentSession: "s", timestamp: id });

	it("costs, with its parent, what one session of their length costs", async () => {
		const planned = plan({ fork: fork(5), parent: sessionEntries(3) });
		const [own, parent] = [await replay(planned[0].jobs[0]), await replay(planned[1].jobs[0])];
		const whole = await replay(plan({ fork: fork(5) })[0].jobs[0]);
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
		const { jobs, ...session } = on(
			{ provider: "acme", model: "eu.claude-opus-4.5", usage },
			{ "models.json": models },
		);
		expect(session).toMatchObject({ model: "anthropic/claude-opus-4-5", unit: "money" });
		expect(session.standIn).toMatch(/acme\/eu.claude-opus-4.5 .* own prices and a window of 64k/);
		expect(jobs[0]).toMatchObject({ contextWindow: 64_000, prices: { input: 100, output: 200, cacheRead: 10 } });
		expect((await replay(jobs[0])).costByKind.output).toBeCloseTo((3 * 50 * 200) / 1e6, 6);
	});

	it("that runs locally costs time and no money", async () => {
		const session = on({ provider: "ollama", model: "qwen3:8b" }, {}, [thermosPolicy("balanced")]);
		const { cost, replyMs, responses, context } = await replay(session.jobs[0]);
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
	])("counts in %s for %j with %j", (unit, response, files) => {
		expect(on(response, files).unit).toBe(unit);
	});
});
