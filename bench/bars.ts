/** What "never worse than Pi" asks of one session, and the table that shows it. */
import type { Outcome } from "../src/replay/replay.ts";
import { inView } from "../src/replay/report/comparison.ts";
import { dollars, seconds, type Table } from "../src/replay/report/format.ts";
import { burden } from "../src/replay/report/standing.ts";
import type { Judged } from "./rows.ts";
import { fine, times } from "./tables.ts";

export interface Limits {
	/** The most that ours may cost, as a multiple of Pi's. */
	maxCost: number;
	/** Waiting that a fault brings only on ours. */
	excusedMs?: number;
}

/** One session, played by Pi alone and with the extension. */
export interface Pair extends Limits {
	name: string;
	contextWindow?: number;
	pi: Outcome;
	ours: Outcome;
}

export const MAX_SESSION_COST = 1.1;
export const MAX_MEAN_COST = 0.9;
const MIN_IN_VIEW = 0.88;
/** Where Pi itself keeps less in view than that. */
const VIEW_MARGIN = 0.03;
/** Up to here Pi has to forget too, and sets the bar. In a larger window it hardly ever does. */
const SMALL_WINDOW = 200_000;
const MAX_ESTIMATE_ERROR = 0.05;
/** The replay's user looks at the clock only so often. */
const WAIT_SLACK_MS = 1000;

/** A run that was broken off did less work, so its figures say nothing beside the other's. */
const comparable = ({ pi, ours }: Pair): boolean => pi.failure === undefined && ours.failure === undefined;

/** Where nothing is billed, the cost is the user's time. */
const isFree = ({ pi }: Pair): boolean => pi.cost === 0;

export function costRatio(pair: Pair): number {
	const unit = isFree(pair) ? "time" : "money";
	return burden(unit, pair.ours) / burden(unit, pair.pi);
}

/** How far `/thermos` is off, as shares of Pi's real bill: about that bill, and about the session's own. */
function estimateErrors({ pi, ours: { estimate, cost } }: Pair): number[] | undefined {
	return estimate && [(estimate.baseline - pi.cost) / pi.cost, (estimate.spent - cost) / pi.cost];
}

const isBilled = (pair: Pair): boolean => comparable(pair) && !isFree(pair);

export const PAIR_BARS = {
	finish: {
		asks: "Finishes if Pi does",
		holds: ({ pi, ours }) => ours.failure === undefined || pi.failure !== undefined,
	},
	cost: {
		asks: "Costs no more than its limit",
		holds: (pair) => !comparable(pair) || costRatio(pair) <= pair.maxCost,
	},
	wait: {
		asks: "Waits no longer than Pi",
		holds: (pair) => !isBilled(pair) || pair.ours.waitedMs <= pair.pi.waitedMs + WAIT_SLACK_MS + (pair.excusedMs ?? 0),
	},
	estimate: {
		asks: `/thermos is off by at most ${fine(MAX_ESTIMATE_ERROR)} of Pi's bill`,
		holds: (pair) =>
			!isBilled(pair) || (estimateErrors(pair)?.every((error) => Math.abs(error) <= MAX_ESTIMATE_ERROR) ?? false),
	},
} satisfies Record<string, { asks: string; holds(pair: Pair): boolean }>;

type PairBar = keyof typeof PAIR_BARS;

const ALL_BARS = Object.keys(PAIR_BARS) as PairBar[];

export function missesOf(pair: Pair): PairBar[] {
	return ALL_BARS.filter((bar) => !PAIR_BARS[bar].holds(pair));
}

const signed = (share: number): string => `${share > 0 ? "+" : ""}${fine(share)}`;

export function pairTable(pairs: Pair[]): Table {
	const rows = pairs.map((pair) => {
		const { name, pi, ours } = pair;
		const both = (cell: (outcome: Outcome) => string): string => `${cell(ours)} / ${cell(pi)}`;
		const misses = missesOf(pair);
		return [
			name,
			isFree(pair) ? seconds(1000 * burden("time", pi)) : dollars(pi.cost),
			comparable(pair) ? times(costRatio(pair)) : "-",
			`${pair.maxCost}x`,
			both(({ waitedMs }) => seconds(waitedMs)),
			both(({ fetches }) => String(fetches)),
			both((outcome) => fine(inView(outcome))),
			both(({ compactions }) => String(compactions)),
			both(({ failure }) => (failure === undefined ? "yes" : "no")),
			(isBilled(pair) && estimateErrors(pair)?.map(signed).join(" / ")) || "-",
			misses.length > 0 ? `MISS ${misses.join(", ")}` : "ok",
		];
	});
	const paired = ["Waited", "Fetches", "In view", "Compactions", "Finished"].map((title) => `${title}, ours / Pi`);
	return [["Session", "Pi", "Cost to Pi", "Limit", ...paired, "Error of /thermos, on Pi / on us", "Bars"], ...rows];
}

/** The geometric mean over the pairs that both finish. Undefined if there is none. */
export function meanCost(pairs: Pair[]): number | undefined {
	const logs = pairs.filter(comparable).map((pair) => Math.log(costRatio(pair)));
	return logs.length > 0 ? Math.exp(logs.reduce((sum, log) => sum + log, 0) / logs.length) : undefined;
}

/** A cell has a handful of uses, so one fetch more or less is chance. What the model knows is judged over many. */
export function judgeKnowledge(pairs: Pair[]): Judged[] {
	const classOf = ({ contextWindow = Infinity }: Pair): string => (contextWindow <= SMALL_WINDOW ? "up to" : "above");
	return [...Map.groupBy(pairs.filter(comparable), classOf)].map(([which, cells]) => {
		const total = (side: "pi" | "ours", key: "fetches" | "uses" | "usesInView"): number =>
			cells.reduce((sum, pair) => sum + pair[side][key], 0);
		const lost = (side: "pi" | "ours"): number =>
			1 - inView({ uses: total(side, "uses"), usesInView: total(side, "usesInView") });
		const most = Math.max(1 - MIN_IN_VIEW, lost("pi") + VIEW_MARGIN);
		return {
			what: `Uses that need a fetch, in windows ${which} 200k`,
			measured: `${fine(lost("ours"))}, in ${total("ours", "fetches")} fetches to Pi's ${total("pi", "fetches")}`,
			limit: fine(most),
			holds: lost("ours") <= most,
		};
	});
}
