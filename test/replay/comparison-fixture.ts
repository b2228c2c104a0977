import { allPolicies } from "../../src/replay/policies.ts";
import { compare, pool } from "../../src/replay/report/comparison.ts";

/** Nine requests, with breaks of 13 minutes and of 3 hours. */
const SECONDS = [0, 20, 40, 820, 840, 860, 11_660, 11_680, 11_700];
const GROWING = [20, 60, 100, 140, 180, 220, 260, 300, 340];
const SHRUNK = [20, 60, 100, 30, 70, 110, 40, 80, 120];

/** Of 100 replies. What `kinds` does not explain of the cost is cached input. On a local model a dollar is 100 s. */
export function outcome(cost, { sizes = GROWING, kinds = {}, ...more } = {}) {
	const reads = Object.values(kinds).reduce((rest, part) => rest - part, cost);
	return {
		...pool([]),
		cost,
		costByKind: { ...pool([]).costByKind, ...kinds, reads },
		context: sizes.map((size, index) => [SECONDS[index], size * 1000]),
		...{ replyMs: cost * 100_000, responses: 100, ...more },
	};
}

export const session = (pi, balanced, others = {}, more = {}) => ({
	...{ name: "s.jsonl", title: "s", model: "anthropic/claude-opus-5-5", unit: "money" },
	outcomes: { pi, "thermos-balanced": balanced, ...others },
	...more,
});

/** In each unit the default wins one session, loses one and loses a trifle. Most policies do exactly what Pi does. */
export function comparison(units = ["money"], { without = [], problems = [], ...terms } = {}) {
	const policies = allPolicies(without);
	const misses = { paid: 5, withoutBreak: { count: 2, lost: 2 }, afterBreak: { count: 1, lost: 0.25 } };
	const sessionsIn = (unit) =>
		[
			["won", outcome(1, { sizes: SHRUNK, fetches: 4, uses: 20, usesInView: 15, folds: 7 })],
			["tied", outcome(4.01, { sizes: SHRUNK, kinds: { refreshes: 0.01 } })],
			["<i>lost</i>", outcome(4.5, { sizes: SHRUNK, kinds: { refreshes: 0.3, summaries: 0.2 }, summariesWritten: 1 })],
		].map(([title, ours]) => {
			const others = Object.fromEntries(policies.map(({ id }) => [id, outcome(4)]));
			const named = { name: `${title}.jsonl`, title, unit, misses, ...terms };
			return session(others.pi, ours, { ...others, "thermos-balanced": ours }, named);
		});
	return compare(policies, units.flatMap(sessionsIn), problems);
}
