/** The statechart against the model: every event in every state, so neither has a step that the other lacks. */
import { isDeepStrictEqual } from "node:util";
import type * as Machine from "../src/machine/index.ts";
import type { Failure, Fault } from "./failure.ts";
import { disagreement, type Lifecycle, stopAt } from "./lifecycle.ts";
import type { Model } from "./model.ts";
import { machineEvent } from "./projection.ts";
import { show } from "./tla/values.ts";

/** The real one, or a copy with a planted bug. */
export type Implementation = Pick<typeof Machine, "advance" | "initialSnapshot" | "positionOf" | "decisions">;

interface Visit {
	snapshot: Machine.Snapshot;
	steps: Machine.Step[];
}

export function checkConformance(lifecycle: Lifecycle, machine: Implementation): Failure[] {
	const fail = (fault: Fault, steps: Machine.Step[]): Failure[] => [{ check: "conformance", ...fault, steps }];
	const initial = machine.initialSnapshot();
	if (!isDeepStrictEqual(machine.positionOf(initial), { ...stopAt(lifecycle, 0).position, job: 0 })) {
		return fail({ message: "the initial states differ" }, []);
	}

	// Breadth first: a Map visits the entries that are added while it is iterated.
	const visits = new Map<number, Visit>([[0, { snapshot: initial, steps: [] }]]);
	for (const [id, { snapshot, steps }] of visits) {
		const { next } = stopAt(lifecycle, id);
		for (const [index, event] of lifecycle.events.entries()) {
			const [after, step] = machine.advance(snapshot, machineEvent(event, snapshot.context.job));
			const target = next[index] ?? undefined;
			if (target === undefined) {
				if (after === snapshot && step.effects.length === 0) continue;
				const message = "the model has no edge for the last event, so the statechart must ignore it";
				return fail({ message, expected: { to: step.from, effects: [] } }, [...steps, step]);
			}
			const difference = disagreement(lifecycle, target, step);
			if (difference) return fail(difference, [...steps, step]);
			// The tables read `work` from the context, where a stale copy would be state that the model does not have.
			if (!step.to.work.startsWith(after.context.work) || after.context.cache !== step.to.cache) {
				return fail({ message: "the context does not mirror the regions" }, [...steps, step]);
			}
			const { settled } = stopAt(lifecycle, target);
			if (!visits.has(settled)) visits.set(settled, { snapshot: after, steps: [...steps, step] });
		}
	}
	return [];
}

/** This tests the generator and that its two outputs are of the same age. It says nothing about the policy. */
export function checkDecisions(model: Model, { decisions }: Implementation): Failure[] {
	return Object.entries(decisions).flatMap(([table, decide]) => {
		const operator = table.charAt(0).toUpperCase() + table.slice(1);
		const disputed = model
			.members(`${operator}Inputs`)
			.find((facts) => model.evaluate(operator, [], [facts]) !== decide(facts as unknown as Machine.Facts).outcome);
		return disputed ? { check: "decisions agree", message: `${table} differs on ${show(disputed)}` } : [];
	});
}
