/** How a policy does over a row's sessions, against Pi alone and against Pi with a threshold set by hand. */
import { PLAIN_PI, THRESHOLD_POLICIES } from "../src/replay/policies.ts";
import { type Comparison, fetchRate, type Totals } from "../src/replay/report/comparison.ts";
import { idOf } from "./corpus.ts";

export const RIVALS = [PLAIN_PI, ...THRESHOLD_POLICIES];
/** The extension's tool alone adds a percent or so to a small session. */
export const LOSING_RATIO = 1.02;

export interface Figures {
	totals: Totals;
	pi: Totals;
	/** Costs are multiples of Pi's: of all sessions together, and of single ones. */
	total: number;
	median: number;
	worst: { id: string; ratio: number };
	/** The share of the sessions that lose. */
	losing: number;
	/** In 100 replies. */
	fetches: number;
	/** The median of the sessions' own rates. */
	medianFetches: number;
	/** The share of the edits. */
	blind: number;
	/** The cost as a multiple of the best threshold's at no more fetches. */
	toThreshold: number;
}

type Point = Pick<Totals, "cost" | "fetches" | "responses">;

/**
 * The least that the rivals cost with no more fetches than `rate`: one of them, or a point on the line between two.
 * Below the fewest of them, it is the cost of that one.
 */
export function costAtFetches(rivals: Point[], rate: number): number {
	const limit = Math.max(rate, Math.min(...rivals.map(fetchRate)));
	const { within = [], over = [] } = Object.groupBy(rivals, (rival) => (fetchRate(rival) <= limit ? "within" : "over"));
	const between = (low: Point, high: Point): number =>
		low.cost + ((high.cost - low.cost) * (limit - fetchRate(low))) / (fetchRate(high) - fetchRate(low));
	return Math.min(...within.flatMap((low) => [low.cost, ...over.map((high) => between(low, high))]));
}

/** Undefined unless the policy and Pi alone were both replayed. */
export function figuresOf({ policies, sessions }: Comparison, policyId: string): Figures | undefined {
	const pooled = (id: string): Totals | undefined => policies.find((policy) => policy.id === id)?.pooled;
	const [totals, pi] = [pooled(policyId), pooled(PLAIN_PI.id)];
	const ratios = sessions
		.flatMap(({ name, outcomes: { [policyId]: own, [PLAIN_PI.id]: alone } }) =>
			own && alone ? { id: idOf(name), ratio: own.cost / alone.cost } : [],
		)
		.sort((a, b) => a.ratio - b.ratio);
	const [median, worst] = [ratios[ratios.length >> 1], ratios.at(-1)];
	if (!totals || !pi || !median || !worst) return undefined;
	const rates = sessions.flatMap(({ outcomes }) => outcomes[policyId] ?? []).map(fetchRate);
	const rivals = RIVALS.flatMap(({ id }) => pooled(id) ?? []);
	return {
		totals,
		pi,
		total: totals.cost / pi.cost,
		median: median.ratio,
		worst,
		losing: ratios.filter(({ ratio }) => ratio > LOSING_RATIO).length / ratios.length,
		fetches: fetchRate(totals),
		medianFetches: rates.sort((a, b) => a - b)[rates.length >> 1] ?? 0,
		blind: totals.blindEdits / Math.max(totals.edits, 1),
		toThreshold: totals.cost / costAtFetches(rivals, fetchRate(totals)),
	};
}
