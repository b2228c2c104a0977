/** Gathers the steps of each piece of work, which can lie hours apart. */
import type { Effect } from "../../machine/index.ts";
import type { PageStep } from "../page-data.ts";
import { deedOf, isReply, isStep, type Moment } from "./moments.ts";

/** A `compaction` is one that pi-thermos had no part in. */
export type WorkKind = "summary" | "fold" | "restore" | "refresh" | "fallback" | "compaction";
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
	/** Its request was cut off, so that bill is an estimate. */
	estimated?: boolean;
	/** The step from which the context is changed, and the first reply after that. */
	applied?: Moment;
	nextReply?: Moment;
}

/** What each deed does to which kind of work. Those marked `begins` start a new piece. */
const DEEDS = new Map<string, [WorkKind, WorkStatus, "begins"?]>([
	["summarize", ["summary", "running", "begins"]],
	["hold", ["summary", "waiting"]],
	["ask", ["summary", "waiting"]],
	["summary", ["summary", "done"]],
	["answer", ["summary", "done"]],
	["cancel", ["summary", "ended"]],
	["giveUp", ["summary", "ended"]],
	["drop", ["summary", "ended"]],
	["fold", ["fold", "done", "begins"]],
	["restore", ["restore", "done", "begins"]],
	["refresh", ["refresh", "running", "begins"]],
	["delegate", ["fallback", "running", "begins"]],
	["standAside", ["compaction", "running", "begins"]],
]);

class Gatherer {
	readonly byMoment = new Map<Moment, Work[]>();
	readonly #newest = new Map<WorkKind, Work>();
	/** A cancelled job's bill can arrive after the next job has begun. */
	readonly #jobs = new Map<number, Work>();
	readonly #awaitingReply = new Set<Work>();

	add(moment: Moment): void {
		const { record } = moment;
		// A request that failed shows neither the new size nor its price.
		if (isReply(record) && record.error === undefined) {
			for (const work of this.#awaitingReply) work.nextReply = moment;
			this.#awaitingReply.clear();
		}
		if (record.kind === "refresh") this.#end("refresh", !record.error, moment);
		if (record.kind === "compaction") this.#end("compaction", true, moment);
		if (!isStep(record)) return;
		if (record.index === 0) this.#jobs.clear();
		this.#takeEvent(record, moment);
		for (const effect of record.effects) this.#takeEffect(effect, record, moment);
	}

	#takeEvent({ event, from, to }: PageStep, moment: Moment): void {
		if (event.type === "proof" || event.type === "finished") {
			const work = this.#join(this.#jobs.get(event.job) ?? this.#begin("summary"), moment);
			this.#jobs.set(event.job, work);
			if (event.type === "proof") return;
			Object.assign(work, { billed: moment, estimated: work.status === "ended" && event.outcome !== "ok" });
			if (event.outcome !== "ok" && work.status === "running") {
				Object.assign(work, { status: "ended", reason: event.outcome });
			}
		} else if (event.type === "overruled") {
			this.#advance("summary", "ended", moment).reason = "overruled";
		} else if (event.type === "compacted") {
			const isOurs = from.work === "committing.answered" && this.#newest.get("summary")?.status !== "ended";
			if (isOurs) this.#advance("summary", event.landed ? "done" : "ended", moment);
			else if (from.work === "fallback") this.#end("fallback", event.landed, moment);
			else if (event.landed || this.#newest.has("compaction")) this.#end("compaction", event.landed, moment);
		} else if (to.work === "holding" && from.work !== "holding") {
			if (event.type === "restore" && this.#newest.get("summary")?.status === "done") this.#begin("summary");
			this.#advance("summary", "waiting", moment);
		}
	}

	#takeEffect(effect: Effect, { to }: PageStep, moment: Moment): void {
		const [kind, status, begins] = DEEDS.get(deedOf(effect)) ?? [];
		if (!kind || !status) return;
		if (begins) this.#begin(kind, moment);
		const work = this.#advance(kind, status, moment);
		if (effect.type === "summarize") this.#jobs.set(to.job, work);
		if (status === "ended" && "reason" in effect) work.reason = effect.reason;
	}

	#begin(kind: WorkKind, start?: Moment): Work {
		const work: Work = { kind, status: "running", start, steps: [] };
		this.#newest.set(kind, work);
		return work;
	}

	#advance(kind: WorkKind, status: WorkStatus, moment: Moment): Work {
		const work = this.#join(this.#newest.get(kind) ?? this.#begin(kind), moment);
		if (status === "done" && work.status !== "done" && kind !== "refresh") {
			work.applied = moment;
			this.#awaitingReply.add(work);
		}
		return Object.assign(work, { status, reason: undefined });
	}

	/** For work whose last record has its bill. */
	#end(kind: WorkKind, succeeded: boolean, moment: Moment): void {
		this.#advance(kind, succeeded ? "done" : "ended", moment).billed = moment;
		this.#newest.delete(kind);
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
