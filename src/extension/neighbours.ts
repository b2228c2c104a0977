/**
 * Other extensions' hooks. Pi's API gives an extension one place in their order, runs none for a request of its own, and
 * announces no compaction that is stored at a turn's end. Its extension runner can do all that, so this file, and no
 * other, uses the runner. Where it cannot, we send nothing of our own.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import {
	type CompactionEntry,
	type Extension,
	type ExtensionContext,
	ExtensionRunner,
	type SessionCompactEvent,
} from "@earendil-works/pi-coding-agent";
import { stringsIn } from "../context/masks.ts";

type Emitters = Pick<ExtensionRunner, "emitContext" | "emitBeforeProviderRequest">;

/** Our steps on both sides of every other extension's. */
export interface Surround {
	/** Coming first, a summary or fold that is not stored yet meets their hooks as a stored one would. */
	beforeMessages(messages: AgentMessage[]): AgentMessage[];
	afterMessages(messages: AgentMessage[]): void;
	/** `before` has the strings of the payload as Pi built it, if another extension could have changed them. */
	afterPayload(payload: unknown, before: string[] | undefined): void;
	report(error: unknown): void;
}

/** Pi hands its runner to nobody, but a context asks it whether there is a UI. */
export function runnerOf(ctx: ExtensionContext): ExtensionRunner | undefined {
	const { prototype } = ExtensionRunner;
	const { hasUI } = prototype;
	let found: ExtensionRunner | undefined;
	prototype.hasUI = function (this: ExtensionRunner): boolean {
		found = this;
		return false;
	};
	try {
		void ctx.hasUI;
	} finally {
		prototype.hasUI = hasUI;
	}
	return found;
}

export class Neighbours {
	readonly #runner: ExtensionRunner | undefined;
	readonly #ours = new AsyncLocalStorage<true>();
	readonly #announcements = new WeakSet<SessionCompactEvent>();
	#theirs: Emitters | undefined;
	#surrounding: Emitters | undefined;

	constructor(ctx: ExtensionContext) {
		this.#runner = runnerOf(ctx);
	}

	/** False if Pi's hooks are out of reach. */
	surround(steps: Surround): boolean {
		const runner = this.#runner;
		if (!runner) return false;
		const { emitContext, emitBeforeProviderRequest } = runner;
		this.#theirs = { emitContext, emitBeforeProviderRequest };
		// Pi guards a handler like this, and an error here would end the run.
		const guarded = <T>(step: () => T): T | undefined => {
			try {
				return step();
			} catch (error) {
				return void steps.report(error);
			}
		};
		this.#surrounding = {
			emitContext: async (given) => {
				// Pi goes on adding to its own list.
				const messages = await emitContext.call(runner, guarded(() => steps.beforeMessages([...given])) ?? given);
				guarded(() => steps.afterMessages(messages));
				return messages;
			},
			emitBeforeProviderRequest: async (built) => {
				// Hooks may change it in place.
				const before = guarded(() => (this.hasPayloadHooks() ? stringsIn(built) : undefined));
				const payload = await emitBeforeProviderRequest.call(runner, built);
				guarded(() => steps.afterPayload(payload, before));
				return payload;
			},
		};
		Object.assign(runner, this.#surrounding);
		return true;
	}

	close(): void {
		if (this.#runner && this.lastWord()) Object.assign(this.#runner, this.#theirs);
	}

	/** Whether we see each request after everyone else. */
	lastWord(): boolean {
		const [runner, ours] = [this.#runner, this.#surrounding];
		if (!runner || !ours) return false;
		return (
			runner.emitContext === ours.emitContext && runner.emitBeforeProviderRequest === ours.emitBeforeProviderRequest
		);
	}

	hasContextHooks(): boolean {
		return ["context", "context_with_system"].some((event) => this.#runner?.hasHandlers(event) ?? true);
	}

	/** One of the handlers is ours. The list is private, so without it we assume that there are more. */
	hasPayloadHooks(): boolean {
		const extensions = (this.#runner as { extensions?: Extension[] } | undefined)?.extensions;
		return extensions?.flatMap(({ handlers }) => handlers.get("before_provider_request") ?? []).length !== 1;
	}

	/** Runs the payload hooks on a request of ours, as Pi does for its own refreshes. */
	async hook(payload: unknown): Promise<unknown> {
		const emit = this.#theirs?.emitBeforeProviderRequest;
		return emit ? this.#ours.run(true, () => emit.call(this.#runner, payload)) : payload;
	}

	/** Whether the payload hook that is running was called by `hook`. */
	isHookingOurs(): boolean {
		return this.#ours.getStore() === true;
	}

	async announce(compactionEntry: CompactionEntry): Promise<void> {
		const facts = { fromExtension: true, reason: "threshold", willRetry: false } as const;
		const event: SessionCompactEvent = { type: "session_compact", compactionEntry, ...facts };
		this.#announcements.add(event);
		await this.#runner?.emit(event);
	}

	isOurAnnouncement(event: SessionCompactEvent): boolean {
		return this.#announcements.has(event);
	}
}
