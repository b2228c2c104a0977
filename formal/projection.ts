/**
 * How the model's words line up with the statechart's.
 *
 *   model                          statechart
 *   an event's edge, then Perform  one step
 *   event.current                  event.job is the position's job
 *   effect.arg                     effect.reason, .source or .what; "none" if it has none
 *   reason = "none"                reason is null
 *   owed, jobs, fresh, known       nothing: they are the world's books
 */
import type { Step } from "../src/machine/step.ts";
import type { Effect, ThermosEvent } from "../src/machine/vocabulary.generated.ts";
import { asRecord, asSequence, fieldOf, type RecordValue } from "./tla/values.ts";

type Position = Step["to"];

/** A position without the job id, which has no bound and so no place in the model. */
export type ModelPosition = Omit<Position, "job">;

export function positionIn(state: RecordValue): ModelPosition {
	const { cache, work, asked, running, turnOpen, proving, waiting, failures, reason } = state;
	const position = { cache, work, asked, running, turnOpen, proving, waiting, failures };
	return { ...position, reason: reason === "none" ? null : reason } as ModelPosition;
}

export function effectsIn(state: RecordValue): Effect[] {
	return asSequence(fieldOf(state, "effects")).map((effect) => {
		const { type, arg } = asRecord(effect);
		if (arg === "none") return { type } as Effect;
		return { type, [type === "summarize" ? "source" : type === "rewrite" ? "what" : "reason"]: arg } as Effect;
	});
}

/** The statechart's event for a model event, when the newest job is `job`. A late result is from the job before. */
export function machineEvent({ current, ...event }: RecordValue, job: number): ThermosEvent {
	return (current === undefined ? event : { ...event, job: current ? job : job - 1 }) as ThermosEvent;
}

export function modelEvent(event: ThermosEvent, newestJob: number): RecordValue {
	if (!("job" in event)) return event;
	const { job, ...facts } = event;
	return { ...facts, current: job === newestJob };
}

/** Job ids count the jobs that were started. */
export const jobAfter = (job: number, effects: Effect[]): number =>
	job + effects.filter((effect) => effect.type === "summarize").length;
