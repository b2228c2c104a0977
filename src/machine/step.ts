/** One step of the statechart, as a pure function and as a record. */
import { initialTransition, type SnapshotFrom, transition } from "xstate";
import type { Decision } from "./decisions.generated.ts";
import { machine } from "./machine.ts";
import type { Context } from "./parts.ts";
import type { Effect, ThermosEvent, WorkState } from "./vocabulary.generated.ts";

export type Snapshot = SnapshotFrom<typeof machine>;

/** All that the statechart remembers, as plain data. */
export interface Position extends Omit<Context, "work"> {
	work: WorkState;
}

export interface Step {
	event: ThermosEvent;
	from: Position;
	to: Position;
	/** The table rows that fired. */
	decisions: Decision[];
	effects: Effect[];
}

export function initialSnapshot(): Snapshot {
	return initialTransition(machine)[0];
}

export function positionOf({ value, context }: Snapshot): Position {
	const work = typeof value.work === "string" ? value.work : Object.entries(value.work).flat().join(".");
	return { ...context, cache: value.cache, work: work as WorkState };
}

/** Gives the next snapshot and what happened, and carries out nothing. An ignored event gives the same snapshot. */
export function advance(snapshot: Snapshot, event: ThermosEvent): [next: Snapshot, step: Step] {
	const [next, actions] = transition(machine, snapshot, event);
	const paramsOf = (type: string): unknown[] => actions.filter((action) => action.type === type).map((a) => a.params);
	return [
		next,
		{
			event,
			from: positionOf(snapshot),
			to: positionOf(next),
			decisions: paramsOf("decided") as Decision[],
			effects: paramsOf("effects").flat() as Effect[],
		},
	];
}

const taken = new WeakMap<Snapshot, Map<string, [Snapshot, Step]>>();
/** One snapshot for each position, so that a run's steps lead back to those that were taken before. */
const snapshots = new Map<string, Snapshot>();

/** As `advance`. A run takes the same few steps again and again, and a look-up is far quicker than XState. */
export function advanceQuickly(snapshot: Snapshot, event: ThermosEvent): [next: Snapshot, step: Step] {
	const steps = taken.get(snapshot) ?? new Map<string, [Snapshot, Step]>();
	const key = JSON.stringify(event);
	const known = steps.get(key);
	if (known) return known;
	const [next, step] = advance(snapshot, event);
	const position = JSON.stringify(step.to);
	const result: [Snapshot, Step] = [snapshots.get(position) ?? next, step];
	snapshots.set(position, result[0]);
	taken.set(snapshot, steps.set(key, result));
	return result;
}
