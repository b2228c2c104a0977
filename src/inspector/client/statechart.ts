/** Lights states and arrows in the drawn statechart. */
import type { StepRecord } from "../../machine/index.ts";
import { REGIONS, stateClass, type Transition, transitionClass } from "../chart-names.ts";
import { find } from "./dom.ts";

const chart = find("#statechart");
const drawn = (name: string): Element[] => [...chart.getElementsByClassName(name)];

export function changesOf({ from, event, to }: StepRecord): Transition[] {
	const changed = REGIONS.filter((region) => from[region] !== to[region]);
	return changed.map((region) => ({ from: from[region], event: event.type, to: to[region] }));
}

/** The drawing has every change of state that the machine can make. */
export const isPossible = (change: Transition): boolean => drawn(transitionClass(change)).length > 0;

function mark(look: string, names: string[]): void {
	for (const marked of drawn(look)) marked.classList.remove(look);
	for (const part of names.flatMap(drawn)) part.classList.add(look);
}

/** `lastChange` is `step` itself, or the last step before it that changed a state. */
export function light(step: StepRecord | undefined, lastChange: StepRecord | undefined): void {
	const states = step ? REGIONS.map((region) => step.to[region]) : [];
	const changes = lastChange ? changesOf(lastChange) : [];
	mark("current", states.flatMap((state) => [state, state.replace(/\..*/, "")]).map(stateClass));
	mark(
		"previous",
		changes.map(({ from }) => stateClass(from)),
	);
	mark("taken", changes.map(transitionClass));
	chart.classList.toggle("earlier", step !== lastChange);
}
