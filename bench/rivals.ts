/** Pi as an able user would set it, and how a policy stands against it. */
import { type Comparison, inView, type Totals } from "../src/replay/comparison.ts";
import { PLAIN_PI, type Policy } from "../src/replay/policies.ts";

/** Pi's default reserve and tail take up most of a small window, so an able user sets these. */
export function tunedPi(contextWindow: number): Policy {
	const threshold = contextWindow - Math.min(contextWindow / 4, 16_384);
	return { id: "pi-tuned", label: "Pi, tuned for the window", threshold, keepRecentTokens: 5000 };
}

/**
 * The least that the rivals cost while keeping `share` in view: one of them, or a point on the line between two.
 * `undefined` if none keeps that much.
 */
export function costAtShare(rivals: Pick<Totals, "cost" | "uses" | "usesInView">[], share: number): number | undefined {
	const { enough = [], short = [] } = Object.groupBy(rivals, (rival) => (inView(rival) >= share ? "enough" : "short"));
	const costs = enough.flatMap((high) => [
		high.cost,
		...short.map((low) => low.cost + ((high.cost - low.cost) * (share - inView(low))) / (inView(high) - inView(low))),
	]);
	return costs.length > 0 ? Math.min(...costs) : undefined;
}

/** The session on which the policy does worst against plain Pi. */
export function worstSession({ sessions }: Comparison, policyId: string): { name: string; ratio: number } | undefined {
	const ratios = sessions.flatMap(({ name, outcomes: { [policyId]: own, [PLAIN_PI.id]: pi } }) =>
		own && pi ? [{ name, ratio: own.cost / pi.cost }] : [],
	);
	return ratios.sort((a, b) => b.ratio - a.ratio)[0];
}
