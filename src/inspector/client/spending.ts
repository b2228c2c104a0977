/** A session's one total, and what to know about it. */
import * as format from "./format.ts";
import { costOfMisses } from "./misses.ts";
import type { Moment } from "./moments.ts";

export interface Spending {
	/** Empty if nothing was spent. */
	total: string;
	remark: string;
}

export function spendingOf(moments: readonly Moment[]): Spending {
	const last = moments.at(-1);
	const total = format.amounts(last?.spent ?? {});
	if (!last || !total) return { total: "", remark: "" };
	// Without steps the records are Pi's own session file, which has every charge.
	const isPartial = last.lastStep && !moments.some(({ record }) => record.spent !== undefined);
	const baseline = last.lastStep && !isPartial && format.amounts(last.baseline);
	const missed = costOfMisses(moments);
	const remarks = [
		missed && `${missed} of it on cache misses`,
		baseline && `Pi alone: about ${baseline}`,
		isPartial && "this log lacks Pi's own compactions and refreshes",
	];
	return { total: isPartial ? `at least ${total}` : total, remark: remarks.filter(Boolean).join(" · ") };
}
