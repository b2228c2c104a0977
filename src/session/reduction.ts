/** One input on its way through `reduce`: the state so far, and the effects that it has brought about. */
import {
	advanceQuickly,
	type Evidence,
	type Facts,
	MAX_FAILURES,
	type Step,
	type ThermosEvent,
} from "../machine/index.ts";
import { type Belief, withEvidence } from "../policy/index.ts";
import type { ModelRecord } from "../storage/learned.ts";
import { draftOf, type Preferences, type StateKind, type Stored, type Unwritten } from "../storage/stored.ts";
import type { Answer, Effect } from "./input.ts";
import type { Profile } from "./profile.ts";
import type { LastRequest, State, World } from "./state.ts";

type Named = Step["effects"][number];

/** What to do for each effect that the statechart may name. */
export type Plans = { [Type in Named["type"]]?: (effect: Extract<Named, { type: Type }>, step: Step) => void };

export class Reduction {
	state: State;
	readonly world: World;
	readonly effects: Effect[] = [];
	readonly answer: Answer = {};
	readonly #usual: (r: Reduction, evidence: Evidence) => Plans;

	/** `usual` has the plans for effects that many events can bring about. */
	constructor(state: State, world: World, usual: (r: Reduction, evidence: Evidence) => Plans) {
		this.state = state;
		this.world = world;
		this.#usual = usual;
	}

	/** Takes one step of the statechart, and follows the plan for each effect that it names. */
	send(event: ThermosEvent, evidence: Evidence = {}, plans: Plans = {}): Step {
		const [snapshot, step] = advanceQuickly(this.state.snapshot, event);
		this.set({ snapshot, position: step.to });
		this.do({ type: "step", step, evidence });
		for (const effect of step.effects) {
			const plan = plans[effect.type] ?? this.#usual(this, evidence)[effect.type];
			if (!plan) throw new Error(`The statechart asks for ${effect.type}, which was not planned`);
			plan(effect as never, step);
		}
		return step;
	}

	set(changes: Partial<State>): void {
		this.state = { ...this.state, ...changes };
	}

	/** Changes some fields of one part of the state. */
	patch<Key extends "run" | "cache" | "turn">(key: Key, changes: Partial<State[Key]>): void {
		if (this.state[key]) this.set({ [key]: { ...this.state[key], ...changes } });
	}

	/** Changes what is known of the last request, or of the one before a request in flight. */
	amend(isIt: (request: LastRequest) => boolean, changes: Partial<LastRequest>): void {
		const amended = (request?: LastRequest) => (request && isIt(request) ? { ...request, ...changes } : request);
		this.patch("cache", { last: amended(this.state.cache.last), before: amended(this.state.cache.before) });
	}

	do(effect: Effect): void {
		this.effects.push(effect);
	}

	/** The statechart decides at the end of the input whether entries go to the session or wait. */
	write(...entries: Unwritten[]): void {
		this.set({ unwritten: [...this.state.unwritten, ...entries] });
	}

	store<Kind extends StateKind>(kind: Kind, data: Stored<Kind>): void {
		this.write(draftOf(kind, data));
	}

	prefer(chosen: Preferences): void {
		this.set({ preferences: { ...this.state.preferences, ...chosen } });
		this.store("thermos:preferences", this.state.preferences);
	}

	learn({ key }: Profile, change: (old: ModelRecord) => ModelRecord): void {
		this.do({ type: "learn", model: key, change });
	}

	observe(profile: Profile, belief: Belief, supports = true): void {
		const { now } = this.world;
		this.learn(profile, (old) => ({ ...old, evidence: withEvidence(old.evidence, belief, supports, now) }));
	}

	/** With `once`, only the first message on that topic is shown. */
	tell(message: string, level: "info" | "warning" = "warning", once?: string): void {
		this.do({ type: "tell", message, level, once });
	}
}

/** The facts that the statechart adds to an event's, for asking a table what it would say. */
export function stateFacts({
	position,
}: State): Pick<Facts, "cache" | "work" | "asked" | "running" | "turnOpen" | "tired"> {
	const { cache, work, asked, running, turnOpen, failures } = position;
	return {
		cache,
		work: work.split(".")[0] as Facts["work"],
		asked,
		running,
		turnOpen,
		tired: failures >= MAX_FAILURES,
	};
}
