/** Random users and providers. `npm run fuzz` runs many more, from a new seed. */
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { states as allStates } from "../../spec/vocabulary.ts";
import thermos from "../../src/index.ts";
import { actionsOn } from "../support/actions.ts";
import { MASKERS, MEMORY, readGuard, remembering, SECRET, stamping } from "../support/neighbours.ts";
import { authorOf, CHARS_PER_TOKEN, HOUR, MINUTE, openScenario } from "../support/scenario.ts";
import { expectSound, watchFiles } from "../support/soundness.ts";

const RUNS = Number(process.env.FUZZ_RUNS ?? 60);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

const MODELS = [
	"anthropic/claude-opus-5-5",
	"anthropic/claude-opus-4-5",
	"openai/gpt-5.6-sol",
	"deepseek/deepseek-v4-pro",
];
const FAULTS = [400, 401, 413, 429, 529, "cut", "stream-error", "hang", "cache-miss", "reject-checkpoint"];
const BAD_SUMMARIES = [
	{ text: "" },
	{ text: "## Goal\nFinish the", stop: "length" },
	{ text: "", stop: "refusal" },
	{ toolCalls: [{ name: "probe", arguments: { part: "none" } }] },
];
/** Inside a reply, a summary and a lifetime, at the moment of cooling, and past short and long lifetimes. */
const WAITS = [2000, 7000, 20_000, MINUTE, 4.55 * MINUTE, 10 * MINUTE, 28 * MINUTE, 3 * HOUR];
/** One token a character makes a context large, and worth a summary, while its requests stay quick to build. */
const SIMULATOR = { charsPerToken: 1, checkpointLatencyMs: 30_000 };

const oneOf = (values) => fc.constantFrom(...values);
const step = (weight, name, ...args) => ({ weight, arbitrary: fc.tuple(fc.constant(name), ...args) });
const back = fc.nat(8);

const steps = fc.oneof(
	step(10, "work", fc.nat(6), oneOf([300, 6000, 25_000, 25_000]), oneOf([0, 0, 10_000, 6 * MINUTE])),
	step(16, "wait", oneOf(WAITS)),
	step(4, "compact", oneOf([undefined, "Keep the error codes."])),
	step(2, "escape"),
	step(2, "extensionRun"),
	step(2, "switchModel", oneOf(MODELS)),
	step(2, "command", oneOf(["off", "on", "on", "fold", "status"])),
	step(3, "fault", oneOf(FAULTS), oneOf(["turn", "cached", "plain", "pi", "refresh", "checkpoint"]), oneOf([1, 5])),
	step(1, "badSummary", oneOf(BAD_SUMMARIES)),
	step(1, "sleep", oneOf(WAITS)),
	...["edit", "tree", "fork"].map((name) => step(1, name, back)),
	...["toggleTool", "newSession", "reload", "restart", "kill"].map((name) => step(1, name)),
);

const setups = fc.record({
	model: oneOf(MODELS),
	startTokens: oneOf([0, 50_000, 100_000, 160_000]),
	mode: oneOf(["tui", "tui", "print"]),
	thermos: fc.record({
		priority: oneOf(["balanced", "cost", "context"]),
		maxContextTokens: oneOf([undefined, 60_000]),
		summaryModel: oneOf([undefined, undefined, "anthropic/claude-sonnet-4-6"]),
		nativeCheckpoint: oneOf(["auto", "always"]),
		disabledMoves: oneOf([[], [], ["backgroundSummary"], ["backgroundSummary", "idleSummary"]]),
	}),
	settings: fc.record({ compaction: oneOf([{}, { keepRecentTokens: 2000 }]) }),
	neighbours: fc.record({
		place: oneOf(["before", "after"]),
		masker: oneOf([undefined, "results in context", "results in context_with_system", "a copy of the payload"]),
		adding: fc.boolean(),
	}),
});

/** Pi's own summary request bypasses every hook. */
function expectHooksHeld(s, { masker, adding }) {
	const ours = s.sent().flatMap(({ request }) => (request && authorOf(request) !== "pi" ? request : []));
	if (masker) expect(ours.filter((request) => request.contains(SECRET)).map(authorOf)).toEqual([]);
	const turns = ours.filter((request) => authorOf(request) === "turn");
	if (adding) expect(turns.filter((request) => !request.contains(MEMORY)).length).toBe(0);
}

/** Returns the statechart's steps. */
async function play({ neighbours, ...setup }, sequence) {
	const heard = [];
	const { place, masker, adding } = neighbours;
	const others = { [place]: [readGuard(heard), MASKERS[masker] ?? [], adding ? [remembering, stamping] : []].flat() };
	const env = { DEEPSEEK_API_KEY: "sk-simulated" };
	// Loaded once for all sequences, which halves their time.
	const s = await openScenario({ ...setup, ...others, simulator: SIMULATOR, env, extension: thermos });
	try {
		const actions = actionsOn(s);
		const checkFiles = watchFiles(s);
		await s.work(setup.startTokens / CHARS_PER_TOKEN, { tokensPerRound: 5000 });
		for (const [name, ...args] of sequence) {
			await actions[name](...args);
			checkFiles();
		}
		await expectSound(s, actions);
		checkFiles();
		expectHooksHeld(s, neighbours);
		const stored = s.entries("compaction").filter(({ details }) => !details?.thermos?.restored);
		expect(heard.map(({ compactionEntry }) => compactionEntry.summary)).toEqual(
			expect.arrayContaining(stored.map(({ summary }) => summary)),
		);
		const log = await s.log();
		// The neighbours change each request alike, so a proof may fail only on the settings of a resumed session.
		expect(log.filter(({ mismatch }) => mismatch && mismatch.where !== "fingerprint")).toEqual([]);
		return log.filter(({ kind }) => kind === "step");
	} finally {
		await s.finish();
	}
}

it(`keeps a session sound through ${RUNS} random sequences from seed ${SEED}`, { timeout: 0 }, async () => {
	const states = new Set();
	const sequences = fc.array(steps, { minLength: 4, maxLength: 30, size: "max" });
	const property = fc.asyncProperty(setups, sequences, async (setup, sequence) => {
		for (const { to } of await play(setup, sequence)) states.add(to.work).add(to.cache);
	});
	await fc.assert(property, { numRuns: RUNS, seed: SEED, includeErrorInReport: true });
	// Pausing needs a rival, which these sessions lack.
	expect([...states].sort()).toEqual(
		[...allStates.cache, ...allStates.work].filter((state) => state !== "off.paused").sort(),
	);
});
