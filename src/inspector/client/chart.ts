/** The session over time: its lanes, an axis, a legend, and a cursor that can be dragged. */
import { element, fill, find, shape } from "./dom.ts";
import * as explain from "./explain.ts";
import * as format from "./format.ts";
import { type Lane, lanesOf } from "./lanes.ts";
import type { Moment } from "./moments.ts";

/** Room for a lane's name on the left, and for its scale on the right. */
const LEFT = 110;
const RIGHT = 50;
const GAP = 3;
const AXIS_HEIGHT = 16;
/** Enough for a date and a time, one of them set flush with an end. */
const TICK_PIXELS = 135;
const MINUTE_MS = 60_000;

export const AXES = ["time", "step"] as const;
export type Axis = (typeof AXES)[number];

function positionsOf(moments: readonly Moment[], axis: Axis): number[] {
	let latest = 0;
	return moments.map(({ place, record }) => {
		// A clock that was set back must not fold the chart over itself.
		latest = Math.max(latest, record.at);
		return axis === "time" ? latest : place;
	});
}

/** Evenly spaced labels from `first` to `last`. A day is named where it changes. */
function axisLabels(axis: Axis, first: number, last: number, width: number): { text: string; position: number }[] {
	const gaps = Math.max(1, Math.floor(width / TICK_PIXELS));
	const positions = Array.from({ length: gaps + 1 }, (_, index) => Math.round(first + (index * (last - first)) / gaps));
	const time = (last - first) / gaps < MINUTE_MS ? format.clock : format.minute;
	const labels = [...new Set(positions)].map((position, index, all) => {
		if (axis === "step") return { text: `step ${format.count(position)}`, position };
		const isNewDay = index === 0 || format.day(position) !== format.day(all[index - 1] ?? 0);
		return { text: isNewDay ? format.dayAndTime(position) : time(position), position };
	});
	return labels.filter(({ text }, index) => text !== labels[index - 1]?.text);
}

function legendOf({ name, states }: Lane): HTMLElement | undefined {
	const keys = states?.map((state) => {
		const key = element("span", "key", explain.state(state));
		key.dataset.state = state;
		return key;
	});
	return keys && element("div", "", element("b", "", name), ...keys);
}

export class Chart {
	readonly #svg = find<SVGSVGElement>("#chart");
	readonly #cursor = shape("line", { class: "cursor", y1: 0 });
	#xs: number[] = [];
	#lanes: (Lane & { top: number; readout: SVGElement })[] = [];
	#selected: Moment | undefined;

	/** In a lane of marks the pointer picks a mark. Elsewhere it picks among `listed`. */
	constructor(listed: () => readonly Moment[], choose: (moment: Moment) => void) {
		let candidates: readonly Moment[] = [];
		let nearest: Moment[] = [];
		const follow = ({ clientX, type }: PointerEvent): void => {
			const before = nearest;
			nearest = this.#nearest(candidates, clientX - this.#svg.getBoundingClientRect().left);
			if (type === "pointermove" && nearest[0] === before[0]) return;
			// Marks that lie on top of each other take turns.
			const next = nearest.find(
				({ place }) => this.#selected && nearest.includes(this.#selected) && place > this.#selected.place,
			);
			const moment = next ?? nearest[0];
			if (moment) choose(moment);
		};
		this.#svg.addEventListener("pointerdown", (event) => {
			const y = event.clientY - this.#svg.getBoundingClientRect().top;
			candidates = this.#lanes.find(({ top, height }) => y < top + height + GAP / 2)?.marked ?? listed();
			if (event.buttons === 1) follow(event);
		});
		this.#svg.addEventListener("pointermove", (event) => event.buttons === 1 && follow(event));
	}

	draw(moments: readonly Moment[], axis: Axis): void {
		const right = this.#svg.getBoundingClientRect().width - RIGHT;
		const positions = positionsOf(moments, axis);
		const [first = 0, last = 0] = [positions[0], positions.at(-1)];
		// By step, the last one gets as much room as the others.
		const span = axis === "time" ? last - first : moments.length;
		const x = (position: number): number => Math.round(LEFT + ((position - first) / (span || 1)) * (right - LEFT));
		this.#xs = positions.map(x);

		let bottom = 0;
		this.#lanes = lanesOf({ moments, xs: this.#xs, right }).map((lane) => {
			const top = bottom;
			bottom += lane.height + GAP;
			return { ...lane, top, readout: shape("text", { class: "readout", y: 25 }) };
		});
		const lanes = this.#lanes.map(({ name, top, readout, parts }) =>
			shape(
				"g",
				{ "data-lane": name, transform: `translate(0 ${top})` },
				shape("text", { y: 10 }, name),
				readout,
				...parts,
			),
		);
		const labels = axisLabels(axis, first, last, right - LEFT).map(({ text, position }) => {
			const anchor = position === first ? "start" : position === last ? "end" : "middle";
			return shape("text", { class: "scale tick", x: x(position), y: bottom + 11, "text-anchor": anchor }, text);
		});
		this.#cursor.setAttribute("y2", String(bottom));
		this.#svg.setAttribute("height", String(bottom + AXIS_HEIGHT));
		fill(this.#svg, ...lanes, ...(moments.length > 0 ? labels : []), this.#cursor);
		fill(find("#legend"), ...this.#lanes.map(legendOf));
		this.point(this.#selected);
	}

	point(moment: Moment | undefined): void {
		this.#selected = moment;
		this.#cursor.setAttribute("visibility", moment ? "visible" : "hidden");
		this.#cursor.setAttribute("transform", `translate(${this.#xs[moment?.place ?? 0] ?? 0})`);
		for (const { readout, read } of this.#lanes) fill(readout, moment && read?.(moment));
	}

	/** All that are drawn at the pixel nearest to `x`. */
	#nearest(moments: readonly Moment[], x: number): Moment[] {
		const distance = ({ place }: Moment): number => Math.abs((this.#xs[place] ?? 0) - x);
		const least = moments.reduce((best, moment) => Math.min(best, distance(moment)), Infinity);
		return moments.filter((moment) => distance(moment) === least);
	}
}
