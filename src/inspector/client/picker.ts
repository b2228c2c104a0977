/** Names each session of a log so that its owner can tell it from the others. */
import type { PageData } from "../page-data.ts";
import { fill, find, visible } from "./dom.ts";
import * as format from "./format.ts";
import { FILTERS, type Moment } from "./moments.ts";
import { spendingOf } from "./spending.ts";

/** Pi's ids begin with the time, so only their ends differ. */
const ID_CHARS = 8;

function describe(id: string, moments: Moment[], project: string | undefined): string {
	const fallbacks = moments.filter(FILTERS.fallbacks).length;
	const parts = [
		project,
		format.dayAndTime(moments[0]?.record.at ?? 0),
		moments.at(-1)?.model,
		spendingOf(moments).total,
		fallbacks > 0 && `fallbacks: ${fallbacks}`,
		/^[\da-f-]{36}$/.test(id) ? `…${id.slice(-ID_CHARS)}` : id,
	];
	return visible(parts.filter(Boolean).join(" · "));
}

/** The newest session comes first. */
export function fillPicker(sessions: Map<string, Moment[]>, projects: PageData["projects"] = {}): void {
	const projectOf = new Map(Object.entries(projects));
	const options = [...sessions].map(([id, moments]) => new Option(describe(id, moments, projectOf.get(id)), id));
	fill(find("#session"), ...options.reverse());
	find("#picker").hidden = sessions.size < 2;
}
