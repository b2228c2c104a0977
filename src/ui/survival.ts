/** The chart of how often this model's cache was still there, by the time since it was last used. */

import type { Profile } from "../engine/profile.ts";
import { SHORTEST_TELLING_GAP, type Sighting } from "../policy/index.ts";
import { duration } from "./format.ts";
import { muted, type Phrase, span } from "./panel.ts";

/** In seconds. Each lifetime that a provider documents is an edge, so that no bar straddles one. */
const EDGES = [SHORTEST_TELLING_GAP, 120, 300, 600, 1800, 3600, 7200];
const BAR_WIDTH = 12;
const RANGE_WIDTH = "10m–30m ".length;

export function survivalChart({ learned, provider }: Profile): Phrase[][] {
	const tiers = (["short", "long"] as const).filter((tier) => learned.sightings[tier].length > 0);
	return tiers.flatMap((tier) => {
		const name = tiers.includes("long") ? `${duration(provider.lifetime(tier, false).seconds)} cache` : "cache";
		return [[muted(`How often the ${name} was still there`)], ...bars(learned.sightings[tier])];
	});
}

function bars(sightings: readonly Sighting[]): Phrase[][] {
	return EDGES.flatMap((from, index) => {
		const to = EDGES[index + 1];
		const seen = sightings.filter(({ seconds }) => seconds >= from && seconds < (to ?? Infinity));
		if (seen.length === 0) return [];
		const alive = seen.filter((sighting) => sighting.alive).length;
		// One exception always shows.
		const cells = Math.min(Math.ceil((BAR_WIDTH * alive) / seen.length), BAR_WIDTH - Number(alive < seen.length));
		const range = to ? `${duration(from)}–${duration(to)}` : `${duration(from)}+`;
		const bar = [span("success", "■".repeat(cells)), span("dim", "·".repeat(BAR_WIDTH - cells))];
		return [[[range.padEnd(RANGE_WIDTH), " ", ...bar, muted(`  ${alive} of ${seen.length}`)]]];
	});
}
