/** Works out a session's totals from its entries alone, so that they are the same after a resume. */
import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import {
	type CompactionEntry,
	type SessionEntry,
	sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import { callsOf, sizeOf } from "../context/view.ts";
import { type BilledUsage, NO_USAGE, promptTokens, type Tier, tokenUsage } from "../policy/index.ts";
import { type CardData, cardIn, wasStaged } from "../storage/card-data.ts";
import { CHECK_USAGE, detailsOf, REFRESH_NOTE, SUMMARY_USAGE, storedIn } from "../storage/stored.ts";
import {
	afterCompaction,
	afterRequest,
	afterSharedCompaction,
	atThreshold,
	type Baseline,
	changing,
	EMPTY_CONTEXT,
	isFetchedAgain,
	NEW_BASELINE,
	noting,
	type PiContext,
	type Stepped,
	tokensIn,
	warmingUntil,
	withMessage,
} from "./baseline.ts";
import type { Terms } from "./plain-pi.ts";
import { adding, counting, isDollars, NO_TOTALS, reviewed, type Totals } from "./totals.ts";

export interface AuditSources {
	/** Undefined for a model that Pi no longer knows. */
	termsOf(key: string): Terms | undefined;
	recallName(): string;
	/** Where originals are read when the tool is hidden. */
	recallDirectory: string;
}

interface Books {
	totals: Totals;
	baseline: Baseline;
	/** Of the last reply. */
	terms?: Terms;
	tier: Tier;
	/** Of the next reply. */
	longWrites?: number;
	/** The last reply's calls that Pi alone would not have made. */
	recallCalls: readonly string[];
	/** Those of the next reply that only fetch again what we took out. */
	refetches?: readonly string[];
	/** Text that only the real context has, until a reply says whose tokens it is counted in. */
	ownChars: number;
}

export class Audit {
	readonly #sources: AuditSources;
	#books: Books = { totals: NO_TOTALS, baseline: NEW_BASELINE, tier: "short", recallCalls: [], ownChars: 0 };
	/** After a tree jump, Pi alone has the context that it had at that entry. */
	readonly #contextAt = new Map<string | null, PiContext>();
	/** It is read again when a card shows that it went out on a summary or folds, or a result that it made up for one. */
	#lastTurn = { before: this.#books, entries: [] as SessionEntry[] };

	constructor(sources: AuditSources) {
		this.#sources = sources;
	}

	/** Takes the entries of every branch, in the order in which they were written: an abandoned one was paid for too. */
	read(entry: SessionEntry): void {
		const card = cardIn(entry);
		const { before, entries } = this.#lastTurn;
		if (card && wasStaged(card))
			this.#readAgain({ ...before, baseline: noting(before.baseline, { shrunk: true }) }, entries);
		else if (refetchesIn([entry], before).length > 0) this.#readAgain(before, [...entries, entry]);
		if (entry.type === "message" && entry.message.role === "assistant") {
			this.#lastTurn = { before: this.#books, entries: [] };
		}
		this.#lastTurn.entries.push(entry);
		this.#apply(entry, card);
	}

	/** With what Pi alone would have spent since the last request. */
	totalsAt(now: number): Totals {
		const { totals, baseline, terms } = this.#books;
		if (!terms) return totals;
		const compacted = baseline.last?.inRun ? { baseline, cost: 0 } : atThreshold(baseline);
		return adding(totals, terms.tariff, { baseline: compacted.cost + warmingUntil(compacted.baseline, now).cost });
	}

	#readAgain(before: Books, known: SessionEntry[]): void {
		this.#lastTurn.before = before;
		this.#books = { ...before, refetches: refetchesIn(known, before) };
		for (const earlier of this.#lastTurn.entries) this.#apply(earlier, cardIn(earlier));
	}

	#apply(entry: SessionEntry, card?: CardData): void {
		const context = this.#contextAt.get(entry.parentId) ?? EMPTY_CONTEXT;
		const books = { ...this.#books, baseline: { ...this.#books.baseline, context } };
		this.#books = card ? afterCard(books, card) : afterEntry(books, entry, this.#sources);
		this.#contextAt.set(entry.id, this.#books.baseline.context);
	}
}

function refetchesIn(entries: SessionEntry[], { baseline }: Books): string[] {
	const results = entries.flatMap((entry) =>
		entry.type === "message" && entry.message.role === "toolResult" ? entry.message : [],
	);
	// Pi alone may have compacted for this very request, and then it has lost the result too.
	const alone = results.length > 0 ? atThreshold(baseline).baseline : baseline;
	return results.filter((result) => isFetchedAgain(alone, result)).map(({ toolCallId }) => toolCallId);
}

function afterEntry(books: Books, entry: SessionEntry, sources: AuditSources): Books {
	const { baseline } = books;
	switch (entry.type) {
		case "compaction":
			return afterRealCompaction(books, entry);
		case "thinking_level_change":
			return { ...books, baseline: { ...baseline, thinking: entry.thinkingLevel !== "off" } };
		case "usage": {
			const terms = sources.termsOf(`${entry.provider}/${entry.model}`);
			if (entry.kind === SUMMARY_USAGE) return afterOwnRequest(books, terms, "summaries", entry.usage);
			if (entry.kind === CHECK_USAGE) return afterCheck(books, terms, entry.usage);
			if (entry.kind !== "cache_warm" || !terms) return books;
			if (entry.note === REFRESH_NOTE) {
				const counted = { ...books, totals: counting(books.totals, { refreshes: 1 }) };
				return afterOwnRequest(counted, terms, "refreshes", entry.usage);
			}
			const totals = adding(books.totals, terms.tariff, { spent: terms.tariff.cost(entry.usage, "short") });
			return { ...books, totals, baseline: noting(baseline, { refreshes: (baseline.pause.refreshes ?? 0) + 1 }) };
		}
		case "custom": {
			const charge = storedIn(entry, "thermos:charge");
			const on = charge?.kind === "refresh" ? "refreshes" : "summaries";
			if (charge?.kind === "check") return afterCheck(books, sources.termsOf(charge.model), charge.usage);
			if (charge) return afterOwnRequest(books, sources.termsOf(charge.model), on, charge.usage);
			if (storedIn(entry, "thermos:undo")) return afterRewrite(books, false);
			const billed = storedIn(entry, "thermos:tier");
			if (billed) return { ...books, tier: billed.tier, longWrites: billed.longWrites };
			// This record is written after each run, and only while we are on.
			const sent = storedIn(entry, "thermos:cache");
			if (!sent) return books;
			const closedAt = sent.closed ? Date.parse(entry.timestamp) : baseline.pause.closedAt;
			return { ...books, tier: sent.reportedTier ?? sent.tier, baseline: noting(baseline, { ours: true, closedAt }) };
		}
		default:
			return afterMessage(books, entry, sources);
	}
}

function afterMessage(books: Books, entry: SessionEntry, sources: AuditSources): Books {
	const [message] = entry.type === "message" ? [entry.message] : sessionEntryToContextMessages(entry);
	if (!message) return books;
	if (message.role === "assistant") return afterReply(books, message, sources);
	if (message.role === "toolResult" && books.recallCalls.includes(message.toolCallId)) {
		return { ...books, ownChars: books.ownChars + sizeOf(message) };
	}
	const tool = message.role === "system" && message.toolsAdded?.find(({ name }) => name === sources.recallName());
	// A run's last look at Pi's threshold comes before the next prompt.
	const ended = books.baseline.last?.inRun === false ? paying(books, atThreshold(books.baseline)) : books;
	const ownChars = books.ownChars + (tool ? JSON.stringify(tool).length : 0);
	return { ...ended, ownChars, baseline: withMessage(ended.baseline, message) };
}

function afterReply(before: Books, reply: AssistantMessage, sources: AuditSources): Books {
	const { usage, timestamp: at } = reply;
	const terms = sources.termsOf(`${reply.provider}/${reply.model}`);
	// Pi does not validate session files.
	if (!terms || !usage || !(promptTokens(usage) > 0)) return before;
	const { tariff } = terms;
	const tier = tariff.billedTier(usage) ?? before.tier;
	const { context, pause, last } = before.baseline;
	const extra = context.extra - tokensIn(before.baseline, terms, before.ownChars);
	const baseline = changing(before.baseline, { extra, ...(pause.shrunk && { parted: true, shrunkAt: at }) });

	const calls = callsOf(reply.content);
	const recalls = calls.filter((call) => isRecall(call, sources));
	const recallCalls = [...new Set([...recalls.map(({ id }) => id), ...(before.refetches ?? [])])];
	const spent = tariff.cost({ ...usage, longWrites: before.longWrites }, tier);
	const isChosen = terms.settings.cacheRetention === "long" && !terms.pi.tier;
	const chosen = isChosen ? Math.max(spent - tariff.cost({ ...usage, longWrites: 0 }, tier), 0) : 0;
	const totals = adding(counting(before.totals, { recalls: recalls.length }), tariff, { spent, chosen });
	const books = { totals, baseline, terms, tier, recallCalls, ownChars: 0 };

	if (recallCalls.length > 0 && recallCalls.length === calls.length) {
		// Pi alone never makes this request. What it writes to the cache, the next one would have written.
		const reread = tariff.cost({ ...NO_USAGE, cacheRead: usage.cacheRead, output: usage.output }, "short");
		const skipped = { ...baseline, last: last && { ...last, realSize: promptTokens(usage) } };
		return {
			...books,
			totals: adding(totals, tariff, { recalls: reread }),
			baseline: skipped,
			ownChars: sizeOf(reply),
		};
	}
	const step = afterRequest(baseline, { terms, at, usage, tier, inRun: reply.stopReason === "toolUse" });
	// A service tier or a gateway's own price would have applied to Pi alone as well.
	const listed = tariff.cost(tokenUsage(usage), tier);
	const cost = listed > 0 ? (step.cost * tariff.cost(usage, tier)) / listed : step.cost;
	const paid = paying(books, { baseline: withMessage(step.baseline, reply), cost });
	return { ...paid, totals: reviewed(paid.totals, tariff) };
}

function afterRealCompaction(books: Books, entry: CompactionEntry): Books {
	const { terms, baseline } = books;
	if (!terms) return books;
	// The entry's own price goes first: `summaryModel` may have written the summary, and a compaction entry names no model.
	const billed = isDollars(terms.tariff) && entry.usage?.cost?.total;
	const spent = billed || (entry.usage ? terms.tariff.cost(entry.usage, books.tier) : 0);
	// The card that follows one of ours says what it means for Pi alone.
	if (detailsOf(entry)) return { ...books, totals: adding(books.totals, terms.tariff, { spent, summaries: spent }) };

	const paid = { ...books, totals: adding(books.totals, terms.tariff, { spent }) };
	if (!baseline.context.parted) return paying(paid, { baseline: afterSharedCompaction(baseline, terms), cost: spent });
	return afterRewrite(paid, entry.tokensBefore <= terms.pi.threshold);
}

function afterCard(books: Books, card: CardData): Books {
	const count = (counts: Parameters<typeof counting>[1]): Books => ({
		...books,
		totals: counting(books.totals, counts),
	});
	if ("folds" in card) return count({ folds: card.folds.length, foldedTokens: card.tokensBefore - card.tokensAfter });
	if (card.outcome === "fallback") return count({ fallbacks: 1 });
	return wasStaged(card)
		? count({ compactions: 1 })
		: afterRewrite(count({ compactions: 1 }), card.trigger === "manual");
}

/** The real context was compacted between two requests. Pi alone follows a typed `/compact`, and else its own threshold. */
function afterRewrite(books: Books, typed: boolean): Books {
	const baseline = noting(changing(books.baseline, { parted: true }), { shrunk: true });
	return paying(books, typed && books.terms ? afterCompaction(baseline, books.terms) : { baseline, cost: 0 });
}

function afterOwnRequest(
	books: Books,
	terms: Terms | undefined,
	on: "summaries" | "refreshes",
	usage: BilledUsage,
): Books {
	if (!terms) return books;
	// Where the cost is waiting, these requests ran in a pause that nobody sat through.
	const spent = terms.tariff.unit === "seconds" ? 0 : terms.tariff.cost(usage, books.tier);
	const helped = books.baseline.pause.helped || usage.cacheRead > 0;
	const totals = adding(books.totals, terms.tariff, { spent, [on]: spent });
	return { ...books, totals, baseline: noting(books.baseline, { ours: true, helped }) };
}

/** A check is the user's own errand. It counts on both sides, so that it is no loss to be earned back. */
function afterCheck(books: Books, terms: Terms | undefined, usage: BilledUsage): Books {
	if (!terms) return books;
	const spent = terms.tariff.cost(usage, "short");
	return { ...books, totals: adding(books.totals, terms.tariff, { spent, baseline: spent }) };
}

function paying(books: Books, { baseline, cost }: Stepped): Books {
	const totals = books.terms && cost > 0 ? adding(books.totals, books.terms.tariff, { baseline: cost }) : books.totals;
	return { ...books, baseline, totals };
}

function isRecall(call: ToolCall, { recallName, recallDirectory }: AuditSources): boolean {
	const namesFile = (value: unknown): boolean => typeof value === "string" && value.includes(recallDirectory);
	return call.name === recallName() || Object.values(call.arguments).some(namesFile);
}
