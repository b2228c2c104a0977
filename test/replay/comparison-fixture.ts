import { compare } from "../../src/replay/comparison.ts";
import { allPolicies } from "../../src/replay/policies.ts";

/** Six requests, with an hour's break after the third. */
const SECONDS = [0, 20, 40, 3640, 3660, 3680];
const GROWING = [20, 60, 100, 140, 180, 220];
const SHRUNK = [20, 60, 100, 30, 70, 110];

function outcome(cost, thousands = GROWING, more = {}) {
	return {
		cost,
		costByKind: { reads: cost, writes: 0, output: 0, summaries: 0, refreshes: 0 },
		context: thousands.map((size, index) => [SECONDS[index], size * 1000]),
		...{ replyMs: cost * 100_000, responses: 6, uses: 20, usesInView: 20, recallMisses: 0, waitedMs: 0 },
		...{ compactions: 0, folds: 0, refused: 0, overflows: 0, ...more },
	};
}

/** The default wins one session, loses one and ties one. Most policies do exactly what Pi does. */
export function comparison(terms = {}) {
	const policies = allPolicies();
	const session = (name, cost) => ({
		name,
		model: "anthropic/claude-opus-5-5",
		...terms,
		outcomes: {
			...Object.fromEntries(policies.map(({ id }) => [id, outcome(4)])),
			"thermos-balanced": outcome(cost, SHRUNK, { usesInView: 19, folds: 7 }),
		},
	});
	return compare(policies, [session("won.jsonl", 1), session("<i>lost</i>.jsonl", 4.5), session("tied.jsonl", 4)], []);
}
