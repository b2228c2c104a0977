/** The tables that only benchmarks print. */
import { type Comparison, inView, type Totals } from "../src/replay/comparison.ts";
import { percent, printable, ratio, seconds, type Table } from "../src/replay/tables.ts";

/** For a local model, where the user waits for replies and compactions alike. */
export function waitTable({ policies }: Comparison): Table {
	const waited = ({ waitedMs, replyMs }: Totals): number => waitedMs + replyMs;
	const rivals = policies.filter(({ thermos }) => !thermos);
	const counts = ["compactions", "folds", "refused", "overflows", "recallMisses"] as const;
	const titles = ["Compactions", "Folds", "Rejected", "Too long", "Lost for good"];
	return [
		["Policy", "Waited in all", ...rivals.map(({ label }) => `Against ${label}`), "In view", ...titles],
		...policies.map(({ label, pooled }) => [
			label,
			seconds(waited(pooled)),
			...rivals.map((rival) => ratio(waited(pooled), waited(rival.pooled))),
			percent(inView(pooled)),
			...counts.map((key) => String(pooled[key])),
		]),
	];
}

export function markdown([heading = [], ...rows]: Table): string {
	const line = (cells: string[]): string =>
		`| ${cells.map((cell) => printable(cell).replaceAll("|", "\\|")).join(" | ")} |`;
	return [heading, heading.map(() => "---"), ...rows].map(line).join("\n");
}
