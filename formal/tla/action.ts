/** Finds the states that an action allows, as TLC does: left to right, the first `x' = e` gives `x'` its value. */
import { applied, boundOf, branches, type Compiled, formula, letScope, type State, test } from "./formula.ts";
import { lookUp, type Scope } from "./scope.ts";
import { field, kindOf, type Node, operandsOf, part, partsOf, where } from "./syntax.ts";
import { equal, type Value } from "./values.ts";

/** Every way to extend the partly built next state. */
export type Action = Compiled<State[]>;

/** An initial predicate gives values to unprimed variables, and a step to primed ones. */
export type Mode = "init" | "step";

function settle(next: State, index: number, value: Value): State[] {
	const earlier = next[index];
	if (earlier === undefined) return [next.with(index, value)];
	return equal(earlier, value) ? [next] : [];
}

function conjunction(actions: Action[]): Action {
	return actions.reduceRight((rest, first) => (now, next, locals) => {
		const states = first(now, next, locals);
		// Nearly every conjunct gives one state or none, and flatMap would double the time of the whole search.
		if (states.length > 1) return states.flatMap((state) => rest(now, state, locals));
		return states[0] ? rest(now, states[0], locals) : states;
	});
}

/** The variables of `UNCHANGED x`, `UNCHANGED <<x, y>>` or a name for such a tuple. */
function variablesIn(node: Node, scope: Scope): number[] {
	if (node.type === "tuple_literal") return partsOf(node).flatMap((item) => variablesIn(item, scope));
	const meaning = lookUp(scope, node);
	if (meaning.kind === "definition") return variablesIn(meaning.body, meaning.inner);
	if (meaning.kind === "variable") return [meaning.index];
	throw new Error(`${where(node)}: UNCHANGED needs variables, got ${node.text}`);
}

function assignment(node: Node, scope: Scope, mode: Mode): Action | undefined {
	const left = field(node, "lhs");
	const target = mode === "init" ? left : kindOf(left) === "prime" && field(left, "lhs");
	const meaning = target ? scope.names.get(target.text) : undefined;
	if (meaning?.kind !== "variable") return undefined;
	const value = formula(field(node, "rhs"), scope);
	return (now, next, locals) => settle(next, meaning.index, value(now, next, locals));
}

function guard(node: Node, scope: Scope): Action {
	const holds = test(node, scope);
	return (now, next, locals) => (holds(now, next, locals) ? [next] : []);
}

export function action(node: Node, scope: Scope, mode: Mode): Action {
	const inner = (child: Node, childScope: Scope = scope): Action => action(child, childScope, mode);
	switch (kindOf(node)) {
		case "parentheses":
			return inner(part(node, 0));
		case "let_in":
			return inner(field(node, "expression"), letScope(node, scope));
		case "if_then_else":
			return branches(node, scope, inner);
		case "land":
		case "conj_list":
			return conjunction(operandsOf(node).map((operand) => inner(operand)));
		case "lor":
		case "disj_list": {
			const choices = operandsOf(node).map((operand) => inner(operand));
			return (now, next, locals) => choices.flatMap((choice) => choice(now, next, locals));
		}
		case "bounded_quantification": {
			if (field(node, "quantifier").type !== "exists") return guard(node, scope);
			const [range, bound] = boundOf(node, scope);
			const body = inner(field(node, "expression"), bound);
			return (now, next, locals) => range(now, next, locals).flatMap((value) => body(now, next, [...locals, value]));
		}
		case "identifier_ref":
		case "bound_op": {
			const meaning = scope.names.get((node.childForFieldName("name") ?? node).text);
			if (meaning?.kind !== "definition") return guard(node, scope);
			return applied(inner(meaning.body, meaning.inner), meaning, node, scope);
		}
		case "unchanged":
			return conjunction(
				variablesIn(field(node, "rhs"), scope).map((i) => (now, next) => settle(next, i, now[i] as Value)),
			);
		case "eq":
			return assignment(node, scope, mode) ?? guard(node, scope);
		default:
			return guard(node, scope);
	}
}
