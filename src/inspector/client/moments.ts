/** A session's records, each with what is known by then. */
import type { Effect, Position, Unit } from "../../machine/index.ts";
import type { PageRecord, PageStep } from "../page-data.ts";

/** What gets a mark in the chart, with the name of its lane. */
export const MARKS = {
	summary: "summary begun",
	compaction: "compacted",
	fold: "outputs folded",
	undo: "undone",
	refresh: "cache refreshed",
	fallback: "left to Pi",
	failure: "failure",
} as const;
export type Mark = keyof typeof MARKS;

const MARK_OF_EFFECT = new Map<Effect["type"], Mark>([
	["summarize", "summary"],
	["stage", "compaction"],
	["answer", "compaction"],
	["stageFolds", "fold"],
	["unshrink", "undo"],
	["refresh", "refresh"],
	["delegate", "fallback"],
	["giveUp", "failure"],
	["report", "failure"],
]);

/** These come with every turn, and matter only when they change something. */
const TURN_EVENTS: ReadonlySet<string> = new Set([
	"request",
	"tier",
	"reply",
	"boundary",
	"warmed",
	"warmer",
	"checkpoint",
]);
const TURN_EFFECTS: ReadonlySet<string> = new Set(["stopWarmer", "replay", "useLongCache"]);

export interface Moment {
	/** Its place in the session, from 0. */
	place: number;
	record: PageRecord;
	/** The record itself, or the last step before it. */
	lastStep: PageStep | undefined;
	mark: Mark | undefined;
	routine: boolean;
	model: string | undefined;
	unit: Unit;
	contextTokens: number | undefined;
	expiresAt: number | undefined;
	/** So far. Units are never added to each other. */
	spent: Partial<Record<Unit, number>>;
	baseline: Partial<Record<Unit, number>>;
	/** `spent` is the Ledger's total, and not just the sum of the costs in these records. */
	fromLedger: boolean;
}

export const FILTERS = {
	notable: ({ routine }: Moment) => !routine,
	all: () => true,
	fallbacks: ({ mark }: Moment) => mark === "fallback",
} satisfies Record<string, (moment: Moment) => boolean>;
export type Filter = keyof typeof FILTERS;

export const isStep = (record: PageRecord): record is PageStep => record.kind === "step";

export function reasonOf(record: PageRecord): string | undefined {
	if (!isStep(record)) return undefined;
	// On the way to a fallback a job may be cancelled for a lesser reason, so the last one counts.
	return record.effects.findLast((effect) => "reason" in effect)?.reason;
}

function markOf(record: PageRecord): Mark | undefined {
	if (record.kind === "compaction") return "compaction";
	if (record.kind === "error") return "failure";
	if (!isStep(record)) return undefined;
	if (record.violation) return "failure";
	if (record.to.work === "fallback" && record.from.work !== "fallback") return "fallback";
	return record.effects.map(({ type }) => MARK_OF_EFFECT.get(type)).findLast((mark) => mark !== undefined);
}

const sameStates = (a: Position, b: Position): boolean => a.cache === b.cache && a.work === b.work;

function isRoutine(record: PageRecord): boolean {
	if (record.error !== undefined) return false;
	if (!isStep(record)) return record.kind === "reply" || record.kind === "refresh";
	const { event, from, to, effects, violation } = record;
	if (violation || !TURN_EVENTS.has(event.type)) return false;
	return sameStates(from, to) && effects.every(({ type }) => TURN_EFFECTS.has(type));
}

function unitOf({ unit, priced }: PageRecord): Unit | undefined {
	if (unit !== undefined || priced === undefined) return unit;
	return priced ? "usd" : "tokens";
}

/** Not every record has the Ledger's total. Those between two totals add what they cost. */
function spentAfter(last: Moment | undefined, { spent, cost }: PageRecord, unit: Unit): Moment["spent"] {
	const before = last?.spent ?? {};
	if (spent !== undefined) return { ...before, [unit]: spent };
	return cost ? { ...before, [unit]: (before[unit] ?? 0) + cost } : before;
}

export function momentsOf(records: readonly PageRecord[]): Moment[] {
	let last: Moment | undefined;
	return records.map((record, place) => {
		const unit = unitOf(record) ?? last?.unit ?? "usd";
		const mark = markOf(record);
		last = {
			place,
			record,
			lastStep: isStep(record) ? record : last?.lastStep,
			mark,
			routine: isRoutine(record),
			model: record.model ?? last?.model,
			unit,
			contextTokens: record.contextTokens ?? last?.contextTokens,
			expiresAt: record.expiresAt ?? last?.expiresAt,
			spent: spentAfter(last, record, unit),
			baseline: record.baseline === undefined ? (last?.baseline ?? {}) : { ...last?.baseline, [unit]: record.baseline },
			fromLedger: record.spent !== undefined || (last?.fromLedger ?? false),
		};
		return last;
	});
}
