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

export interface Figure {
	title: string;
	means: string;
	cell(totals: Totals, pi: Totals | undefined): string;
}

const counted = (key: keyof Omit<Totals, "costByKind">) => (totals: Totals) => String(totals[key]);

export const FIGURES: Figure[] = [
	{ title: "Cost", means: "Every request, at API prices, also on a plan", cell: ({ cost }) => dollars(cost) },
	{ title: "Against Pi", means: "The cost as a multiple of Pi's alone", cell: ({ cost }, pi) => ratio(cost, pi?.cost) },
	{
		title: "In view",
		means: "How often tool output that the model used again was still in its context",
		cell: (totals) => percent(inView(totals)),
	},
	{ title: "Waited", means: "How long compactions held you up", cell: ({ waitedMs }) => seconds(waitedMs) },
	{ title: "Compactions", means: "Summaries that replaced older history", cell: counted("compactions") },
	{ title: "Folds", means: "Tool outputs put aside, which the model can recall", cell: counted("folds") },
	{ title: "Rejected", means: "Requests that the provider would not take", cell: counted("refused") },
	{ title: "Too long", means: "Requests that did not fit the model's window", cell: counted("overflows") },
	{ title: "Lost for good", means: "Output out of view that recall did not find", cell: counted("recallMisses") },
];

const HEADING = ["Policy", ...FIGURES.map(({ title }) => title)];

const figures = (totals: Totals, pi: Totals | undefined): string[] => FIGURES.map(({ cell }) => cell(totals, pi));

/** What a reader of a session's figures has to know, in sentences. */
export function notesOn({ standIn, inherited, skipped }: SessionResult): string[] {
	return [
		standIn && `It was ${standIn}.`,
		inherited &&
			`It is a fork: its first ${inherited === 1 ? "response is" : `${inherited} responses are`} counted in another session.`,
		skipped && `${skipped}.`,
	].filter((note) => typeof note === "string");
}

export function pooledTable(comparison: Comparison): Table {
	const pi = plainPi(comparison);
	return [HEADING, ...comparison.policies.map(({ label, pooled }) => [label, ...figures(pooled, pi)])];
}

export function sessionTable({ policies }: Comparison, { outcomes }: SessionResult): Table {
	const rows = policies.flatMap(({ id, label }) =>
		outcomes[id] ? [[label, ...figures(outcomes[id], outcomes[PLAIN_PI.id])]] : [],
	);
	return [HEADING, ...rows];
}

export function costKindTable({ policies }: Comparison): Table {
	return [
		["Policy", "Cached input", "New input", "Output", "Summaries", "Cache refreshes"],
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

export function textReport(comparison: Comparison): string {
	const { sessions } = comparison;
	const each = sessions.map((session) =>
		[
			...[`${session.name} on ${session.model}`, ...notesOn(session)].map(printable),
			plainText(sessionTable(comparison, session)),
		].join("\n"),
	);
	const all = sessions.length > 1 ? [`All ${sessions.length} sessions\n${plainText(pooledTable(comparison))}`] : [];
	const legend = FIGURES.map(({ title, means }) => `${title}: ${means}.`).join("\n");
	return [...all, ...each, `Where the money goes\n${plainText(costKindTable(comparison))}`, legend].join("\n\n");
}
