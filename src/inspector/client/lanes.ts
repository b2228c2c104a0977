/** The lanes of the chart. Each draws at most a few points a pixel, however many records there are. */
import type { Unit } from "../../machine/index.ts";
import { REGIONS, type Region } from "../chart-names.ts";
import { shape } from "./dom.ts";
import * as explain from "./explain.ts";
import * as format from "./format.ts";
import { MARKS, type Mark, type Moment } from "./moments.ts";

const CONTEXT_HEIGHT = 38;
const COST_HEIGHT = 30;
const THIN_HEIGHT = 11;

const COST_LANES: Record<Unit, string> = {
	usd: "spent",
	quota: "quota used",
	tokens: "tokens spent",
	seconds: "time spent",
};

export interface Lane {
	name: string;
	height: number;
	/** Drawn with the lane's top at 0. */
	parts: SVGElement[];
	/** The lane's value at a moment. */
	read?(moment: Moment): string;
	/** The moments that have a mark in it. */
	marked?: Moment[];
	/** What its colours stand for. */
	states?: string[];
}

export interface Plot {
	moments: readonly Moment[];
	/** The pixel of each moment. They never decrease. */
	xs: readonly number[];
	right: number;
}

function lineLane(
	{ moments, xs, right }: Plot,
	{ name, height }: Pick<Lane, "name" | "height">,
	valueAt: (moment: Moment) => number | undefined,
	write: (value: number) => string,
): Lane[] {
	const values = moments.map((moment) => valueAt(moment) ?? 0);
	const most = values.reduce((a, b) => Math.max(a, b), 0);
	if (most === 0) return [];
	const y = (value: number): string => (height * (1 - value / most)).toFixed(1);
	const columns = Map.groupBy(values, (_, place) => xs[place]);
	const steps = [...columns].map(([x, column]) => {
		const sorted = column.toSorted((a, b) => a - b);
		return `H${x}${[sorted[0], sorted.at(-1), column.at(-1)].map((value = 0) => `V${y(value)}`).join("")}`;
	});
	const outline = `M${xs[0]} ${y(values[0] ?? 0)}${steps.join("")}H${right}`;
	const parts = [
		shape("path", { class: "area", d: `${outline}V${height}H${xs[0]}Z` }),
		shape("path", { class: "line", d: outline }),
		shape("text", { class: "scale", x: right + 6, y: 9 }, write(most)),
	];
	return [{ name, height, parts, read: (moment) => write(valueAt(moment) ?? 0) }];
}

function costLane(plot: Plot, unit: Unit): Lane[] {
	const write = (value: number): string => format.shortAmount(value, unit);
	return lineLane(plot, { name: COST_LANES[unit], height: COST_HEIGHT }, ({ spent }) => spent[unit], write);
}

/** Where a state that began at one moment ends. With no timer running, an expiry is logged only when work resumes. */
function endOf({ moments, xs, right }: Plot, region: Region, { place, record, expiresAt }: Moment): number {
	const [start = 0, end = right] = [xs[place], xs[place + 1]];
	const nextAt = moments[place + 1]?.record.at ?? record.at;
	if (region === "work" || expiresAt === undefined || expiresAt <= record.at || expiresAt >= nextAt) return end;
	return Math.round(start + ((end - start) * (expiresAt - record.at)) / (nextAt - record.at));
}

function bandLane(plot: Plot, region: Region): Lane[] {
	if (!plot.moments.at(-1)?.lastStep) return [];
	const resting = region === "cache" ? "cold" : "idle";
	const box = (start = 0, end = 0): string => (end > start ? `M${start} 0H${end}v${THIN_HEIGHT}H${start}Z` : "");
	const band = (state: string, d: string): SVGElement =>
		shape("path", { class: "band", "data-state": state, d }, shape("title", {}, explain.state(state)));
	const byState = Map.groupBy(plot.moments, ({ lastStep }) => lastStep?.to[region].replace(/\..*/, "") ?? resting);
	byState.delete(resting);
	const bands = [...byState].map(([state, moments]) =>
		band(state, moments.map((moment) => box(plot.xs[moment.place], endOf(plot, region, moment))).join("")),
	);
	const parts = [band(resting, box(plot.xs[0], plot.right)), ...bands];
	return [{ name: region, height: THIN_HEIGHT, parts, states: [resting, ...byState.keys()] }];
}

function markLane({ moments, xs, right }: Plot, mark: Mark): Lane[] {
	const marked = moments.filter(({ marks }) => marks.includes(mark));
	if (marked.length === 0) return [];
	const middle = THIN_HEIGHT / 2;
	const pixels = new Set(marked.map(({ place }) => xs[place]));
	const parts = [
		shape("path", { class: "rule", d: `M${xs[0]} ${middle}H${right}` }),
		shape("path", { class: `marks ${mark}`, d: [...pixels].map((x) => `M${x} ${middle}h0`).join("") }),
	];
	return [{ name: MARKS[mark], height: THIN_HEIGHT, parts, marked }];
}

export function lanesOf(plot: Plot): Lane[] {
	const context = { name: "context", height: CONTEXT_HEIGHT };
	return [
		...lineLane(plot, context, ({ contextTokens }) => contextTokens, format.shortCount),
		...(Object.keys(COST_LANES) as Unit[]).flatMap((unit) => costLane(plot, unit)),
		...REGIONS.flatMap((region) => bandLane(plot, region)),
		...(Object.keys(MARKS) as Mark[]).flatMap((mark) => markLane(plot, mark)),
	];
}
