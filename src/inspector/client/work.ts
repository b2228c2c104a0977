/** Gathers the steps of each piece of work, which can lie hours apart. */
import type { Effect } from "../../machine/index.ts";
import type { PageStep } from "../page-data.ts";
import { isStep, type Moment } from "./moments.ts";

export type WorkKind = "summary" | "fold" | "refresh" | "fallback";
export type WorkStatus = "running" | "waiting" | "done" | "ended";

export interface Work {
	kind: WorkKind;
	status: WorkStatus;
	/** Why it ended without being done. */
	reason?: string;
	/** The step that decided on it. Undefined if that is not among the records. */
	start?: Moment;
	steps: Moment[];
	/** The record that has its bill. */
	billed?: Moment;
	/** The step from which the context is smaller, and the first reply after that. */
	applied?: Moment;
	nextReply?: Moment;
}

const STARTS = new Map<Effect["type"], WorkKind>([
	["summarize", "summary"],
	["stageFolds", "fold"],
	["refresh", "refresh"],
	["delegate", "fallback"],
]);

const ADVANCES = new Map<Effect["type"], [WorkKind, WorkStatus]>([
	["hold", ["summary", "waiting"]],
	["stage", ["summary", "done"]],
	["commit", ["summary", "done"]],
	["answer", ["summary", "done"]],
	["cancel", ["summary", "ended"]],
	["giveUp", ["summary", "ended"]],
	["drop", ["summary", "ended"]],
	["report", ["summary", "ended"]],
	["commitFolds", ["fold", "done"]],
	["giveWay", ["refresh", "ended"]],
]);

const SHRINKS: ReadonlySet<Effect["type"]> = new Set(["stage", "answer", "stageFolds", "delegate"]);

class Gatherer {
	readonly byMoment = new Map<Moment, Work[]>();
	readonly #newest = new Map<WorkKind, Work>();
	/** A cancelled job's bill can arrive after the next job has begun. */
	readonly #jobs = new Map<number, Work>();
	#awaitingReply: Work[] = [];
	/** At Pi's threshold a fold is decided on, and the next request carries it out. */
	#foldDecidedAt: Moment | undefined;

	add(moment: Moment): void {
		const { record } = moment;
		if (record.kind === "refresh") {
			this.#advance("refresh", record.error ? "ended" : "done", moment).billed = moment;
			this.#newest.delete("refresh");
		}
		if (!isStep(record)) return;
		if (record.index === 0) this.#jobs.clear();
		this.#takeEvent(record, moment);
		for (const effect of record.effects) this.#takeEffect(effect, record, moment);
		if (record.event.type === "threshold" && record.alternatives) this.#foldDecidedAt = moment;
		if (record.event.type === "request") this.#foldDecidedAt = undefined;
	}

	#takeEvent({ event, from, to }: PageStep, moment: Moment): void {
		if (event.type === "reply") {
			for (const work of this.#awaitingReply.splice(0)) work.nextReply = moment;
		} else if (event.type === "proof" || event.type === "finished") {
			const work = this.#join(this.#jobs.get(event.job) ?? this.#begin("summary"), moment);
			this.#jobs.set(event.job, work);
			if (event.type === "proof") return;
			work.billed = moment;
			if (event.outcome !== "ok" && work.status === "running") {
				Object.assign(work, { status: "ended", reason: event.outcome });
			}
		} else if (event.type === "compacted" && from.work === "fallback") {
			this.#advance("fallback", event.landed ? "done" : "ended", moment).billed = moment;
		} else if (event.type === "compacted" && from.work === "committing.answered" && !event.landed) {
			this.#advance("summary", "ended", moment);
		} else if (to.work === "holding" && (event.type === "restore" || from.work === "committing.staged")) {
			if (event.type === "restore" && this.#newest.get("summary")?.status === "done") this.#begin("summary");
			this.#advance("summary", "waiting", moment);
		}
	}

	#takeEffect(effect: Effect, { to }: PageStep, moment: Moment): void {
		const [starts, advances] = [STARTS.get(effect.type), ADVANCES.get(effect.type)];
		const start = (starts === "fold" && this.#foldDecidedAt) || moment;
		const work = starts
			? this.#join(this.#join(this.#begin(starts, start), start), moment)
			: advances && this.#advance(...advances, moment);
		if (!work) return;
		if (starts === "summary") this.#jobs.set(to.job, work);
		if (work.status === "ended" && "reason" in effect) work.reason = effect.reason;
		if (SHRINKS.has(effect.type)) {
			work.applied = moment;
			this.#awaitingReply.push(work);
		}
	}

	#begin(kind: WorkKind, start?: Moment): Work {
		const work: Work = { kind, status: "running", start, steps: [] };
		this.#newest.set(kind, work);
		return work;
	}

	#advance(kind: WorkKind, status: WorkStatus, moment: Moment): Work {
		const work = this.#join(this.#newest.get(kind) ?? this.#begin(kind), moment);
		return Object.assign(work, { status, reason: undefined });
	}

	#join(work: Work, moment: Moment): Work {
		if (work.steps.at(-1) === moment) return work;
		work.steps.push(moment);
		this.byMoment.set(moment, [work, ...(this.byMoment.get(moment) ?? [])]);
		return work;
	}
}

/** For each step that is part of some, its pieces of work, the newest first. */
export function workOf(moments: readonly Moment[]): Map<Moment, Work[]> {
	const gatherer = new Gatherer();
	for (const moment of moments) gatherer.add(moment);
	return gatherer.byMoment;
}
