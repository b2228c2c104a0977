/**
 * `npm run bench:random [-- <cases> [<seed> [<path>]]]`: random workloads, breaks and exits through the real Pi, with
 * and without the extension. Our bill must stay within the guard's allowance of Pi's.
 */
import { randomInt } from "node:crypto";
import * as fc from "fast-check";
import { PLAIN_PI, thermosPolicy } from "../src/replay/policies.ts";
import { type Outcome, replay } from "../src/replay/replay.ts";
import { type Workload, workloadShape } from "./workload.ts";

const K = 1000;
const SECOND = 1000;
/** Shrinking replays a case many times. */
const SHRINKS = 20;
/** What a rewrite keeps is paid for later, and a full window needs one whatever the allowance. */
const SLACK_DOLLARS = 0.05;

/** Sizes are shares of the window, so that a few turns fill it. */
const cases = fc.record({
	model: fc.constantFrom("anthropic/claude-opus-5-5", "openai/gpt-5.6-sol", "anthropic/claude-sonnet-4-6"),
	window: fc.constantFrom(64 * K, 128 * K, 32 * K, 200 * K),
	exits: fc.boolean(),
	seed: fc.integer({ min: 1, max: 2 ** 30 }),
	basePercent: fc.integer({ min: 2, max: 30 }),
	turnPercent: fc.integer({ min: 2, max: 15 }),
	bursts: fc.boolean(),
	turnSeconds: fc.constantFrom(6, 2, 40, 330),
	prompts: fc.array(
		fc.record({
			// On both sides of the caches' lifetimes.
			pauseSeconds: fc.constantFrom(10, 120, 280, 320, 900, 2000, 4000),
			turns: fc.integer({ min: 0, max: 10 }),
		}),
		{ minLength: 1, maxLength: 4 },
	),
});

type Case = typeof cases extends fc.Arbitrary<infer Value> ? Value : never;

function workloadOf({ window, seed, basePercent, turnPercent, bursts, turnSeconds, prompts }: Case): Workload {
	const turnTokens = (window * turnPercent) / 100;
	return {
		seed,
		baseTokens: Math.round((window * basePercent) / 100),
		turnTokens,
		burstTokens: bursts ? 3 * turnTokens : undefined,
		turnMs: turnSeconds * SECOND,
		prompts: prompts.map(({ pauseSeconds, turns }) => ({ pauseMs: pauseSeconds * SECOND, turns })),
	};
}

/** What is wrong with our outcome, if anything. */
function complaint(pi: Outcome, ours: Outcome): string | undefined {
	if (pi.failure !== undefined) return undefined;
	if (ours.failure !== undefined) return `Pi finishes, and we do not: ${ours.failure}`;
	if (!ours.estimate) return "The extension did not report its allowance";
	const allowance = ours.estimate.allowance + SLACK_DOLLARS;
	if (ours.cost <= pi.cost + allowance) return undefined;
	return `We pay $${ours.cost.toFixed(3)} and Pi $${pi.cost.toFixed(3)}, with an allowance of $${allowance.toFixed(3)}`;
}

async function check(sample: Case): Promise<void> {
	const { model, window: contextWindow, exits } = sample;
	const session = workloadShape("random", workloadOf(sample));
	const job = { session, model, contextWindow, exits, mode: exits ? "print" : "tui" } as const;
	const pi = await replay({ ...job, policy: PLAIN_PI });
	const problem = complaint(pi, await replay({ ...job, policy: thermosPolicy("balanced") }));
	if (problem) throw new Error(problem);
}

const [runs = "100", seed = String(randomInt(2 ** 31)), path] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(runs) || !/^-?\d+$/.test(seed)) {
	console.error("Usage: npm run bench:random [-- <cases> [<seed> [<path>]]]");
	process.exit(2);
}
// A failure prints its seed and path, which repeat it.
await fc.assert(fc.property(fc.limitShrink(cases, SHRINKS), check), {
	numRuns: Number(runs),
	seed: Number(seed),
	...(path && { path }),
});
console.log(`${runs} cases from seed ${seed}: none over the allowance.`);
