import { endings, reasons } from "../reasons.ts";
import { type Row, tables } from "../tables.ts";
import { conditionsOf } from "../validate.ts";
import { type EventName, effects, events, facts } from "../vocabulary.ts";
import { effectWords, eventWords, memoryWords, moveWords, rowWords, stateWords, valueWords } from "../words.ts";
import { lines, NOTICE } from "./text.ts";

function mapValues<T>(record: Record<string, T>, to: (value: T, name: string) => unknown): object {
	return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, to(value, name)]));
}

export function explainRow(row: Row): string {
	const conditions = conditionsOf(row).map(([name, values]) => {
		const { doc } = facts[name];
		if (typeof values[0] === "string") return `${doc.replace(/\.$/, ":")} ${values.join(" or ")}.`;
		return values[0] ? doc : `Not so: ${doc}`;
	});
	return rowWords[row.name] ?? (conditions.join(" ") || "No other rule applies.");
}

/** What the inspector says about each name. */
export function explanationsModule(): string {
	const glossaries: [name: string, type: string, entries: object][] = [
		["STATES", "string", stateWords],
		["MOVES", "string", moveWords],
		["VALUES", "string", valueWords],
		["FACTS", "string", { ...mapValues(facts, ({ doc }) => doc), ...memoryWords }],
		[
			"EVENTS",
			"{ title: string; doc: string }",
			mapValues(events, ({ doc }, name) => ({ title: eventWords[name as EventName] ?? name, doc })),
		],
		[
			"EFFECTS",
			"{ title: string; doc: string }",
			mapValues(effects, ({ doc }, name) => ({ title: effectWords[name] ?? name, doc })),
		],
		[
			"TABLES",
			"{ doc: string; rows: Record<string, string> }",
			mapValues(tables, ({ doc, rows }) => ({
				doc,
				rows: Object.fromEntries(rows.map((row) => [row.name, explainRow(row)])),
			})),
		],
		[
			"REASONS",
			"{ means: string; remedy: string; intended: boolean }",
			mapValues(reasons, (text, name) => ({ ...text, intended: name in endings })),
		],
	];
	return lines(
		`// ${NOTICE}`,
		glossaries.flatMap(([name, type, entries]) => [
			"",
			`export const ${name}: Record<string, ${type}> = ${JSON.stringify(entries, null, "\t")};`,
		]),
	);
}
