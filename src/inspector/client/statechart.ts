/** Lights states and arrows in the drawn statechart. */
import type { StepRecord } from "../../machine/index.ts";
import { REGIONS, stateClass, type Transition, transitionClass } from "../chart-names.ts";
import { find, shape } from "./dom.ts";
import { STATES } from "./explanations.generated.ts";

const chart = find("#statechart");
const drawn = (name: string): Element[] => [...chart.getElementsByClassName(name)];

export function explainStates(): void {
	for (const [state, words] of Object.entries(STATES)) drawn(stateClass(state))[0]?.prepend(shape("title", {}, words));
}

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

/** On a narrow screen a drawing keeps a readable size, and may be wider than its frame. */
function slideTo(state: string): void {
	const [node] = drawn(stateClass(state));
	const frame = node?.closest(".frame");
	if (!node || !frame) return;
	const [box, view] = [node.getBoundingClientRect(), frame.getBoundingClientRect()];
	frame.scrollLeft += box.x + box.width / 2 - (view.x + view.width / 2);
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
	requestAnimationFrame(() => states.forEach(slideTo));
}
