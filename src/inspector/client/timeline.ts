/** The list of steps. Only the rows in view exist, so its length costs nothing. */
import { element, fill, find } from "./dom.ts";
import * as explain from "./explain.ts";
import { amount, capitalized, clock, shortCount } from "./format.ts";
import { causeIn } from "./misses.ts";
import { errorOf, isReply, isStep, type Moment } from "./moments.ts";

const ROW_PIXELS = 24;

/** What came of a step leads, because a row may be cut short. */
function wordsFor({ record, unit, miss, routine }: Moment): [title: string, gist: string] {
	const { cost, contextTokens = 0 } = record;
	const title = explain.title(record);
	const step = isStep(record) ? record : undefined;
	const deeds = step?.effects.map((effect) => explain.effect(effect).title).join(", ");
	if (step?.violation) return [title, "the check fails here"];
	if (miss) return [`Cache missed, ${amount(miss.cost, miss.unit)}`, causeIn(miss)];
	if (deeds && !routine) return [capitalized(deeds), title];
	const bill = isReply(record) && cost !== undefined && `${amount(cost, unit)} at ${shortCount(contextTokens)} tokens`;
	return [title, deeds || errorOf(record) || bill || explain.answers(record)];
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
		const [title, gist] = wordsFor(moment);
		const row = element(
			"div",
			moment.routine ? "row faint" : "row",
			element("span", `dot ${moment.marks[0] ?? ""}`),
			element("span", "faint", moment.model === undefined ? String(moment.place) : clock(moment.record.at)),
			element("span", "", element("b", "", title), gist && ` · ${gist}`),
		);
		row.addEventListener("mousedown", () => this.#choose(moment));
		return Object.assign(row, {
			id: `row-${moment.place}`,
			role: "option",
			ariaSelected: String(moment === this.#selected),
		});
	}
}
