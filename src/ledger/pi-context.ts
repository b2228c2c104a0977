/**
 * What Pi alone would have in its context at one point of the session's tree. A message has as many tokens as the real
 * request grew by, so no language or picture is guessed at. Every function gives a new context.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { estimateTokens } from "@earendil-works/pi-coding-agent";
import { contentSize, hasThinking, sizeOf, sum } from "../context/messages.ts";
import type { TokenUsage } from "../machine/index.ts";
import { NO_USAGE, PRIORS } from "../policy/index.ts";
import { piCut, piPromptSize, serializedSize, type Terms } from "./plain-pi.ts";
import { guessed, type Rates, rateOf, withCount } from "./rates.ts";

/** A list, newest first, that the branches of a session can share. */
interface Counted {
	message: AgentMessage;
	tokensPerByte: number;
	/** Without its thinking. */
	tokens: number;
	/** What later requests to the same model hold of that: for good, or else until the next prompt. */
	thinking: number;
	passing?: number;
	earlier: Counted | undefined;
}

export interface PiContext {
	messages?: Counted;
	/** What came since the last reply, and so has not been counted by the provider. */
	added: readonly AgentMessage[];
	/** The size of what else came, which only the real context has. */
	ownSize: number;
	/** The last reply's calls that Pi alone would not have made. */
	fetches: readonly string[];
	/** Of the head, the summary and all that is counted. The head is the system prompt and the tools. */
	tokens: number;
	head: number;
	summary: number;
	/** Of the thinking since the last prompt, and of all that came before the first of it. */
	reasoning?: { tokens: number; after: number };
	/** The thinking that a rewrite of the real context would drop, and the replies that it came from. */
	bound: { tokens: number; replies: number };
	/** The real context has more thinking in the last reply than this one. */
	rethought?: boolean;
	/** The time of the oldest message that its last compaction kept. */
	keptSince: number;
	/** When it fetched older pieces again, by their handles. */
	fetchedAt: Readonly<Record<string, number>>;
	/** How many more tokens it holds than the real context. */
	extra: number;
	rates: Rates;
	/** Either side has shrunk its context in a way that the other has not. */
	parted?: boolean;
	/** Since the last request: the real context was rewritten, and this one was not. */
	shrunk?: boolean;
	/** Since the last request: this one was compacted, by an estimate or by a real compaction that both share. */
	compacted?: "estimated" | "shared";
	/** The time of the last request that went out on such a rewrite. */
	rewrittenAt: number;
	/** The last request to each model on this branch, newest first. */
	sent: readonly Sent[];
}

/** A piece that the model needs again: its handle, time and size. */
export interface Source {
	id: string;
	at: number;
	size: number;
}

interface Sent {
	key: string;
	at: number;
	size: number;
	realSize: number;
}

/** No text has more tokens than this, with the words around a message. A request that grew by more was misreported. */
const MOST_TOKENS = { perByte: 2, perMessage: 100 };
/** Pi's summary of the start of a turn that its cut splits, against a whole one. In recorded sessions it is a fifth. */
const TURN_PREFIX_SHARE = 0.19;

export const EMPTY_CONTEXT: PiContext = {
	added: [],
	ownSize: 0,
	fetches: [],
	tokens: 0,
	head: 0,
	summary: 0,
	bound: { tokens: 0, replies: 0 },
	keptSince: 0,
	fetchedAt: {},
	rewrittenAt: 0,
	sent: [],
	extra: 0,
	rates: {},
};

function isFetched({ fetches }: PiContext, message: AgentMessage): boolean {
	return message.role === "toolResult" && fetches.includes(message.toolCallId);
}

export function holds({ keptSince, fetchedAt }: PiContext, { id, at }: Source): boolean {
	return Math.max(at, fetchedAt[id] ?? 0) >= keptSince;
}

export function withFetched(context: PiContext, sources: readonly Source[], at: number): PiContext {
	return { ...context, fetchedAt: { ...context.fetchedAt, ...Object.fromEntries(sources.map(({ id }) => [id, at])) } };
}

