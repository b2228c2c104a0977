/**
 * The same conversation in Pi alone. It is told what really happened, in order, and works out what each request would
 * have cost there. Every function gives a new baseline. docs/ledger.md states the method.
 */
import type { TokenUsage } from "../machine/index.ts";
import { NO_USAGE, promptTokens, type Tier } from "../policy/index.ts";
import {
	compacted,
	counted,
	cutTime,
	dropsReasoning,
	EMPTY_CONTEXT,
	holds,
	measured,
	onlyFetched,
	type PiContext,
	piCount,
	type Source,
	withoutReply,
	withRoundTrip,
} from "./pi-context.ts";
import { piTier, piWarming, type Terms } from "./plain-pi.ts";

export interface Request {
	terms: Terms;
	at: number;
	usage: TokenUsage;
	tier: Tier;
	/** How many tools its reply called. */
	calls: number;
}

/** What happened since the last request. */
interface Pause {
	/** We were on, so Pi's real warmer was not in charge. */
	ours?: boolean;
	/** We touched the cache. */
	helped?: boolean;
	/** The next request missed for a cause that Pi alone would have had too. */
	spoiled?: boolean;
	/** It missed for a change of ours, to the context or to the request. */
	missedByUs?: boolean;
	/** The pieces that the next reply repeats. */
	quotes?: readonly Source[];
	/** Both sides have just made a round trip for such pieces, and a reply is taken to make only one. */
	fetched?: boolean;
	/** By Pi's real warmer. */
	refreshes?: number;
	/** The calls that have been answered, and when the reply or the last of them ended. */
	results?: number;
	busyUntil?: number;
	/** When an exit, a compaction or a change of model stopped Pi's warmer. */
	stoppedAt?: number;
}

export interface Baseline {
	context: PiContext;
	pause: Pause;
	/** The last request on any branch, with its size in Pi alone. */
	last?: Request & { size: number };
	thinking: boolean;
	/** Without a marker of ours, each request would write the whole conversation anew. */
	repaired?: boolean;
	/** That note is new with each call, so Pi's refreshes would write it anew too. */
	refreshesMiss?: boolean;
	/** Of the session's last summary. */
	summaryTokens?: number;
	/** Tokens that requests within a run could have read from the cache, and those that they did. */
	luck: { cached: number; read: number };
}

/** A baseline after some step, and what Pi alone paid for that step. */
export interface Stepped {
	baseline: Baseline;
	cost: number;
}

export const NEW_BASELINE: Baseline = {
	context: EMPTY_CONTEXT,
	pause: {},
	thinking: true,
	luck: { cached: 1, read: 1 },
};

/** No automatic cache is known to work in larger steps. */
const CACHE_BLOCK_TOKENS = 2048;
/** A local model's summary is taken to be no longer until it has written one, since each token counts as much waiting. */
const LOCAL_SUMMARY_TOKENS = 800;
/** A round trip that fetches text again asks for a few pieces, in so many tokens. */
const FETCH = { sources: 3, output: 80 };
/** The head's share of the first request is an estimate, so a read has to exceed it by this much to be a hit. */
const PAST_HEAD = 1.1;

export function noting(baseline: Baseline, pause: Pause): Baseline {
	return { ...baseline, pause: { ...baseline.pause, ...pause } };
}

export function changing(baseline: Baseline, context: Partial<PiContext>): Baseline {
	return { ...baseline, context: { ...baseline.context, ...context } };
}

export function stoppingWarmer(baseline: Baseline, at: number): Baseline {
	return noting(baseline, { stoppedAt: Math.min(baseline.pause.stoppedAt ?? at, at) });
}

