import { fallbackReasons, reasons } from "../reasons.ts";
import { type Row, type Table, tables } from "../tables.ts";
import { conditionsOf, factsOf } from "../validate.ts";
import {
	type EventSpec,
	effects,
	events,
	type FactName,
	facts,
	rewrites,
	sources,
	states,
	type Value,
} from "../vocabulary.ts";
import { capitalize, lines, NOTICE } from "./text.ts";

const tlaValue = (value: Value): string => (typeof value === "string" ? `"${value}"` : `${value}`.toUpperCase());

const set = (values: readonly Value[]): string =>
	values.includes(true) ? "BOOLEAN" : `{${values.map(tlaValue).join(", ")}}`;

const factField = (name: FactName): string => `${name}: ${set(facts[name].values)}`;

function eventSet(type: string, event: EventSpec): string[] {
	const fields = [`type: {"${type}"}`, ...(event.fromJob ? ["current: BOOLEAN"] : []), ...event.facts.map(factField)];
	return [`\\* ${event.doc}`, `${capitalize(type)}Events == [${fields.join(", ")}]`];
}

/** Fully bracketed, because the checker misreads the precedence of some operators. */
function condition(row: Row): string {
	return conditionsOf(row)
		.map(([name, values]) => `(f.${name} ${values.length > 1 ? `\\in ${set(values)}` : `= ${values.map(tlaValue)}`})`)
		.join(" /\\ ");
}

/** An IF chain, because CASE does not promise the first match. */
function operator(name: string, table: Table): string[] {
	const branch = (row: Row, index: number): string => {
		const test = conditionsOf(row).length === 0 ? "" : `IF ${condition(row)} THEN `;
		return `    ${index === 0 ? "" : "ELSE "}${test}"${row.outcome}"  \\* ${row.name}`;
	};
	return [
		"",
		`\\* ${table.doc}`,
		`${capitalize(name)}Inputs == [${factsOf(table).map(factField).join(", ")}]`,
		`${capitalize(name)}(f) ==`,
		...table.rows.map(branch),
	];
}

export function tlaModule(): string {
	return lines(
		"----------------------------- MODULE Decisions -----------------------------",
		`\\* ${NOTICE}`,
		"",
		`CacheStates == ${set(states.cache)}`,
		`WorkStates == ${set(states.work)}`,
		`Sources == ${set(sources)}`,
		`Rewrites == ${set(rewrites)}`,
		`FallbackReasons == ${set(Object.keys(fallbackReasons))}`,
		`Reasons == ${set(Object.keys(reasons))}`,
		`EffectTypes == ${set(Object.keys(effects))}`,
		`PaidEffects == ${set(Object.keys(effects).filter((name) => effects[name]?.paid))}`,
		`WritingEffects == ${set(Object.keys(effects).filter((name) => effects[name]?.writes))}`,
		"",
		Object.entries(events).flatMap(([type, event]) => eventSet(type, event)),
		Object.entries(tables).flatMap(([name, table]) => operator(name, table)),
		"=============================================================================",
	);
}
