/** The list of steps. Only the rows in view exist, so its length costs nothing. */
import { element, fill, find } from "./dom.ts";
import * as explain from "./explain.ts";
import { clock } from "./format.ts";
import { isStep, type Moment } from "./moments.ts";

const ROW_PIXELS = 24;

function gistOf({ record }: Moment): string {
	if (!isStep(record)) return record.error ?? "";
	if (record.violation) return "the check fails here";
	const deeds = record.effects.map(({ type }) => explain.effect(type).title);
	return deeds.join(", ");
}

export class Timeline {
	readonly #list = find("#list");
	readonly #rows = find("#rows");
	readonly #choose: (moment: Moment) => void;
	#moments: readonly Moment[] = [];
	#selected: Moment | undefined;

	constructor(choose: (moment: Moment) => void) {
		this.#choose = choose;
		this.#rows.style.setProperty("--row", `${ROW_PIXELS}px`);
		this.#list.addEventListener("scroll", () => this.#draw());
		new ResizeObserver(() => this.#draw()).observe(this.#list);
	}

	/** Scrolls only when the selection has moved, so that a live record does not pull the list away from a reader. */
	show(moments: readonly Moment[], selected: Moment | undefined): void {
		// A step that the filter hides is looked for where it would be.
		const row = moments.findLastIndex(({ place }) => selected && place <= selected.place);
		const moved = selected?.record !== this.#selected?.record || this.#moments[row]?.record !== moments[row]?.record;
		this.#moments = moments;
		this.#selected = selected;
		this.#rows.style.height = `${moments.length * ROW_PIXELS}px`;
		if (moved) {
			const { scrollTop, clientHeight } = this.#list;
			this.#list.scrollTop = Math.min(
				Math.max(scrollTop, (row + 2) * ROW_PIXELS - clientHeight),
				(row - 1) * ROW_PIXELS,
			);
		}
		this.#list.setAttribute("aria-activedescendant", `row-${selected?.place}`);
		this.#draw();
	}

	#draw(): void {
		const { scrollTop, clientHeight } = this.#list;
		const first = Math.max(0, Math.floor(scrollTop / ROW_PIXELS));
		const inView = this.#moments.slice(first, Math.ceil((scrollTop + clientHeight) / ROW_PIXELS));
		this.#rows.style.paddingTop = `${first * ROW_PIXELS}px`;
		fill(this.#rows, ...inView.map((moment) => this.#row(moment)));
	}

	#row(moment: Moment): HTMLElement {
		const gist = gistOf(moment);
		const row = element(
			"div",
			moment.routine ? "row faint" : "row",
			element("span", `dot ${moment.mark ?? ""}`),
			element("span", "faint", moment.model === undefined ? String(moment.place) : clock(moment.record.at)),
			element("span", "", element("b", "", explain.title(moment.record)), gist && `: ${gist}`),
		);
		row.addEventListener("mousedown", () => this.#choose(moment));
		return Object.assign(row, {
			id: `row-${moment.place}`,
			role: "option",
			ariaSelected: String(moment === this.#selected),
		});
	}
}
