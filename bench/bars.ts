/** What "never worse than Pi" asks of one session, and the table that shows it. */
import { inView } from "../src/replay/comparison.ts";
import type { Outcome } from "../src/replay/replay.ts";
import { dollars, percent, ratio, seconds, type Table } from "../src/replay/tables.ts";

/** One session, played by Pi alone and with the extension. */
export interface Pair {
	name: string;
	pi: Outcome;
	ours: Outcome;
}

const MAX_COST = 1.1;
const MAX_MEAN_COST = 0.9;
const MIN_IN_VIEW = 0.88;
/** Where Pi itself keeps less in view than that. */
const VIEW_MARGIN = 0.03;
const MAX_ESTIMATE_ERROR = 0.05;
/** The replay's user looks at the clock only so often. */
const WAIT_SLACK_MS = 1000;

/** A run that was broken off did less work, so its figures say nothing beside the other's. */
const comparable = ({ pi, ours }: Pair): boolean => pi.failure === undefined && ours.failure === undefined;

/** How far `/thermos` is off, as shares of Pi's real bill: about that bill, and about the session's own. */
function estimateErrors({ pi, ours: { estimate, cost } }: Pair): number[] | undefined {
	return estimate && [(estimate.baseline - pi.cost) / pi.cost, (estimate.spent - cost) / pi.cost];
}

const BARS = {
	finish: ({ pi, ours }) => ours.failure === undefined || pi.failure !== undefined,
	cost: (pair) => !comparable(pair) || pair.ours.cost <= MAX_COST * pair.pi.cost,
	wait: (pair) => !comparable(pair) || pair.ours.waitedMs <= pair.pi.waitedMs + WAIT_SLACK_MS,
	view: (pair) => !comparable(pair) || inView(pair.ours) >= Math.min(MIN_IN_VIEW, inView(pair.pi) - VIEW_MARGIN),
	estimate: (pair) =>
		!comparable(pair) || (estimateErrors(pair)?.every((error) => Math.abs(error) <= MAX_ESTIMATE_ERROR) ?? false),
} satisfies Record<string, (pair: Pair) => boolean>;

type Bar = keyof typeof BARS;

export const GRID_BARS = Object.keys(BARS) as Bar[];
/** Some recorded sessions have only a few uses, so their share in view is judged together. */
export const SESSION_BARS = GRID_BARS.filter((bar) => bar !== "view");

export function missesOf(pair: Pair, bars: Bar[]): Bar[] {
	return bars.filter((bar) => !BARS[bar](pair));
}

const signed = (share: number): string => `${share > 0 ? "+" : ""}${percent(share)}`;

export function pairTable(pairs: Pair[], bars: Bar[]): Table {
	const rows = pairs.map((pair) => {
		const { name, pi, ours } = pair;
		const both = (cell: (outcome: Outcome) => string): string => `${cell(ours)} / ${cell(pi)}`;
		const misses = missesOf(pair, bars);
		return [
			name,
			dollars(pi.cost),
			comparable(pair) ? ratio(ours.cost, pi.cost) : "-",
			both(({ waitedMs }) => seconds(waitedMs)),
			both((outcome) => percent(inView(outcome))),
			both(({ compactions }) => String(compactions)),
			both(({ failure }) => (failure === undefined ? "yes" : "no")),
			(comparable(pair) && estimateErrors(pair)?.map(signed).join(" / ")) || "-",
			misses.length > 0 ? `MISS ${misses.join(", ")}` : "ok",
		];
	});
	const paired = ["Waited", "In view", "Compactions", "Finished"].map((title) => `${title}, ours / Pi`);
	return [["Session", "Pi", "Cost to Pi", ...paired, "Error of /thermos, on Pi / on us", "Bars"], ...rows];
}

export function gridSummary(pairs: Pair[]): { text: string; meanHolds: boolean } {
	const logs = pairs.filter(comparable).map(({ pi, ours }) => Math.log(ours.cost / pi.cost));
	const mean = Math.exp(logs.reduce((sum, log) => sum + log, 0) / Math.max(logs.length, 1));
	const meanHolds = logs.length === 0 || mean <= MAX_MEAN_COST;
	const missed = GRID_BARS.map((bar) => `${bar} ${pairs.filter((pair) => !BARS[bar](pair)).length}`);
	const text = [
		`Geometric mean of ${logs.length} costs to Pi: ${ratio(mean, 1)} (${meanHolds ? "ok" : "MISS"}, at most ${MAX_MEAN_COST}x).`,
		`Cells that miss a bar: ${missed.join(", ")}.`,
		`Bars: finishes where Pi does; costs at most ${MAX_COST}x; waits no longer; keeps in view ${percent(MIN_IN_VIEW)}, or Pi's share ` +
			`less ${percent(VIEW_MARGIN)} if lower; /thermos is off by at most ${percent(MAX_ESTIMATE_ERROR)} of Pi's bill.`,
	].join("\n");
	return { text, meanHolds };
}
