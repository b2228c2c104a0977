/** A session's records, each with what is known by then. */
import type { Effect, Position, StepRecord } from "../../machine/index.ts";
import type { PageRecord } from "../page-data.ts";

export const MOVES = ["summary", "compaction", "fold", "refresh", "fallback", "failure"] as const;
export type Move = (typeof MOVES)[number];

const MOVE_OF_EFFECT = new Map<Effect["type"], Move>([
	["summarize", "summary"],
	["stage", "compaction"],
	["answer", "compaction"],
	["stageFolds", "fold"],
	["refresh", "refresh"],
	["delegate", "fallback"],
	["giveUp", "failure"],
]);

/** These come with every turn, and matter only when they change something. */
const TURN_EVENTS: ReadonlySet<string> = new Set(["request", "reply", "boundary", "warmed", "warmer", "checkpoint"]);
const TURN_EFFECTS: ReadonlySet<string> = new Set(["stopWarmer", "replay"]);

export interface Moment {
	/** Its place in the session, from 0. */
	place: number;
	record: PageRecord;
	/** The record itself, or the last step before it. */
	lastStep: StepRecord | undefined;
	move: Move | undefined;
	routine: boolean;
	priced: boolean;
	contextTokens: number | undefined;
	expiresAt: number | undefined;
	/** Spent so far. Models without prices count in tokens. */
	dollars: number;
	unpricedTokens: number;
}

export const FILTERS = {
	notable: ({ routine }: Moment) => !routine,
	all: () => true,
	fallbacks: ({ move }: Moment) => move === "fallback",
} satisfies Record<string, (moment: Moment) => boolean>;
export type Filter = keyof typeof FILTERS;

export const isStep = (record: PageRecord): record is StepRecord => record.kind === "step";

export function reasonOf(record: PageRecord): string | undefined {
	if (!isStep(record)) return undefined;
	// On the way to a fallback a job may be cancelled for a lesser reason, so the last one counts.
	return record.effects.findLast((effect) => "reason" in effect)?.reason;
}

function moveOf(record: PageRecord): Move | undefined {
	if (record.kind === "compaction") return "compaction";
	if (record.kind === "error") return "failure";
	if (!isStep(record)) return undefined;
	if (record.to.work === "fallback" && record.from.work !== "fallback") return "fallback";
	return record.effects.map(({ type }) => MOVE_OF_EFFECT.get(type)).findLast((move) => move !== undefined);
}

const sameStates = (a: Position, b: Position): boolean => a.cache === b.cache && a.work === b.work;

function isRoutine(record: PageRecord): boolean {
	if (record.error !== undefined) return false;
	if (!isStep(record)) return record.kind === "reply" || record.kind === "refresh";
	const { event, from, to, effects } = record;
	return TURN_EVENTS.has(event.type) && sameStates(from, to) && effects.every(({ type }) => TURN_EFFECTS.has(type));
}

export function momentsOf(records: readonly PageRecord[]): Moment[] {
	let last: Moment | undefined;
	return records.map((record, place) => {
		const priced = record.priced ?? last?.priced ?? true;
		const cost = record.cost ?? 0;
		last = {
			place,
			record,
			lastStep: isStep(record) ? record : last?.lastStep,
			move: moveOf(record),
			routine: isRoutine(record),
			priced,
			contextTokens: record.contextTokens ?? last?.contextTokens,
			expiresAt: record.expiresAt ?? last?.expiresAt,
			dollars: (last?.dollars ?? 0) + (priced ? cost : 0),
			unpricedTokens: (last?.unpricedTokens ?? 0) + (priced ? 0 : cost),
		};
		return last;
	});
}
