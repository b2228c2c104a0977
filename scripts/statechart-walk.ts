/** Finds the transitions that can really happen, by sending every event of the vocabulary in every reachable state. */
import { type EventSpec, events, facts } from "../spec/vocabulary.ts";
import { REGIONS, type Region, type Transition, transitionClass } from "../src/inspector/chart-names.ts";
import { advance, initialSnapshot, type Position, positionOf, type ThermosEvent } from "../src/machine/index.ts";

/** Only the current job's events: a late one is ignored. */
function everyEvent(job: number): ThermosEvent[] {
	return Object.entries<EventSpec>(events).flatMap(([type, spec]) =>
		spec.facts.reduce<object[]>(
			(partial, name) => partial.flatMap((event) => facts[name].values.map((value) => ({ ...event, [name]: value }))),
			[spec.fromJob ? { type, job } : { type }],
		),
	) as ThermosEvent[];
}

/** Leaves out the job's number, which has no bound, and what no guard reads. */
function keyOf({ job, reason, ...guarded }: Position): string {
	return JSON.stringify(guarded);
}

/** The changes of state in each region. */
export function reachableTransitions(): Record<Region, Transition[]> {
	const found = { cache: new Map<string, Transition>(), work: new Map<string, Transition>() };
	const start = initialSnapshot();
	// A map's iterator also visits what is added on the way.
	const reached = new Map([[keyOf(positionOf(start)), start]]);
	for (const snapshot of reached.values()) {
		for (const event of everyEvent(snapshot.context.job)) {
			const [next, { from, to }] = advance(snapshot, event);
			if (!reached.has(keyOf(to))) reached.set(keyOf(to), next);
			for (const region of REGIONS.filter((name) => from[name] !== to[name])) {
				const transition = { from: from[region], event: event.type, to: to[region] };
				found[region].set(transitionClass(transition), transition);
			}
		}
	}
	return { cache: [...found.cache.values()], work: [...found.work.values()] };
}
