/** tla-checker, on the model's own Next: invariants, deadlock, and a graph that must equal ours. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { check_spec_with_options, initSync } from "tla-checker";
import type { Failure } from "./failure.ts";
import { type Graph, MAX_STATES } from "./graph.ts";
import type { Model } from "./model.ts";
import type { State } from "./tla/formula.ts";
import { definitionsOf, field, fields, type Node, nameOf } from "./tla/syntax.ts";
import { show, type Value } from "./tla/values.ts";

export interface CheckerInput {
	module: string;
	cfg: string;
}

export interface CheckerResult {
	success: boolean;
	error_type: string | null;
	error_message?: string;
	warnings?: string[];
	dot?: string;
}

interface Edit {
	start: number;
	end: number;
	text: string;
}

/**
 * The checker evaluates a LET afresh for each use, which makes a decision table twelve times slower. In an action,
 * `LET x == e IN A` and `\E x \in {e} : A` mean the same. Later lines keep their columns, on which bullets depend.
 */
function evaluateOnce(letIn: Node): Edit[] {
	const [first, ...others] = fields(letIn, "definitions");
	if (!first || nameOf(first) !== "move") return [];
	const rest = others[0] ?? field(letIn, "expression");
	const keyword = others[0] ? "LET" : "";
	const value = field(first, "definition").text;
	const text = `\\E move \\in {${value}\n} : ${keyword}\n${" ".repeat(rest.startPosition.column)}`;
	return [{ start: letIn.startIndex, end: rest.startIndex, text }];
}

/** One module, since the checker reads no files, and without the properties, which it refuses or misjudges. */
function splicedModule({ root, sources, config }: Model): string {
	const decisions = sources.decisions.replace(/^(-{4}.*|={4,})$/gm, "");
	const replace = (node: Node, text: string): Edit => ({ start: node.startIndex, end: node.endIndex, text });
	const edits = [
		...root.descendantsOfType("extends").map((node) => replace(node, node.text.replace(", Decisions", "") + decisions)),
		...root.descendantsOfType("let_in").flatMap(evaluateOnce),
		...definitionsOf(root)
			.filter((definition) => config.properties.includes(nameOf(definition)))
			.map((definition) => replace(definition, "")),
	];
	return edits
		.sort((a, b) => b.start - a.start)
		.reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), sources.model);
}

/** With `start`, the search begins in that state instead of the initial one. */
export function checkerInput(model: Model, start?: State): CheckerInput {
	const values = start && Object.entries(model.named(start)).map(([name, value]) => `(${name} = ${show(value)})`);
	const module = splicedModule(model).replace(/^={4}/m, (end) => `Begin == ${values?.join(" /\\ ") ?? "Init"}\n${end}`);
	const { constants, invariants } = model.config;
	const settings = Object.entries(constants).map(([name, value]) => `CONSTANT ${name} = ${value}`);
	return { module, cfg: ["INIT Begin", "NEXT Next", ...settings, `INVARIANTS ${invariants.join(" ")}`].join("\n") };
}

export function runChecker({ module, cfg }: CheckerInput, maxStates: number = MAX_STATES): CheckerResult {
	initSync({ module: readFileSync(createRequire(import.meta.url).resolve("tla-checker/tla_checker_bg.wasm")) });
	// Only the "full" mode keeps self-loops.
	const options = { cfg_source: cfg, max_states: maxStates, max_depth: maxStates, export_dot: true, dot_mode: "full" };
	return JSON.parse(check_spec_with_options(module, JSON.stringify(options)));
}

/** A warning or an exhausted bound is a failure too. */
export function checkerFailures({ config }: Model, result: CheckerResult): Failure[] {
	const warnings = (result.warnings ?? []).map((warning) => ({ check: "tla-checker", message: `warns: ${warning}` }));
	if (result.success) return warnings;
	// The checker names a broken invariant only by its position in the cfg.
	const position = /^Invariant (\d+) violated/.exec(result.error_message ?? "")?.[1];
	const invariant = config.invariants[Number(position)];
	if (invariant) return [...warnings, { check: invariant, message: "tla-checker finds it broken" }];
	return [...warnings, { check: "tla-checker", message: `${result.error_type}: ${result.error_message}` }];
}

/** A value as the checker prints it. */
const printed = (value: Value): string => show(value).replace(/\b(TRUE|FALSE)\b/g, (word) => word.toLowerCase());

/** Two programs that share no code explored the model: its own Next there, an action for each event here. */
export function compareGraphs(graph: Graph, dot: string): Failure[] {
	const differ = (message: string): Failure[] => [{ check: "graphs agree", message }];
	const labelOf = (state: State): string =>
		Object.entries(graph.model.named(state))
			.map(([name, value]) => `${name}=${printed(value)}`)
			.join("\n");
	const ours = new Map(graph.vertices.map(({ state }, id) => [labelOf(state), id]));

	const ids = new Map<string | undefined, number>();
	for (const [, name, quoted] of dot.matchAll(/^ *(s\d+) \[label=(".*")/gm)) {
		const label: string = JSON.parse(`${quoted}`);
		const id = ours.get(label);
		if (id === undefined) return differ(`only tla-checker reaches the state\n${label}`);
		ids.set(name, id);
	}
	if (ids.size !== ours.size) return differ(`tla-checker reaches ${ids.size} of ${ours.size} states`);

	const theirs = new Set(
		dot.matchAll(/^ *(s\d+) -> (s\d+)/gm).map(([, from, to]) => `${ids.get(from)} ${ids.get(to)}`),
	);
	const edges = new Set(graph.edges.map(({ from, to }) => `${from} ${to}`));
	const missing = [...edges].filter((edge) => !theirs.has(edge)).length;
	if (missing === 0 && theirs.size === edges.size) return [];
	return differ(`Next lacks ${missing} of the events' edges, and has ${theirs.size - edges.size + missing} others`);
}
