import { fallbackReasons, reasons } from "../reasons.ts";
import { type Row, type Table, tables } from "../tables.ts";
import { conditionsOf, factsOf, outcomesOf } from "../validate.ts";
import {
	type EffectSpec,
	type EventSpec,
	effects,
	events,
	facts,
	laterFacts,
	sources,
	states,
	type Value,
} from "../vocabulary.ts";
import { lines, NOTICE } from "./text.ts";

const literal = (value: unknown): string => JSON.stringify(value, null, "\t");
const union = (values: readonly Value[]): string =>
	values.includes(true) ? "boolean" : values.map(literal).join(" | ");

const valuesOf = (name: string): string => `${name in laterFacts ? "Required<Facts>" : "Facts"}["${name}"]`;

function eventType(type: string, event: EventSpec): string[] {
	const { defaults = {} } = event;
	const fields = [
		`type: "${type}"`,
		...(event.fromJob ? ["job: number"] : []),
		...event.facts.map((name) => `${name}${name in defaults ? "?" : ""}: ${valuesOf(name)}`),
	];
	return [`\t/** ${event.doc} */`, `\t| { ${fields.join("; ")} }`];
}

function effectType(type: string, { doc, takes }: EffectSpec): string[] {
	const parameter = { source: "; source: Source", reason: "; reason: Reason", none: "" }[takes ?? "none"];
	return [`\t/** ${doc} */`, `\t| { type: "${type}"${parameter} }`];
}

export function vocabularyModule(): string {
	const eventDefaults = Object.fromEntries(
		Object.entries<EventSpec>(events).map(([type, spec]) => [type, spec.defaults]),
	);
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
		Object.entries(facts).flatMap(([name, fact]) => [
			`\t/** ${fact.doc} */`,
			`\t${name}${name in laterFacts ? "?" : ""}: ${union(fact.values)};`,
		]),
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
		"/** What the facts that an event may leave out mean when it does. */",
		`export const EVENT_DEFAULTS: Partial<Record<ThermosEvent["type"], Partial<Facts>>> = ${literal(eventDefaults)};`,
		"",
		`export const REASONS = ${literal(reasons)} as const;`,
	);
}

function condition(row: Row, defaults: Partial<Record<string, Value>>): string {
	const read = (name: string): string =>
		name in defaults ? `(facts.${name} ?? ${literal(defaults[name])})` : `facts.${name}`;
	const test = (name: string, value: Value): string =>
		typeof value === "boolean" ? `${value ? "" : "!"}${read(name)}` : `${read(name)} === "${value}"`;
	const conditions = conditionsOf(row);
	return conditions
		.map(([name, values]) => {
			const any = values.map((value) => test(name, value)).join(" || ");
			return values.length > 1 && conditions.length > 1 ? `(${any})` : any;
		})
		.join(" && ");
}

function decisionFunction(name: string, table: Table): string[] {
	const event: EventSpec | undefined = table.on && events[table.on];
	const defaults = { ...event?.defaults, ...table.defaults };
	const { required = [], optional } = Object.groupBy(factsOf(table), (fact) =>
		fact in defaults ? "optional" : "required",
	);
	const type = `Pick<Required<Facts>, ${union(required)}>${optional ? ` & Partial<Pick<Facts, ${union(optional)}>>` : ""}`;
	const statement = (row: Row): string => {
		const result = `return { table: "${name}", row: "${row.name}", outcome: "${row.outcome}" };`;
		return conditionsOf(row).length === 0 ? `\t${result}` : `\tif (${condition(row, defaults)})\n\t\t${result}`;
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
