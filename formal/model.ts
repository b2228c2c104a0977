/** The parsed model, with its definitions ready to be evaluated by name. */
import { type Config, parseConfig, type Sources } from "./sources.ts";
import { action, type Mode } from "./tla/action.ts";
import { definitionFormula, type State } from "./tla/formula.ts";
import { type Definition, moduleScope, type Scope } from "./tla/scope.ts";
import { declared, type Node, parse } from "./tla/syntax.ts";
import { asBoolean, asSet, type RecordValue, type Value } from "./tla/values.ts";

export class Model {
	readonly sources: Sources;
	readonly config: Config;
	/** The parse of Thermos.tla. */
	readonly root: Node;
	readonly variables: string[];
	readonly scope: Scope;

	static async load(sources: Sources): Promise<Model> {
		return new Model(sources, await parse(sources.decisions), await parse(sources.model));
	}

	constructor(sources: Sources, decisions: Node, root: Node) {
		this.sources = sources;
		this.config = parseConfig(sources.cfg);
		this.root = root;
		this.variables = declared([root], "variable_declaration").map((name) => name.text);
		this.scope = moduleScope([decisions, root], this.config.constants);
	}

	definition(name: string): Definition {
		const meaning = this.scope.names.get(name);
		if (meaning?.kind !== "definition") throw new Error(`The model does not define ${name}`);
		return meaning;
	}

	evaluate(name: string, state: State = [], args: Value[] = []): Value {
		return definitionFormula(this.definition(name))(state, [], args);
	}

	holds(predicate: string, state: State): boolean {
		return asBoolean(this.evaluate(predicate, state));
	}

	members(setName: string): Value[] {
		return [...asSet(this.evaluate(setName))];
	}

	/** The states that a named action, or the initial predicate, allows. */
	successors(name: string, mode: Mode = "step"): (state: State, args?: Value[]) => State[] {
		const { body, inner } = this.definition(name);
		const step = action(body, inner, mode);
		const blank = this.blank();
		return (state, args = []) => {
			const states = step(state, blank, args);
			for (const next of states) {
				if (next.includes(undefined))
					throw new Error(`${name} leaves ${this.variables[next.indexOf(undefined)]} unset`);
			}
			return states;
		};
	}

	blank(): State {
		return this.variables.map(() => undefined);
	}

	named(state: State): RecordValue {
		return Object.fromEntries(this.variables.map((name, index) => [name, state[index] as Value]));
	}
}
