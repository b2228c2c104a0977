import type { Alternative } from "../machine/index.ts";

export interface Choice<Move extends string> {
	move: Move;
	/** Everything that was weighed, cheapest first. A limit can make `move` another than the first. */
	alternatives: Alternative[];
}

/** The cheapest of the moves that have a cost. On a tie the one listed first wins, so list doing nothing first. */
export function cheapest<Move extends string>(costs: Record<Move, number | undefined>): Choice<Move> {
	const alternatives = (Object.entries(costs) as [Move, number | undefined][])
		.flatMap(([move, cost]) => (cost === undefined ? [] : [{ move, cost }]))
		.sort((a, b) => a.cost - b.cost);
	const [best] = alternatives;
	if (!best) throw new RangeError("Expected at least one move with a cost");
	return { move: best.move, alternatives };
}
