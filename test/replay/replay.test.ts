import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { generateShape } from "../../bench/generate.ts";
import { PLAIN_PI } from "../../src/replay/policies.ts";
import { replay } from "../../src/replay/replay.ts";
import { scriptOf } from "../../src/replay/session.ts";
import { summaryFor } from "../../src/replay/summaries.ts";
import { scratchFolder } from "./fixtures.ts";

const MINUTE = 60_000;
const user = (t) => ({ kind: "user", t, chars: 320 });
const say = (t, calls = []) => ({ kind: "assistant", t, end: t + 1000, textChars: 100, usage: { output: 100 }, calls });
const read = (t, chars, usedAt = []) => [
	say(t, [{ tool: "read", argChars: 40, target: t }]),
	{ kind: "result", t: t + 1100, call: 0, chars, lines: chars / 40, isError: false, usedAt },
];
const shapeOf = (events) => ({ id: "test", provider: "", model: "", baseTokens: 5000, events });
const run = (shape, policy = PLAIN_PI, model = "claude-opus-5-5", agentDir = undefined) =>
	replay({ session: shape, policy, model, mode: "tui" }, agentDir);

describe("a replay", () => {
	it.each([
		"claude-opus-5-5",
		"gpt-5.6-sol",
		"openai-codex/gpt-5.6-sol",
		"kimi-k3",
		"google-vertex/gemini-4-argon",
		"amazon-bedrock/us.anthropic.claude-opus-5-5",
		"mistral/mistral-medium-latest",
	])("plays every response on %s", async (model) => {
		const shape = generateShape(7, 2);
		const outcome = await run(shape, PLAIN_PI, model);
		expect(outcome.responses).toBe(shape.events.filter((event) => event.kind === "assistant").length);
		expect(outcome).toMatchObject({ usesInView: outcome.uses, refused: 0, waitedMs: 0, compactions: 0 });
		expect(outcome.uses).toBeGreaterThan(5);
		expect(Object.values(outcome.costByKind).reduce((a, b) => a + b)).toBeCloseTo(outcome.cost, 8);
	});

	it("gives the same figures twice", async () => {
		expect(await run(generateShape(3, 2))).toEqual(await run(generateShape(3, 2)));
	});

	it("keeps the recorded sizes and times, and caps a break at three hours", async () => {
		const { context } = await run(
			shapeOf([user(0), ...read(0, 32_000), say(5000), user(600 * MINUTE), say(600 * MINUTE)]),
		);
		expect(context.map(([seconds]) => seconds)).toEqual([0, 5, 6 + 3 * 3600]);
		// Pi adds a few lines of its own to the system prompt.
		expect(Math.abs(context[0][1] - 5100)).toBeLessThan(250);
		expect(Math.abs(context[1][1] - context[0][1] - 10_100)).toBeLessThan(30);
	});

	it("keeps a cache through a break only with the 1-hour policy", async () => {
		const shape = shapeOf([user(0), say(0), user(20 * MINUTE), say(20 * MINUTE)]);
		expect((await run(shape)).costByKind.reads).toBe(0);
		expect((await run(shape, { ...PLAIN_PI, longCache: true })).costByKind.reads).toBeGreaterThan(0);
	});

	it("waits for Pi's compaction, and fetches a result again that it put out of view", async () => {
		const reads = [read(0, 40_000, [4]), read(2000, 80_000), read(4000, 88_000), read(6000, 400, [4])];
		const outcome = await run(shapeOf([user(0), ...reads.flat(), say(8000)]), { ...PLAIN_PI, threshold: 60_000 });
		expect(outcome).toMatchObject({ responses: 5, compactions: 1, uses: 2, usesInView: 1, fetches: 1, refused: 0 });
		expect(outcome.waitedMs).toBeGreaterThan(8000);
		expect(outcome.costByKind.summaries).toBeGreaterThan(0);
		expect(outcome.context[4][1] - outcome.context[3][1]).toBeGreaterThan(12_500);
	});

	it("counts an overflow, and goes on after Pi's recovery", async () => {
		const shape = shapeOf([user(0), ...read(0, 160_000), ...read(2000, 480_000), say(4000)]);
		expect(await run(shape, PLAIN_PI, "claude-opus-4-5")).toMatchObject({ responses: 3, overflows: 1, refused: 1 });
	});

	it("delivers steering, notes, images and a run that was broken off", async () => {
		const note = { kind: "note", t: 0, chars: 50, images: 1 };
		const shape = shapeOf([note, ...read(0, 400), user(1050), ...read(1200, 400), user(MINUTE), say(MINUTE)]);
		const { sessionFile, context } = await run(shape, PLAIN_PI, "claude-opus-5-5", scratchFolder());
		const entries = readFileSync(sessionFile, "utf8")
			.trim()
			.split("\n")
			.map((line) => JSON.parse(line));
		const roles = entries
			.map((entry) => entry.message?.role ?? entry.customType)
			.filter((role) => role && role !== "system");
		expect(roles.join(" ")).toBe("note assistant toolResult user assistant toolResult user assistant");
		expect(context[0][1]).toBeGreaterThan(6100);
	});
});

describe("a script", () => {
	it("has the same results whether or not they are used later", () => {
		const results = (usedAt) => scriptOf(shapeOf([user(0), ...read(0, 4000, usedAt), say(2000)])).steps[0].actions;
		expect(results([1])).toEqual(results([]));
	});
});

describe("summaryFor", () => {
	it("answers an instruction, also one that holds a summary, but not a summary alone", () => {
		const instruction = "Use this format:\n## Goal\n[...]\n## Next Steps";
		const { text } = summaryFor({ lastUserText: instruction });
		expect(summaryFor({ lastUserText: `<summary>\n${text}\n</summary>` })).toBeUndefined();
		expect(summaryFor({ lastUserText: `${text}\n${instruction}` })).toMatchObject({
			outputTokens: 3700,
			latencyMs: 45_000,
		});
	});
});
