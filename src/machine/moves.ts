/** The small steps that the statechart's transitions are made of. */
import type { Outcomes, TableName } from "./decisions.generated.ts";
import { type Context, decide, MAX_FAILURES, type Moment } from "./parts.ts";
import type { Effect, FallbackReason, Reason, Source } from "./vocabulary.generated.ts";

type Computed<T> = T | ((moment: Moment) => T);

const compute = <T extends object | string>(value: Computed<T>, moment: Moment): T =>
	typeof value === "function" ? value(moment) : value;

export const set = (changes: Computed<Partial<Context>>) =>
	({ type: "set", params: (moment: Moment) => compute(changes, moment) }) as const;

export const emit = (list: Computed<Effect[]>) =>
	({ type: "effects", params: (moment: Moment) => compute(list, moment) }) as const;

export const note = (table: TableName) =>
	({ type: "decided", params: (moment: Moment) => decide(table, moment) }) as const;

export const decides = <T extends TableName>(table: T, outcome: Outcomes[T]) =>
	({ type: "decides", params: { table, outcome } }) as const;

/** Ends whatever work is under way: a job is cancelled, a summary is dropped. */
export const abandon = (why: Computed<Reason>) =>
	emit((moment) => {
		const reason = compute(why, moment);
		const { work } = moment.context;
		if (work === "compacting") return [{ type: "cancel", reason }];
		return work === "holding" || work === "committing" ? [{ type: "drop", reason }] : [];
	});

/** Gives Pi this answer if it is still waiting for one. */
export const settle = (answer: "answer" | "decline" | "standAside") => [
	emit(({ context }) => (context.asked ? [{ type: answer }] : [])),
	set({ asked: false }),
];

/** A second request replaces the first, which is declined so that each gets exactly one answer. */
export const takeRequest = [...settle("decline"), set({ asked: true })];

export const startJob = (source: Source, native: boolean) => [
	abandon("superseded"),
	set(({ context }) => ({ job: context.job + 1, proving: source === "cached" })),
	emit([{ type: "summarize", source }, ...(native ? [{ type: "checkpoint" } as const] : [])]),
];

export const because = (why: Computed<FallbackReason>) => set((moment) => ({ reason: compute(why, moment) }));

export const giveUp = (why: Computed<Reason>) => [
	emit((moment) => {
		const reason = compute(why, moment);
		return [{ type: "giveUp", reason }, ...(moment.context.failures === 0 ? [{ type: "warn", reason } as const] : [])];
	}),
	set(({ context }) => ({ failures: Math.min(context.failures + 1, MAX_FAILURES) })),
];

/** Lets the user's request go, if it was waiting for the job. */
export const release = [emit(({ context }) => (context.waiting ? [{ type: "resume" }] : [])), set({ waiting: false })];

export const holdUp = [set({ waiting: true }), emit([{ type: "wait" }])];

export const openTurn = [
	emit(({ event }) => (event.type === "request" && event.serial ? [{ type: "giveWay" }] : [])),
	set({ turnOpen: true }),
];

export const rewrite = emit(({ event }) => [
	{ type: "rewrite", what: event.type === "offer" ? event.what : "summary" },
]);

/** Whoever says no wants quiet, so no summary starts or goes in by itself until the user comes back. */
export const tire = set({ failures: MAX_FAILURES });

/** The fallback reason that an event carries as one of its facts. */
export function carriedReason({ event }: Moment): FallbackReason {
	if (event.type === "invalidate") return event.cause;
	if (event.type === "compact" && event.path !== "ready") return event.path;
	if (event.type === "finished" && event.outcome !== "ok") return event.outcome;
	throw new Error(`Expected an event that carries a reason, got ${JSON.stringify(event)}`);
}
