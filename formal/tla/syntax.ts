/** TLA+ text as a tree-sitter parse. */
import { createRequire } from "node:module";
import { Language, type Node, Parser } from "web-tree-sitter";

export type { Node };

let loading: Promise<Parser> | undefined;

async function loadParser(): Promise<Parser> {
	await Parser.init();
	const grammar = createRequire(import.meta.url).resolve("@tlaplus/tree-sitter-tlaplus/tree-sitter-tlaplus.wasm");
	return new Parser().setLanguage(await Language.load(grammar));
}

export async function parse(text: string): Promise<Node> {
	loading ??= loadParser();
	const tree = (await loading).parse(text);
	if (!tree) throw new Error("The TLA+ parser gave no tree");
	return tree.rootNode;
}

const PUNCTUATION = /comment$|^bullet_|_bracket$|^(all_map_to|def_eq|set_in|header_line|double_line)$/;

const isMeaningful = (node: Node): boolean => node.isNamed && !PUNCTUATION.test(node.type);

export const partsOf = (node: Node): Node[] => node.children.filter(isMeaningful);

export function part(node: Node, index: number): Node {
	const found = partsOf(node).at(index);
	if (!found) throw new Error(`${where(node)}: expected more parts in ${node.text}`);
	return found;
}

export const fields = (node: Node, name: string): Node[] => node.childrenForFieldName(name).filter(isMeaningful);

export function field(node: Node, name: string): Node {
	const [found] = fields(node, name);
	if (!found) throw new Error(`${where(node)}: expected a ${name} in ${node.text}`);
	return found;
}

export const where = (node: Node): string => `line ${node.startPosition.row + 1}`;

/** The operator of an application (`land`, `implies`, `prime`), and otherwise the type of the node. */
export const kindOf = (node: Node): string =>
	/^bound_(infix|prefix|postfix)_op$/.test(node.type) ? field(node, "symbol").type : node.type;

/** The operands of an operator, or the items of a bullet list. */
export function operandsOf(node: Node): Node[] {
	if (node.type.endsWith("_list")) return partsOf(node).map((item) => part(item, 0));
	return [...fields(node, "lhs"), ...fields(node, "rhs")];
}

/** The definitions and declarations at the top of a module. */
export const unitsOf = (root: Node): Node[] => root.descendantsOfType("module").flatMap(partsOf);

export const declared = (roots: Node[], type: "variable_declaration" | "constant_declaration"): Node[] =>
	roots.flatMap((root) => root.descendantsOfType(type)).flatMap(partsOf);

export const definitionsOf = (root: Node): Node[] =>
	unitsOf(root).filter((unit) => unit.type === "operator_definition");

export const nameOf = (definition: Node): string => field(definition, "name").text;
