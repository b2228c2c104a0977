/** Leads-to on a finite graph. tla-checker passes some false `~>` formulas, so its verdict is not used. */

/** For each state, its successors. */
export type Successors = readonly (readonly number[])[];

export interface Fairness {
	strong: boolean;
	/** The states to which the action can move from `state`, stuttering aside. It is enabled if there are any. */
	steps(state: number): readonly number[];
}

export interface Lasso {
	/** From a state where the premise holds to the first state of `loop`. */
	stem: number[];
	/** A fair behaviour can stay among these states for ever. */
	loop: Set<number>;
}

/** Depth first from `root`, taking states out of `unvisited`. Gives them in the order in which they are finished. */
function finishOrder(root: number, successors: Successors, unvisited: Set<number>): number[] {
	const finished: number[] = [];
	const stack: [number, Iterator<number>][] = [];
	const enter = (state: number): void => {
		if (unvisited.delete(state)) stack.push([state, (successors[state] ?? []).values()]);
	};
	enter(root);
	for (let top = stack.at(-1); top; top = stack.at(-1)) {
		const { done, value } = top[1].next();
		if (done) {
			finished.push(top[0]);
			stack.pop();
		} else enter(value);
	}
	return finished;
}

/** Kosaraju's strongly connected components. A lone state counts as one, since a behaviour may stutter in it. */
function components(states: number[], successors: Successors): Set<number>[] {
	const predecessors: number[][] = [];
	for (const state of states) predecessors[state] = [];
	for (const from of states) for (const to of successors[from] ?? []) predecessors[to]?.push(from);
	const [forward, backward] = [new Set(states), new Set(states)];
	return states
		.flatMap((state) => finishOrder(state, successors, forward))
		.reverse()
		.map((state) => new Set(finishOrder(state, predecessors, backward)))
		.filter((component) => component.size > 0);
}

function fairLoops(states: number[], successors: Successors, fairness: Fairness[]): Set<number>[] {
	return components(states, successors).flatMap((component) => {
		const members = [...component];
		const enabled = ({ steps }: Fairness, state: number): boolean => steps(state).length > 0;
		const takenFrom = ({ steps }: Fairness, state: number): boolean =>
			steps(state).some((to) => component.has(to) && successors[state]?.includes(to));
		const starved = fairness.filter((action) => !members.some((state) => takenFrom(action, state)));
		if (starved.some((action) => members.every((state) => enabled(action, state)))) return [];
		// A strongly fair action that is never taken here leaves only the loops that never enable it.
		const rest = members.filter((state) => !starved.some((action) => action.strong && enabled(action, state)));
		return rest.length === members.length ? [component] : fairLoops(rest, successors, fairness);
	});
}

/** A fair behaviour in which `premise` holds at some point and `goal` never does from there on, if there is one. */
export function refuteLeadsTo(
	successors: Successors,
	fairness: Fairness[],
	premise: (state: number) => boolean,
	goal: (state: number) => boolean,
): Lasso | undefined {
	const waiting = new Set([...successors.keys()].filter((state) => !goal(state)));
	const loops = fairLoops([...waiting], successors, fairness);
	const loopAt = new Map(loops.flatMap((loop) => [...loop].map((state) => [state, loop])));
	// Breadth first: a Map visits the entries that are added while it is iterated.
	const stems = new Map([...waiting].filter(premise).map((state) => [state, [state]]));
	for (const [state, stem] of stems) {
		const loop = loopAt.get(state);
		if (loop) return { stem, loop };
		for (const next of successors[state] ?? []) {
			if (waiting.has(next) && !stems.has(next)) stems.set(next, [...stem, next]);
		}
	}
	return undefined;
}
