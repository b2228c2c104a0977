/** Cache misses: the card of one, and what several have cost. The words are the terminal's. */
import { causeOf, remedyFor } from "../../session/miss-words.ts";
import { element } from "./dom.ts";
import { faint, fieldList, line, price } from "./fields.ts";
import * as format from "./format.ts";
import type { Miss, Moment } from "./moments.ts";

/** A log may name a cause that has no words. */
export const causeIn = (miss: Miss): string => causeOf(miss) ?? miss.cause;

/** Empty if none of them missed. */
export function costOfMisses(moments: readonly Moment[]): string {
	const costs: Moment["spent"] = {};
	for (const { miss } of moments) if (miss) costs[miss.unit] = (costs[miss.unit] ?? 0) + miss.cost;
	return format.amounts(costs);
}

export function missCard({ miss }: Moment, all: readonly Moment[]): HTMLElement | undefined {
	if (!miss) return undefined;
	const alike = all.filter((other) => other.miss?.cause === miss.cause);
	return element(
		"section",
		"card miss",
		element("h2", "", element("b", "", "Cache miss")),
		fieldList([
			["Why", `The context was sent anew because ${causeIn(miss)}.`],
			[
				"It cost",
				price(miss.cost, miss),
				` more than a hit, for ${format.tokens(miss.tokens)}`,
				alike.length > 1 && line(faint(`${alike.length} of this kind in the session cost ${costOfMisses(alike)}.`)),
			],
			["To do", remedyFor(miss)],
		]),
	);
}