/** The real request and the pause before it, as Pi alone would have had them. `isFetch` says that Pi makes none. */
export function afterRequest(before: Baseline, real: Request): Stepped & { isFetch: boolean } {
	const { terms, usage, at } = real;
	const { last } = before;
	const realSize = promptTokens(usage);
	const isFetch = onlyFetched(before.context);
	const start = isFetch ? withoutReply(before.context) : before.context;
	const sized = { ...before, context: measured(start, terms, realSize) };
	const ready = !isFetch && isFull(before, terms) ? afterOwnCompaction(sized, terms) : { baseline: sized, cost: 0 };

	const warming = warmingUntil(ready.baseline, at);
	const cached = cachedFor(ready.baseline, start, real, warming.ms);
	// After a reply that only fetched, Pi alone gives this one to the request before.
	const paid = isFetch ? priceOf(ready.baseline, real, cached, last?.usage.output) : 0;
	const { baseline, cost } = answering(ready.baseline, real, cached);

	const size = Math.round(baseline.context.tokens);
	const sent = [
		{ key: terms.key, at, size, realSize },
		...baseline.context.sent.filter(({ key }) => key !== terms.key),
	];
	const rewritten = start.shrunk && { bound: EMPTY_CONTEXT.bound, rewrittenAt: at };
	// Where Pi alone could not go on, it has no bill to compare with, and nothing counts as saved.
	const isStuck = size > Math.max(terms.model.contextWindow || Infinity, realSize);
	return {
		isFetch,
		cost: isStuck ? terms.tariff.cost(usage, real.tier) : ready.cost + warming.cost + cost - paid,
		baseline: {
			...changing(baseline, { sent, extra: size - realSize, shrunk: false, compacted: undefined, ...rewritten }),
			last: { ...real, size },
			// A pause in which we let the cache lapse leaves no entry, so within a run the last one speaks for it.
			pause: { ours: real.calls > 0 && baseline.pause.ours },
			luck: luckAfter(before, real),
		},
	};
}

/** Pi's request. If the reply repeats what its compaction took out, the model first fetches that with another. */
function answering(before: Baseline, real: Request, cached: number): Stepped {
	const { context, pause } = before;
	const lost = pause.quotes?.filter((source) => !holds(context, source)) ?? [];
	if (lost.length === 0 || pause.fetched) return { baseline: before, cost: priceOf(before, real, cached) };

	const asked = withRoundTrip(context, lost.slice(0, FETCH.sources), FETCH.output, real.at - 1);
	const fetched = { ...before, context: { ...counted(asked), compacted: undefined } };
	const isOver = piCount(asked, true) > real.terms.pi.threshold;
	const { baseline, cost } = isOver ? afterOwnCompaction(fetched, real.terms) : { baseline: fetched, cost: 0 };
	const again = baseline.context.compacted ? headAfterCompaction(context, real) : lucky(before, context.tokens);
	return { baseline, cost: priceOf(before, real, cached, FETCH.output) + cost + priceOf(baseline, real, again) };
}

function priceOf(
	{ context }: Baseline,
	{ terms, usage, tier }: Request,
	cached: number,
	output = usage.output,
): number {
	const size = Math.round(context.tokens);
	const cacheRead = Math.min(Math.max(cached, 0), size);
	// An automatic cache reports no writes.
	const input = usage.cacheWrite > 0 ? Math.min(usage.input, size - cacheRead) : size - cacheRead;
	const own = { input, output, cacheRead, cacheWrite: size - cacheRead - input };
	return terms.tariff.cost(own, piTier(terms, tier));
}

/** Pi's look at its threshold before a request. */
function isFull({ context, last }: Baseline, { pi }: Terms): boolean {
	return piCount(context, Boolean(last?.calls)) > pi.threshold;
}

/** The time from which Pi alone has all messages in its next request. Zero until it has compacted. */
export function keptSince(baseline: Baseline): number {
	const { context, last } = baseline;
	return last && !context.compacted && isFull(baseline, last.terms) ? cutTime(context, last.terms) : context.keptSince;
}

/** What Pi's warmer spends from the last request until then, and how much longer that keeps the cache. */
export function warmingUntil(baseline: Baseline, at: number): { cost: number; ms: number } {
	const { last, pause, thinking, context, refreshesMiss } = baseline;
	if (!last) return { cost: 0, ms: 0 };
	const { terms, size, tier, calls } = last;
	const end = Math.min(at, pause.stoppedAt ?? at);
	// A run is over when its tools are, unless a request follows: a tool can end it, and so can the user.
	const runEnd = (pause.results ?? 0) < calls ? end : Math.min(pause.busyUntil ?? 0, end);
	const inRun = piWarming(terms, size, { ms: runEnd - last.at, inRun: true, thinking });
	const idle = piWarming(terms, size, { ms: end - last.at, inRun: false, thinking });
	const isOurs = pause.ours || context.parted || tier !== piTier(terms, tier);
	const { refreshes = 0, ms = 0 } = isOurs ? (inRun.ms > idle.ms ? inRun : idle) : { refreshes: pause.refreshes };
	const usage = { ...NO_USAGE, [refreshesMiss ? "cacheWrite" : "cacheRead"]: size, output: 1 };
	return { cost: refreshes * terms.tariff.cost(usage, "short"), ms };
}

/** Pi's look at its threshold after a run. afterRequest has the one between two requests. */
export function afterRun(baseline: Baseline): Stepped {
	const { last, context } = baseline;
	const isFull = last?.calls === 0 && context.tokens > last.terms.pi.threshold;
	return isFull ? afterOwnCompaction(baseline, last.terms) : { baseline, cost: 0 };
}

