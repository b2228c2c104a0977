/** What we hold about a server. Each belief has a prior, evidence that moves it, and an age at which that lapses. */

const DAY = 24 * 60 * 60 * 1000;
const HOUR = DAY / 24;

/** `needs` is how many observations in a row it takes, and `lasts` how long after the last one they count. */
const BELIEFS = {
	/** It takes one request at a time. A single refusal may be any overload. */
	serial: { needs: 2, lasts: 7 * DAY },
	/** People run it themselves, so a request costs waiting. */
	selfHosted: { needs: 1, lasts: 30 * DAY },
	/** It unloads an idle model, and the cache with it. */
	unloads: { needs: 1, lasts: 30 * DAY },
	/** It caches without saying so. */
	hidesCache: { needs: 1, lasts: 30 * DAY },
	/** Its chat template takes earlier reasoning out of the prompt at each new user message. */
	dropsReasoning: { needs: 1, lasts: 30 * DAY },
	/** It loses prompts that it should have. The session's own requests go on testing that for free. */
	missesTurns: { needs: 3, lasts: HOUR },
	/** The same for requests of ours. Each is paid for nothing, so it takes fewer. */
	missesOurs: { needs: 2, lasts: HOUR },
	/** Asked for a summary inside the conversation, the model writes something else. */
	ignoresSummaries: { needs: 2, lasts: HOUR },
	/** What it has refused. One more try a week costs nothing, since a refused request is not billed. */
	refusesRefresh: { needs: 1, lasts: 7 * DAY },
	refusesReasoningOff: { needs: 1, lasts: 7 * DAY },
	/** The same of a change to the session's requests, where one refusal counts for as much as it shows. */
	refusesLongCache: { needs: 3, lasts: 7 * DAY },
	refusesRoutingId: { needs: 3, lasts: 7 * DAY },
	refusesMarkers: { needs: 3, lasts: 7 * DAY },
	refusesCheckpoint: { needs: 3, lasts: 7 * DAY },
	refusesKeptPieces: { needs: 3, lasts: 7 * DAY },
	refusesNote: { needs: 3, lasts: 7 * DAY },
	refusesPairs: { needs: 3, lasts: 7 * DAY },
	refusesShrinks: { needs: 3, lasts: 7 * DAY },
};

/** What `/thermos check` found counts for this long. Providers change. */
export const CHECK_LASTS = 90 * DAY;

export type Belief = keyof typeof BELIEFS;

/** Observations in a row, negative against the belief, and the time of the last. */
export type Evidence = Partial<Record<Belief, { count: number; at: number }>>;

export function beliefsFrom(
	evidence: Evidence,
	now: number,
	priors: Partial<Record<Belief, boolean>>,
): Record<Belief, boolean> {
	const holds = (name: Belief): boolean => {
		const count = liveCount(evidence, name, now);
		return Math.abs(count) >= BELIEFS[name].needs ? count > 0 : (priors[name] ?? false);
	};
	return Object.fromEntries((Object.keys(BELIEFS) as Belief[]).map((name) => [name, holds(name)])) as Record<
		Belief,
		boolean
	>;
}

export function withEvidence(evidence: Evidence, name: Belief, supports: boolean, now: number): Evidence {
	const count = liveCount(evidence, name, now);
	const step = supports ? 1 : -1;
	const run = Math.sign(count) === step ? Math.min(Math.abs(count) + 1, BELIEFS[name].needs) : 1;
	return { ...evidence, [name]: { count: step * run, at: now } };
}

function liveCount(evidence: Evidence, name: Belief, now: number): number {
	const seen = evidence[name];
	return seen && now - seen.at < BELIEFS[name].lasts ? seen.count : 0;
}
