/** Evaluates the properties on the graph, as they are written in Thermos.tla. */
import { type Failure, stepsAlong } from "./failure.ts";
import { type Fairness, refuteLeadsTo } from "./fair-cycles.ts";
import type { Edge, Graph } from "./graph.ts";
import type { Model } from "./model.ts";
import { action } from "./tla/action.ts";
import { formula, type State, test } from "./tla/formula.ts";
import { field, kindOf, type Node, operandsOf, part, unitsOf } from "./tla/syntax.ts";
import { equal } from "./tla/values.ts";

export function checkInvariant(graph: Graph, name: string): Failure[] {
	const id = graph.vertices.findIndex(({ state }) => !graph.model.holds(name, state));
	return id < 0
		? []
		: [{ check: name, message: "broken by the last step", steps: stepsAlong(graph, graph.pathTo(id)) }];
}

/** Whether a step changes the subscript of `[A]_v` or `WF_v(A)`. */
function changes(subscript: Node, { scope }: Model): (now: State, next: State) => boolean {
	const value = formula(subscript, scope);
	return (now, next) => !equal(value(now, [], []), value(next, [], []));
}

function checkSteps(graph: Graph, name: string, boxed: Node): Failure[] {
	const allowed = test(part(boxed, 0), graph.model.scope);
	const changed = changes(part(boxed, 1), graph.model);
	const broken = graph.edges.find(({ from, to }) => {
		const [now, next] = [graph.at(from).state, graph.at(to).state];
		return !allowed(now, next, []) && changed(now, next);
	});
	if (!broken) return [];
	const steps = stepsAlong(graph, [...graph.pathTo(broken.from), broken]);
	return [{ check: name, message: "broken by the last step", steps }];
}

/** The conjuncts of a formula, looking through the definitions that it names. Init stays a name. */
function conjunctsOf(node: Node, model: Model): Node[] {
	const kind = kindOf(node);
	if (kind === "identifier_ref" && node.text !== "Init") return conjunctsOf(model.definition(node.text).body, model);
	return kind === "land" || kind === "conj_list" ? operandsOf(node).flatMap((one) => conjunctsOf(one, model)) : [node];
}

/** The graph is that of Init and Next, so the specification may add nothing to them but fairness. */
function fairnessOf(graph: Graph): Fairness[] {
	const { model } = graph;
	const [init, next, ...conditions] = conjunctsOf(model.definition(model.config.specification).body, model);
	if (init?.text !== "Init" || next?.text !== "[][Next]_vars" || conditions.some(({ type }) => type !== "fairness")) {
		throw new Error("The specification must be Init /\\ [][Next]_vars and fairness conditions");
	}
	return conditions.map((condition) => {
		const changed = changes(part(condition, 0), model);
		const step = action(part(condition, 1), model.scope, "step");
		const steps = graph.vertices.map(({ state }) =>
			step(state, model.blank(), [])
				.filter((target) => changed(state, target))
				.map((target) => graph.idOf(target) ?? -1),
		);
		return { strong: condition.text.startsWith("SF_"), steps: (state) => steps[state] ?? [] };
	});
}

function checkLeadsTo(graph: Graph, name: string, leadsTo: Node): Failure[] {
	const holds = (side: string): ((id: number) => boolean) => {
		const predicate = test(field(leadsTo, side), graph.model.scope);
		return (id) => predicate(graph.at(id).state, [], []);
	};
	const successors = graph.vertices.map(({ edges }) => [...new Set(edges.map((edge) => edge.to))]);
	const lasso = refuteLeadsTo(successors, fairnessOf(graph), holds("lhs"), holds("rhs"));
	if (!lasso) return [];
	const { stem, loop } = lasso;
	const onward = stem.flatMap((id, i): Edge | [] => graph.at(id).edges.find(({ to }) => to === stem[i + 1]) ?? []);
	const message = `after the last step a fair behaviour can stay for ever among ${loop.size} states without the goal`;
	return [{ check: name, message, steps: stepsAlong(graph, [...graph.pathTo(stem[0] ?? 0), ...onward]) }];
}

export function checkProperty(graph: Graph, name: string): Failure[] {
	const { body } = graph.model.definition(name);
	if (kindOf(body) === "leads_to") return checkLeadsTo(graph, name, body);
	const boxed = kindOf(body) === "always" ? field(body, "rhs") : undefined;
	if (boxed?.type === "step_expr_or_stutter") return checkSteps(graph, name, boxed);
	throw new Error(`The property ${name} must have the form [][A]_vars or P ~> Q`);
}

/** Every ASSUME holds for the cfg's constants. */
export function checkAssumptions({ root, scope }: Model): Failure[] {
	return unitsOf(root)
		.filter((unit) => unit.type === "assumption" && !test(part(unit, -1), scope)([], [], []))
		.map((unit) => ({ check: "assumptions", message: `${unit.text} is false` }));
}
