/** The statechart's context, guards and actions. Effects are only named here; the runner carries them out. */
import { assign, setup } from "xstate";
import { type Decision, decisions, type TableName } from "./decisions.generated.ts";
import type { Effect, Facts, FallbackReason, ThermosEvent } from "./vocabulary.generated.ts";

/** One retry tells a passing fault from a lasting one; more would only add to the bill. */
export const MAX_FAILURES = 2;

export interface Context extends Pick<Facts, "cache" | "work" | "asked" | "running" | "turnOpen"> {
	/** The id of the newest job. A result with any other id is late. */
	job: number;
	/** The job is a cached one that has not been allowed to send yet. */
	proving: boolean;
	/** The user's request is held up until the job ends. */
	waiting: boolean;
	/** Failed summaries of our own since the user last came back. */
	failures: number;
	/** Why Pi's compaction is running. Set only in `fallback`. */
	reason: FallbackReason | null;
}

export interface Moment {
	context: Context;
	event: ThermosEvent;
}

export function decide(table: TableName, { context, event }: Moment): Decision {
	// The generator checks that a table reads only the statechart's facts and those of its own event.
	const facts = { ...context, tired: context.failures >= MAX_FAILURES, ...event } as unknown as Facts;
	return decisions[table](facts);
}

export const parts = setup({
	types: { context: {} as Context, events: {} as ThermosEvent },
	guards: {
		decides: (moment, row: { table: TableName; outcome: string }) => decide(row.table, moment).outcome === row.outcome,
		asked: ({ context }) => context.asked,
		turnOpen: ({ context }) => context.turnOpen,
		running: ({ context }) => context.running,
		betweenTurns: ({ context }) => context.running && !context.turnOpen,
		off: ({ context }) => context.work === "off",
		warm: ({ context }) => context.cache === "warm",
		proving: ({ context }) => context.proving,
		currentJob: ({ context, event }) => "job" in event && event.job === context.job,
		native: ({ event }) => "native" in event && event.native,
		serial: ({ event }) => event.type === "request" && event.serial,
		finish: ({ event }) => event.type === "closing" && event.finish,
		unasked: ({ context }) => !context.asked,
		landed: ({ event }) => event.type === "compacted" && event.landed,
		restores: ({ event }) => event.type === "offer" && event.what === "restore",
		togglesTo: ({ event }, wanted: Pick<Facts, "to">) => event.type === "toggle" && event.to === wanted.to,
	},
	actions: {
		set: assign((_, changes: Partial<Context>) => changes),
		effects: (_, _list: Effect[]) => {},
		decided: (_, _decision: Decision) => {},
	},
});
