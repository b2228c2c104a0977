/** Evaluates the subset of TLA+ that the model is written in. Anything outside it is an error, never a guess. */
import { bind, type Definition, define, lookUp, type Scope } from "./scope.ts";
import { field, fields, kindOf, type Node, operandsOf, part, partsOf, where } from "./syntax.ts";
import {
	asBoolean,
	asSet,
	equal,
	fieldOf,
	INFIX,
	itemOf,
	type RecordValue,
	STANDARD,
	setOf,
	type Value,
} from "./values.ts";

/** The variables' values, in the order of their declaration. A state that is being built has gaps. */
export type State = readonly (Value | undefined)[];

export type Compiled<T> = (now: State, next: State, locals: Value[]) => T;
export type Formula = Compiled<Value>;

class UnsetVariable extends Error {}

export function test(node: Node, scope: Scope): Compiled<boolean> {
	const value = formula(node, scope);
	return (now, next, locals) => asBoolean(value(now, next, locals));
}

/** Calls a definition with the arguments of `call`, which are passed by value. */
export function applied<T>(body: Compiled<T>, { shared }: Definition, call: Node, scope: Scope): Compiled<T> {
	const args = fields(call, "parameter").map((arg) => formula(arg, scope));
	if (args.length === 0 && shared === 0) return (now, next) => body(now, next, []);
	return (now, next, locals) => {
		const inner = locals.slice(0, shared);
		for (const arg of args) inner.push(arg(now, next, locals));
		return body(now, next, inner);
	};
}

/** For `x \in S` in a quantifier or a filter: the set, and the scope in which `x` is bound. */
export function boundOf(node: Node, scope: Scope): [range: Compiled<Value[]>, inner: Scope] {
	const bounds = partsOf(node).filter((child) => child.type === "quantifier_bound");
	const names = bounds.flatMap((bound) => fields(bound, "intro"));
	if (!bounds[0] || names.length > 1) throw new Error(`${where(node)}: bind one name at a time`);
	const set = formula(field(bounds[0], "set"), scope);
	return [(now, next, locals) => [...asSet(set(now, next, locals))], bind(scope, names)];
}

export function branches<T>(node: Node, scope: Scope, compile: (node: Node, scope: Scope) => Compiled<T>): Compiled<T> {
	const condition = test(field(node, "if"), scope);
	const [yes, no] = [compile(field(node, "then"), scope), compile(field(node, "else"), scope)];
	return (now, next, locals) => (condition(now, next, locals) ? yes : no)(now, next, locals);
}

export const letScope = (node: Node, scope: Scope): Scope => fields(node, "definitions").reduce(define, scope);

const bodies = new WeakMap<Definition, Formula>();

/** A definition that gives a value without reading a variable or a local is a constant, and is computed once. */
function bodyOf(definition: Definition): Formula {
	const body = formula(definition.body, definition.inner);
	if (definition.inner.locals > 0) return body;
	try {
		const value = body([], [], []);
		return () => value;
	} catch (error) {
		if (error instanceof UnsetVariable) return body;
		throw error;
	}
}

export function definitionFormula(definition: Definition): Formula {
	const body = bodies.get(definition) ?? bodyOf(definition);
	bodies.set(definition, body);
	return body;
}

function reference(node: Node, name: Node, scope: Scope): Formula {
	const standard = Object.hasOwn(STANDARD, name.text) && STANDARD[name.text];
	if (standard) {
		const arg = formula(field(node, "parameter"), scope);
		return (now, next, locals) => standard(arg(now, next, locals));
	}
	const meaning = lookUp(scope, name);
	if (meaning.kind === "definition") return applied(definitionFormula(meaning), meaning, node, scope);
	if (meaning.kind === "constant") return () => meaning.value;
	const { index } = meaning;
	if (meaning.kind === "local") return (_now, _next, locals) => locals[index] as Value;
	return (now) => {
		const value = now[index];
		if (value === undefined) throw new UnsetVariable(`${where(name)}: ${name.text} is read before it has a value`);
		return value;
	};
}

