/** One open session: it looks at the world, hands each input to `reduce`, and has the effects performed. */
import { type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { AllSessions } from "../ledger/all-sessions.ts";
import { Ledger, NO_STANDING } from "../ledger/ledger.ts";
import { nextWake } from "../session/breaks.ts";
import type { Answer, Input } from "../session/input.ts";
import { reduce } from "../session/reduce.ts";
import { newState, type State, type World } from "../session/state.ts";
import { DecisionLog, safeError } from "../storage/decision-log.ts";
import { type ModelRecord, openLearned } from "../storage/learned.ts";
import type { LearnedStore } from "../storage/learned-store.ts";
import { openLog } from "../storage/log-file.ts";
import { Parked } from "../storage/parked.ts";
import { openSavings } from "../storage/savings.ts";
import type { Settings } from "../storage/settings.ts";
import type { Unwritten } from "../storage/stored.ts";
import { notify } from "../ui/notify.ts";
import type { Backstage } from "./backstage.ts";
import { ChangedFiles } from "./changed-files.ts";
import { Effects } from "./effects.ts";
import { Follower, Models } from "./host.ts";
import { extensionName } from "./other-managers.ts";
import { recallDirectory } from "./recall-files.ts";
import { accessIn } from "./recall-tool.ts";
import { SideRequests } from "./side-request.ts";

const REQUEST_HOOKS = ["context", "context_with_system", "before_provider_request"];
/** Reading what the model has used takes time on a long branch, and these inputs weigh nothing. */
const WITHOUT_USES: Input["type"][] = ["open", "others", "switched", "jumped", "closing", "shutdown"];

/** These follow `prepare` at once, on the way of one request. */
const AFTER_PREPARE: Input["type"][] = ["request", "hooked", "payload"];

export class OpenSession {
	state: State = newState();
	closed = false;
	readonly ctx: ExtensionContext;
	readonly backstage: Backstage;
	readonly follower: Follower;
	readonly models: Models;
	readonly files: ChangedFiles;
	readonly ledger: Ledger;
	readonly allSessions: AllSessions;
	readonly parked: Parked;
	readonly learned: LearnedStore<ModelRecord>;
	readonly log: DecisionLog;
	readonly side: SideRequests;
	readonly effects: Effects = new Effects(this);
	/** Called after each input. */
	readonly watchers = new Set<() => void>();
	/** Looked up once for a run, since listing the tools takes time. */
	tools: Pick<World, "toolOwners"> & { recallName?: string } = { toolOwners: new Map() };

	readonly #cwd: string;
	readonly #queue: Input[] = [];
	readonly #told = new Set<string>();
	#isBusy = false;
	#lastSeen: World | undefined;
	#timer: { at: number; handle: ReturnType<typeof setTimeout> } | undefined;

	constructor(ctx: ExtensionContext, backstage: Backstage, settings: Settings) {
		const { sessionManager: sessions, modelRegistry } = ctx;
		const [agentDir, id] = [getAgentDir(), sessions.getSessionId()];
		// One broken folder breaks all of our files.
		const warn = (message: string): void => this.tell(message, "warning", "files");
		this.ctx = ctx;
		this.#cwd = ctx.cwd;
		this.backstage = backstage;
		this.follower = new Follower(sessions);
		this.files = new ChangedFiles(ctx.cwd);
		this.log = new DecisionLog(openLog({ agentDir, warn }), id);
		this.learned = openLearned(agentDir, warn);
		this.models = new Models(backstage.session, modelRegistry, settings, (key) => this.learned.get(key));
		this.parked = new Parked(agentDir, sessions.getSessionFile() && id, warn);
		this.parked.reload();
		this.ledger = new Ledger({
			recallDirectory: recallDirectory(id),
			termsOf: (key) => this.models.known(key),
			newEntries: () => this.follower.newEntries(),
			parked: () => this.parkedHere(),
			opened: { at: Date.now(), entries: sessions.getEntries().length, parked: this.parkedHere() },
		});
		this.allSessions = new AllSessions(id, this.ledger, openSavings(agentDir, warn));
		this.side = new SideRequests(modelRegistry, backstage, (charge) => void this.dispatch({ type: "charged", charge }));
	}

	/** It never throws, and after `shutdown` it does nothing. An input that an effect raises waits for its turn. */
	dispatch(input: Input): Answer {
		if (this.closed) return {};
		this.#queue.push(input);
		if (this.#isBusy) return {};
		this.#isBusy = true;
		const answers: Answer[] = [];
		for (let next = this.#queue.shift(); next && !this.closed; next = this.#queue.shift())
			answers.push(this.#step(next));
		this.#isBusy = false;
		for (const watcher of this.watchers) this.guarded(watcher);
		return answers[0] ?? {};
	}

	look(input?: Input): World {
		const { session } = this.backstage;
		const now = Date.now();
		const profile = this.models.selected();
		const isLight = input !== undefined && WITHOUT_USES.includes(input.type) && !this.state.job;
		const context = this.follower.context(!isLight);
		const names = (events: string[]): string[] =>
			this.backstage.handling(events).map(({ sourceInfo }) => extensionName(sourceInfo));
		return {
			now,
			profile,
			writer: this.models.writer(profile),
			context,
			standing: isLight && input.type !== "shutdown" ? NO_STANDING : this.ledger.standing(profile.tariff, now),
			access: accessIn(session, this.tools.recallName),
			cwd: this.#cwd,
			sessionId: session.sessionManager.getSessionId(),
			hasUI: session.extensionRunner.hasUI(),
			thinkingLevel: session.thinkingLevel ?? "off",
			auth: this.models.auth(profile),
			neighbours: names(REQUEST_HOOKS),
			shapers: names([...REQUEST_HOOKS, "before_agent_start"]),
			toolOwners: this.tools.toolOwners,
			lastWord: this.backstage.lastWord(),
			sideRequests: this.side.inFlight(),
			changedFiles: input && this.#mayApplySummary(input) ? this.files.inView(context) : [],
		};
	}

	/** The world of the last input, with the time and the context as they are now. Far quicker than a look. */
	glance(): World {
		const seen = this.#lastSeen;
		if (!seen) return this.look();
		const [context, lastWord, auth] = [
			this.follower.context(),
			this.backstage.lastWord(),
			this.models.auth(seen.profile),
		];
		return { ...seen, now: Date.now(), context, lastWord, auth };
	}

	parkedHere(): Unwritten[] {
		return this.parked.entries((leafId) => this.follower.standsAt(leafId));
	}

	tell(message: string, level: "info" | "warning", once?: string): void {
		if (this.closed || (once && this.#told.has(once))) return;
		if (once) this.#told.add(once);
		try {
			notify(this.ctx, `pi-thermos: ${message}`, level);
		} catch {
			// The host has disposed of the session, so nobody is left to tell.
		}
	}

	/** An error of ours is logged, shown once, and goes no further. */
	report(error: unknown): void {
		this.log.note("error", { error: safeError(error) });
		const what = error instanceof Error && "syscall" in error ? "a file could not be used" : "internal error";
		this.tell(`${what}, so that step was left out: ${safeError(error)}`, "warning", "error");
	}

	guarded<T>(work: () => T): T | undefined {
		try {
			return work();
		} catch (error) {
			return void this.report(error);
		}
	}

	async save(): Promise<void> {
		await Promise.all([this.learned.flush(), this.allSessions.save(Date.now()).catch((error) => this.report(error))]);
	}

	#step(input: Input): Answer {
		try {
			const world = this.#worldFor(input);
			const { state, effects, answer } = reduce(this.state, world, input);
			this.state = state;
			for (const effect of effects) this.guarded(() => this.effects.perform(effect));
			this.#wakeAt(input.type === "shutdown" ? undefined : nextWake(state, world));
			return answer;
		} catch (error) {
			this.report(error);
			this.effects.recover(input, safeError(error));
			return {};
		} finally {
			this.closed ||= input.type === "shutdown";
		}
	}

	#worldFor(input: Input): World {
		// What has failed may be the looking itself.
		if (input.type === "broken" && this.#lastSeen) return this.#lastSeen;
		this.#lastSeen = AFTER_PREPARE.includes(input.type) ? this.glance() : this.look(input);
		return this.#lastSeen;
	}

	/** The one timer. It never keeps the process alive. */
	#wakeAt(at: number | undefined): void {
		if (at === this.#timer?.at) return;
		clearTimeout(this.#timer?.handle);
		const wake = (): void => {
			this.#timer = undefined;
			this.dispatch({ type: "timer" });
		};
		this.#timer = at === undefined ? undefined : { at, handle: setTimeout(wake, Math.max(0, at - Date.now())).unref() };
	}

	#mayApplySummary({ type }: Input): boolean {
		return (
			type === "finished" ||
			type === "compacted" ||
			(this.state.held !== undefined && (type === "prepare" || type === "compact"))
		);
	}
}
