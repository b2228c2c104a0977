/** Works out what a job is to summarize, and the request that asks for it. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { findCut } from "../context/cut.ts";
import { summaryInstruction } from "../context/instruction.ts";
import { type PiPreparation, piRequestChars } from "../context/pi-estimate.ts";
import { replyAfterResult, standInReply } from "../context/stand-in.ts";
import { splitAt, turnsOf, type View } from "../context/view.ts";
import { NO_USAGE } from "../policy/index.ts";
import { writerOf } from "./assess.ts";
import { cachedRequest, estimate, stableTokens } from "./cache.ts";
import { allowedIn } from "./hooked.ts";
import { briefOf } from "./keeping.ts";
import { measure } from "./measure.ts";
import type { ModelScene } from "./scene.ts";
import { sendable } from "./sendable.ts";
import type { LastRequest, SummaryPlan } from "./state.ts";

/** A plan that has not been priced yet. */
export type Draft = Omit<SummaryPlan, "quote" | "alternatives" | "plain">;

type Scope = Pick<SummaryPlan, "trigger" | "view" | "firstKeptEntryId" | "focus">;

/** Below this a result costs little more than the note that would replace it. */
const WORTH_LEAVING_OUT_CHARS = 2000;
const LEFT_OUT = [
	{ type: "text" as const, text: "[This output stays in the context, so it is not part of the summary.]" },
];

export function draftSummary(scene: ModelScene, asked: Scope, preparation?: PiPreparation): Draft {
	const { profile } = scene;
	const scope = { ...asked, view: allowedIn(scene, asked.view) };
	const last = cachedRequest(scene);
	const brief = briefOf(scene);
	const instruction = summaryInstruction(scope.view, scope.firstKeptEntryId, scope.focus, brief);
	const messages = messagesFor(scene, scope, last);
	const tokens = estimate(scene, measure(messages).chars + (instruction?.length ?? 0));
	const cacheRead = Math.min(last ? stableTokens(scene, last) : 0, tokens);
	return {
		...scope,
		profile,
		writer: writerOf(scene),
		brief,
		instruction,
		last,
		messages,
		expected: { ...NO_USAGE, cacheRead, input: tokens - cacheRead, output: Math.round(profile.learned.summaryTokens) },
		piChars: piRequestChars(preparation ?? piPreparation(scope.view, profile.pi.keptChars)).chars,
	};
}

/** The transcript as it was sent has the changes of other extensions' `context` hooks, which the session lacks. */
function messagesFor(
	scene: ModelScene,
	{ view, firstKeptEntryId }: Scope,
	last: LastRequest | undefined,
): AgentMessage[] {
	const { model, provider } = scene.profile;
	const ending = (messages: AgentMessage[]): AgentMessage[] =>
		provider.needsReplyAfterResult ? [...messages, ...replyAfterResult(model, messages)] : messages;
	if (!last?.transcript)
		return ending(
			sendable(
				scene,
				view.flatMap((entry) => entry.messages),
			),
		);

	const { messages, leafId } = last.transcript;
	const added = new Set(scene.host.after(leafId)?.map(({ id }) => id));
	const kept = new Set(splitAt(view, firstKeptEntryId).kept);
	// A compaction in there is our own, and the request already went out on it.
	const later = view
		.filter(({ sourceEntry }) => added.has(sourceEntry.id) && sourceEntry.type !== "compaction")
		.flatMap((entry) => (kept.has(entry) ? entry.messages.map(withoutOutput) : entry.messages));
	const between = provider.defersSystemMessages ? standInReply(model, messages, later) : [];
	return ending([...messages, ...between, ...later]);
}

/** A result that is not cached yet would be paid for in full, and a burst of them can leave no room for the summary. */
function withoutOutput(message: AgentMessage): AgentMessage {
	const isLarge = message.role === "toolResult" && measure([message]).chars >= WORTH_LEAVING_OUT_CHARS;
	return isLarge ? { ...message, content: LEFT_OUT } : message;
}

/** What Pi would summarize if it were asked now. */
function piPreparation(view: View, keptChars: number): PiPreparation {
	const cut = findCut(view, keptChars);
	const first = view[0]?.sourceEntry;
	return {
		messagesToSummarize: turnsOf(cut ? splitAt(view, cut).replaced : view),
		turnPrefixMessages: [],
		previousSummary: first?.type === "compaction" ? first.summary : undefined,
	};
}
