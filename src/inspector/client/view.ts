/** Which session, filter and step are chosen, and the parts of the page that follow from that. */
import type { PageData, PageRecord } from "../page-data.ts";
import { type Axis, Chart } from "./chart.ts";
import { type Choices, saveChoices, savedChoices } from "./choices.ts";
import { showDetail } from "./detail.ts";
import { element, fill, find } from "./dom.ts";
import { faint } from "./fields.ts";
import * as format from "./format.ts";
import { FILTERS, type Filter, isStep, type Moment, momentsOf } from "./moments.ts";
import { fillPicker } from "./picker.ts";
import { spendingOf } from "./spending.ts";
import { light } from "./statechart.ts";
import { Timeline } from "./timeline.ts";
import { violationHeadline } from "./violation.ts";
import { type Work, workOf } from "./work.ts";

const WHY_EMPTY: Record<Filter, string> = {
	notable: "Nothing but ordinary turns. “All” lists them.",
	misses: "No cache miss is recorded here. pi-thermos notes the large ones while it is on.",
	fallbacks: "No step here shows pi-thermos leaving a compaction to Pi.",
	all: "No step yet. The first comes with the next request.",
};
const CUT_NOTICE = "The log no longer has the start of this session, so its first steps are missing here.";

function press(group: string, value: string): void {
	for (const button of find(group).querySelectorAll("button")) button.ariaPressed = String(button.value === value);
}

function onPress(group: string, handle: (value: string) => void): void {
	for (const button of find(group).querySelectorAll("button"))
		button.addEventListener("click", () => handle(button.value));
}

export class View {
	readonly #page: PageData;
	readonly #picker = find<HTMLSelectElement>("#session");
	readonly #scrubber = find<HTMLInputElement>("#scrubber");
	readonly #timeline = new Timeline((moment) => this.#select(moment));
	readonly #chart = new Chart(
		() => (this.#listed.length > 0 ? this.#listed : this.#moments),
		(moment) => this.#select(moment),
	);
	#choices = savedChoices();
	#records: readonly PageRecord[] = [];
	#sessions = new Map<string, Moment[]>();
	#moments: Moment[] = [];
	#work = new Map<Moment, Work[]>();
	/** Those that pass the filter. */
	#listed: Moment[] = [];
	#selected: Moment | undefined;

