/** What a session spent and saved, from its entries alone, so that it is the same after a resume. */
import type { AssistantMessage, ToolCall, Usage } from "@earendil-works/pi-ai";
import type { CompactionEntry, SessionEntry, SessionMessageEntry } from "@earendil-works/pi-coding-agent";
import { callsOf, sizeOf } from "../context/view.ts";
import { type Profile, promptTokens, toTokens } from "../extension/profile.ts";
import type { Tier } from "../providers/index.ts";
import { cardIn } from "../storage/card-data.ts";
import { detailsOf, REFRESH_NOTE, SUMMARY_USAGE, storedIn } from "../storage/stored.ts";
import { Baseline } from "./baseline.ts";
import { priceOf } from "./plain-pi.ts";

/** Dollars, or for models without prices input tokens. */
export class Account {
	/** All that the session cost, the three below included. */
	real = 0;
	summaries = 0;
	refreshes = 0;
	/** Requests whose reply only recalled. What a recall adds to later requests is in `real`. */
	recalls = 0;
	/** The estimate for Pi alone. */
	plain = 0;
}

export class Totals {
	readonly priced = new Account();
	readonly unpriced = new Account();
	compactions = 0;
	fallbacks = 0;
	refreshes = 0;
	folds = 0;
	foldedTokens = 0;
	recalls = 0;
}

export interface Books {
	/** Of every branch, in the order in which they were written: an abandoned branch was paid for too. */
	entries: readonly SessionEntry[];
	/** Undefined for a model that Pi no longer knows. */
	profileOf(provider: string, model: string): Profile | undefined;
	recallName: string;
	/** Where originals are read when the tool is hidden. */
	recallDirectory: string;
}

export function totalsOf(books: Books): Totals {
	return new Audit(books).run();
}

class Audit {
	readonly #books: Books;
	readonly #totals = new Totals();
	readonly #twin = new Baseline();
	/** The replies to requests that went out on a summary or folds, which are stored only after the turn. */
	readonly #staged = new Set<string>();
	/** The compactions of ours that Pi or the user asked for. */
	readonly #asked = new Set<string>();
	#recallCalls = new Set<string>();
	#answered = false;
	#profile: Profile | undefined;
	#tier: Tier = "short";
	#recallToolChars = 0;

	constructor(books: Books) {
		this.#books = books;
	}

	run(): Totals {
		const { entries } = this.#books;
		this.#readCards();
		const extraAt = new Map<string | null, number>();
		for (const entry of entries) {
			// After a tree jump the contexts differ as they did at that point.
			this.#twin.extra = extraAt.get(entry.parentId) ?? 0;
			this.#read(entry);
			extraAt.set(entry.id, this.#twin.extra);
		}
		if (this.#profile) this.#account(this.#profile).plain += this.#twin.warmUntil(Date.now()).cost;
		return this.#totals;
	}

	#readCards(): void {
		const totals = this.#totals;
		let reply = "";
		let compaction = "";
		for (const entry of this.#books.entries) {
			if (entry.type === "message" && entry.message.role === "assistant") reply = entry.id;
			if (entry.type === "compaction") compaction = entry.id;
			const card = cardIn(entry);
			if (!card) continue;
			if ("folds" in card) {
				totals.folds += card.folds.length;
				totals.foldedTokens += card.tokensBefore - card.tokensAfter;
				this.#staged.add(reply);
			} else if (card.outcome === "fallback") totals.fallbacks++;
			else {
				totals.compactions++;
				if (card.trigger === "background" || card.trigger === "return") this.#staged.add(reply);
				else this.#asked.add(compaction);
			}
		}
	}

	#read(entry: SessionEntry): void {
		const { pause } = this.#twin;
		if (entry.type === "message") this.#message(entry);
		else if (entry.type === "compaction") this.#compaction(entry);
		else if (entry.type === "thinking_level_change") this.#twin.thinking = entry.thinkingLevel !== "off";
		else if (entry.type === "usage") {
			const profile = this.#books.profileOf(entry.provider, entry.model);
			const isRefresh = entry.kind === "cache_warm";
			if (!profile || !(isRefresh || entry.kind === SUMMARY_USAGE)) return;
			if (isRefresh && entry.note !== REFRESH_NOTE) {
				pause.refreshes++;
				this.#account(profile).real += priceOf(profile, entry.usage);
				return;
			}
			this.#spend(profile, isRefresh ? "refreshes" : "summaries", entry.usage);
			this.#totals.refreshes += Number(isRefresh);
			pause.ours = true;
			pause.helped ||= entry.usage.cacheRead > 0;
		} else {
			// This record is written after each run, and only while we are on.
			const sent = storedIn(entry, "thermos:cache");
			pause.ours ||= sent !== undefined;
			this.#tier = sent?.reportedTier ?? sent?.tier ?? this.#tier;
		}
	}

