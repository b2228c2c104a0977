/** A session's records, each with what is known by then. */
import type { Effect, Unit } from "../../machine/index.ts";
import type { Stored } from "../../storage/stored.ts";
import type { PageRecord, PageStep } from "../page-data.ts";

/** What gets a mark in the chart, with the name of its lane. */
export const MARKS = {
	miss: "cache missed",
	refresh: "cache refreshed",
	fold: "outputs folded",
	summary: "summary begun",
	compaction: "compacted",
	restore: "brought back",
	fallback: "left to Pi",
	failure: "failure",
} as const;
export type Mark = keyof typeof MARKS;

/** By the names that `deedOf` gives. */
const MARK_OF_DEED = new Map<string, Mark>([
	["summarize", "summary"],
	["summary", "compaction"],
	["fold", "fold"],
	["restore", "restore"],
	["refresh", "refresh"],
	["delegate", "fallback"],
	["giveUp", "failure"],
	["report", "failure"],
]);

/** These are worth a look even where nothing comes of them. */
const NOTABLE_EVENTS: ReadonlySet<string> = new Set(["cool", "compact", "finished", "invalidate", "check"]);
/** These come with ordinary turns, or only carry on with what another step has begun. */
const ROUTINE_DEEDS: ReadonlySet<string> = new Set(["book", "park", "giveWay", "cutOff", "send", "supplement"]);

export type Miss = Stored<"thermos:miss">;

export interface Moment {
	/** Its place in the session, from 0. */
	place: number;
	record: PageRecord;
	/** The record itself, or the last step before it. */
	lastStep: PageStep | undefined;
	/** Likewise, among the steps that changed a state. */
	lastChange: PageStep | undefined;
	marks: Mark[];
	miss: Miss | undefined;
	routine: boolean;
	model: string | undefined;
	unit: Unit;
	contextTokens: number | undefined;
	expiresAt: number | undefined;
	/** So far. Units are never added to each other. */
	spent: Partial<Record<Unit, number>>;
	baseline: Partial<Record<Unit, number>>;
}

export const FILTERS = {
	notable: ({ routine }: Moment) => !routine,
	misses: ({ marks }: Moment) => marks.includes("miss"),
	fallbacks: ({ marks }: Moment) => marks.includes("fallback"),
	all: () => true,
} satisfies Record<string, (moment: Moment) => boolean>;
export type Filter = keyof typeof FILTERS;

export const isStep = (record: PageRecord): record is PageStep => record.kind === "step";

export const isReply = (record: PageRecord): boolean => (isStep(record) ? record.event.type : record.kind) === "reply";

/** An effect's name. A rewrite goes by what it changes. */
export const deedOf = (effect: Effect): string => (effect.type === "rewrite" ? effect.what : effect.type);

export function reasonOf(record: PageRecord): string | undefined {
	if (!isStep(record)) return undefined;
	// On the way to a fallback a job may be cancelled for a lesser reason, so the last one counts.
	return record.effects.findLast((effect) => "reason" in effect)?.reason;
}

/** A request that was stopped on purpose has not failed. */
export const errorOf = ({ error }: PageRecord): string | undefined =>
	error !== undefined && /^[\w ]*was aborted\.?$/.test(error) ? undefined : error;

function marksOf(record: PageRecord): Mark[] {
	const step = isStep(record) ? record : undefined;
	const marks = step?.effects.flatMap((effect) => MARK_OF_DEED.get(deedOf(effect)) ?? []) ?? [];
	if (record.kind === "compaction" || (step?.event.type === "compacted" && step.event.landed)) marks.push("compaction");
	if (errorOf(record) !== undefined || step?.violation) marks.push("failure");
	if (record.miss) marks.push("miss");
	return marks;
}

/** The cache's state alone makes no step notable: where nothing is cached, it changes with every request. */
function isRoutine(record: PageRecord): boolean {
	if (!isStep(record)) return true;
	const { event, from, to, effects } = record;
	if (NOTABLE_EVENTS.has(event.type) || ("why" in event && event.why === "typed")) return false;
	return from.work === to.work && effects.every((effect) => ROUTINE_DEEDS.has(deedOf(effect)));
}

function unitOf({ unit, priced }: PageRecord): Unit | undefined {
	if (unit !== undefined || priced === undefined) return unit;
	return priced ? "usd" : "tokens";
}

/** Not every record has the ledger's totals. Those in between add what they cost. */
function totalAfter(before: Moment["spent"] = {}, unit: Unit, total?: number, cost?: number): Moment["spent"] {
	if (total !== undefined) return { ...before, [unit]: total };
	return cost ? { ...before, [unit]: (before[unit] ?? 0) + cost } : before;
}

export function momentsOf(records: readonly PageRecord[]): Moment[] {
	let last: Moment | undefined;
	return records.map((record, place) => {
		const unit = unitOf(record) ?? last?.unit ?? "usd";
		const marks = marksOf(record);
		const step = isStep(record) ? record : undefined;
		const changes = step && (step.from.cache !== step.to.cache || step.from.work !== step.to.work);
		last = {
			place,
			record,
			lastStep: step ?? last?.lastStep,
			lastChange: changes ? step : last?.lastChange,
			marks,
			miss: record.miss && ({ unit, ...record.miss } as Miss),
			routine: marks.length === 0 && isRoutine(record),
			model: record.model ?? last?.model,
			unit,
			contextTokens: record.contextTokens ?? last?.contextTokens,
			expiresAt: record.expiresAt ?? last?.expiresAt,
			spent: totalAfter(last?.spent, unit, record.spent, record.cost),
			// Pi alone would have had the reply too.
			baseline: totalAfter(last?.baseline, unit, record.baseline, isReply(record) ? record.cost : 0),
		};
		return last;
	});
}