	constructor(page: PageData) {
		this.#page = page;
		this.#picker.addEventListener("change", () => {
			this.#choose({ session: this.#picker.value, step: undefined });
			this.#openSession();
			// Or the next arrow key would change the session again.
			find("#list").focus({ preventScroll: true });
		});
		this.#scrubber.addEventListener("input", () => this.#select(this.#listed[this.#scrubber.valueAsNumber]));
		onPress("#filter", (filter) => this.setFilter(filter as Filter));
		onPress("#axis", (axis) => this.setAxis(axis as Axis));
		window.addEventListener("resize", () => this.#drawChart());
		window.addEventListener("hashchange", () => {
			this.#choices = savedChoices();
			this.load(this.#records);
		});
	}

	/** Opens the chosen session, or that of the newest record. */
	load(records: readonly PageRecord[]): void {
		this.#records = records;
		const grouped = Map.groupBy(records, ({ session }) => session);
		this.#sessions = new Map([...grouped].map(([id, own]) => [id, momentsOf(own)]));
		fillPicker(this.#sessions, this.#page.projects);
		const { session = "" } = this.#choices;
		this.#picker.value = this.#sessions.has(session) ? session : (records.at(-1)?.session ?? "");
		this.#openSession();
	}

	/** The chosen step stays chosen, so that it is selected again when a filter lets it through. */
	setFilter(filter: Filter): void {
		this.#choose({ filter });
		this.#list();
		const wanted = this.#wanted();
		const distance = ({ place }: Moment): number => Math.abs(place - (wanted?.place ?? 0));
		const nearer = (best: Moment, moment: Moment): Moment => (distance(moment) < distance(best) ? moment : best);
		this.#show(this.#listed.length > 0 ? this.#listed.reduce(nearer) : this.#selected);
	}

	setAxis(axis: Axis): void {
		this.#choose({ axis });
		this.#drawChart();
	}

	/** Stops at either end. */
	moveBy(rows: number): void {
		const place = this.#selected?.place ?? 0;
		const after = this.#listed.filter((moment) => moment.place > place);
		const ahead = rows > 0 ? after : this.#listed.filter((moment) => moment.place < place).reverse();
		this.#select(ahead[Math.abs(rows) - 1] ?? ahead.at(-1) ?? this.#selected);
	}

	/** A counterexample has no clock or evidence, and each of its steps matters. A bare session has no steps. */
	get #defaults(): { filter: Filter; axis: Axis } {
		const { model, lastStep } = this.#moments.at(-1) ?? {};
		if (this.#page.live || (model && lastStep)) return { filter: "notable", axis: "time" };
		return { filter: "all", axis: model ? "time" : "step" };
	}

	get #violated(): Moment | undefined {
		return this.#moments.find(({ record }) => isStep(record) && record.violation);
	}

	/** Left alone, a live page follows the newest step. A finished session opens on its last real piece of work. */
	#wanted(): Moment | undefined {
		const chosen = this.#moments[this.#choices.step ?? -1];
		const newest = this.#listed.at(-1) ?? this.#moments.at(-1);
		if (chosen || this.#page.live) return chosen ?? newest;
		const works = [...this.#work.values()].flat();
		const work = works.findLast(({ kind, status }) => kind !== "refresh" && status === "done") ?? works.at(-1);
		return this.#violated ?? work?.start ?? newest;
	}

	#choose(choices: Choices): void {
		saveChoices(Object.assign(this.#choices, choices));
	}

	#openSession(): void {
		this.#moments = this.#sessions.get(this.#picker.value) ?? [];
		this.#work = workOf(this.#moments);
		const { total, remark } = spendingOf(this.#moments);
		fill(find("#total"), total && `Spent ${total}`);
		fill(find("#remark"), remark && faint(`· ${remark}`));
		const isCut = (this.#moments.find(({ lastStep }) => lastStep)?.lastStep?.index ?? 0) > 0;
		const notices = [...(this.#page.notices ?? []), ...(isCut ? [CUT_NOTICE] : [])];
		fill(find("#notices"), ...notices.map((notice) => element("p", "", notice)));
		this.#announceViolation();
		this.#drawChart();
		this.#list();
		this.#show(this.#wanted());
	}

	#announceViolation(): void {
		const moment = this.#violated;
		const violation = moment?.lastStep?.violation;
		if (violation) find<HTMLDetailsElement>("#more").open = true;
		const link = element("button", "link", "Show the step");
		link.addEventListener("click", () => this.#select(moment));
		fill(
			find("#violation"),
			violation && element("p", "failure", "Counterexample: ", ...violationHeadline(violation, moment.place), link),
		);
	}

	#drawChart(): void {
		const axis = this.#choices.axis ?? this.#defaults.axis;
		press("#axis", axis);
		this.#chart.draw(this.#moments, axis);
	}

	#list(): void {
		const filter = this.#choices.filter ?? this.#defaults.filter;
		press("#filter", filter);
		const passing = this.#moments.filter(FILTERS[filter]);
		const newest = this.#moments.at(-1);
		// Or a live page would stand still through ordinary turns.
		const addsNewest = this.#page.live && filter === "notable" && newest?.routine;
		this.#listed = addsNewest ? [...passing, newest] : passing;
		this.#scrubber.max = String(this.#listed.length - 1);
		fill(find("#count"), `${format.count(this.#listed.length)} of ${format.count(this.#moments.length)}`);
		fill(find("#empty"), passing.length === 0 && WHY_EMPTY[newest ? filter : "all"]);
	}

	#select(moment: Moment | undefined): void {
		const follows = this.#page.live && moment === this.#listed.at(-1);
		this.#choose({ step: follows ? undefined : moment?.place });
		this.#show(moment);
	}

	#show(moment: Moment | undefined): void {
		if (moment?.record !== this.#selected?.record) find("#detail").scrollTop = 0;
		this.#selected = moment;
		const isReached = ({ place }: Moment): boolean => moment !== undefined && place <= moment.place;
		this.#scrubber.valueAsNumber = this.#listed.findLastIndex(isReached);
		light(moment?.lastStep, moment?.lastChange);
		showDetail(moment, this.#moments, (moment && this.#work.get(moment)) ?? [], (step) => this.#select(step));
		this.#timeline.show(this.#listed, moment);
		this.#chart.point(moment);
	}
}
