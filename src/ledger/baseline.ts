/**
 * The same conversation in Pi alone. It is told what really happened, in order, and works out what each request would
 * have cost there. Every function gives a new baseline. docs/commands.md states the method.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import { sizeOf, textOf } from "../context/view.ts";
import type { TokenUsage } from "../machine/index.ts";
import { NO_USAGE, promptTokens, type Tier, tokenUsage } from "../policy/index.ts";
import { PI_CHARS_PER_TOKEN, piCompaction, piTier, piWarming, type Terms } from "./plain-pi.ts";

export interface Request {
	terms: Terms;
	at: number;
	usage: TokenUsage;
	tier: Tier;
	/** The run goes on after its reply. */
	inRun: boolean;
}

/** A list, newest first, that the branches of a session can share. */
interface Messages {
	message: AgentMessage;
	earlier: Messages | undefined;
}

/** What Pi alone has in its context at one point of the session's tree. */
export interface PiContext {
	messages: Messages | undefined;
	fixedChars: number;
	/** Its last summary, in whole summaries. */
	summaries: number;
	/** Its tokens at the last reply or compaction, and the characters that came since. */
	tokens: number;
	addedChars: number;
	/** How many more tokens it holds than the real context. */
	extra: number;
	/** Either side has shrunk its context in a way that the other has not. */
	parted: boolean;
	/** When the real context last shrank without this one. */
	shrunkAt?: number;
}

/** What happened since the last request. */
interface Pause {
	/** We were on, so Pi's real warmer was not in charge. */
	ours?: boolean;
	/** We touched the cache. */
	helped?: boolean;
	/** The real context was rewritten, and this one was not. */
	shrunk?: boolean;
	/** This context was compacted, by an estimate or by a real compaction that both share. */
	compacted?: "estimated" | "shared";
	/** When the process ended, and its warmer with it. */
	closedAt?: number;
	/** By Pi's real warmer. */
	refreshes?: number;
}

export interface Baseline {
	context: PiContext;
	pause: Pause;
	/** Its last request, and the size of the real one. */
	last?: Request & { size: number; realSize: number };
	thinking: boolean;
	/** Messages whose tokens the provider's usage has shown. */
	counted: { tokens: number; chars: number };
}

/** A baseline after some step, and what Pi alone paid for that step. */
export interface Stepped {
	baseline: Baseline;
	cost: number;
}

export const EMPTY_CONTEXT: PiContext = {
	messages: undefined,
	fixedChars: 0,
	summaries: 0,
	tokens: 0,
	addedChars: 0,
	extra: 0,
	parted: false,
};

export const NEW_BASELINE: Baseline = {
	context: EMPTY_CONTEXT,
	pause: {},
	thinking: true,
	counted: { tokens: 0, chars: 0 },
};

/** What was learned of a model counts as this much text, so that the session's own soon outweighs it. */
const PRIOR_CHARS = 2000;
/** Shorter results, such as a status, repeat without anything having been lost. */
const SAME_BY_CHANCE_CHARS = 1500;
/** No automatic cache is known to work in larger steps. */
const CACHE_BLOCK_TOKENS = 1024;

export function tokensIn({ counted }: Baseline, { learned }: Terms, chars: number): number {
	return Math.round((chars * (counted.tokens + learned.tokensPerChar * PRIOR_CHARS)) / (counted.chars + PRIOR_CHARS));
}

export function noting(baseline: Baseline, pause: Pause): Baseline {
	return { ...baseline, pause: { ...baseline.pause, ...pause } };
}

export function changing(baseline: Baseline, context: Partial<PiContext>): Baseline {
	return { ...baseline, context: { ...baseline.context, ...context } };
}

/** A reply's tokens are known from its usage, so its characters are not counted. */
export function withMessage(baseline: Baseline, message: AgentMessage): Baseline {
	const { messages, fixedChars, addedChars } = baseline.context;
	const added = addedChars + (message.role === "assistant" ? 0 : sizeOf(message));
	if (message.role === "system")
		return changing(baseline, { addedChars: added, fixedChars: fixedChars + sizeOf(message) });
	return changing(baseline, { addedChars: added, messages: { message, earlier: messages } });
}

/** Whether this result only brings back one that we took out, and that Pi alone still has. */
export function isFetchedAgain({ context, pause }: Baseline, result: ToolResultMessage): boolean {
	const shrunkAt = pause.shrunk ? Infinity : context.shrunkAt;
	const size = sizeOf(result);
	if (shrunkAt === undefined || size < SAME_BY_CHANCE_CHARS) return false;
	for (let link = context.messages; link; link = link.earlier) {
		const { message } = link;
		const mayBe = message.role === "toolResult" && message.timestamp <= shrunkAt && sizeOf(message) === size;
		if (mayBe && textOf(message.content) === textOf(result.content)) return true;
	}
	return false;
}

