/** What the reader has chosen. It is kept in the page's address, so that a reload or a bookmark comes back to it. */
import { AXES, type Axis } from "./chart.ts";
import { FILTERS, type Filter } from "./moments.ts";

/** Browsers refuse an address that changes as often as a held key repeats. */
const SAVE_EVERY_MS = 100;

export interface Choices {
	session?: string;
	/** The place of the step that was chosen last. Without one, the page picks. */
	step?: number;
	filter?: Filter;
	axis?: Axis;
}

export function savedChoices(): Choices {
	const saved = new URLSearchParams(location.hash.slice(1));
	const step = Number.parseInt(saved.get("step") ?? "", 10);
	return {
		session: saved.get("session") ?? undefined,
		step: step >= 0 ? step : undefined,
		filter: (Object.keys(FILTERS) as Filter[]).find((name) => name === saved.get("filter")),
		axis: AXES.find((name) => name === saved.get("axis")),
	};
}

let savedAt = Number.NEGATIVE_INFINITY;
let pending: ReturnType<typeof setTimeout> | undefined;

export function saveChoices(choices: Choices): void {
	const save = (): void => {
		savedAt = performance.now();
		const made = Object.entries(choices).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
		history.replaceState(null, "", `#${new URLSearchParams(made)}`);
	};
	clearTimeout(pending);
	const wait = savedAt + SAVE_EVERY_MS - performance.now();
	if (wait > 0) pending = setTimeout(save, wait);
	else save();
}
