/** What each name means at one place in a module. */
import { declared, definitionsOf, field, fields, type Node, nameOf, where } from "./syntax.ts";
import type { Value } from "./values.ts";

export interface Definition {
	kind: "definition";
	body: Node;
	/** The scope of the body, with the parameters bound. */
	inner: Scope;
	/** How many locals the definition shares with its caller: none, unless it is in a LET. */
	shared: number;
}

type Meaning = Definition | { kind: "variable" | "local"; index: number } | { kind: "constant"; value: Value };

export interface Scope {
	names: ReadonlyMap<string, Meaning>;
	locals: number;
}

export function bind(scope: Scope, names: Node[]): Scope {
	const added = names.map((name, i): [string, Meaning] => [name.text, { kind: "local", index: scope.locals + i }]);
	return { names: new Map([...scope.names, ...added]), locals: scope.locals + names.length };
}

export function define(scope: Scope, definition: Node): Scope {
	const inner = bind(scope, fields(definition, "parameter"));
	const meaning: Meaning = { kind: "definition", body: field(definition, "definition"), inner, shared: scope.locals };
	return { ...scope, names: new Map(scope.names).set(nameOf(definition), meaning) };
}

export function lookUp(scope: Scope, name: Node): Meaning {
	const meaning = scope.names.get(name.text);
	if (!meaning) throw new Error(`${where(name)}: unknown name ${name.text}`);
	return meaning;
}

/** The scope at the end of the last module. Each module extends those before it. */
export function moduleScope(roots: Node[], constants: Record<string, Value>): Scope {
	const names = new Map<string, Meaning>();
	for (const [name, value] of Object.entries(constants)) names.set(name, { kind: "constant", value });
	for (const [index, name] of declared(roots, "variable_declaration").entries()) {
		names.set(name.text, { kind: "variable", index });
	}
	return roots.flatMap(definitionsOf).reduce(define, { names, locals: 0 });
}