/** The real request and the pause before it, as Pi alone would have had them. */
export function afterRequest(before: Baseline, real: Request): Stepped {
	const { terms, usage } = real;
	const { baseline, cost: compaction } = atThreshold(before);
	const { context, pause, last, counted } = baseline;
	const warming = warmingUntil(baseline, real.at);

	const realSize = promptTokens(usage);
	const follows = !pause.shrunk && pause.compacted !== "estimated";
	const size = follows ? realSize + context.extra : context.tokens + tokensIn(baseline, terms, context.addedChars);
	const cacheRead = Math.min(Math.max(cachedFor(baseline, real, warming.ms), 0), size);
	// An automatic cache reports no writes.
	const input = usage.cacheWrite > 0 ? Math.min(usage.input, size - cacheRead) : size - cacheRead;
	const own = { input, output: usage.output, cacheRead, cacheWrite: size - cacheRead - input };

	const grew = follows && !pause.compacted && last?.terms.key === terms.key ? size - context.tokens : 0;
	return {
		cost: compaction + warming.cost + terms.tariff.cost(own, piTier(terms, real.tier)),
		baseline: {
			...changing(baseline, { tokens: size + usage.output, addedChars: 0, extra: size - realSize }),
			last: { ...real, usage: tokenUsage(usage), size, realSize },
			// A pause in which we let the cache lapse leaves no entry, so within a run the last one speaks for it.
			pause: { ours: real.inRun && pause.ours },
			counted: grew > 0 ? { tokens: counted.tokens + grew, chars: counted.chars + context.addedChars } : counted,
		},
	};
}

/** What Pi's warmer spends from the last request until then, and how much longer that keeps the cache. */
export function warmingUntil({ last, pause, thinking }: Baseline, at: number): { cost: number; ms: number } {
	if (!last) return { cost: 0, ms: 0 };
	const { terms, size, inRun, tier } = last;
	const inOurHands = (pause.ours || pause.shrunk || tier !== piTier(terms, tier)) && !pause.compacted;
	const gap = { ms: Math.min(at, pause.closedAt ?? at) - last.at, inRun, thinking };
	const { refreshes = 0, ms = 0 } = inOurHands ? piWarming(terms, size, gap) : { refreshes: pause.refreshes };
	return { cost: refreshes * terms.tariff.cost({ ...NO_USAGE, cacheRead: size, output: 1 }, "short"), ms };
}

/** Pi looks at its threshold after each run, and between the requests of one. Until we part, the real Pi shows that. */
export function atThreshold(baseline: Baseline): Stepped {
	const { context, last, pause } = baseline;
	if (!last || pause.compacted || !(context.parted || pause.shrunk)) return { baseline, cost: 0 };
	const estimate = context.tokens + (last.inRun ? context.addedChars / PI_CHARS_PER_TOKEN : 0);
	return estimate > last.terms.pi.threshold ? afterCompaction(baseline, last.terms) : { baseline, cost: 0 };
}

export function afterCompaction(baseline: Baseline, terms: Terms): Stepped {
	const { messages, summaries, fixedChars } = baseline.context;
	const { summaryTokens, tokensPerChar } = terms.learned;
	const previous = { summaries, chars: (summaries * summaryTokens) / tokensPerChar };
	const compaction = piCompaction(oldestFirst(messages), terms.pi.keptChars, previous);
	if (!compaction) return { baseline, cost: 0 };

	const keptChars = compaction.kept.reduce((sum, message) => sum + sizeOf(message), fixedChars);
	const context = {
		messages: compaction.kept.reduce<Messages | undefined>((earlier, message) => ({ message, earlier }), undefined),
		summaries: compaction.summary,
		tokens: tokensIn(baseline, terms, keptChars) + compaction.summary * summaryTokens,
		addedChars: 0,
		parted: true,
	};
	const input = tokensIn(baseline, terms, compaction.inputChars);
	return {
		baseline: noting(changing(baseline, context), { compacted: "estimated" }),
		cost: terms.tariff.cost({ ...NO_USAGE, input, output: compaction.written * summaryTokens }, "short"),
	};
}

/** Pi really compacted a context that was the same on both sides. */
export function afterSharedCompaction(before: Baseline, terms: Terms): Baseline {
	return noting(changing(afterCompaction(before, terms).baseline, { parted: false }), { compacted: "shared" });
}

function oldestFirst(newest: Messages | undefined): AgentMessage[] {
	const messages: AgentMessage[] = [];
	for (let link = newest; link; link = link.earlier) messages.push(link.message);
	return messages.reverse();
}

/** Pi alone has the real request's luck with the cache, except where we made the difference. */
function cachedFor(baseline: Baseline, { terms, at, usage }: Request, warmedMs: number): number {
	const { last, pause, context } = baseline;
	if (last?.terms.key !== terms.key || pause.compacted === "shared") return usage.cacheRead;
	if (pause.compacted && terms.tariff.losesHead) return 0;
	if (pause.compacted) return Math.min(usage.cacheRead, tokensIn(baseline, terms, context.fixedChars));

	const tier = piTier(terms, last.tier);
	const alive = at - last.at < warmedMs + 1000 * terms.tariff.lifetime(tier, true).seconds;
	const owedToUs = pause.helped || tier !== last.tier;
	if (!alive && owedToUs) return 0;
	if (!pause.shrunk && usage.cacheRead >= last.realSize / 2) return readOf(last, usage);
	const caches = last.usage.cacheRead + last.usage.cacheWrite > 0;
	return alive && caches && (pause.shrunk || warmedMs > 0) ? last.size : usage.cacheRead;
}

/** A hit leaves out some tokens at the end. More than a block of them, where nothing changed, is a share of any prompt. */
function readOf({ size, realSize, inRun }: NonNullable<Baseline["last"]>, usage: TokenUsage): number {
	const missed = realSize - usage.cacheRead;
	const isShare = inRun && usage.cacheWrite === 0 && missed > CACHE_BLOCK_TOKENS;
	return size - (isShare ? (missed * size) / realSize : missed);
}
