/** Runs the statechart, and owns what the statechart must not: the timer, the job's promise and its abort signal. */
import type { Evidence } from "./record.ts";
import { advance, initialSnapshot, type Position, positionOf, type Snapshot, type Step } from "./step.ts";
import type { Effect, ThermosEvent } from "./vocabulary.generated.ts";

export interface Job {
	id: number;
	signal: AbortSignal;
}

export interface RunnerPorts {
	/** Sees each step before its effects are carried out. */
	observe(step: Step, index: number, evidence: Evidence): void;
	/** Must not throw, and must not send an event before it returns. */
	perform(effect: Effect, step: Step): void;
}

export class Runner {
	readonly #ports: RunnerPorts;
	#snapshot: Snapshot = initialSnapshot();
	#position: Position = positionOf(this.#snapshot);
	#steps = 0;
	#job = new AbortController();
	#timer: ReturnType<typeof setTimeout> | undefined;
	readonly #closing = new AbortController();
	/** A run takes the same few steps again and again, and a look-up is far quicker than XState. */
	readonly #taken = new Map<string, [Snapshot, Step]>();

	constructor(ports: RunnerPorts) {
		this.#ports = ports;
	}

	get position(): Position {
		return this.#position;
	}

	get closed(): boolean {
		return this.#closing.signal.aborted;
	}

	/** Fires at `shutdown`. */
	get closing(): AbortSignal {
		return this.#closing.signal;
	}

	/** The newest job. Its signal fires when the statechart cancels it. */
	get job(): Job {
		return { id: this.#position.job, signal: this.#job.signal };
	}

	/** Takes one step and carries out its effects. After `shutdown` every event is ignored. */
	send(event: ThermosEvent, evidence: Evidence = {}): Effect["type"][] {
		if (this.closed) return [];
		const [snapshot, step] = this.#advance(event);
		this.#snapshot = snapshot;
		this.#position = step.to;
		this.#ports.observe(step, this.#steps++, evidence);
		for (const effect of step.effects) {
			if (effect.type === "cancel") this.#job.abort();
			if (effect.type === "summarize") this.#job = new AbortController();
			this.#ports.perform(effect, step);
		}
		if (event.type === "shutdown") this.#close();
		return step.effects.map((effect) => effect.type);
	}

	/** Replaces the one timer. It never keeps the process alive. */
	wakeAt(time: number | undefined, wake: () => void): void {
		clearTimeout(this.#timer);
		if (time === undefined || this.closed) return;
		this.#timer = setTimeout(wake, Math.max(0, time - Date.now()));
		this.#timer.unref();
	}

	#advance(event: ThermosEvent): [Snapshot, Step] {
		const key = JSON.stringify([this.#position, event]);
		const taken = this.#taken.get(key) ?? advance(this.#snapshot, event);
		// Job numbers only grow, so an earlier job's positions never return.
		if (taken[1].to.job === this.#position.job) this.#taken.set(key, taken);
		else this.#taken.clear();
		return taken;
	}

	#close(): void {
		this.#closing.abort();
		clearTimeout(this.#timer);
	}
}
