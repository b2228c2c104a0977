/**
 * All that Pi's extension API cannot do, and the only file that goes round it. That API cannot:
 *
 * - tell sessions apart that share a resource loader, where `pi.*` always means the newest;
 * - change the context before a run's first request, or in a command;
 * - put us before and after every other extension's hooks, or run those for a request of ours;
 * - ask or tell the others of a compaction inside a run;
 * - have a say before Pi turns down a `/compact`, as it does for a context that we have made small.
 *
 * The SDK's `AgentSession` can, through its public members and `_emit`. Where it is out of reach, we do nothing at all.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import {
	AgentSession,
	type CompactionEntry,
	type Extension,
	type ExtensionContext,
	type ExtensionRunner,
	type SessionBeforeCompactEvent,
	type SessionBeforeCompactResult,
	type SessionBoundaryDraft,
	type SessionCompactEvent,
	type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import type { Unwritten } from "../storage/stored.ts";

type Emitters = Pick<ExtensionRunner, "emitContext" | "emitBeforeProviderRequest">;
const EMITTERS = ["emitContext", "emitBeforeProviderRequest"];

/** Our steps around every other extension's. Each is given the function that runs theirs. */
export interface Surround {
	messages(
		messages: AgentMessage[],
		theirs: (messages: AgentMessage[]) => Promise<AgentMessage[]>,
	): Promise<AgentMessage[]>;
	payload(payload: unknown, theirs: (payload: unknown) => Promise<unknown>): Promise<unknown>;
	/** The tokens that a typed `/compact` is to leave as they are, given Pi's own figure. */
	tail(pis: number): number;
}

const ourEvents = new WeakSet<object>();

/** Whether we raised this event ourselves, for the others. */
export function isOurEvent(event: object): boolean {
	return ourEvents.has(event);
}

/** Pi hands the session to nobody, but a context asks it for its usage. */
export function backstageOf(ctx: ExtensionContext): Backstage | undefined {
	const { prototype } = AgentSession;
	const { getContextUsage } = prototype;
	let found: AgentSession | undefined;
	prototype.getContextUsage = function (this: AgentSession): undefined {
		found = this;
	};
	try {
		ctx.getContextUsage();
	} finally {
		prototype.getContextUsage = getContextUsage;
	}
	const isUsable =
		typeof Object(found)._emit === "function" && typeof found?.extensionRunner?.emitContext === "function";
	return found && isUsable ? new Backstage(found) : undefined;
}

export class Backstage {
	readonly session: AgentSession;
	readonly #runner: ExtensionRunner;
	readonly #theirs: Emitters;
	#ours: Emitters | undefined;
	#unsubscribe: (() => void) | undefined;

	constructor(session: AgentSession) {
		this.session = session;
		this.#runner = session.extensionRunner;
		// An extension may wrap these on the runner's class, and later than we do on the runner.
		const own = Object.entries(this.#runner).filter(([name]) => EMITTERS.includes(name));
		this.#theirs = Object.setPrototypeOf(Object.fromEntries(own), Object.getPrototypeOf(this.#runner));
	}

	surround(steps: Surround): void {
		this.#ours = {
			emitContext: (messages) => steps.messages(messages, (ours) => this.#theirs.emitContext.call(this.#runner, ours)),
			emitBeforeProviderRequest: (payload) => steps.payload(payload, (built) => this.hook(built)),
		};
		Object.assign(this.#runner, this.#ours);
		this.#unsubscribe = this.session.subscribe((event) => {
			if (event.type !== "compaction_start" || event.reason !== "manual") return;
			// Pi reads its settings right after this event.
			const { settingsManager, model } = this.session;
			const pis = settingsManager.getCompactionSettings(model);
			const keepRecentTokens = steps.tail(pis.keepRecentTokens);
			if (keepRecentTokens === pis.keepRecentTokens) return;
			settingsManager.getCompactionSettings = () => ({ ...pis, keepRecentTokens });
			queueMicrotask(() => Reflect.deleteProperty(settingsManager, "getCompactionSettings"));
		});
	}

