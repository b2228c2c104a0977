/** What a job is to summarize, fixed at the moment when it starts. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { DEFAULT_COMPACTION_SETTINGS } from "@earendil-works/pi-coding-agent";
import { findCut } from "../context/cut.ts";
import { summaryInstruction } from "../context/instruction.ts";
import { type PiPreparation, piRequestChars } from "../context/pi-estimate.ts";
import { splitAt, turnsOf, type View } from "../context/view.ts";
import type { Alternative } from "../machine/index.ts";
import type { Trigger } from "../storage/stored.ts";
import type { Sent } from "./cache-watch.ts";
import type { Engine } from "./engine.ts";
import type { Profile } from "./profile.ts";
import { standInReply } from "./stand-in.ts";

export interface Order {
	profile: Profile;
	trigger: Trigger;
	view: View;
	firstKeptEntryId: string;
	focus?: string;
	/** Undefined when the boundary cannot be quoted. */
	instruction: string | undefined;
	/** The request whose cache is to be read. */
	sent: Sent | undefined;
	/** That request's messages, and those that came since. */
	messages: AgentMessage[];
	/** Whether a plain request may follow a failed proof. */
	plain: boolean;
	piChars: number;
	alternatives: Alternative[];
}

/** The context without a turn that is still open: a request may not hold a call that has no result. */
export function closedView({ ctx, position, history }: Engine): View {
	const { entries } = ctx.sessionManager.buildSessionProjection();
	const open = new Set(position.turnOpen ? history.after(history.requestLeaf)?.map(({ id }) => id) : []);
	return entries.filter(({ sourceEntry }) => !open.has(sourceEntry.id));
}

type Terms = Pick<Order, "profile" | "trigger" | "view" | "firstKeptEntryId" | "focus" | "plain">;

export function orderFor(engine: Engine, terms: Terms, preparation: PiPreparation = piPreparation(terms.view)): Order {
	const sent = engine.cache.prefixFor(terms.profile);
	return {
		...terms,
		instruction: summaryInstruction(terms.view, terms.firstKeptEntryId, terms.focus),
		sent,
		messages: messagesFor(engine, terms, sent),
		piChars: piRequestChars(preparation).chars,
		alternatives: [],
	};
}

/** The transcript as it was sent has the changes of other extensions' `context` hooks, which the session lacks. */
function messagesFor({ history }: Engine, { view, profile }: Terms, sent: Sent | undefined): AgentMessage[] {
	if (!sent?.transcript) return view.flatMap((entry) => entry.messages);
	const added = new Set(history.after(sent.transcript.leafId)?.map(({ id }) => id));
	// A compaction in there is our own, and the request already went out on it.
	const since = view.filter(({ sourceEntry }) => added.has(sourceEntry.id) && sourceEntry.type !== "compaction");
	const { messages } = sent.transcript;
	const later = since.flatMap((entry) => entry.messages);
	const between = profile.provider.defersSystemMessages ? standInReply(profile.model, messages, later) : [];
	return [...messages, ...between, ...later];
}

/** What Pi would summarize if it were asked now. */
function piPreparation(view: View): PiPreparation {
	const cut = findCut(view, DEFAULT_COMPACTION_SETTINGS.keepRecentTokens * 4);
	const first = view[0]?.sourceEntry;
	return {
		messagesToSummarize: turnsOf(cut ? splitAt(view, cut).replaced : view),
		turnPrefixMessages: [],
		previousSummary: first?.type === "compaction" ? first.summary : undefined,
	};
}
