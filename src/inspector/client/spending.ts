/** A session's one total, and what it lacks where the log cannot give it. */
import type { Unit } from "../../machine/index.ts";
import * as format from "./format.ts";
import type { Moment } from "./moments.ts";

export interface Spending {
	/** Empty if nothing was spent. */
	total: string;
	remark: string;
}

function amounts(byUnit: Moment["spent"]): string {
	const parts = Object.entries(byUnit).flatMap(([unit, value]) => (value ? format.amount(value, unit as Unit) : []));
	return parts.join(" and ");
}

export function spendingOf(moments: readonly Moment[]): Spending {
	const last = moments.at(-1);
	const total = amounts(last?.spent ?? {});
	if (!last || !total) return { total: "", remark: "" };
	const firstStep = moments.find(({ lastStep }) => lastStep)?.lastStep;
	// Without steps the records are Pi's own session file, which has every charge.
	if (!firstStep) return { total, remark: "" };

	const isCut = firstStep.index > 0;
	if (!last.fromLedger) {
		const start = isCut ? ", and the session's start, which has rotated away" : "";
		return {
			total: `at least ${total}`,
			remark: `This log's sum lacks Pi's own compactions and refreshes${start}.`,
		};
	}
	const baseline = amounts(last.baseline);
	const remarks = [
		baseline && `Pi alone: about ${baseline}.`,
		isCut && "The total includes steps that are no longer here.",
	];
	return { total, remark: remarks.filter(Boolean).join(" ") };
}
