/** How long a cache really lives, from the times that it was found alive or gone. */

export interface Sighting {
	/** Since the cache was last read or written. */
	seconds: number;
	alive: boolean;
	/** When it was seen. */
	at?: number;
}

/** A miss after a shorter gap says that the cache is unreliable, not that it expires. */
export const SHORTEST_TELLING_GAP = 60;
/** Enough for a chart, and few enough that a provider's change shows within days. */
const MAX_SIGHTINGS = 100;
/** A cache that was gone at some time is taken to have ended this much sooner. */
const BEFORE_MISS = 0.75;
/** How many sightings it takes to overrule a lifetime: four if the provider states it, one if it is our guess. */
const INERTIA = { stated: 3.5, guessed: 0.5 };
/** Refreshing before a miss would hide for good that it was chance, so misses count for a shorter time than hits. */
const LASTS_DAYS = { gone: 3, alive: 30 };

export function recentSightings(sightings: readonly Sighting[], now: number): Sighting[] {
	return sightings.filter(({ alive, at = now }) => now - at < LASTS_DAYS[alive ? "alive" : "gone"] * 24 * 3600 * 1000);
}

export function withSighting(sightings: readonly Sighting[], sighting: Sighting): readonly Sighting[] {
	return sighting.seconds < SHORTEST_TELLING_GAP ? sightings : [...sightings, sighting].slice(-MAX_SIGHTINGS);
}

/** The lifetime that contradicts the fewest sightings; among equals, the nearest to `prior`. */
export function learnedLifetime(sightings: readonly Sighting[], prior: number, kind: keyof typeof INERTIA): number {
	const contradictions = (lifetime: number): number =>
		sightings.reduce((sum, { seconds, alive }) => sum + Number(seconds <= lifetime !== alive), 0);
	const candidates = sightings
		.filter(({ seconds, alive }) => seconds <= prior !== alive)
		.map(({ seconds, alive }) => (alive ? seconds : seconds * BEFORE_MISS))
		.sort((a, b) => (prior === Infinity ? b - a : Math.abs(a - prior) - Math.abs(b - prior)));
	let best = { lifetime: prior, score: contradictions(prior) - INERTIA[kind] };
	for (const lifetime of candidates) {
		const score = contradictions(lifetime);
		if (score < best.score) best = { lifetime, score };
	}
	return best.lifetime;
}
