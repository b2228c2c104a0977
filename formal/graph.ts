/** The model's state graph, with each edge labelled by the concrete event that it stands for. */
import type { Model } from "./model.ts";
import type { State } from "./tla/formula.ts";
import { asRecord, type RecordValue, show, type Value } from "./tla/values.ts";

/** Several times the model's size. It is there to stop a search that a mistake has made endless. */
export const MAX_STATES = 50_000;

/** `Perform`, or an event's action with one member of its set of events. */
export interface Label {
	action: string;
	event?: RecordValue;
}

export interface Edge {
	from: number;
	to: number;
	label: Label;
}

export interface Vertex {
	state: State;
	edges: Edge[];
	/** The last edge of a shortest path from the initial state. */
	via?: Edge;
}

export class Graph {
	readonly model: Model;
	readonly labels: Label[];
	/** In breadth-first order, so the initial state comes first and the first bad state has the shortest trace. */
	readonly vertices: Vertex[] = [];
	readonly #ids = new Map<string, number>();

	/** Explores every reachable state, or only as far as the first one for which `until` holds. */
	constructor(model: Model, until: (state: State) => boolean = () => false) {
		this.model = model;
		this.labels = labelsOf(model);
		const actions = Map.groupBy(this.labels, (label) => label.action)
			.entries()
			.map(([name, labels]) => ({ successors: model.successors(name), labels }))
			.toArray();
		const initial = model.successors("Init", "init")([]);
		if (!initial[0] || initial.length > 1) throw new Error("The model must have exactly one initial state");
		this.#add(initial[0]);

		for (const [from, { state, edges }] of this.vertices.entries()) {
			if (until(state)) return;
			for (const { successors, labels } of actions) {
				for (const label of labels) {
					for (const next of successors(state, label.event && [label.event])) {
						const known = this.idOf(next);
						const edge = { from, to: known ?? this.vertices.length, label };
						if (known === undefined) this.#add(next, edge);
						edges.push(edge);
					}
				}
			}
		}
	}

	idOf(state: State): number | undefined {
		return this.#ids.get(this.#key(state));
	}

	at(id: number): Vertex {
		const vertex = this.vertices[id];
		if (!vertex) throw new Error(`The graph has no state ${id}`);
		return vertex;
	}

	get edges(): Edge[] {
		return this.vertices.flatMap((vertex) => vertex.edges);
	}

	pathTo(id: number): Edge[] {
		const { via } = this.at(id);
		return via ? [...this.pathTo(via.from), via] : [];
	}

	#key(state: State): string {
		return show(state as Value[]);
	}

	#add(state: State, via?: Edge): void {
		if (this.vertices.length >= MAX_STATES) throw new Error(`The model has more than ${MAX_STATES} states`);
		this.#ids.set(this.#key(state), this.vertices.length);
		this.vertices.push({ state, edges: [], via });
	}
}

/** Each set `FooEvents` belongs to the action `Foo(e)`. */
function labelsOf(model: Model): Label[] {
	const sets = [...model.scope.names.keys()].filter((name) => name.endsWith("Events"));
	const events = sets.flatMap((set) =>
		model.members(set).map((event) => ({ action: set.replace(/Events$/, ""), event: asRecord(event) })),
	);
	return [...events, { action: "Perform" }];
}