/** After a round trip that only Pi alone makes. Of the texts that it brings back, only the sizes matter. */
export function withRoundTrip(context: PiContext, sources: readonly Source[], output: number, at: number): PiContext {
	const standIn = (role: string, size: number): AgentMessage =>
		({ role, content: [{ type: "text", text: " ".repeat(size) }], timestamp: at }) as AgentMessage;
	const asked = withReply(context, standIn("assistant", output) as AssistantMessage, output);
	return withFetched({ ...asked, added: sources.map(({ size }) => standIn("toolResult", size)) }, sources, at);
}

/** The time of the oldest message that a compaction would keep now. */
export function cutTime(context: PiContext, { pi }: Terms): number {
	const messages = oldestFirst(counted(context)).map(({ message }) => message);
	const cut = piCut(messages, pi.keepRecentTokens);
	return (cut && messages[cut.firstKept]?.timestamp) ?? context.keptSince;
}

/** Whether the last reply did nothing but fetch what Pi alone still has, so that Pi makes no request for the results. */
export function onlyFetched(context: PiContext): boolean {
	return context.added.length > 0 && context.added.every((message) => isFetched(context, message));
}

/** As Pi counts for its threshold: what the provider reported, and within a run a quarter of the characters since. */
export function piCount(context: PiContext, inRun: boolean): number {
	const added = inRun ? context.added.filter((message) => !isFetched(context, message)) : [];
	return context.tokens + sum(added, estimateTokens);
}

/** Whether the next request loses the thinking of the last run. */
export function dropsReasoning({ added, reasoning }: PiContext, { provider, believes }: Terms): boolean {
	const drops = provider.dropsOldReasoning || believes.dropsReasoning;
	return drops && reasoning !== undefined && added.some(({ role }) => role === "user");
}

/** The context of a request whose real one had this size. */
export function measured(context: PiContext, terms: Terms, realSize: number): PiContext {
	const { extra, tokens, added, ownSize, parted, reasoning } = context;
	const [last] = context.sent;
	const isApart = context.shrunk || context.rethought;
	const isPrompt = added.some(({ role }) => role === "user");
	const dropped = dropsReasoning(context, terms) ? (reasoning?.tokens ?? 0) : 0;
	const isSwitch = last !== undefined && last.key !== terms.key;

	const guess = sum(added, (message) => guessed(context.rates, message));
	const grown = realSize + extra - tokens - ownSize * PRIORS.tokensPerChar;
	const most = MOST_TOKENS.perByte * sum(added, sizeOf) + MOST_TOKENS.perMessage * added.length;
	const isTold = guess > 0 && grown > 0 && (grown < most || !last) && !isApart && !dropped && !isSwitch;
	const next = counted(context, isTold ? grown / guess : undefined);

	// A model is shown only its own thinking. The real context has that only since its last rewrite.
	const gained = (since: number): number => (isSwitch ? thinkingGained(context, last.key, terms.key, since) : 0);
	const follows = !isApart && !(parted && dropped);
	const unseen = parted ? gained(0) - gained(context.rewrittenAt) : 0;
	const total = Math.round(follows ? realSize + next.extra + unseen : next.tokens - dropped + gained(0));
	return { ...next, tokens: total, extra: total - realSize, reasoning: isPrompt ? undefined : reasoning };
}

function thinkingGained(context: PiContext, from: string, to: string, since: number): number {
	return sum(oldestFirst(context), ({ message, thinking }) => {
		const key = message.role === "assistant" && message.timestamp >= since && `${message.provider}/${message.model}`;
		return key === to ? thinking : key === from ? -thinking : 0;
	});
}

function oldestFirst({ messages }: PiContext): Counted[] {
	const all: Counted[] = [];
	for (let link = messages; link; link = link.earlier) all.push(link);
	return all.reverse();
}

/** Gives tokens to what was added: by the rates so far, times what the provider's count has shown, if it has. */
export function counted(context: PiContext, correction?: number): PiContext {
	let { messages, tokens, head, rates } = context;
	let extra = context.extra - context.ownSize * PRIORS.tokensPerChar;
	for (const message of context.added) {
		const tokensPerByte = rateOf(context.rates, message) * (correction ?? 1);
		const own = sizeOf(message) * tokensPerByte;
		if (correction) rates = withCount(rates, message, own);
		if (isFetched(context, message)) extra -= own;
		else {
			tokens += own;
			if (message.role === "system") head += own;
			else messages = { message, tokensPerByte, tokens: own, thinking: 0, earlier: messages };
		}
	}
	return { ...context, messages, tokens, head, rates, extra, added: [], ownSize: 0 };
}

