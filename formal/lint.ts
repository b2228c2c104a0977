/** Rejects what tla-checker misreads without a word, and what it accepts although TLC would not. */
import type { Failure } from "./failure.ts";
import type { Sources } from "./sources.ts";
import { field, fields, kindOf, type Node, operandsOf, parse, partsOf, unitsOf, where } from "./tla/syntax.ts";
import { STANDARD } from "./tla/values.ts";

type Report = (node: Node, message: string) => void;

const BANNED: Record<string, string> = {
	nat_number_set: "Nat ends at 100 in the checker: give a range",
	int_number_set: "Int ends at 100 in the checker: give a range",
	mod: "% is wrong on negative numbers in the checker",
	div: "\\div is wrong on negative numbers in the checker",
	times: "the checker does not flatten \\X: use records",
	eventually: "the checker misjudges <>: use ~>",
};

const ARROWS = ["implies", "iff", "equiv", "leads_to"];
const CONNECTIVES = ["land", "lor", "conj_list", "disj_list", ...ARROWS];
/** These reach as far to the right as they can, and the checker does not always agree on how far that is. */
const OPEN_ENDED = ["if_then_else", "let_in", "bounded_quantification", "case"];

function checkBrackets(node: Node, report: Report): void {
	const kind = kindOf(node);
	const bare = operandsOf(node).map(kindOf);
	if (ARROWS.includes(kind) && bare.some((operand) => [...CONNECTIVES, ...OPEN_ENDED].includes(operand))) {
		report(node, `bracket the compound operands of ${field(node, "symbol").text}`);
	}
	if ((kind === "land" && bare.includes("lor")) || (kind === "lor" && bare.includes("land"))) {
		report(node, "bracket /\\ where it is mixed with \\/");
	}
}

type Sort = "string" | "number";

function sortOf(node: Node, sorts: Map<string, Sort>): Sort | undefined {
	const kind = kindOf(node);
	if (kind === "string") return "string";
	if (["nat_number", "plus", "minus"].includes(kind)) return "number";
	if (kind === "prime") return sortOf(field(node, "lhs"), sorts);
	return kind === "identifier_ref" ? sorts.get(node.text) : undefined;
}

/** A variable takes the sort of the first thing that it is compared with, which is its initial value. */
function checkComparison(node: Node, sorts: Map<string, Sort>, variables: Set<string>, report: Report): void {
	if (node.type !== "bound_infix_op" || !["eq", "neq"].includes(kindOf(node))) return;
	const [left, right] = operandsOf(node).map((operand) => sortOf(operand, sorts));
	const name = field(node, "lhs").text;
	if (left && right && left !== right) report(node, "a string is compared with an integer");
	else if (right && variables.has(name)) sorts.set(name, right);
}

function introduce(names: Node[], visible: Set<string>, report: Report): void {
	for (const name of names) {
		if (visible.has(name.text)) report(name, `${name.text} is already defined`);
		visible.add(name.text);
	}
}

/** Each name is defined once and before its use. Adds what `node` defines to `visible`. */
function checkNames(node: Node, visible: Set<string>, report: Report): void {
	const within = (children: Node[], names: Set<string>): void => {
		for (const child of children) checkNames(child, names, report);
	};
	switch (node.type) {
		case "extends":
			return;
		case "identifier_ref":
			if (!visible.has(node.text)) report(node, `${node.text} is not defined`);
			return;
		case "variable_declaration":
		case "constant_declaration":
			introduce(partsOf(node), visible, report);
			return;
		case "operator_definition": {
			const inner = new Set(visible);
			introduce(fields(node, "parameter"), inner, report);
			within(fields(node, "definition"), inner);
			introduce(fields(node, "name"), visible, report);
			return;
		}
		case "quantifier_bound":
			within(fields(node, "set"), visible);
			introduce(fields(node, "intro"), visible, report);
			return;
		case "let_in":
		case "bounded_quantification":
		case "set_filter":
			within(partsOf(node), new Set(visible));
			return;
		case "record_value":
			within(partsOf(node).slice(0, 1), visible);
			return;
		default:
			within(partsOf(node), visible);
	}
}

const everyNode = (node: Node): Node[] => [node, ...node.children.flatMap(everyNode)];

/** `visible` holds the names of the modules that this one extends, and gains its own. */
function lintModule(root: Node, visible: Set<string>, report: Report): void {
	const nodes = everyNode(root);
	if (root.hasError) {
		report(nodes.findLast((node) => node.hasError) ?? root, "syntax error");
		return;
	}
	const [declaration, ...extra] = root.descendantsOfType("variable_declaration");
	for (const node of extra) report(node, "the checker honours only one VARIABLES declaration");

	const variables = new Set(declaration && partsOf(declaration).map((name) => name.text));
	const sorts = new Map<string, Sort>();
	for (const node of nodes.filter((candidate) => candidate.isNamed)) {
		if (Object.hasOwn(BANNED, node.type)) report(node, `${BANNED[node.type]}`);
		checkBrackets(node, report);
		checkComparison(node, sorts, variables, report);
	}
	for (const unit of unitsOf(root)) checkNames(unit, visible, report);
}

export async function lint({ decisions, model }: Pick<Sources, "decisions" | "model">): Promise<Failure[]> {
	const failures: Failure[] = [];
	const visible = new Set(Object.keys(STANDARD));
	for (const [file, text] of Object.entries({ "Decisions.tla": decisions, "Thermos.tla": model })) {
		const report: Report = (node, message) =>
			void failures.push({ check: "lint", message: `${file}, ${where(node)}: ${message}` });
		lintModule(await parse(text), visible, report);
	}
	return failures;
}
