/** One open session: its statechart, and what the hooks and effects around it share. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Access } from "../context/access.ts";
import { type Effect, type Evidence, type Position, Runner, type Step, type ThermosEvent } from "../machine/index.ts";
import type { Learned } from "../policy/index.ts";
import { DecisionLog, safeError } from "../storage/decision-log.ts";
import { openLearned } from "../storage/learned.ts";
import type { LearnedStore } from "../storage/learned-store.ts";
import { openLog } from "../storage/log-file.ts";
import type { Settings } from "../storage/settings.ts";
import { type FallbackCard, type Preferences, store, storedIn } from "../storage/stored.ts";
import type { Ask } from "./asks.ts";
import type { Forecast } from "./assess.ts";
import { CacheWatch } from "./cache-watch.ts";
import { HistoryWatch } from "./history-watch.ts";
import type { SummaryJob } from "./job.ts";
import { notify } from "./notify.ts";
import type { Order } from "./order.ts";
import { keyOf, type Profile, profileOf } from "./profile.ts";
import { currentAccess } from "./recall-tool.ts";
import type { Rival } from "./rivals.ts";
import type { Summary } from "./summary.ts";
import { Tally } from "./tally.ts";
import type { Turn } from "./turns.ts";

export interface EngineOptions {
	pi: ExtensionAPI;
	ctx: ExtensionContext;
	agentDir: string;
	settings: Settings;
	recallName: string;
	perform(engine: Engine, effect: Effect, step: Step): void;
	/** Runs after each hook, timer and job result, to bring timers and Pi's boundary hook in line with the state. */
	settle(engine: Engine): void;
}

export class Engine {
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	readonly settings: Settings;
	readonly runner: Runner;
	readonly journal: DecisionLog;
	readonly learned: LearnedStore<Learned>;
	readonly history: HistoryWatch;
	readonly tally: Tally;
	readonly cache = new CacheWatch();
	/** Digests of the checkpoints that a provider rejected. */
	readonly retired: Set<string>;
	preferences: Preferences;
	rivals: Rival[] = [];

	/** The evidence of the step that is being carried out. */
	evidence: Evidence = {};
	turn: Turn | undefined;
	/** The last look at what a summary would keep and lose, and where the session then stood. */
	forecast: (Forecast & { size: number; runs: number }) | undefined;
	/** What the next `summarize` effect starts. */
	order: Order | undefined;
	job: SummaryJob | undefined;
	/** Held, staged or with Pi. */
	summary: Summary | undefined;
	/** Requests for a compaction that wait for their answer, oldest first. */
	readonly asks: Ask[] = [];
	/** Shown when Pi's compaction ends. */
	fallback: Omit<FallbackCard, "landed"> | undefined;
	/** `/thermos fold` waits for the next request. */
	foldWanted = false;

	readonly #options: EngineOptions;
	readonly #told = new Set<string>();
	/** Kept until the running hook returns, because each look at Pi's settings copies them. */
	#profile: Profile | undefined;

	constructor(options: EngineOptions) {
		const { pi, ctx, agentDir } = options;
		// One broken folder breaks both of our files.
		const warn = (message: string): void => this.tellOnce("files", message, "warning");
		const entries = ctx.sessionManager.getEntries();
		this.#options = options;
		this.pi = pi;
		this.ctx = ctx;
		this.settings = options.settings;
		this.preferences = entries.flatMap((entry) => storedIn(entry, "thermos:preferences") ?? []).at(-1) ?? {};
		this.retired = new Set(entries.flatMap((entry) => storedIn(entry, "thermos:retired")?.digest ?? []));
		this.history = new HistoryWatch(ctx.sessionManager);
		this.tally = new Tally(ctx.sessionManager.getBranch());
		this.journal = new DecisionLog(openLog({ agentDir, warn }), ctx.sessionManager.getSessionId());
		this.runner = new Runner({
			observe: (step, index, evidence) => {
				this.evidence = evidence;
				this.journal.step(step, index, evidence);
			},
			perform: (effect, step) => this.attempt(() => options.perform(this, effect, step)),
		});
		this.learned = openLearned(agentDir, warn);
	}

	get position(): Position {
		return this.runner.position;
	}

	get isOn(): boolean {
		return !this.position.work.startsWith("off");
	}

	/** Undefined while no model is selected. */
	profile(): Profile | undefined {
		const { model } = this.ctx;
		if (!model) return undefined;
		const learned = this.learned.get(keyOf(model));
		if (this.#profile?.model === model) return { ...this.#profile, learned };
		this.#profile = profileOf(model, this.settings, this.pi.getSettings(), learned);
		queueMicrotask(() => {
			this.#profile = undefined;
		});
		return this.#profile;
	}

	access(): Access {
		return currentAccess(this.pi, this.ctx, this.#options.recallName);
	}

	send(event: ThermosEvent, evidence?: Evidence): Effect["type"][] {
		return this.runner.send(event, evidence);
	}

	/** Tells the statechart of what happened without a hook: someone else's edit, or the end of the cache's lifetime. */
	catchUp(profile: Profile | undefined = this.profile()): void {
		if (this.history.catchUp()) {
			this.cache.markEdited();
			this.send({ type: "invalidate", cause: "history_edited" });
		}
		if (this.position.cache !== "cold" && !(profile && this.cache.isAlive(profile))) this.send({ type: "expire" });
	}

	prefer(changes: Preferences): void {
		this.preferences = { ...this.preferences, ...changes };
		store(this.pi, "thermos:preferences", this.preferences);
	}

	/** The way in for every hook, timer and job result. An error of ours is logged and goes no further. */
	enter<T>(work: () => T): T | undefined {
		if (this.runner.closed) return undefined;
		const result = this.attempt(work);
		this.attempt(() => this.#options.settle(this));
		return result;
	}

	attempt<T>(work: () => T): T | undefined {
		try {
			return work();
		} catch (error) {
			this.report(error);
			return undefined;
		}
	}

	report(error: unknown): void {
		this.journal.note("error", { error: safeError(error) });
		const what = error instanceof Error && "syscall" in error ? "a file could not be used" : "internal error";
		this.tellOnce("error", `${what}, so the session was left as it was: ${safeError(error)}`, "warning");
	}

	tell(message: string, level: "info" | "warning" = "info"): void {
		if (!this.runner.closed) notify(this.ctx, `pi-thermos: ${message}`, level);
	}

	tellOnce(topic: string, message: string, level?: "info" | "warning"): void {
		if (this.#told.has(topic)) return;
		this.#told.add(topic);
		this.tell(message, level);
	}
}
