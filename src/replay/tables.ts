/** A replay's figures as tables, and tables as text. */
import { type Comparison, inView, plainPi, type SessionResult, type Totals } from "./comparison.ts";
import { PLAIN_PI } from "./policies.ts";

/** The first row is the heading, and the first column names the rows. */
export type Table = string[][];

export const dollars = (amount: number): string => `$${amount.toFixed(2)}`;
export const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
export const seconds = (ms: number): string => `${Math.round(ms / 1000).toLocaleString("en-US")} s`;
export const ratio = (cost: number, base: number | undefined): string => (base ? `${(cost / base).toFixed(3)}x` : "-");

/** Keeps a file's name or content from steering the terminal. */
export function printable(text: string): string {
	return text.replace(/\p{Cc}/gu, "\uFFFD");
}

const FIGURES = ["Cost", "To Pi", "In view", "Waited", "Compactions", "Refused", "Overflows", "Recall misses"];

function figures(totals: Totals, pi: Totals | undefined): string[] {
	const { cost, waitedMs, compactions, refused, overflows, recallMisses } = totals;
	const counts = [compactions, refused, overflows, recallMisses].map(String);
	return [dollars(cost), ratio(cost, pi?.cost), percent(inView(totals)), seconds(waitedMs), ...counts];
}

export function pooledTable(comparison: Comparison): Table {
	const pi = plainPi(comparison);
	return [["Policy", ...FIGURES], ...comparison.policies.map(({ label, pooled }) => [label, ...figures(pooled, pi)])];
}

export function sessionTable({ policies }: Comparison, { outcomes }: SessionResult): Table {
	const rows = policies.flatMap(({ id, label }) =>
		outcomes[id] ? [[label, ...figures(outcomes[id], outcomes[PLAIN_PI.id])]] : [],
	);
	return [["Policy", ...FIGURES], ...rows];
}

export function costKindTable({ policies }: Comparison): Table {
	return [
		["Policy", "Reads", "Writes", "Output", "Summaries", "Refreshes"],
		...policies.map(({ label, pooled: { costByKind: cost } }) => [
			label,
			...[cost.reads, cost.writes, cost.output, cost.summaries, cost.refreshes].map(dollars),
		]),
	];
}

export function plainText(table: Table): string {
	const width = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0));
	const pad = (cell: string, column: number): string =>
		column === 0 ? cell.padEnd(width(0)) : cell.padStart(width(column));
	return table.map((row) => printable(row.map(pad).join("  ").trimEnd())).join("\n");
}

export function markdown([heading = [], ...rows]: Table): string {
	const line = (cells: string[]): string =>
		`| ${cells.map((cell) => printable(cell).replaceAll("|", "\\|")).join(" | ")} |`;
	return [heading, heading.map(() => "---"), ...rows].map(line).join("\n");
}

export function textReport(comparison: Comparison): string {
	const { sessions } = comparison;
	const each = sessions.map(
		(session) => `${printable(session.name)} on ${session.model}\n${plainText(sessionTable(comparison, session))}`,
	);
	const all = sessions.length > 1 ? [`All ${sessions.length} sessions\n${plainText(pooledTable(comparison))}`] : [];
	return [...each, ...all, `Where the money goes\n${plainText(costKindTable(comparison))}`].join("\n\n");
}