/** Until we part, the real Pi shows when it compacts. */
function afterOwnCompaction(baseline: Baseline, terms: Terms): Stepped {
	const { context, pause } = baseline;
	return context.parted ? afterCompaction(baseline, terms, pause.busyUntil ?? 0) : { baseline, cost: 0 };
}

export function afterCompaction(baseline: Baseline, terms: Terms, at: number): Stepped {
	const most = terms.tariff.unit === "seconds" ? LOCAL_SUMMARY_TOKENS : Infinity;
	const summaryTokens = baseline.summaryTokens ?? Math.min(terms.learned.summaryTokens, most);
	const done = !baseline.context.compacted && compacted(baseline.context, terms, summaryTokens);
	if (!done) return { baseline, cost: 0 };
	return {
		baseline: stoppingWarmer({ ...baseline, context: { ...done.context, compacted: "estimated" } }, at),
		cost: terms.tariff.cost(done.usage, "short"),
	};
}

/** Pi really compacted a context that was the same on both sides. */
export function afterSharedCompaction(baseline: Baseline, terms: Terms, at: number): Baseline {
	return changing(afterCompaction(baseline, terms, at).baseline, { extra: 0, compacted: "shared" });
}

function luckAfter({ luck, last, context }: Baseline, { terms, at, usage }: Request): Baseline["luck"] {
	const [sent] = context.sent;
	const isSame = sent?.key === terms.key && !context.shrunk && !context.compacted;
	if (!isSame || !last?.calls || at - sent.at >= lifetimeMs(last)) return luck;
	const isWhole = usage.cacheRead > Math.max(sent.realSize - CACHE_BLOCK_TOKENS, 0);
	return { cached: luck.cached + sent.realSize, read: luck.read + (isWhole ? sent.realSize : usage.cacheRead) };
}

/** What is read of a cached prompt, where no real request shows it. */
function lucky({ luck }: Baseline, cached: number): number {
	return (cached * luck.read) / luck.cached;
}

/** A local server's cache holds one prompt, and that is now the one for Pi's summary. */
function headAfterCompaction({ head }: PiContext, { terms: { tariff }, usage }: Request): number {
	return tariff.losesHead || tariff.unit === "seconds" ? 0 : Math.min(usage.cacheRead, head);
}

function lifetimeMs({ terms, tier }: Request): number {
	return 1000 * terms.tariff.lifetime(piTier(terms, tier), true).seconds;
}

/** Pi alone has the real request's luck with the cache, except where we made the difference. */
function cachedFor(baseline: Baseline, before: PiContext, real: Request, warmedMs: number): number {
	const { last, pause, context, repaired } = baseline;
	const { head, shrunk, compacted, rewrittenAt } = context;
	const { terms, at, usage } = real;
	const sent = context.sent.find(({ key }) => key === terms.key);
	if (!last || !sent || compacted === "shared") return usage.cacheRead;
	// After a tree jump or another model's turn it was not the last request, which alone is kept warm.
	const isLast = sent.at === last.at;
	const alive = at - sent.at < (isLast ? warmedMs + lifetimeMs(last) : lifetimeMs(real));
	if (isLast && !alive && (pause.helped || piTier(terms, last.tier) !== last.tier)) return 0;
	if (compacted) return headAfterCompaction(context, real);
	if (repaired) return Math.min(usage.cacheRead, head);

	const stable = dropsReasoning(before, terms) ? before.reasoning?.after : undefined;
	const missed = sent.realSize - usage.cacheRead;
	const isOurMiss =
		shrunk || pause.missedByUs || rewrittenAt > sent.at || (isLast && warmedMs > 0 && missed > sent.realSize / 2);
	// An automatic cache that still has the head has outlived our guess at its lifetime.
	const isAutomatic = usage.cacheWrite === 0;
	const lives = alive || (isAutomatic && usage.cacheRead > 0 && !pause.helped);
	if (isOurMiss) return lives && !pause.spoiled ? lucky(baseline, stable ?? sent.size) : usage.cacheRead;

	// A hit leaves out some tokens at the end. More than a block of them, where nothing changed, is a share of any prompt.
	if (missed <= CACHE_BLOCK_TOKENS) return sent.size - missed;
	if (isAutomatic && isLast && !pause.spoiled && !stable) return (usage.cacheRead * sent.size) / sent.realSize;
	return usage.cacheRead > head * PAST_HEAD ? Math.min(sent.size - missed, stable ?? Infinity) : usage.cacheRead;
}
