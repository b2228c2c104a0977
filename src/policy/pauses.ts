/** When the user comes back: a histogram of pauses between runs, over a prior. */

/** Upper ends of the bins, in seconds. After them comes one more bin, for "never". */
const EDGES = [60, 300, 900, 1800, 3600, 12 * 3600];
/** Shares of those bins in published sessions of people at Pi's terminal. */
const PRIOR = [0.48, 0.31, 0.09, 0.02, 0.02, 0.02, 0.06];
/** The prior counts as this many pauses, about one working session. */
const PRIOR_WEIGHT = 20;
/** Habits change: a pause counts half after some seventy later ones. */
const DECAY = 0.99;
/** Nobody reads and answers faster, and the logarithmic spread inside a bin needs a start above zero. */
const SHORTEST_PAUSE = 5;

export type Pauses = readonly number[];

export const NO_PAUSES: Pauses = PRIOR.map(() => 0);

/** `Infinity` records a user who never came back. */
export function withPause(pauses: Pauses, seconds: number): Pauses {
	const finite = EDGES.findIndex((edge) => seconds <= edge);
	const bin = seconds === Infinity ? EDGES.length : finite < 0 ? EDGES.length - 1 : finite;
	return pauses.map((count, index) => count * DECAY + (index === bin ? 1 : 0));
}

/** The chance that a pause lasts longer than `seconds`. At `Infinity`, the chance that it never ends. */
export function stillAway(pauses: Pauses, seconds: number): number {
	const weights = PRIOR.map((share, bin) => share * PRIOR_WEIGHT + (pauses[bin] ?? 0));
	const left = weights.reduce((sum, weight, bin) => sum + weight * shareBeyond(bin, seconds), 0);
	return left / weights.reduce((sum, weight) => sum + weight, 0);
}

/** Short pauses are far more common than long ones, so a bin is spread evenly over the logarithm of time. */
function shareBeyond(bin: number, seconds: number): number {
	const from = EDGES[bin - 1] ?? SHORTEST_PAUSE;
	const to = EDGES[bin];
	if (to === undefined || seconds <= from) return 1;
	return seconds >= to ? 0 : Math.log(to / seconds) / Math.log(to / from);
}
