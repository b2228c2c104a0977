/** TLA+ values, and the operators of the standard modules. */

export type Value = boolean | number | string | Value[] | Set<Value> | RecordValue;

export interface RecordValue {
	[field: string]: Value;
}

/** A value as TLA+ text. Equal values give the same text, so it also serves as a key. */
export function show(value: Value): string {
	if (typeof value === "string") return `"${value}"`;
	if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
	if (typeof value === "number") return `${value}`;
	if (Array.isArray(value)) return `<<${value.map(show).join(", ")}>>`;
	if (value instanceof Set) return `{${[...value].map(show).sort().join(", ")}}`;
	const entries = Object.entries(value).map(([name, entry]) => `${name} |-> ${show(entry)}`);
	return `[${entries.sort().join(", ")}]`;
}

function mistyped(expected: string, value: Value): never {
	throw new Error(`Expected ${expected}, got ${show(value)}`);
}

export const asBoolean = (value: Value): boolean => (typeof value === "boolean" ? value : mistyped("a boolean", value));
const asNumber = (value: Value): number => (typeof value === "number" ? value : mistyped("a number", value));
export const asSequence = (value: Value): Value[] => (Array.isArray(value) ? value : mistyped("a sequence", value));
export const asSet = (value: Value): Set<Value> => (value instanceof Set ? value : mistyped("a set", value));
export const asRecord = (value: Value): RecordValue =>
	typeof value === "object" && !Array.isArray(value) && !(value instanceof Set) ? value : mistyped("a record", value);

export const fieldOf = (record: Value, name: string): Value =>
	asRecord(record)[name] ?? mistyped(`a record with the field ${name}`, record);

export const itemOf = (sequence: Value, index: Value): Value =>
	asSequence(sequence)[asNumber(index) - 1] ?? mistyped(`a sequence with an item ${show(index)}`, sequence);

/** Like TLC, refuses to compare values of different kinds. */
export function equal(a: Value, b: Value): boolean {
	if (typeof a !== typeof b) mistyped(`a value comparable with ${show(a)}`, b);
	if (typeof a !== "object" || a === b) return a === b;
	if (a instanceof Set) return a.size === asSet(b).size && [...a].every((item) => member(item, b));
	if (Array.isArray(a)) return a.length === asSequence(b).length && a.every((item, i) => equal(item, itemOf(b, i + 1)));
	return show(a) === show(asRecord(b));
}

const member = (value: Value, set: Value): boolean =>
	typeof value === "object" ? [...asSet(set)].some((item) => equal(item, value)) : asSet(set).has(value);

export const setOf = (values: Value[]): Set<Value> =>
	new Set(
		values.some((value) => typeof value === "object") ? new Map(values.map((v) => [show(v), v])).values() : values,
	);

export const INFIX: Record<string, (a: Value, b: Value) => Value> = {
	eq: equal,
	neq: (a, b) => !equal(a, b),
	iff: (a, b) => asBoolean(a) === asBoolean(b),
	in: member,
	notin: (a, b) => !member(a, b),
	cup: (a, b) => setOf([...asSet(a), ...asSet(b)]),
	circ: (a, b) => asSequence(a).concat(asSequence(b)),
	plus: (a, b) => asNumber(a) + asNumber(b),
	minus: (a, b) => asNumber(a) - asNumber(b),
	lt: (a, b) => asNumber(a) < asNumber(b),
	gt: (a, b) => asNumber(a) > asNumber(b),
	leq: (a, b) => asNumber(a) <= asNumber(b),
	geq: (a, b) => asNumber(a) >= asNumber(b),
	dots_2: (a, b) => new Set(Array.from({ length: asNumber(b) - asNumber(a) + 1 }, (_, i) => asNumber(a) + i)),
};

export const STANDARD: Record<string, (value: Value) => Value> = {
	Len: (sequence) => asSequence(sequence).length,
	Cardinality: (set) => asSet(set).size,
};
