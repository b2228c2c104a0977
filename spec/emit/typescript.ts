import { fallbackReasons, reasons } from "../reasons.ts";
import { type Row, type Table, tables } from "../tables.ts";
import { conditionsOf, factsOf, outcomesOf } from "../validate.ts";
import { type EffectSpec, type EventSpec, effects, events, facts, sources, states, type Value } from "../vocabulary.ts";
import { lines, NOTICE } from "./text.ts";

const literal = (value: unknown): string => JSON.stringify(value, null, "\t");
const union = (values: readonly Value[]): string =>
	values.includes(true) ? "boolean" : values.map(literal).join(" | ");

function eventType(type: string, event: EventSpec): string[] {
	const fields = [
		`type: "${type}"`,
		...(event.fromJob ? ["job: number"] : []),
		...event.facts.map((name) => `${name}: Facts["${name}"]`),
	];
	return [`\t/** ${event.doc} */`, `\t| { ${fields.join("; ")} }`];
}

function effectType(type: string, { doc, takes }: EffectSpec): string[] {
	const parameter = takes ? `; ${takes}: ${{ source: "Source", reason: "Reason", what: 'Facts["what"]' }[takes]}` : "";
	return [`\t/** ${doc} */`, `\t| { type: "${type}"${parameter} }`];
}

export function vocabularyModule(): string {
	return lines(
		`// ${NOTICE}`,
		"",
		`export type CacheState = ${union(states.cache)};`,
		`export type WorkState = ${union(states.work)};`,
		`export type Source = ${union(sources)};`,
		`export type FallbackReason = ${union(Object.keys(fallbackReasons))};`,
		"export type Reason = keyof typeof REASONS;",
		"",
		"export interface Facts {",
		Object.entries(facts).flatMap(([name, fact]) => [`\t/** ${fact.doc} */`, `\t${name}: ${union(fact.values)};`]),
		"}",
		"",
		"export type ThermosEvent =",
		`${Object.entries(events)
			.flatMap(([type, event]) => eventType(type, event))
			.join("\n")};`,
		"",
		"export type Effect =",
		`${Object.entries(effects)
			.flatMap(([type, effect]) => effectType(type, effect))
			.join("\n")};`,
		"",
		`export const REASONS = ${literal(reasons)} as const;`,
	);
}

function condition(row: Row): string {
	const test = (name: string, value: Value): string =>
		typeof value === "boolean" ? `${value ? "" : "!"}facts.${name}` : `facts.${name} === "${value}"`;
	const conditions = conditionsOf(row);
	return conditions
		.map(([name, values]) => {
			const any = values.map((value) => test(name, value)).join(" || ");
			return values.length > 1 && conditions.length > 1 ? `(${any})` : any;
		})
		.join(" && ");
}

function decisionFunction(name: string, table: Table): string[] {
	const type = `Pick<Facts, ${union(factsOf(table))}>`;
	const statement = (row: Row): string => {
		const result = `return { table: "${name}", row: "${row.name}", outcome: "${row.outcome}" };`;
		return conditionsOf(row).length === 0 ? `\t${result}` : `\tif (${condition(row)})\n\t\t${result}`;
	};
	return [
		`/** ${table.doc} */`,
		`export function ${name}(facts: ${type}): Decision<"${name}"> {`,
		...table.rows.map(statement),
		"}",
		"",
	];
}

export function decisionsModule(): string {
	const entries = Object.entries(tables);
	return lines(
		`// ${NOTICE}`,
		'import type { Facts } from "./vocabulary.generated.ts";',
		"",
		"export interface Outcomes {",
		entries.map(([name, table]) => `\t${name}: ${union(outcomesOf(table))};`),
		"}",
		"",
		"export type TableName = keyof Outcomes;",
		"",
		"export interface Decision<T extends TableName = TableName> {",
		"\ttable: T;",
		"\trow: string;",
		"\toutcome: Outcomes[T];",
		"}",
		"",
		entries.flatMap(([name, table]) => decisionFunction(name, table)),
		`export const decisions = { ${Object.keys(tables).join(", ")} };`,
	);
}
