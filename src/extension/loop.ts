/**
 * The one loop of an open session. Every hook, timer, command and result is an input that takes the same four steps:
 *
 *     observe (src/engine) -> statechart (src/machine) -> update (src/engine/update.ts) -> perform (effects.ts)
 *
 * It is synchronous. An input that is raised meanwhile waits for its turn.
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { nextWake, observeTimer } from "../engine/breaks.ts";
import { observeExpiry } from "../engine/cache.ts";
import { observeHistory } from "../engine/history.ts";
import type { Chore, Observation, Observer } from "../engine/observation.ts";
import { asPreferred } from "../engine/preferences.ts";
import type { Scene } from "../engine/scene.ts";
import { NEW_STATE, type SessionState } from "../engine/state.ts";
import { update, withSeen } from "../engine/update.ts";
import { AllSessions } from "../ledger/all-sessions.ts";
import { Ledger } from "../ledger/ledger.ts";
import { type Effect, type Evidence, Runner, type Step, type ThermosEvent } from "../machine/index.ts";
import type { Learned } from "../policy/index.ts";
import { DecisionLog, safeError } from "../storage/decision-log.ts";
import { openLearned } from "../storage/learned.ts";
import type { LearnedStore } from "../storage/learned-store.ts";
import { openLog } from "../storage/log-file.ts";
import { openSavings } from "../storage/savings.ts";
import { VERSION } from "../storage/stored.ts";
import { notify } from "../ui/notify.ts";
import { Announcer } from "./announcer.ts";
import { onPiBoundaries } from "./boundaries.ts";
import { Effects } from "./effects.ts";
import { type Opening, PiHost } from "./host.ts";
import type { Neighbours } from "./neighbours.ts";
import type { HookAnswer, Port } from "./port.ts";
import { recallDirectory } from "./recall-files.ts";
import { SideRequests } from "./side-request.ts";

/** After these the session has all that was charged so far, so their records carry its total. */
const TOTALLED: ThermosEvent["type"][] = ["boundary", "compacted", "expire", "shutdown"];

export class Loop implements Port {
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	readonly host: PiHost;
	readonly ledger: Ledger;
	readonly allSessions: AllSessions;
	readonly side: SideRequests;
	readonly neighbours: Neighbours;
	readonly announcer: Announcer = new Announcer(this);
	readonly effects: Effects = new Effects(this);
	readonly log: DecisionLog;
	readonly learned: LearnedStore<Learned>;
	readonly #runner: Runner;
	readonly #syncBoundaries: () => void;
	readonly #queue: Observer[] = [];
	readonly #told = new Set<string>();
	#state: SessionState = NEW_STATE;
	/** The input that is being carried out. */
	#current: { scene: Scene; observation: Observation; answer: HookAnswer } | undefined;
	#busy = false;

