import { endings, fallbackReasons, type ReasonText } from "../reasons.ts";
import { type Row, type Table, tables } from "../tables.ts";
import { conditionsOf } from "../validate.ts";
import { facts } from "../vocabulary.ts";
import { lines, NOTICE } from "./text.ts";

function grid(header: string[], rows: string[][]): string[] {
	return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
}

function reasonGrid(group: Record<string, ReasonText>): string[] {
	const rows = Object.entries(group).map(([name, { means, remedy }]) => [`\`${name}\``, means, remedy]);
	return grid(["Reason", "What it means", "What you can do"], rows);
}

export function reasonsPage(): string {
	return lines(
		`<!-- ${NOTICE} -->`,
		"",
		"# Reasons",
		"",
		"Cards, `/thermos why` and the decision log name one of these whenever a summary is not written or not used.",
		"",
		"## Fallback reasons",
		"",
		"If you or Pi asked for the compaction, Pi's own compaction runs instead. If pi-thermos started the work by itself,",
		"it gives up and leaves the session as it was.",
		"",
		reasonGrid(fallbackReasons),
		"",
		"## Work that was ended on purpose",
		"",
		reasonGrid(endings),
	);
}

function conditionText(row: Row): string {
	const parts = conditionsOf(row).map(([name, values]) => {
		if (typeof values[0] === "string") return `\`${name}\` is ${values.join(" or ")}`;
		return `${values[0] ? "" : "not "}\`${name}\``;
	});
	return parts.join(", ") || "otherwise";
}

function tableSection(name: string, table: Table): string[] {
	const rows = table.rows.map((row) => [row.name, conditionText(row), `\`${row.outcome}\``]);
	return [`## ${name}`, "", table.doc, "", ...grid(["Row", "When", "Outcome"], rows), ""];
}

export function tablesPage(): string {
	const factRows = Object.entries(facts).map(([name, fact]) => [`\`${name}\``, fact.doc]);
	return lines(
		`<!-- ${NOTICE} -->`,
		"",
		"# Decision tables",
		"",
		"The first row that matches wins. The decision log and the inspector name the table and the row.",
		"",
		Object.entries(tables).flatMap(([name, table]) => tableSection(name, table)),
		"## Facts",
		"",
		grid(["Fact", "Meaning"], factRows),
	);
}
