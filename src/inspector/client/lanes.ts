/** The lanes of the chart. Each draws at most a few points a pixel, however many records there are. */
import { shape } from "./dom.ts";
import * as format from "./format.ts";
import { MOVES, type Moment, type Move } from "./moments.ts";

const LINE_HEIGHT = 70;
const BAND_HEIGHT = 14;
const MARK_HEIGHT = 12;

export interface Lane {
	name: string;
	height: number;
	/** Drawn with the lane's top at 0. */
	parts: SVGElement[];
	/** The lane's value at a moment. */
	read?(moment: Moment): string;
}

export interface Plot {
	moments: readonly Moment[];
	/** The pixel of each moment. They never decrease. */
	xs: readonly number[];
	right: number;
}

function lineLane(
	{ moments, xs, right }: Plot,
	name: string,
	valueAt: (moment: Moment) => number | undefined,
	write: (value: number) => string,
): Lane[] {
	const values = moments.map((moment) => valueAt(moment) ?? 0);
	const most = values.reduce((a, b) => Math.max(a, b), 0);
	if (most === 0) return [];
	const y = (value: number): string => (LINE_HEIGHT * (1 - value / most)).toFixed(1);
	const columns = Map.groupBy(values, (_, place) => xs[place]);
	const steps = [...columns].map(([x, column]) => {
		const sorted = column.toSorted((a, b) => a - b);
		return `H${x}${[sorted[0], sorted.at(-1), column.at(-1)].map((value = 0) => `V${y(value)}`).join("")}`;
	});
	const outline = `M${xs[0]} ${y(values[0] ?? 0)}${steps.join("")}H${right}`;
	const parts = [
		shape("path", { class: "area", d: `${outline}V${LINE_HEIGHT}H${xs[0]}Z` }),
		shape("path", { class: "line", d: outline }),
		shape("text", { class: "scale", x: right + 6, y: 9 }, write(most)),
		shape("text", { class: "scale", x: right + 6, y: LINE_HEIGHT }, "0"),
	];
	return [{ name, height: LINE_HEIGHT, parts, read: (moment) => write(valueAt(moment) ?? 0) }];
}

/** Where a state that began at one moment ends. With no timer running, an expiry is logged only when work resumes. */
function endOf({ moments, xs, right }: Plot, region: "cache" | "work", { place, record, expiresAt }: Moment): number {
	const [start = 0, end = right] = [xs[place], xs[place + 1]];
	const nextAt = moments[place + 1]?.record.at ?? record.at;
	if (region === "work" || expiresAt === undefined || expiresAt <= record.at || expiresAt >= nextAt) return end;
	return Math.round(start + ((end - start) * (expiresAt - record.at)) / (nextAt - record.at));
}

function bandLane(plot: Plot, region: "cache" | "work"): Lane[] {
	const stateAt = ({ lastStep }: Moment): string => lastStep?.to[region].replace(/\..*/, "") ?? "";
	if (!plot.moments.at(-1)?.lastStep) return [];
	const box = (start = 0, end = 0): string => (end > start ? `M${start} 0H${end}v${BAND_HEIGHT}H${start}Z` : "");
	const bands = [...Map.groupBy(plot.moments, stateAt)].map(([state, moments]) => {
		const d = moments.map((moment) => box(plot.xs[moment.place], endOf(plot, region, moment))).join("");
		return shape("path", { class: "band", "data-state": state, d }, shape("title", {}, state));
	});
	const ground = shape("path", { class: "band", d: box(plot.xs[0], plot.right) });
	return [{ name: region, height: BAND_HEIGHT, parts: [ground, ...bands], read: stateAt }];
}

function markLane({ moments, xs, right }: Plot, move: Move): Lane[] {
	const pixels = new Set(moments.filter((moment) => moment.move === move).map(({ place }) => xs[place]));
	if (pixels.size === 0) return [];
	const middle = MARK_HEIGHT / 2;
	const parts = [
		shape("path", { class: "rule", d: `M${xs[0]} ${middle}H${right}` }),
		shape("path", { class: `marks ${move}`, d: [...pixels].map((x) => `M${x} ${middle}h0`).join("") }),
	];
	return [{ name: move, height: MARK_HEIGHT, parts }];
}

export function lanesOf(plot: Plot): Lane[] {
	return [
		...lineLane(plot, "context", ({ contextTokens }) => contextTokens, format.shortCount),
		...lineLane(plot, "cost", ({ dollars }) => dollars, format.dollars),
		...lineLane(plot, "cost, tokens", ({ unpricedTokens }) => unpricedTokens, format.shortCount),
		...bandLane(plot, "cache"),
		...bandLane(plot, "work"),
		...MOVES.flatMap((move) => markLane(plot, move)),
	];
}
