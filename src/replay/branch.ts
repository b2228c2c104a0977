/** Finds the active branch of a session file, holding only how its entries are linked. */
import { Type } from "typebox";
import { FileError, ifSound, type OnDamage, readLines } from "../files/json-lines.ts";

const Entry = Type.Object({
	type: Type.String(),
	timestamp: Type.Union([Type.String(), Type.Number()]),
	// In the first format there are none, and each entry builds on the one before it.
	id: Type.Optional(Type.String()),
	parentId: Type.Optional(Type.Union([Type.String(), Type.Null()])),
});

/** Pi writes the links before any text, so they outlive most damage to a line. */
const LINKS = /^.{0,100}?"id":"([^"]+)","parentId":(?:"([^"]+)"|null)/;

interface Node {
	number: number;
	parent: Node | undefined;
}

/**
 * The numbers of the lines that lead to the last entry. Pi ends a branch at an entry that it cannot read, and so
 * forgets all before it. That history was paid for, so here the gap is closed.
 */
export function activeBranch(file: string, headerNumber: number, onDamage: OnDamage): Set<number> {
	const byId = new Map<string, Node | undefined>();
	let leaf: Node | undefined;
	let followsDamage = false;
	const passOver: OnDamage = (problem, text = "") => {
		const [, id, parentId] = LINKS.exec(text) ?? [];
		if (id) byId.set(id, parentId === undefined ? undefined : (byId.get(parentId) ?? leaf));
		followsDamage = true;
		onDamage(problem);
	};

	for (const line of readLines(file, passOver)) {
		const entry = line.number > headerNumber ? ifSound(Entry, line, passOver) : undefined;
		if (!entry || entry.type === "session") continue;
		const { id, parentId } = entry;
		const isLinked = parentId === null || (parentId !== undefined && byId.has(parentId));
		if (parentId && !isLinked && !followsDamage) onDamage(new FileError(line, "its parent is not an earlier entry"));
		leaf = { number: line.number, parent: isLinked ? byId.get(parentId ?? "") : leaf };
		if (id) byId.set(id, leaf);
		followsDamage = false;
	}

	const numbers = new Set<number>();
	for (let node = leaf; node; node = node.parent) numbers.add(node.number);
	return numbers;
}
