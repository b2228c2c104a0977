/** What a job is to summarize, fixed at the moment when it starts. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { DEFAULT_COMPACTION_SETTINGS } from "@earendil-works/pi-coding-agent";
import { findCut } from "../context/cut.ts";
import { summaryInstruction } from "../context/instruction.ts";
import { type PiPreparation, piRequestChars } from "../context/pi-estimate.ts";
import { splitAt, turnsOf, type View } from "../context/view.ts";
import type { Alternative, Source } from "../machine/index.ts";
import { type Choice, checkpointPays, type Outlook } from "../policy/index.ts";
import { measure, outlookOf, ownSource } from "./assess.ts";
import type { Sent } from "./cache-watch.ts";
import type { Engine } from "./engine.ts";
import { type Profile, tailChars, toTokens } from "./profile.ts";
import type { Trigger } from "./stored.ts";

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
		messages: messagesFor(engine, terms.view, sent),
		piChars: piRequestChars(preparation).chars,
		alternatives: [],
	};
}

/** The transcript as it was sent has the changes of other extensions' `context` hooks, which the session lacks. */
function messagesFor({ history }: Engine, view: View, sent: Sent | undefined): AgentMessage[] {
	if (!sent?.transcript) return view.flatMap((entry) => entry.messages);
	const added = new Set(history.after(sent.transcript.leafId)?.map(({ id }) => id));
	// A compaction in there is our own, and the request already went out on it.
	const since = view.filter(({ sourceEntry }) => added.has(sourceEntry.id) && sourceEntry.type !== "compaction");
	return [...sent.transcript.messages, ...since.flatMap((entry) => entry.messages)];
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

export interface Proposal<C> {
	choice: C;
	/** Set when the choice is a summary and there is something to summarize. `engine.order` is then ready. */
	source?: Source;
	native: boolean;
}

/**
 * Lets the policy choose. Reading the session is dear, so it first chooses on typical sizes, and only when that is a
 * summary does it choose again on the real cut.
 */
export function propose<C extends Choice<string>>(
	engine: Engine,
	terms: { profile: Profile; size: number; trigger: Trigger; mayStart: boolean },
	choose: (outlook: Outlook) => C,
): Proposal<C> {
	const { profile, size, trigger } = terms;
	const usual = ownSource(engine, profile, size);
	const first = choose(outlookOf(engine, profile, { size }, usual));
	if (first.move !== "summarize" || !terms.mayStart) return { choice: first, native: false };

	const view = closedView(engine);
	const firstKeptEntryId = findCut(view, tailChars(profile));
	if (!firstKeptEntryId) return { choice: first, native: false };
	const order = orderFor(engine, { profile, trigger, view, firstKeptEntryId, plain: true });
	const source = order.instruction ? usual : "plain";
	const tailTokens = toTokens(profile, measure(turnsOf(splitAt(view, firstKeptEntryId).kept)).chars);
	const outlook = outlookOf(engine, profile, { size, tailTokens }, source);
	const choice = choose(outlook);
	if (choice.move !== "summarize") return { choice, native: false };

	engine.order = { ...order, alternatives: choice.alternatives };
	const wish = profile.provider.checkpoints && profile.settings.nativeCheckpoint;
	return { choice, source, native: wish === "always" || (wish === "auto" && checkpointPays(outlook)) };
}