/**
 * A model whose thinking was dropped by a rewrite may think it through again. Nobody says how much, so all of the next
 * reply's thinking beyond the usual counts, up to what was dropped.
 */
export function rethinking(context: PiContext, reply: AssistantMessage, { provider }: Terms): number {
	const { shrunk, compacted, bound } = context;
	if (!shrunk || compacted || !provider.bindsThinking || bound.tokens === 0) return 0;
	const thinking = reply.usage.output - saidSize(reply) * rateOf(context.rates, reply);
	return Math.round(Math.min(Math.max(thinking - bound.tokens / bound.replies, 0), bound.tokens));
}

function saidSize({ content }: AssistantMessage): number {
	return Math.max(contentSize(content.filter(({ type }) => type !== "thinking")), 1);
}

/** Providers hide or shorten thinking, so it is what the reply's other text leaves of its output. */
export function withReply(context: PiContext, message: AssistantMessage, output: number, terms?: Terms): PiContext {
	const size = saidSize(message);
	const tokens = hasThinking(message) ? Math.min(size * rateOf(context.rates, message), output) : output;
	const thinking = output - tokens;
	const kept = terms?.provider.dropsOldReasoning || terms?.believes.dropsReasoning ? 0 : thinking;
	const { reasoning = { tokens: 0, after: context.tokens } } = context;
	return {
		...context,
		messages: {
			message,
			tokensPerByte: tokens / size,
			tokens,
			thinking: kept,
			passing: thinking - kept,
			earlier: context.messages,
		},
		tokens: context.tokens + output,
		bound: { tokens: context.bound.tokens + thinking, replies: context.bound.replies + 1 },
		...(thinking > 0 && { reasoning: { ...reasoning, tokens: reasoning.tokens + thinking } }),
	};
}

/** Takes back the last reply, which then only the real context has. */
export function withoutReply(context: PiContext): PiContext {
	const { messages, tokens, extra } = context;
	if (messages?.message.role !== "assistant") return context;
	const output = messages.tokens + messages.thinking;
	return { ...context, messages: messages.earlier, tokens: tokens - output, extra: extra - output };
}

/** Pi's compaction, and what it uses. Undefined when Pi would find nothing to compact. */
export function compacted(
	before: PiContext,
	{ pi, provider }: Terms,
	summaryTokens: number,
): { context: PiContext; usage: TokenUsage } | undefined {
	const context = counted(before);
	const all = oldestFirst(context);
	const cut = piCut(
		all.map(({ message }) => message),
		pi.keepRecentTokens,
	);
	if (!cut) return undefined;

	const gone = all.slice(0, cut.firstKept);
	const kept = all.slice(cut.firstKept).map((link) => (provider.bindsThinking ? { ...link, thinking: 0 } : link));
	const history = cut.messagesToSummarize.length > 0 ? summaryTokens : 0;
	const prefix = cut.turnPrefixMessages.length > 0 ? TURN_PREFIX_SHARE * summaryTokens : 0;
	const input =
		piPromptSize(cut) * PRIORS.tokensPerChar +
		(history && context.summary) +
		sum(gone, ({ message, tokensPerByte }) => serializedSize([message]) * tokensPerByte);
	const summary = (history || context.summary) + prefix;
	const run = kept.slice(kept.findLastIndex(({ message }) => message.role === "user") + 1);
	const passing = sum(run, (link) => link.passing ?? 0);
	const tokens = context.head + summary + passing + sum(kept, (link) => link.tokens + link.thinking);
	const keptSince = kept[0]?.message.timestamp ?? 0;
	return {
		usage: { ...NO_USAGE, input, output: history + prefix },
		context: {
			...context,
			messages: kept.reduce<Counted | undefined>((earlier, link) => ({ ...link, earlier }), undefined),
			tokens,
			summary,
			reasoning: context.reasoning && { tokens: passing, after: context.head + summary },
			sent: context.sent.slice(0, 1),
			keptSince,
			fetchedAt: Object.fromEntries(Object.entries(context.fetchedAt).filter(([, at]) => at >= keptSince)),
			extra: context.extra + tokens - context.tokens,
		},
	};
}
