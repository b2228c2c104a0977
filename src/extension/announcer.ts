/** Tells other extensions of the summaries that we store at a turn's end, of which Pi says nothing. */
import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import { callsOf, isReply, splitAt, turnsOf } from "../context/view.ts";
import { compactionOf } from "../engine/summary.ts";
import { detailsOf } from "../storage/stored.ts";
import type { Port } from "./port.ts";

export class Announcer {
	readonly #port: Port;
	/** The leaf before the drafts that Pi is about to store. */
	#since: string | null | undefined;

	constructor(port: Port) {
		this.#port = port;
	}

	expectDrafts(): void {
		this.#since = this.#port.scene().host.leafId();
	}

	/** For the first hook after a turn's end. */
	async announceStored(): Promise<void> {
		const since = this.#since;
		if (since === undefined) return;
		this.#since = undefined;
		const entry = this.#port.scene().host.after(since)?.findLast(detailsOf);
		if (entry?.type === "compaction") await this.#port.neighbours.announce(entry);
	}

	/**
	 * The first reply on a summary has its tools run before the summary is stored. If it asks again for what the summary
	 * took away, a guard against repeated calls must know by then.
	 */
	async announceStaged(reply: AssistantMessage): Promise<void> {
		const { position, state, host, now } = this.#port.scene();
		if (position.work !== "committing.staged" || !isReply(reply)) return;
		const compaction = compactionOf(state.summary);
		const replies = turnsOf(splitAt(host.view(), compaction.firstKeptEntryId).replaced).filter(isReply);
		const gone = new Set(replies.flatMap(({ content }) => callsOf(content).map(subjectOf)));
		if (!callsOf(reply.content).some((call) => gone.has(subjectOf(call)))) return;
		const place = { id: "", parentId: host.leafId(), timestamp: new Date(now).toISOString() };
		const tokensBefore = state.summary?.card?.tokensBefore ?? 0;
		await this.#port.neighbours.announce({ type: "compaction", ...place, ...compaction, tokensBefore, fromHook: true });
	}
}

function subjectOf({ name, arguments: args }: ToolCall): string {
	return `${name} ${JSON.stringify(args.path ?? args)}`;
}
