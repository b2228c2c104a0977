/** The graph as the statechart sees it: an event's edge and the Perform after it are one step. Plain JSON. */
import { isDeepStrictEqual } from "node:util";
import type { Step } from "../src/machine/step.ts";
import type { Effect } from "../src/machine/vocabulary.generated.ts";
import { describeResult, type Fault } from "./failure.ts";
import type { Graph } from "./graph.ts";
import { effectsIn, jobAfter, type ModelPosition, positionIn } from "./projection.ts";
import type { RecordValue } from "./tla/values.ts";

export interface Stop {
	position: ModelPosition;
	effects: Effect[];
	/** The stop at which the effects are done: this one, if there are none. */
	settled: number;
	/** For each event, the stop that it leads to, or null if the model has no such edge. */
	next: (number | null)[];
}

export interface Lifecycle {
	events: RecordValue[];
	/** One for each state of the graph. The first is the initial state. */
	stops: Stop[];
}

export function lifecycleOf(graph: Graph): Lifecycle {
	const labels = graph.labels.filter((label) => label.event);
	const stops = graph.vertices.map(({ state, edges }, id): Stop => {
		const targets = new Map(edges.map((edge) => [edge.label, edge.to]));
		if (edges.some((edge) => targets.get(edge.label) !== edge.to)) {
			throw new Error("An event must have one outcome in each state. Put the choice in the event's facts.");
		}
		const named = graph.model.named(state);
		const perform = edges.find((edge) => !edge.label.event);
		return {
			position: positionIn(named),
			effects: effectsIn(named),
			settled: perform?.to ?? id,
			next: perform ? [] : labels.map((label) => targets.get(label) ?? null),
		};
	});
	return { events: labels.flatMap(({ event }) => (event ? [event] : [])), stops };
}

export function stopAt({ stops }: Lifecycle, id: number): Stop {
	const stop = stops[id];
	if (!stop) throw new Error(`The lifecycle has no stop ${id}`);
	return stop;
}

/** What the model gives instead, if `step` is not the model's step through the stop `id`. */
export function disagreement(lifecycle: Lifecycle, id: number, step: Step): Fault | undefined {
	const { effects, settled } = stopAt(lifecycle, id);
	const to = { ...stopAt(lifecycle, settled).position, job: jobAfter(step.from.job, effects) };
	if (isDeepStrictEqual(step.to, to) && isDeepStrictEqual(step.effects, effects)) return undefined;
	return { message: `the model's last step gives ${describeResult({ to, effects })}`, expected: { to, effects } };
}
