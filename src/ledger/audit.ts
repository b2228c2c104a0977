/** Works out a session's totals from its entries alone, so that they are the same after a resume. */
import type { AssistantMessage, SystemMessage, ToolCall, Usage } from "@earendil-works/pi-ai";
import {
	type CompactionEntry,
	type SessionEntry,
	sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import { bytesOf, callsOf, isSent } from "../context/messages.ts";
import { RECALL_TOOL_NAMES } from "../context/recall/details.ts";
import { type BilledUsage, NO_USAGE, promptTokens, type Tier, tokenUsage } from "../policy/index.ts";
import { type CardData, cardIn, wasStaged } from "../storage/card-data.ts";
import {
	CHECK_USAGE,
	detailsOf,
	REFRESH_NOTE,
	type Stored,
	SUMMARY_USAGE,
	storedIn,
	type Unwritten,
	WAITED_NOTE,
} from "../storage/stored.ts";
import {
	afterCompaction,
	afterRequest,
	afterRun,
	afterSharedCompaction,
	type Baseline,
	changing,
	keptSince,
	NEW_BASELINE,
	noting,
	type Stepped,
	stoppingWarmer,
	warmingUntil,
} from "./baseline.ts";
import { counted, EMPTY_CONTEXT, holds, type PiContext, rethinking, withFetched, withReply } from "./pi-context.ts";
import type { Terms } from "./plain-pi.ts";
import { guessed } from "./rates.ts";
import { adding, counting, isDollars, NO_TOTALS, type Totals } from "./totals.ts";

export interface AuditSources {
	/** Undefined for a model that Pi no longer knows. */
	termsOf(key: string): Terms | undefined;
	/** Where originals are read when the tool is hidden. */
	recallDirectory: string;
}

interface Books {
	totals: Totals;
	baseline: Baseline;
	tier: Tier;
	/** Of the next reply. */
	longWrites?: number;
	/** As the session's own tool lists have it. */
	recallName: string;
}

const [USUAL_NAME, OWN_NAME] = RECALL_TOOL_NAMES;
/** A miss for one of these would have met Pi alone too. */
const SHARED_CAUSES = ["account", "tools", "system", "message", "tail", "provider"];

const NEW_BOOKS: Books = { totals: NO_TOTALS, baseline: NEW_BASELINE, tier: "short", recallName: USUAL_NAME };

export class Audit {
	readonly #sources: AuditSources;
	readonly #entries: SessionEntry[] = [];
	#books = NEW_BOOKS;
	/** After a tree jump, Pi alone has the context that it had at that entry. Only those of such entries are kept. */
	readonly #contextAt = new Map<string | null, PiContext | undefined>();

	constructor(sources: AuditSources) {
		this.#sources = sources;
	}

	/** Takes the entries of every branch, in the order in which they were written: an abandoned one was paid for too. */
	read(entries: readonly SessionEntry[]): void {
		let from = this.#entries.length;
		for (const entry of entries) {
			const isJump = entry.parentId !== (this.#entries.at(-1)?.id ?? null);
			this.#entries.push(entry);
			if (!isJump || this.#contextAt.has(entry.parentId)) continue;
			this.#contextAt.set(entry.parentId, undefined);
			from = 0;
		}
		if (from === 0) this.#books = NEW_BOOKS;
		this.#book(from);
	}

	#book(from: number): void {
		const entries = this.#entries.slice(from);
		const known = new Map<string, Terms | undefined>();
		const termsOf = (key: string): Terms | undefined =>
			known.get(key) ?? known.set(key, this.#sources.termsOf(key)).get(key);
		const sources = { ...this.#sources, termsOf };
		const cards = entries.map(cardIn);
		const staged = sentOnStaged(entries, cards);
		for (const [index, entry] of entries.entries()) {
			const isFork = this.#contextAt.has(entry.parentId);
			const context = isFork ? (this.#contextAt.get(entry.parentId) ?? EMPTY_CONTEXT) : this.#books.baseline.context;
			const here = { ...this.#books, baseline: { ...this.#books.baseline, context } };
			const books = staged.has(entry) ? afterRewrite(here) : here;
			const card = cards[index];
			this.#books = card ? afterCard(books, card, entry) : afterEntry(books, entry, sources);
			if (this.#contextAt.has(entry.id)) this.#contextAt.set(entry.id, this.#books.baseline.context);
		}
	}

	/** Of Pi alone. */
	context(): { keptSince: number; size: number } {
		const { baseline } = this.#books;
		return { keptSince: keptSince(baseline), size: baseline.last?.size ?? 0 };
	}

	/** With the entries that wait to be written, and what Pi alone would have spent since the last request. */
	totalsAt(now: number, parked: readonly Unwritten[]): Totals {
		const books = parked.reduce((books, entry) => afterEntry(books, entry, this.#sources), this.#books);
		return paying(books, { baseline: books.baseline, cost: warmingUntil(books.baseline, now).cost }).totals;
	}
}

/** Earlier releases stored a change after the first reply on it. These are those replies. */
function sentOnStaged(
	entries: readonly SessionEntry[],
	cards: (CardData | undefined)[],
): Set<SessionEntry | undefined> {
	const replies = new Set<SessionEntry | undefined>();
	let reply: SessionEntry | undefined;
	for (const [index, entry] of entries.entries()) {
		const card = cards[index];
		if (entry.type === "message" && entry.message.role === "assistant") reply = entry;
		else if (card && wasStaged(card)) replies.add(reply);
	}
	return replies;
}

function timeOf({ timestamp }: SessionEntry): number {
	return Date.parse(timestamp);
}

function afterEntry(books: Books, entry: SessionEntry | Unwritten, sources: AuditSources): Books {
	const { baseline } = books;
	switch (entry.type) {
		case "compaction":
			return afterRealCompaction(books, entry);
		case "thinking_level_change":
			return { ...books, baseline: { ...baseline, thinking: entry.thinkingLevel !== "off" } };
		case "model_change": {
			const isOther = `${entry.provider}/${entry.modelId}` !== baseline.last?.terms.key;
			return isOther ? { ...books, baseline: stoppingWarmer(baseline, timeOf(entry)) } : books;
		}
		case "branch_summary":
			return afterMessage(afterShared(books, baseline.last?.terms, entry.usage), entry, sources);
		case "usage": {
			const terms = sources.termsOf(`${entry.provider}/${entry.model}`);
			if (entry.kind === SUMMARY_USAGE)
				return afterOwnRequest(books, terms, "summaries", entry.usage, entry.note === WAITED_NOTE);
			if (entry.kind === CHECK_USAGE) return afterShared(books, terms, entry.usage);
			if (entry.kind !== "cache_warm" || !terms) return books;
			if (entry.note === REFRESH_NOTE) {
				const counted = { ...books, totals: counting(books.totals, { refreshes: 1 }) };
				return afterOwnRequest(counted, terms, "refreshes", entry.usage);
			}
			const totals = adding(books.totals, terms.tariff, { spent: terms.tariff.cost(entry.usage, "short") });
			return { ...books, totals, baseline: noting(baseline, { refreshes: (baseline.pause.refreshes ?? 0) + 1 }) };
		}
		case "custom":
			return afterRecord(books, entry, sources);
		default:
			return afterMessage(books, entry, sources);
	}
}

function afterRecord(books: Books, entry: SessionEntry | Unwritten, sources: AuditSources): Books {
	const { baseline } = books;
	const charge = storedIn(entry, "thermos:charge");
	const on = charge?.kind === "refresh" ? "refreshes" : "summaries";
	if (charge?.kind === "check") return afterShared(books, sources.termsOf(charge.model), charge.usage);
	if (charge) return afterOwnRequest(books, sources.termsOf(charge.model), on, charge.usage);
	if (storedIn(entry, "thermos:rewrite") || storedIn(entry, "thermos:undo")) return afterRewrite(books);

	const miss = storedIn(entry, "thermos:miss");
	const spoiled = miss && (miss.newHead || SHARED_CAUSES.includes(miss.cause));
	if (miss) return { ...books, baseline: noting(baseline, { spoiled, missedByUs: miss.cause === "rewrite" }) };
	const refetch = storedIn(entry, "thermos:refetch");
	if (refetch) return { ...books, baseline: afterRefetch(baseline, refetch.calls) };
	const quotes = storedIn(entry, "thermos:quotes")?.sources;
	if (quotes) return { ...books, baseline: noting(baseline, { quotes }) };
	const repair = storedIn(entry, "thermos:repair");
	if (repair) return { ...books, baseline: { ...baseline, repaired: repair.on, refreshesMiss: repair.eachCall } };
	const billed = storedIn(entry, "thermos:tier");
	if (billed) return { ...books, tier: billed.tier, longWrites: billed.longWrites };

	// This record is written after each run, and only while we are on.
	const sent = storedIn(entry, "thermos:cache");
	if (!sent) return books;
	const closedAt = sent.closedAt ?? (sent.closed && "timestamp" in entry ? timeOf(entry) : Infinity);
	const tier = sent.reportedTier ?? sent.tier;
	return { ...books, tier, baseline: stoppingWarmer(noting(baseline, { ours: true }), closedAt) };
}

/** What Pi's own compaction had taken out too, the model would have fetched there as well. */
function afterRefetch(baseline: Baseline, calls: Stored<"thermos:refetch">["calls"]): Baseline {
	const { context, last } = baseline;
	const ours = calls.filter(({ source }) => holds(context, source)).map(({ id }) => id);
	const shared = calls.map(({ source }) => source).filter((source) => !holds(context, source));
	const after = { ...withFetched(context, shared, last?.at ?? 0), fetches: [...context.fetches, ...ours] };
	return noting(changing(baseline, after), { fetched: shared.length > 0 });
}

function afterMessage(books: Books, entry: SessionEntry, sources: AuditSources): Books {
	const [message] = sessionEntryToContextMessages(entry);
	if (!message) return books;
	if (message.role === "assistant") return afterReply(books, message, timeOf(entry), sources);
	if (message.role === "system") return afterSystem(books, message);
	const { context, pause } = books.baseline;
	const answered = message.role === "toolResult" ? { results: (pause.results ?? 0) + 1, busyUntil: timeOf(entry) } : {};
	return { ...books, baseline: changing(noting(books.baseline, answered), { added: [...context.added, message] }) };
}

/** Pi alone has no recall tool. Ours has its own name where another extension took the usual one. */
function afterSystem(books: Books, { toolsAdded = [], ...message }: SystemMessage): Books {
	const { added, ownSize } = books.baseline.context;
	const recallName = toolsAdded.some(({ name }) => name === OWN_NAME) ? OWN_NAME : books.recallName;
	const tool = toolsAdded.find(({ name }) => name === recallName);
	const baseline = changing(books.baseline, {
		added: [...added, { ...message, toolsAdded: toolsAdded.filter((other) => other !== tool) }],
		ownSize: ownSize + (tool ? bytesOf(JSON.stringify(tool)) : 0),
	});
	return { ...books, baseline, recallName };
}

function afterReply(before: Books, reply: AssistantMessage, endedAt: number, sources: AuditSources): Books {
	const terms = sources.termsOf(`${reply.provider}/${reply.model}`);
	const { context, last } = before.baseline;
	// Pi does not validate session files.
	if (!terms || !reply.usage || !(promptTokens(reply.usage) > 0)) {
		const unmeasured = isSent(reply) ? withReply(counted(context), reply, guessed(context.rates, reply)) : context;
		return { ...before, baseline: changing(before.baseline, unmeasured) };
	}
	const usage = withHiddenReads(reply.usage, terms, before.baseline);
	const { tariff } = terms;
	const tier = tariff.billedTier(usage) ?? before.tier;
	const calls = isSent(reply) ? callsOf(reply.content) : [];
	const fetches = calls
		.filter((call) => isRecall(call, before.recallName, sources.recallDirectory))
		.map(({ id }) => id);
	const output = usage.output - rethinking(context, reply, terms);
	const request = { terms, at: reply.timestamp, usage: { ...tokenUsage(usage), output }, tier, calls: calls.length };
	const step = afterRequest(before.baseline, request);

	const spent = tariff.cost({ ...usage, longWrites: before.longWrites }, tier);
	const isChosen = terms.settings.cacheRetention === "long" && !terms.pi.tier;
	const chosen = isChosen ? Math.max(spent - tariff.cost({ ...usage, longWrites: 0 }, tier), 0) : 0;
	const roundTrip = { ...NO_USAGE, cacheRead: usage.cacheRead, output: last?.usage.output ?? 0 };
	const recalls = step.isFetch ? tariff.cost(roundTrip, "short") : 0;
	const totals = adding(counting(before.totals, { recalls: fetches.length }), tariff, { spent, chosen, recalls });

	// A service tier or a gateway's own price would have applied to Pi alone as well.
	const listed = tariff.cost(tokenUsage(usage), tier);
	const cost = listed > 0 ? (step.cost * tariff.cost(usage, tier)) / listed : step.cost;
	const sent = step.baseline.context;
	const answered = {
		...(isSent(reply) ? withReply(sent, reply, output, terms) : sent),
		fetches,
		rethought: output < usage.output,
	};
	const baseline = noting(changing(step.baseline, answered), { busyUntil: endedAt });
	return paying(paying({ ...before, totals, tier, longWrites: undefined }, { baseline, cost }), afterRun(baseline));
}

/** A server of one's own may not report its cache. It has the last request, or after a rewrite the head. */
function withHiddenReads(usage: Usage, { believes, tariff, key }: Terms, { context, pause }: Baseline): Usage {
	const { shrunk, compacted, head } = context;
	const [sent] = context.sent;
	const isHidden = believes.hidesCache && tariff.unit === "seconds" && usage.cacheRead + usage.cacheWrite === 0;
	if (!isHidden || sent?.key !== key || compacted === "shared" || pause.spoiled) return usage;
	const cacheRead = Math.round(Math.min(shrunk ? head : sent.realSize, usage.input));
	return { ...usage, cacheRead, input: usage.input - cacheRead };
}

function afterRealCompaction(books: Books, entry: CompactionEntry): Books {
	const { baseline } = books;
	const terms = baseline.last?.terms;
	if (!terms) return books;
	// The entry's own price goes first: `summaryModel` may have written the summary, and a compaction entry names no model.
	const billed = isDollars(terms.tariff) && entry.usage?.cost?.total;
	const spent = billed || (entry.usage ? terms.tariff.cost(entry.usage, books.tier) : 0);
	// The card that follows one of ours says what it means for Pi alone.
	if (detailsOf(entry)) return { ...books, totals: adding(books.totals, terms.tariff, { spent, summaries: spent }) };

	const paid = { ...books, totals: adding(books.totals, terms.tariff, { spent }) };
	if (baseline.context.parted)
		return afterRewrite(paid, entry.tokensBefore <= terms.pi.threshold ? timeOf(entry) : undefined);
	return paying(paid, { baseline: afterSharedCompaction(baseline, terms, timeOf(entry)), cost: spent });
}

function afterCard(books: Books, card: CardData, entry: SessionEntry): Books {
	const count = (counts: Parameters<typeof counting>[1]): Books => ({
		...books,
		totals: counting(books.totals, counts),
	});
	if ("folds" in card) return count({ folds: card.folds.length, foldedTokens: card.tokensBefore - card.tokensAfter });
	if (card.outcome === "fallback") return count({ fallbacks: 1 });
	const { output } = card.making.usage;
	const done = { ...count({ compactions: 1 }), baseline: { ...books.baseline, summaryTokens: output } };
	return wasStaged(card) ? done : afterRewrite(done, card.trigger === "manual" ? timeOf(entry) : undefined);
}

/** The real context was rewritten between two requests. Pi alone follows a typed `/compact`, and else its own threshold. */
function afterRewrite(books: Books, typedAt?: number): Books {
	const baseline = changing(books.baseline, { parted: true, shrunk: true });
	const terms = baseline.last?.terms;
	return paying(books, typedAt && terms ? afterCompaction(baseline, terms, typedAt) : afterRun(baseline));
}

function afterOwnRequest(
	books: Books,
	terms: Terms | undefined,
	on: "summaries" | "refreshes",
	usage: BilledUsage,
	wasWaitedFor = false,
): Books {
	if (!terms) return books;
	// Where the cost is waiting, a request that ran in a pause is free.
	const spent = terms.tariff.unit === "seconds" && !wasWaitedFor ? 0 : terms.tariff.cost(usage, books.tier);
	const helped = books.baseline.pause.helped || usage.cacheRead > 0;
	const totals = adding(books.totals, terms.tariff, { spent, [on]: spent });
	return { ...books, totals, baseline: noting(books.baseline, { ours: true, helped }) };
}

/** A check, or a branch's summary, is the user's own errand. It counts on both sides, so it is no loss to be earned back. */
function afterShared(books: Books, terms: Terms | undefined, usage: BilledUsage | undefined): Books {
	if (!terms || !usage) return books;
	const spent = terms.tariff.cost(usage, "short");
	return { ...books, totals: adding(books.totals, terms.tariff, { spent, baseline: spent }) };
}

function paying(books: Books, { baseline, cost }: Stepped): Books {
	const tariff = baseline.last?.terms.tariff;
	const totals = tariff && cost ? adding(books.totals, tariff, { baseline: cost }) : books.totals;
	return { ...books, baseline, totals };
}

function isRecall(call: ToolCall, recallName: string, recallDirectory: string): boolean {
	const namesFile = (value: unknown): boolean => typeof value === "string" && value.includes(recallDirectory);
	return call.name === recallName || Object.values(call.arguments).some(namesFile);
}
