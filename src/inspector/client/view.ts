/** Which session, filter and step are chosen, and the parts of the page that follow from that. */
import type { PageRecord } from "../page-data.ts";
import { type Axis, Chart } from "./chart.ts";
import { showDetail } from "./detail.ts";
import { fill, find, visible } from "./dom.ts";
import * as format from "./format.ts";
import { FILTERS, type Filter, isStep, type Moment, momentsOf } from "./moments.ts";
import { changesOf, light } from "./statechart.ts";
import { Timeline } from "./timeline.ts";

const chosen = (group: string): string => find<HTMLInputElement>(`[name=${group}]:checked`).value;

export function check(group: "filter" | "axis", value: Filter | Axis): void {
	find<HTMLInputElement>(`[name=${group}][value=${value}]`).checked = true;
}

function describeSession(id: string, records: PageRecord[]): string {
	const fallbacks = momentsOf(records).filter(FILTERS.fallbacks).length;
	const parts = [format.dayAndTime(records[0]?.at ?? 0), id, `records: ${format.count(records.length)}`];
	return visible([...parts, ...(fallbacks > 0 ? [`fallbacks: ${fallbacks}`] : [])].join(" · "));
}

function describeSpending(last: Moment | undefined): string {
	const amounts = [
		last?.dollars && format.dollars(last.dollars),
		last?.unpricedTokens && format.tokens(last.unpricedTokens),
	];
	return amounts.some(Boolean) ? `Spent ${amounts.filter(Boolean).join(" and ")}` : "";
}

export class View {
	readonly #picker = find<HTMLSelectElement>("#session");
	readonly #scrubber = find<HTMLInputElement>("#scrubber");
	readonly #timeline = new Timeline((moment) => this.#select(moment));
	readonly #chart = new Chart((distance) => this.#select(this.#nearest(distance)));
	#sessions = new Map<string, PageRecord[]>();
	#moments: Moment[] = [];
	/** Those that pass the filter. */
	#shown: Moment[] = [];
	#selected: Moment | undefined;
	/** The selection stays on the newest step until the reader leaves it. */
	#following = true;

	constructor() {
		this.#picker.addEventListener("change", () => {
			this.#following = true;
			this.#openSession();
		});
		this.#scrubber.addEventListener("input", () => this.#select(this.#shown[this.#scrubber.valueAsNumber]));
		find("#filter").addEventListener("change", () => this.applyFilter());
		find("#axis").addEventListener("change", () => this.#drawChart());
		window.addEventListener("resize", () => this.#drawChart());
	}

	/** Opens the session of the newest record. */
	load(records: readonly PageRecord[]): void {
		this.#sessions = Map.groupBy(records, ({ session }) => session);
		fill(this.#picker, ...[...this.#sessions].map(([id, own]) => new Option(describeSession(id, own), id)));
		this.#picker.value = records.at(-1)?.session ?? "";
		find("#picker").hidden = this.#sessions.size < 2;
		this.#openSession();
	}

	applyFilter(): void {
		const place = this.#selected?.place ?? 0;
		this.#shown = this.#moments.filter(FILTERS[chosen("filter") as Filter]);
		this.#scrubber.max = String(this.#shown.length - 1);
		fill(find("#count"), `${format.count(this.#shown.length)} of ${format.count(this.#moments.length)}`);
		this.#show(this.#following ? this.#shown.at(-1) : this.#nearest((moment) => Math.abs(moment.place - place)));
	}

	/** Stops at either end. */
	moveBy(rows: number): void {
		const row = this.#scrubber.valueAsNumber + rows;
		this.#select(this.#shown[Math.max(0, Math.min(row, this.#shown.length - 1))]);
	}

	#openSession(): void {
		this.#moments = momentsOf(this.#sessions.get(this.#picker.value) ?? []);
		fill(find("#totals"), describeSpending(this.#moments.at(-1)));
		this.#drawChart();
		this.applyFilter();
	}

	#drawChart(): void {
		this.#chart.draw(this.#moments, chosen("axis") as Axis);
		this.#chart.point(this.#selected);
	}

	#nearest(distance: (moment: Moment) => number): Moment | undefined {
		const [first] = this.#shown;
		return first && this.#shown.reduce((best, moment) => (distance(moment) < distance(best) ? moment : best));
	}

	#select(moment: Moment | undefined): void {
		this.#following = moment === this.#shown.at(-1);
		this.#show(moment);
	}

	#show(moment: Moment | undefined): void {
		this.#selected = moment;
		this.#scrubber.valueAsNumber = moment ? this.#shown.indexOf(moment) : 0;
		const lastChange = this.#moments.findLast(
			({ place, record }) => moment && place <= moment.place && isStep(record) && changesOf(record).length > 0,
		);
		light(moment?.lastStep, lastChange?.lastStep);
		showDetail(moment);
		this.#timeline.show(this.#shown, moment);
		this.#chart.point(moment);
	}
}
