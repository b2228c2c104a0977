/**
 * What a rewritten context needs in each request, and no entry can say. Most requests need none of it and keep Pi's own
 * list. This holds while we are off too, or the provider would refuse the session.
 */
import { isDeepStrictEqual } from "node:util";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import { estimateTokens, type SessionBeforeCompactEvent } from "@earendil-works/pi-coding-agent";
import { detailsOf } from "../storage/stored.ts";
import { masked } from "./masks.ts";
import { callsOf, contentOf, hasThinking, identityOf, isReply, isSent, sum, textOf } from "./messages.ts";
import { type Context, sentFor } from "./piece.ts";
import { standIn } from "./stand-in.ts";
import { transcriptOf } from "./summary/plain.ts";

const NO_PROMPT = "[No message from the user is shown here.]";

/** What the selected model's provider takes. */
export interface Manners {
	model: Model<Api>;
	takesStaleThinking: boolean;
	needsReplyAfterResult: boolean;
	/** Older messages may stay in their places behind a summary. */
	takesKeptPieces: boolean;
}

export function sendable(messages: AgentMessage[], context: Context, manners: Manners): AgentMessage[] {
	const steps = [withoutStrays, besideCheckpoint, withoutStaleThinking, withSeams];
	return steps.reduce((result, step) => step(result, context, manners), messages);
}

type History = Pick<
	SessionBeforeCompactEvent["preparation"],
	"messagesToSummarize" | "turnPrefixMessages" | "previousSummary"
>;

/** What Pi would give the writer of its own summary, without what no request holds. */
export function historyAsShown(history: History, context: Context): History {
	const summary = context.strays.find(({ kind }) => kind === "summary");
	const shown = summary?.state === "gone" ? undefined : summary && textOf(contentOf(summary.message));
	return {
		messagesToSummarize: withoutStrays(history.messagesToSummarize, context),
		turnPrefixMessages: withoutStrays(history.turnPrefixMessages, context),
		previousSummary: summary ? shown : history.previousSummary,
	};
}

function withoutStrays(messages: AgentMessage[], { strays }: Context): AgentMessage[] {
	if (strays.length === 0) return messages;
	const left = Map.groupBy(strays, ({ message }) => identityOf(message));
	return messages.flatMap((message) => {
		const alike = left.get(identityOf(message)) ?? [];
		const place = alike.findIndex(({ stored }) => stored && saysTheSame(stored, message));
		const [piece] = place < 0 ? [] : alike.splice(place, 1);
		if (!piece) return message;
		return piece.state === "gone" ? [] : sentFor(piece);
	});
}

/** An edit may give the same text as a string or as a block. */
function saysTheSame(one: AgentMessage, other: AgentMessage): boolean {
	const said = (message: AgentMessage) => [textOf(contentOf(message)), callsOf(contentOf(message))];
	return isDeepStrictEqual(said(one), said(other));
}

/**
 * Claude's checkpoint keeps later thinking valid only if no message comes between, so older pieces are quoted instead.
 * So they are for a server that has refused them.
 */
function besideCheckpoint(
	messages: AgentMessage[],
	{ compaction, shown, masks }: Context,
	manners: Manners,
): AgentMessage[] {
	const details = compaction && detailsOf(compaction);
	if (!details?.cut || (manners.takesKeptPieces && !details.keptThinking)) return messages;
	const first = shown.find(({ entryId }) => entryId === details.cut);
	const from = messages.findIndex(({ role }) => role === "compactionSummary") + 1;
	const to = first
		? messages.findIndex((message, index) => index >= from && identityOf(message) === identityOf(first.message))
		: -1;
	if (to <= from) return messages;
	const older = transcriptOf(messages.slice(from, to).map((message) => masked(message, masks)));
	return messages
		.toSpliced(from, to - from)
		.map((message) =>
			message.role === "compactionSummary" ? { ...message, summary: `${message.summary}\n\n${older}` } : message,
		);
}

/** Newer Claude models sign each thinking block over all that came before it, and may refuse one whose past has changed. */
function withoutStaleThinking(messages: AgentMessage[], context: Context, manners: Manners): AgentMessage[] {
	const refusedUpTo = context.unbound.get(`${manners.model.provider}/${manners.model.id}`);
	if (refusedUpTo === undefined && (manners.takesStaleThinking || context.changes.length === 0)) return messages;
	const stale = context.shown.filter(
		({ kind, stale, replies }) => kind === "reply" && (stale || replies <= (refusedUpTo ?? 0)),
	);
	const keyOf = (message: AgentMessage): string => `${message.timestamp} ${lastSignature([message])}`;
	const keys = new Set(stale.map(({ message }) => keyOf(message)));
	return messages.map((message) =>
		isReply(message) && hasThinking(message) && keys.has(keyOf(message)) ? withoutThinking(message) : message,
	);
}

/** On Chat Completions a gateway's signed reasoning travels on the tool calls. */
export function withoutThinking(reply: AssistantMessage): AssistantMessage {
	const content = reply.content
		.filter(({ type }) => type !== "thinking")
		.map((block) => (block.type === "toolCall" ? { ...block, thoughtSignature: undefined } : block));
	// On Responses its items' ids would name the reasoning. Pi leaves them out of another model's reply.
	return { ...reply, content, ...(reply.api.includes("responses") && { model: "" }) };
}

/** What outlasts a summary may put a prompt after a tool result, or a reply after an answer. Some servers refuse those. */
function withSeams(messages: AgentMessage[], { hasGaps }: Context, manners: Manners): AgentMessage[] {
	if (!hasGaps) return messages;
	let last: AgentMessage | undefined;
	return messages.flatMap((message) => {
		if (message.role === "system" || !isSent(message)) return message;
		const before = last;
		last = message;
		if (message.role === "assistant") {
			const followsAnswer = before?.role === "assistant" && callsOf(before.content).length === 0;
			return followsAnswer ? [{ role: "user", content: NO_PROMPT, timestamp: 0 }, message] : message;
		}
		const followsResult = before?.role === "toolResult" && message.role !== "toolResult";
		return followsResult && manners.needsReplyAfterResult ? [standIn(manners.model), message] : message;
	});
}

/**
 * Pi fits a request's output cap to the size that the last reply reported, and to what came since. After a rewrite that
 * size is stale, and can leave a cap of one token for a request that fits well. Usage is never sent.
 */
export function recounted(messages: AgentMessage[], tokens: number, ceiling: number): AgentMessage[] {
	const index = messages.findLastIndex(isReply);
	const reply = messages[index];
	if (!isReply(reply)) return messages;
	const since = sum(messages.slice(index + 1), estimateTokens);
	if (reply.usage.totalTokens + since <= Math.max(ceiling, tokens)) return messages;
	return messages.with(index, {
		...reply,
		usage: { ...reply.usage, totalTokens: Math.ceil(Math.max(tokens - since, 1)) },
	});
}

/** Of the last thinking in these messages. */
export function lastSignature(messages: readonly AgentMessage[]): string | undefined {
	const blocks = messages.filter(isReply).flatMap(({ content }) => content);
	return blocks.flatMap((block) => (block.type === "thinking" && block.thinkingSignature) || []).at(-1);
}