	#message({ id, message }: SessionMessageEntry): void {
		if (message.role === "assistant") this.#reply(id, message);
		else if (message.role === "toolResult" && this.#recallCalls.has(message.toolCallId))
			this.#onlyOurs(sizeOf(message));
		else this.#twin.add(message);
		if (message.role !== "system") return;
		const tool = message.toolsAdded?.find(({ name }) => name === this.#books.recallName);
		if (tool) this.#recallToolChars = JSON.stringify(tool).length;
	}

	#reply(id: string, message: AssistantMessage): void {
		const { usage, timestamp: at } = message;
		const profile = this.#books.profileOf(message.provider, message.model);
		// Pi does not validate session files.
		if (!profile || !usage || !(promptTokens(usage) > 0)) return;
		this.#profile = profile;
		this.#onlyOurs(this.#recallToolChars);
		this.#recallToolChars = 0;
		this.#tier = profile.provider.reportedTier(usage) ?? this.#tier;
		const shrunk = this.#answered || this.#staged.has(id);
		this.#answered = false;

		const calls = callsOf(message.content);
		const recalls = calls.filter((call) => this.#isRecall(call));
		this.#recallCalls = new Set(recalls.map((call) => call.id));
		this.#totals.recalls += recalls.length;

		const request = { profile, at, usage, tier: this.#tier, shrunk, inRun: message.stopReason === "toolUse" };
		const account = this.#account(profile);
		account.real += priceOf(profile, usage, this.#tier);
		if (recalls.length > 0 && recalls.length === calls.length) {
			// What it writes to the cache, the next request would have written.
			account.recalls += priceOf(profile, { cacheRead: usage.cacheRead, output: usage.output });
			this.#twin.skip(request);
			this.#onlyOurs(sizeOf(message));
		} else {
			account.plain += this.#twin.request(request);
			this.#twin.add(message);
		}
	}

	#compaction(entry: CompactionEntry): void {
		const profile = this.#profile;
		if (!profile) return;
		const account = this.#account(profile);
		const details = detailsOf(entry);
		this.#twin.summaryChars = details?.additionsAt ?? entry.summary.length;
		if (details) {
			if (entry.usage) this.#spend(profile, "summaries", entry.usage);
			if (!this.#asked.has(entry.id)) return;
			this.#answered = true;
			account.plain += this.#twin.compact(profile);
		} else {
			const cost = entry.usage ? priceOf(profile, entry.usage) : 0;
			account.real += cost;
			account.plain += cost;
			this.#twin.pause.levelled = true;
		}
	}

	/** Pi's own price goes first: `summaryModel` may have written the summary, and a compaction entry names no model. */
	#spend(profile: Profile, on: "summaries" | "refreshes", usage: Usage): void {
		const account = this.#account(profile);
		const cost = (account === this.#totals.priced && usage.cost?.total) || priceOf(profile, usage, this.#tier);
		account[on] += cost;
		account.real += cost;
	}

	/** Text that only the real context has. */
	#onlyOurs(chars: number): void {
		if (this.#profile) this.#twin.extra -= toTokens(this.#profile, chars);
	}

	#isRecall(call: ToolCall): boolean {
		const { recallName, recallDirectory } = this.#books;
		const namesFile = (value: unknown): boolean => typeof value === "string" && value.includes(recallDirectory);
		return call.name === recallName || Object.values(call.arguments).some(namesFile);
	}

	#account({ provider }: Profile): Account {
		return provider.rates().priced ? this.#totals.priced : this.#totals.unpriced;
	}
}