/** The fields of `[a |-> x]` or `[a: S]`. */
function fieldFormulas(node: Node, scope: Scope): [string, Formula][] {
	return partsOf(node).flatMap((name, i) => (i % 2 ? [] : [[name.text, formula(part(node, i + 1), scope)]]));
}

function quantified(node: Node, scope: Scope): Formula {
	const [range, inner] = boundOf(node, scope);
	const body = test(part(node, -1), inner);
	const method = node.type === "set_filter" ? "filter" : field(node, "quantifier").type === "exists" ? "some" : "every";
	return (now, next, locals) => {
		const result = range(now, next, locals)[method]((value) => body(now, next, [...locals, value]));
		return Array.isArray(result) ? new Set(result) : result;
	};
}

const literal =
	(value: Value): Formula =>
	() =>
		value;

export function formula(node: Node, scope: Scope): Formula {
	const kind = kindOf(node);
	switch (kind) {
		case "string":
			return literal(node.text.slice(1, -1));
		case "nat_number":
			return literal(Number(node.text));
		case "boolean":
			return literal(node.text === "TRUE");
		case "boolean_set":
			return literal(new Set([false, true]));
		case "parentheses":
			return formula(part(node, 0), scope);
		case "identifier_ref":
			return reference(node, node, scope);
		case "bound_op":
			return reference(node, field(node, "name"), scope);
		case "let_in":
			return formula(field(node, "expression"), letScope(node, scope));
		case "if_then_else":
			return branches(node, scope, formula);
		case "bounded_quantification":
		case "set_filter":
			return quantified(node, scope);
		case "land":
		case "conj_list": {
			const all = operandsOf(node).map((operand) => test(operand, scope));
			return (now, next, locals) => all.every((one) => one(now, next, locals));
		}
		case "lor":
		case "disj_list": {
			const any = operandsOf(node).map((operand) => test(operand, scope));
			return (now, next, locals) => any.some((one) => one(now, next, locals));
		}
		case "implies": {
			const [premise, conclusion] = [test(field(node, "lhs"), scope), test(field(node, "rhs"), scope)];
			return (now, next, locals) => !premise(now, next, locals) || conclusion(now, next, locals);
		}
		case "lnot": {
			const operand = test(field(node, "rhs"), scope);
			return (now, next, locals) => !operand(now, next, locals);
		}
		case "prime": {
			const operand = formula(field(node, "lhs"), scope);
			return (_now, next, locals) => operand(next, [], locals);
		}
		case "unchanged": {
			const operand = formula(field(node, "rhs"), scope);
			return (now, next, locals) => equal(operand(now, [], locals), operand(next, [], locals));
		}
		case "tuple_literal":
		case "finite_set_literal": {
			const items = partsOf(node).map((item) => formula(item, scope));
			const list: Compiled<Value[]> = (now, next, locals) => items.map((item) => item(now, next, locals));
			return kind === "tuple_literal" ? list : (now, next, locals) => setOf(list(now, next, locals));
		}
		case "record_literal": {
			const entries = fieldFormulas(node, scope);
			return (now, next, locals) => {
				const record: RecordValue = {};
				for (const [name, value] of entries) record[name] = value(now, next, locals);
				return record;
			};
		}
		case "set_of_records": {
			const entries = fieldFormulas(node, scope);
			return (now, next, locals) => {
				const widen = (records: RecordValue[], [name, set]: [string, Formula]): RecordValue[] =>
					records.flatMap((record) => [...asSet(set(now, next, locals))].map((v) => ({ ...record, [name]: v })));
				return new Set(entries.reduce(widen, [{}]));
			};
		}
		case "record_value": {
			const [record, name] = [formula(part(node, 0), scope), part(node, 1).text];
			return (now, next, locals) => fieldOf(record(now, next, locals), name);
		}
		default: {
			const indexing = kind === "function_evaluation";
			const operator = indexing ? itemOf : INFIX[kind];
			if (!operator) throw new Error(`${where(node)}: formal/tla cannot evaluate ${kind} in ${node.text}`);
			const [left, right] = [formula(part(node, 0), scope), formula(part(node, -1), scope)];
			return (now, next, locals) => operator(left(now, next, locals), right(now, next, locals));
		}
	}
}