	close(): void {
		this.#unsubscribe?.();
		if (!this.lastWord()) return;
		for (const name of EMITTERS) Reflect.deleteProperty(this.#runner, name);
		Object.assign(this.#runner, this.#theirs);
	}

	/** Whether we see each request after everyone else. */
	lastWord(): boolean {
		const { emitContext, emitBeforeProviderRequest } = this.#runner;
		return (
			emitContext === this.#ours?.emitContext && emitBeforeProviderRequest === this.#ours.emitBeforeProviderRequest
		);
	}

	/** The other extensions that handle one of these events. Ours has one payload hook, which does nothing. */
	handling(events: readonly string[]): Extension[] {
		return this.session.resourceLoader.getExtensions().extensions.filter(({ handlers, commands }) => {
			const own = (event: string): number => Number(event === "before_provider_request" && commands.has("thermos"));
			return events.some((event) => (handlers.get(event)?.length ?? 0) > own(event));
		});
	}

	/** Runs the payload hooks, as Pi does for its own refreshes. */
	hook(payload: unknown): Promise<unknown> {
		return this.#theirs.emitBeforeProviderRequest.call(this.#runner, payload);
	}

	/** Appends as Pi does at a turn's end: to the file, to `session.messages`, and to every client. */
	append(drafts: readonly (SessionBoundaryDraft | Unwritten)[]): void {
		const sessions = this.session.sessionManager;
		const ids: string[] = [];
		const branch = drafts.some(({ type }) => type === "context_edit") ? sessions.getBranch() : [];
		try {
			for (const draft of drafts) ids.push(this.#appendOne(draft, branch));
		} finally {
			if (drafts.some(({ type }) => type !== "custom" && type !== "usage")) this.session.refreshContext();
			const clients = this.session as unknown as { _emit(event: { type: string; entry?: SessionEntry }): void };
			for (const id of ids) clients._emit({ type: "entry_appended", entry: sessions.getEntry(id) });
		}
	}

	async ask(
		question: Pick<SessionBeforeCompactEvent, "preparation" | "signal">,
	): Promise<SessionBeforeCompactResult | undefined> {
		const branchEntries = this.session.sessionManager.getBranch();
		const event: SessionBeforeCompactEvent = {
			type: "session_before_compact",
			branchEntries,
			reason: "threshold",
			willRetry: false,
			...question,
		};
		ourEvents.add(event);
		return this.#runner.emit(event);
	}

	/** Only for an entry that is stored. */
	async announce(compactionEntry: CompactionEntry): Promise<void> {
		const event: SessionCompactEvent = {
			type: "session_compact",
			compactionEntry,
			fromExtension: true,
			reason: "threshold",
			willRetry: false,
		};
		ourEvents.add(event);
		await this.#runner.emit(event);
	}

	#appendOne(draft: SessionBoundaryDraft | Unwritten, branch: SessionEntry[]): string {
		const sessions = this.session.sessionManager;
		switch (draft.type) {
			case "custom":
				return sessions.appendCustomEntry(draft.customType, draft.data);
			case "usage":
				return sessions.appendUsage(draft.kind, draft.provider, draft.model, draft.usage, draft.note).id;
			case "custom_message":
				return sessions.appendCustomMessageEntry(draft.customType, draft.content, draft.display);
			case "context_edit": {
				// Pi lists the branch anew to check each edit's target, which takes seconds for a long session's edits.
				const { getBranch } = sessions;
				sessions.getBranch = () => branch;
				try {
					return sessions.appendContextEdit(draft.targetId, draft.replacement);
				} finally {
					sessions.getBranch = getBranch;
				}
			}
			case "compaction":
				return sessions.appendCompaction(
					draft.summary,
					draft.firstKeptEntryId,
					Object(draft).tokensBefore ?? 0,
					draft.details,
					true,
				);
		}
	}
}
