/** One run on its way through Pi, in the order of its steps: each becomes an input of the open session. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { type AssistantMessage, getCurrentSystemPrompt } from "@earendil-works/pi-ai";
import type {
	AgentBeforeSettleEvent,
	BoundaryResult,
	SessionBoundaryDraft,
	TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import { estimateTokens } from "@earendil-works/pi-coding-agent";
import { liftedBy, type Mask, MaskFinder, textsIn } from "../context/masks.ts";
import { bytesOf, stringsIn, sum } from "../context/messages.ts";
import type { Payload } from "../providers/index.ts";
import { serverReportIn } from "../providers/self-hosted.ts";
import type { Metering } from "../session/input.ts";
import { storedIn } from "../storage/stored.ts";
import type { Surround } from "./backstage.ts";
import { entriesAfter } from "./host.ts";
import type { OpenSession } from "./open-session.ts";
import { extensionName, findOtherManagers } from "./other-managers.ts";
import { recallNameIn } from "./recall-tool.ts";

function newFinders(): Record<"messages" | "payloads", MaskFinder> {
	return { messages: new MaskFinder(), payloads: new MaskFinder() };
}

export class Run implements Surround {
	readonly #open: OpenSession;
	#finders = newFinders();
	#metering: Metering = {};
	/** Pi's warmer has been let go, and then the time at which its refresh went out. */
	#pisRefresh: "expected" | number | undefined;
	/** What was handed to Pi at the last turn's end, and the leaf before it. */
	#handed: { drafts: SessionBoundaryDraft[]; since: string | null } | undefined;

	constructor(open: OpenSession) {
		this.#open = open;
	}

	/** Pi is about to send a request. A rewrite is stored before it goes out, so the others' hooks meet a session like any other. */
	async messages(
		given: AgentMessage[],
		theirs: (messages: AgentMessage[]) => Promise<AgentMessage[]>,
	): Promise<AgentMessage[]> {
		const open = this.#open;
		const current = await this.#prepared(given).catch((error) => void open.report(error));
		this.#metering = {};
		this.#pisRefresh = undefined;
		const ours = (current && open.dispatch({ type: "request", messages: current }).messages) ?? current ?? given;
		const messages = await theirs(ours);
		const findMasks = (): Mask[] => {
			const texts = this.#hasHooks("context", "context_with_system") && textsIn(ours);
			return texts
				? this.#finders.messages.find(texts, textsIn(messages), () => texts, open.follower.context().masks)
				: [];
		};
		open.dispatch({ type: "hooked", messages, masks: open.guarded(findMasks) ?? [] });
		return messages;
	}

	async payload(built: unknown, theirs: (payload: unknown) => Promise<unknown>): Promise<unknown> {
		const open = this.#open;
		const isPisRefresh = this.#pisRefresh === "expected";
		// Hooks may change it in place.
		const before = !isPisRefresh && this.#hasHooks("before_provider_request") ? stringsIn(built) : undefined;
		const payload = (await theirs(built)) as Payload;
		if (isPisRefresh) this.#pisRefresh = Date.now();
		const masks =
			before &&
			open.guarded(() =>
				this.#finders.payloads.find(
					before,
					stringsIn(payload),
					() => textsIn(open.state.cache.last?.messages ?? []),
					open.follower.context().masks,
				),
			);
		const lifted = (!isPisRefresh && open.guarded(() => this.#lifted(before && payload))) || [];
		if (lifted.length > 0) this.forgetMasks();
		if (masks?.length || lifted.length) open.dispatch({ type: "hooked", masks: [...lifted, ...(masks ?? [])] });
		return open.dispatch({ type: "payload", payload, isPisRefresh }).payload ?? payload;
	}

	/** The finders report each change once, so they start over when the branch no longer has all that they reported. */
	forgetMasks(): void {
		this.#finders = newFinders();
	}

	/** Pi finds nothing to compact in fewer tokens than it keeps. Without our work there would be more. */
	tail(pis: number): number {
		const open = this.#open;
		const { shown, changes, summarizedAt } = open.guarded(() => open.follower.context(false)) ?? {};
		const isOurs = changes?.some(({ by }) => by === "us");
		const hasNews = shown?.some(({ kind, at }) => kind === "reply" && at > (summarizedAt ?? 0));
		const later = open.backstage.session.messages.filter(
			({ role }) => role !== "system" && role !== "compactionSummary",
		);
		const tokens = sum(later.slice(1), estimateTokens);
		return isOurs && hasNews && tokens < pis ? Math.ceil(tokens / 2) : pis;
	}

	onResponse(status: number, headers: Record<string, string>): void {
		const { state, models } = this.#open;
		const at = this.#pisRefresh;
		if (state.turn && status < 400) models.noteHeaders(state.turn.profile, headers);
		if (typeof at !== "number") return;
		this.#pisRefresh = undefined;
		if (status < 400 && state.cache.last) this.#open.dispatch({ type: "renewed", number: state.cache.last.number, at });
	}

	onStreamEvent(data: unknown): void {
		const provider = this.#open.state.turn?.profile.provider;
		const metering = this.#metering;
		metering.firstEventAt ??= Date.now();
		metering.longWrites = provider?.longWritesIn(data) ?? metering.longWrites;
		metering.tier = provider?.reportedTierIn(data) ?? metering.tier;
		metering.server = serverReportIn(data) ?? metering.server;
	}

	onReply(reply: AssistantMessage): void {
		this.#open.dispatch({ type: "reply", reply, metering: this.#metering });
	}

	/** Inside a run this is Pi's own door for a rewrite, and it comes before Pi looks at its threshold. */
	async onTurnEnd({ entries, outcome }: TurnEndEvent): Promise<BoundaryResult | undefined> {
		const { effects, backstage, state } = this.#open;
		// Another extension's edit must stand, so then ours are planned after it.
		const isOurs =
			state.turn?.wantsBoundary && outcome === "completed" && entries.every(({ type }) => type === "custom");
		if (!isOurs) return undefined;
		const drafts: SessionBoundaryDraft[] = [];
		effects.drafts = drafts;
		await this.#prepare(true).finally(() => {
			effects.drafts = undefined;
		});
		if (drafts.length === 0) return undefined;
		this.#handed = { drafts, since: backstage.session.sessionManager.getLeafId() };
		// What a handler returns replaces the drafts of the handlers before it.
		return { entries: [...entries, ...drafts] };
	}

	/** Takes a failed reply out of the context, as Pi does before a retry of its own, and lets the run go on. */
	onSettling({ entries, context }: AgentBeforeSettleEvent): BoundaryResult | undefined {
		const { effects } = this.#open;
		const last = context.contextEntries.findLast(({ messages }) => messages.length > 0);
		const reply = last?.messages.at(-1);
		if (!last || reply?.role !== "assistant" || reply.stopReason !== "error") return undefined;
		effects.resend = false;
		this.#open.dispatch({ type: "settling" });
		if (!effects.resend) return undefined;
		return {
			entries: [...entries, { type: "context_edit", targetId: last.sourceEntry.id, replacement: null }],
			continue: true,
		};
	}

	async onEnd(): Promise<void> {
		await this.#afterBoundary();
		this.#open.dispatch({ type: "end" });
		// What the user asked for during the last reply must not depend on there being another request.
		this.#grantWishes();
		void this.#open.save();
	}

	/** True if Pi's warmer is to leave the cache to us. */
	onWarmer(wouldWarm: boolean): boolean {
		const { stopWarmer = false } = this.#open.dispatch({ type: "warmer" });
		this.#pisRefresh = stopWarmer || !wouldWarm ? undefined : "expected";
		return stopWarmer;
	}

	/** Another extension may register its tools and commands at any time. */
	lookAround(): void {
		const open = this.#open;
		const { session } = open.backstage;
		const tools = session.getAllTools();
		const owned = tools.filter(
			({ sourceInfo }) => !["builtin", "sdk"].includes(sourceInfo.source) && !sourceInfo.path.startsWith("<"),
		);
		open.tools = {
			recallName: recallNameIn({ getAllTools: () => tools }),
			toolOwners: new Map(owned.map(({ name, sourceInfo }) => [name, extensionName(sourceInfo)])),
		};
		if (open.state.run.count > 0) return;
		const pi = {
			getAllTools: () => tools,
			getCommands: () => session.extensionRunner.getRegisteredCommands(),
			getSettings: () => session.settingsManager.getSettings(),
		};
		open.dispatch({ type: "others", others: findOtherManagers(pi) });
	}

	/** The request's messages once the context has been rewritten, if it is. */
	async #prepared(given: AgentMessage[]): Promise<AgentMessage[]> {
		const { state, follower, files, models, effects, backstage } = this.#open;
		const known = follower.context().changes.length;
		await this.#afterBoundary();
		if (!state.position.running) await this.#begin(given);
		files.noteNew(follower.context());
		// A summary that the request has waited for goes in at the second look.
		if (await this.#prepare(false)) await this.#prepare(false);
		this.#grantWishes();
		await effects.announce();
		const context = follower.context();
		await models.lookAtIdentity(context);
		return context.changes.length === known
			? given
			: backstage.session.sessionManager.buildSessionProjection().messages;
	}

	/** The user's prompt is stored by now, so going back to it also goes back before all that we add. */
	async #begin(messages: AgentMessage[]): Promise<void> {
		const open = this.#open;
		this.lookAround();
		await open.models.lookAtKey();
		open.allSessions.without(() => open.parked.reload());
		const unrecorded = Math.max(
			bytesOf(open.backstage.session.systemPrompt) - bytesOf(getCurrentSystemPrompt(messages)),
			0,
		);
		open.dispatch({ type: "begin", parked: open.parkedHere(), unrecorded });
	}

	/** One input rewrites the context only once, and the user may have given several commands during the turn. */
	#grantWishes(): void {
		for (const wish of this.#open.state.wishes) this.#open.dispatch({ type: "wish", wish });
	}

	/** True if it had to wait. */
	#prepare(atBoundary: boolean): Promise<boolean> {
		const { effects, backstage } = this.#open;
		this.#open.dispatch({ type: "prepare", atBoundary });
		return effects.settled(backstage.session.agent.signal);
	}

	/** A later handler that forgets the drafts before its own would throw a paid summary away. */
	async #afterBoundary(): Promise<void> {
		const { backstage, effects } = this.#open;
		const handed = this.#handed;
		this.#handed = undefined;
		const added = handed && entriesAfter(backstage.session.sessionManager, handed.since);
		const isUntouched = added?.every(
			(entry) => entry.type !== "compaction" && entry.type !== "context_edit" && !storedIn(entry, "thermos:rewrite"),
		);
		if (handed && isUntouched) backstage.append(handed.drafts);
		await effects.announce();
	}

	/** `hooked` is the payload, if any hook has seen it. */
	#lifted(hooked: Payload | undefined): Mask[] {
		const { follower, state } = this.#open;
		const { masks } = follower.context();
		if (masks.size === 0) return [];
		return liftedBy(hooked ? stringsIn(hooked) : textsIn(state.cache.last?.messages ?? []), masks);
	}

	#hasHooks(...events: string[]): boolean {
		return this.#open.backstage.handling(events).length > 0;
	}
}
