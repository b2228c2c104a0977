/** The tables that only benchmarks print. */
import { type Comparison, fetchRate, inView, type Totals } from "../src/replay/report/comparison.ts";
import { dollars, printable, seconds, type Table } from "../src/replay/report/format.ts";
import { burden } from "../src/replay/report/standing.ts";
import { type Figures, figuresOf } from "./figures.ts";

export const times = (multiple: number): string => `${multiple.toFixed(3)}x`;
export const ratio = (cost: number, base: number | undefined): string => (base ? times(cost / base) : "-");
export const fine = (share: number): string => `${(share * 100).toFixed(1)}%`;

const COUNTS = {
	"Summaries written": "summariesWritten",
	Compactions: "compactions",
	Folds: "folds",
	Refused: "refused",
	Overflows: "overflows",
	"Recall misses": "recallMisses",
} as const;
const countsOf = (totals: Totals): string[] => Object.values(COUNTS).map((key) => String(totals[key]));

export const FIGURE_TITLES = [
	"Cost",
	"To Pi",
	"Median session",
	"Sessions that lose",
	"Worst session",
	"Fetches in 100 replies",
	"The same, median session",
	"Blind edits",
	"In view",
	"Waited",
	"To the best threshold",
];

export function figureCells(figures: Figures): string[] {
	const { totals, total, median, losing, worst, fetches, medianFetches, blind, toThreshold } = figures;
	return [
		dollars(totals.cost),
		times(total),
		times(median),
		fine(losing),
		`${times(worst.ratio)} (${worst.id})`,
		fetches.toFixed(2),
		medianFetches.toFixed(2),
		fine(blind),
		fine(inView(totals)),
		seconds(totals.waitedMs),
		times(toThreshold),
	];
}

export function figureTable(comparison: Comparison): Table {
	const rows = comparison.policies.flatMap(({ id, label }) => {
		const figures = figuresOf(comparison, id);
		return figures ? [[label, ...figureCells(figures)]] : [];
	});
	return [["Policy", ...FIGURE_TITLES], ...rows];
}

export function detailTable({ policies }: Comparison): Table {
	return [
		["Policy", "Cached input", "New input", "Output", "Summaries", "Cache refreshes", ...Object.keys(COUNTS)],
		...policies.map(({ label, pooled }) => {
			const { reads, writes, output, summaries, refreshes } = pooled.costByKind;
			return [label, ...[reads, writes, output, summaries, refreshes].map(dollars), ...countsOf(pooled)];
		}),
	];
}

/** For a local model, where the user waits for replies and compactions alike. */
export function waitTable({ policies }: Comparison): Table {
	const rivals = policies.filter(({ thermos }) => !thermos);
	const against = rivals.map(({ label }) => `Against ${label}`);
	return [
		["Policy", "Waited in all", ...against, "Fetches in 100 replies", "In view", ...Object.keys(COUNTS)],
		...policies.map(({ label, pooled }) => [
			label,
			seconds(1000 * burden("time", pooled)),
			...rivals.map((rival) => ratio(burden("time", pooled), burden("time", rival.pooled))),
			fetchRate(pooled).toFixed(2),
			fine(inView(pooled)),
			...countsOf(pooled),
		]),
	];
}

export function markdown([heading = [], ...rows]: Table): string {
	const line = (cells: string[]): string =>
		`| ${cells.map((cell) => printable(cell).replaceAll("|", "\\|")).join(" | ")} |`;
	return [heading, heading.map(() => "---"), ...rows].map(line).join("\n");
}
