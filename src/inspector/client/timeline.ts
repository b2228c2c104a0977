/** The list of steps. Only the rows in view exist, so its length costs nothing. */
import { nameOf } from "./detail.ts";
import { element, fill, find } from "./dom.ts";
import { clock } from "./format.ts";
import { isStep, type Moment, reasonOf } from "./moments.ts";
import { changesOf } from "./statechart.ts";

const ROW_PIXELS = 24;

function gistOf({ record }: Moment): string {
	if (!isStep(record)) return record.error ?? "";
	const reached = changesOf(record).map(({ to }) => to);
	const states = reached.length > 0 && `→ ${reached.join(", ")}`;
	return [states, reasonOf(record) ?? record.effects.map(({ type }) => type).join(", ")].filter(Boolean).join(" · ");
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
		const row = selected ? moments.indexOf(selected) : -1;
		const moved = selected?.record !== this.#selected?.record || this.#moments[row]?.record !== selected?.record;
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
		const row = element(
			"div",
			moment.routine ? "row faint" : "row",
			element("span", `dot ${moment.move ?? ""}`),
			element("span", "faint", clock(moment.record.at)),
			element("b", "", nameOf(moment.record)),
			element("span", "", gistOf(moment)),
		);
		row.addEventListener("pointerdown", () => this.#choose(moment));
		return Object.assign(row, {
			id: `row-${moment.place}`,
			role: "option",
			ariaSelected: String(moment === this.#selected),
		});
	}
}
