/** Rejects a table that cannot mean what its author meant. */
import type { Row, Table } from "./tables.ts";
import { events, type FactName, facts, stateFactNames, type Value } from "./vocabulary.ts";

export type Assignment = Partial<Record<FactName, Value>>;

export function conditionsOf(row: Row): [FactName, Value[]][] {
	return Object.entries(row.when).map(([name, wanted]) => [name as FactName, [wanted].flat()]);
}

export function factsOf(table: Table): FactName[] {
	return [...new Set(table.rows.flatMap((row) => Object.keys(row.when) as FactName[]))];
}

export function outcomesOf(table: Table): string[] {
	return [...new Set(table.rows.map((row) => row.outcome))];
}

/** Every way to give the named facts a value. */
function assignments(names: readonly FactName[]): Assignment[] {
	return names.reduce<Assignment[]>(
		(partials, name) =>
			partials.flatMap((partial) => facts[name].values.map((value) => ({ ...partial, [name]: value }))),
		[{}],
	);
}

function firstMatch(table: Table, given: Assignment): Row | undefined {
	return table.rows.find((row) => conditionsOf(row).every(([name, values]) => values.some((v) => v === given[name])));
}

function unreadableFacts(table: Table): string[] {
	if (!table.on) return [];
	const readable: readonly FactName[] = [...stateFactNames, ...events[table.on].facts];
	return factsOf(table)
		.filter((name) => !readable.includes(name))
		.map((name) => `the event "${table.on}" does not carry the fact "${name}"`);
}

function unknownValues(row: Row): string[] {
	return conditionsOf(row).flatMap(([name, values]) =>
		values
			.filter((value) => !facts[name].values.includes(value))
			.map((value) => `row "${row.name}": ${name} cannot be ${JSON.stringify(value)}`),
	);
}

function shadowedRows(table: Table): string[] {
	const fired = new Set(assignments(factsOf(table)).map((given) => firstMatch(table, given)));
	return table.rows.filter((row) => !fired.has(row)).map((row) => `row "${row.name}" is shadowed by the rows above it`);
}

export function problemsOf(table: Table): string[] {
	const last = table.rows.at(-1);
	const hasDefault = last !== undefined && conditionsOf(last).length === 0;
	return [
		...(hasDefault ? [] : ["the last row must be a default, with no conditions"]),
		...unreadableFacts(table),
		...table.rows.flatMap(unknownValues),
		...shadowedRows(table),
	];
}
