/** The session over time: its lanes, an axis, and a cursor that can be dragged. */
import { fill, find, shape } from "./dom.ts";
import { count, dayAndTime } from "./format.ts";
import { type Lane, lanesOf } from "./lanes.ts";
import type { Moment } from "./moments.ts";

/** Room for a lane's name and value on the left, and for its scale on the right. */
const LEFT = 140;
const RIGHT = 56;
const GAP = 7;
const AXIS_HEIGHT = 16;

export type Axis = "time" | "step";

function pixelsOf(moments: readonly Moment[], axis: Axis, right: number): number[] {
	let latest = 0;
	const positions = moments.map(({ place, record }) => {
		// A clock that was set back must not fold the chart over itself.
		latest = Math.max(latest, record.at);
		return axis === "time" ? latest : place;
	});
	const first = positions[0] ?? 0;
	// By step, the last one gets as much room as the others.
	const span = axis === "time" ? latest - first : moments.length;
	return positions.map((position) => Math.round(LEFT + ((position - first) / (span || 1)) * (right - LEFT)));
}

export class Chart {
	readonly #svg = find<SVGSVGElement>("#chart");
	readonly #cursor = shape("line", { class: "cursor", y1: 0 });
	#xs: number[] = [];
	#readouts: [Lane, SVGElement][] = [];

	/** `scrub` is given a measure of how far each moment is from the pointer. */
	constructor(scrub: (distance: (moment: Moment) => number) => void) {
		const follow = ({ buttons, clientX }: PointerEvent): void => {
			const x = clientX - this.#svg.getBoundingClientRect().left;
			if (buttons === 1) scrub(({ place }) => Math.abs((this.#xs[place] ?? 0) - x));
		};
		this.#svg.addEventListener("pointerdown", follow);
		this.#svg.addEventListener("pointermove", follow);
	}

	draw(moments: readonly Moment[], axis: Axis): void {
		const right = this.#svg.clientWidth - RIGHT;
		this.#xs = pixelsOf(moments, axis, right);
		this.#readouts = [];
		let top = 0;
		const lanes = lanesOf({ moments, xs: this.#xs, right }).map((lane) => {
			const readout = shape("text", { class: "readout", x: LEFT - 10, y: 10 });
			const place = { "data-lane": lane.name, transform: `translate(0 ${top})` };
			this.#readouts.push([lane, readout]);
			top += lane.height + GAP;
			return shape("g", place, shape("text", { y: 10 }, lane.name), readout, ...lane.parts);
		});
		const label = (moment: Moment | undefined, x: number, anchor: string): SVGElement | undefined =>
			moment &&
			shape(
				"text",
				{ class: "scale", x, y: top + 10, "text-anchor": anchor },
				axis === "time" ? dayAndTime(moment.record.at) : count(moment.place + 1),
			);
		this.#cursor.setAttribute("y2", String(top));
		this.#svg.setAttribute("height", String(top + AXIS_HEIGHT));
		fill(this.#svg, ...lanes, label(moments[0], LEFT, "start"), label(moments.at(-1), right, "end"), this.#cursor);
	}

	point(moment: Moment | undefined): void {
		this.#cursor.setAttribute("visibility", moment ? "visible" : "hidden");
		this.#cursor.setAttribute("transform", `translate(${this.#xs[moment?.place ?? 0] ?? 0})`);
		for (const [lane, readout] of this.#readouts) fill(readout, moment && lane.read?.(moment));
	}
}