	constructor(options: Opening) {
		const { pi, ctx, agentDir, recallName } = options;
		const session = ctx.sessionManager.getSessionId();
		// One broken folder breaks all of our files.
		const warn = (message: string): void => this.#tell({ message, level: "warning", once: "files" });
		this.pi = pi;
		this.ctx = ctx;
		this.neighbours = options.neighbours;
		this.log = new DecisionLog(openLog({ agentDir, warn }), session);
		this.#runner = new Runner({
			observe: (step, index, evidence) => this.log.step(step, index, evidence),
			perform: (effect, step) => this.#carryOut(effect, step),
		});
		this.learned = openLearned(agentDir, warn);
		this.host = new PiHost({ ...options, learned: this.learned, sideRequests: () => this.side.inFlight() });
		this.ledger = new Ledger({
			recallName,
			recallDirectory: recallDirectory(session),
			termsOf: (key) => this.host.knownProfile(key),
			newEntries: () => this.host.newEntries(),
			opened: { at: Date.now(), entries: ctx.sessionManager.getEntries().length },
		});
		this.allSessions = new AllSessions(this.ledger, openSavings(agentDir, warn));
		this.side = new SideRequests(ctx, this.ledger, this.neighbours);
		this.#syncBoundaries = onPiBoundaries(this);
	}

	get closed(): boolean {
		return this.#runner.closed;
	}

	scene(): Scene {
		const { host, ledger } = this;
		return {
			now: Date.now(),
			state: this.#state,
			position: this.#runner.position,
			host,
			ledger,
			profile: asPreferred(host.profile(), this.#state),
		};
	}

	take<Input extends unknown[]>(observer: Observer<Input>, ...input: Input): HookAnswer {
		return this.#run([(scene) => observer(scene, ...input)]);
	}

	dispatch<Input extends unknown[]>(observer: Observer<Input>, ...input: Input): HookAnswer {
		return this.#run([observeHistory, observeExpiry, (scene) => observer(scene, ...input)]);
	}

	/** An error of ours is logged, shown once, and goes no further. */
	report(error: unknown): void {
		this.log.note("error", { error: safeError(error) });
		const what = error instanceof Error && "syscall" in error ? "a file could not be used" : "internal error";
		this.#tell({
			message: `${what}, so the session was left as it was: ${safeError(error)}`,
			level: "warning",
			once: "error",
		});
	}

	#run(observers: Observer[]): HookAnswer {
		const answer: HookAnswer = { drafts: [] };
		if (this.closed) return answer;
		this.#queue.push(...observers);
		if (this.#busy) return answer;
		this.#busy = true;
		for (let next = this.#queue.shift(); next && !this.closed; next = this.#queue.shift()) {
			this.#guarded(() => this.#step(next, answer));
		}
		this.#busy = false;
		this.#guarded(() => {
			this.#syncBoundaries();
			if (!this.closed) this.#runner.wakeAt(nextWake(this.scene()), () => this.dispatch(observeTimer));
		});
		return answer;
	}

	#step(observer: Observer, answer: HookAnswer): void {
		const scene = this.scene();
		const observation = observer(scene);
		if (!observation) return;
		const { event, evidence, chores = [], next = [] } = observation;
		this.#state = withSeen(this.#state, observation);
		this.#doChores(chores);
		this.#queue.unshift(...next);
		if (!event) return;
		this.#current = { scene, observation, answer };
		this.#runner.send(event, TOTALLED.includes(event.type) ? { ...evidence, ...this.#totals(scene) } : evidence);
		this.#current = undefined;
	}

	/** The runner calls this for each effect of a step, in order. */
	#carryOut(effect: Effect, step: Step): void {
		if (!this.#current) return;
		const { scene, observation, answer } = this.#current;
		const before = this.#state;
		this.#guarded(() => {
			const { state, chores } = update(before, effect, { scene, observation, step });
			this.#state = state;
			this.#doChores(chores);
		});
		this.#guarded(() => this.effects.perform(effect, { observation, before, answer, job: this.#runner.job }));
	}

	#doChores(chores: Chore[]): void {
		for (const chore of chores) this.#guarded(() => this.#do(chore));
	}

	#do(chore: Chore): void {
		if (chore.type === "learn") this.learned.update(chore.model, chore.change);
		else if (chore.type === "store") this.pi.appendEntry(chore.kind, { ...chore.data, version: VERSION });
		else if (chore.type === "book") this.effects.book(this.ledger.takeUnbooked(chore.grant), chore.carried);
		else if (chore.type === "note") this.log.note(chore.kind, { ...chore.evidence, ...this.#totals(this.scene()) });
		else if (chore.type === "tell") this.#tell(chore);
		else this.report(chore.error);
	}

	#totals({ profile, now }: Scene): Evidence | undefined {
		return this.#guarded(() => {
			if (!profile) return undefined;
			const { spent, baseline } = this.ledger.standing(profile.tariff, now);
			return { unit: profile.tariff.unit, spent, baseline };
		});
	}

	#tell({ message, level, once }: Omit<Extract<Chore, { type: "tell" }>, "type">): void {
		if (this.closed || (once && this.#told.has(once))) return;
		if (once) this.#told.add(once);
		notify(this.ctx, `pi-thermos: ${message}`, level);
	}

	#guarded<T>(work: () => T): T | undefined {
		try {
			return work();
		} catch (error) {
			this.report(error);
			return undefined;
		}
	}
}
