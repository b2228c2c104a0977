/** Reads a branch into pieces, one entry at a time, so that a request costs only as much work as it has new entries. */

import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import {
	type CompactionEntry,
	type ContextEditEntry,
	type SessionEntry,
	sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import { cardIn, wasStaged } from "../storage/card-data.ts";
import { detailsOf, type Stored, storedIn } from "../storage/stored.ts";
import { Copies, replace } from "./copies.ts";
import { redact, setGone, setState, stateAfter } from "./edits.ts";
import { addMask, type Mask, masked, maskOf, shownFor, textsIn, WITHHELD } from "./masks.ts";
import { isSent, sizeOf, sum, textOf } from "./messages.ts";
import { type Change, type Context, isEditable, type Piece, type PieceState, piecesOf, type Shrink } from "./piece.ts";
import { isPlaceholder, zipHandleIn } from "./placeholder.ts";
import { NO_SUMMARY } from "./rewrite.ts";
import { Uses } from "./uses.ts";
import { View } from "./view.ts";

/** Of a resumed session, uses are read from what is in view and from this much of its end: some 400 replies. */
const BACKLOG_SIZE = 2_000_000;

/** Any cache outlasts a shorter pause. */
const BREAK_MS = 300_000;

export class BranchReader {
	readonly #changes: Change[];
	readonly #places = new Map<string, number>();
	readonly #byEntry = new Map<string, Piece[]>();
	readonly #pieces: Piece[] = [];
	readonly #uses = new Uses();
	readonly #copies = new Copies();
	readonly #masks = new Map<number, Map<string, string>>();
	/** By the digest of a hidden placeholder: the masks that its original had before. */
	readonly #behind = new Map<string, Mask[]>();
	readonly #unbound = new Map<string, number>();
	readonly #aliases = new Map<string, string>();
	/** Undefined from an edit or a compaction until it is asked for. */
	#view: View | undefined;
	#system: Context["system"] = [];
	#shrinks: Shrink[] = [];
	#now = { leafId: null as string | null, replies: 0, prompts: 0, rewrittenAt: 0, fixed: 0, coldStarts: 0 };
	#summary: Pick<Context, "compaction" | "supplement" | "kept" | "keptFrom" | "summarizedAt"> = {
		keptFrom: 0,
		summarizedAt: 0,
		kept: [],
	};
	/** The calls of the last reply that have no result yet. Servers reuse ids, so no earlier reply is asked. */
	#open: Piece[] = [];
	#lastModel = "";
	#repliedAt = Infinity;
	/** What our last record said that the next edits would make of these entries. */
	#announced = new Map<string, PieceState>();
	#expectedFetches = 0;
	#usesRead = 0;
	/** Undefined from a `read` until it is asked for. */
	#context: Context | undefined;

	/** `changes` are those before a jump to this branch. */
	constructor(changes: readonly Change[] = []) {
		this.#changes = [...changes];
	}

	get leafId(): string | null {
		return this.#now.leafId;
	}

	read(entry: SessionEntry): void {
		const at = this.#places.size;
		this.#context = undefined;
		this.#places.set(entry.id, at);
		this.#now.leafId = entry.id;
		for (const message of entry.type === "compaction" ? [] : sessionEntryToContextMessages(entry))
			this.#add(message, entry.id, at);
		if (entry.type === "compaction") this.#compact(entry, at);
		else if (entry.type === "context_edit") this.#edit(entry);
		else if (entry.type === "custom") this.#record(entry);
	}

	/** Valid until the next `read`. Reading uses takes time, so opening a session does without. */
	context(withUses = true): Context {
		const view = this.#currentView();
		if (withUses && this.#usesRead < this.#pieces.length) this.#readUses();
		this.#context ??= {
			...this.#now,
			...this.#summary,
			...view,
			size: view.size + this.#now.fixed,
			length: this.#places.size,
			pieces: this.#pieces,
			system: this.#system,
			farQuotes: this.#uses.farQuotes,
			fetches: { seen: this.#uses.fetches, expected: this.#expectedFetches },
			holderOf: (mark) => this.#uses.holderOf(mark),
			changes: this.#changes,
			shrinks: this.#shrinks,
			masks: this.#masks,
			unbound: this.#unbound,
			aliases: this.#aliases,
		};
		return this.#context;
	}

	#currentView(): View {
		this.#view ??= new View(this.#pieces, this.#summaryPiece(), this.#summary.keptFrom);
		return this.#view;
	}

	#summaryPiece(): Piece | undefined {
		return this.#byEntry.get(this.#summary.compaction?.id ?? "")?.[0];
	}

	#count({ timestamp, usage }: AssistantMessage): void {
		const wasCold = usage && usage.cacheRead < usage.input + usage.cacheWrite;
		if (wasCold && timestamp - this.#repliedAt > BREAK_MS) this.#now.coldStarts++;
		this.#repliedAt = timestamp;
		this.#now.replies++;
	}

	#add(message: AgentMessage, entryId: string, at: number): void {
		if (message.role === "assistant") this.#lastModel = `${message.provider}/${message.model}`;
		if (message.role === "system") {
			this.#now.fixed += sizeOf(message);
			// A compaction's copy of the system prompt goes before all that it keeps.
			this.#system = [...this.#system, { at: entryId === this.#summary.compaction?.id ? -1 : at, message }];
		}
		if (message.role === "system" || !isSent(message)) return;
		if (message.role === "user") this.#now.prompts++;
		if (message.role === "assistant") this.#count(message);
		const { replies, prompts } = this.#now;
		const called = this.#open.findIndex(({ call }) => message.role === "toolResult" && call?.id === message.toolCallId);
		const answered = called < 0 ? undefined : this.#open.splice(called, 1)[0];
		const pieces = piecesOf(message, { entryId, at, replies, prompts }, answered);
		if (message.role === "assistant") this.#open = pieces.slice(1);
		if (message.role !== "compactionSummary") this.#announced.clear();
		this.#byEntry.set(entryId, pieces);
		for (const piece of pieces) {
			this.#pieces.push(piece);
			this.#view?.add(piece);
			if (piece.kind === "result") this.#copies.addResult(piece);
		}
	}

	#compact(entry: CompactionEntry, at: number): void {
		const ours = detailsOf(entry);
		const keptFrom = this.#places.get(entry.firstKeptEntryId) ?? at;
		// In earlier releases, one with the same cut only added to the summary before it.
		const isNew = ours?.cut !== undefined || entry.firstKeptEntryId !== this.#summary.compaction?.firstKeptEntryId;
		if (isNew && !ours?.restored) this.#shrink(entry.id, "summary");
		for (const piece of ours ? this.#currentView().shown : []) if (piece.at < keptFrom) piece.outAt ??= at;
		for (const entryId of ours?.gone ?? []) setGone(this.#byEntry.get(entryId) ?? [], at);
		this.#summary = { compaction: entry, keptFrom, summarizedAt: at, kept: ours?.kept ?? [] };
		this.#system = [];
		this.#now.fixed = 0;
		this.#rewrite({ by: ours ? "us" : entry.fromHook ? "extension" : "pi", what: "compaction", from: 0 });
		for (const message of sessionEntryToContextMessages(entry)) this.#add(message, entry.id, at);

		const piece = this.#summaryPiece();
		const sealedUpTo = ours?.checkpoint === undefined ? 0 : (this.#places.get(ours.cut ?? "") ?? keptFrom);
		if (piece && ours && entry.summary === NO_SUMMARY) Object.assign(piece, { edited: "gone", stored: piece.message });
		else if (piece) this.#copies.addSummary(piece, sealedUpTo, ours?.restored === true);
	}

	#shrink(id: string, what: Shrink["what"], unfolded: readonly string[] = []): void {
		const before = new Map(this.#currentView().shown.map(({ entryId, state }) => [entryId, state]));
		for (const entryId of unfolded) before.set(entryId, "whole");
		this.#shrinks = [...this.#shrinks, { id, what, at: this.#places.size, before, summary: { ...this.#summary } }];
	}

	/** Thinking is signed over all that came before it. `upTo` is the last reply that was written before the change. */
	#rewrite(change: Change, upTo = this.#now.replies): void {
		for (const piece of this.#pieces) if (piece.at >= change.from) piece.stale ||= piece.replies <= upTo;
		this.#changes.push(change);
		this.#now.rewrittenAt = this.#now.replies;
		this.#view = undefined;
	}

	#record(entry: SessionEntry): void {
		const record = storedIn(entry, "thermos:rewrite");
		if (record) this.#announce(entry.id, record);
		const masks = storedIn(entry, "thermos:masked")?.texts;
		if (masks) this.#mask(masks);
		if (storedIn(entry, "thermos:unbound")) this.#unbound.set(this.#lastModel, this.#now.replies);
		const undone = storedIn(entry, "thermos:undo")?.undone;
		if (undone) {
			this.#shrinks = this.#shrinks.filter(({ id }) => id !== undone);
			this.#rewrite({ by: "us", what: "edit", from: 0 });
		}
		this.#earlierRecord(entry);
	}

	/** Earlier releases stored what they added to Pi's summary beside it, and a change after its first reply, with only a card. */
	#earlierRecord(entry: SessionEntry): void {
		const [supplement, piece] = [storedIn(entry, "thermos:supplement")?.text, this.#summaryPiece()];
		if (supplement && !this.#summary.supplement && piece?.message.role === "compactionSummary") {
			this.#summary.supplement = supplement;
			replace(piece, { ...piece.message, summary: piece.message.summary + supplement });
			this.#copies.addSummary(piece, 0, true);
			this.#view = undefined;
		}
		const card = cardIn(entry);
		if (!card || !wasStaged(card)) return;
		if ("folds" in card) {
			const handles = card.folds.map(({ handle }) => handle);
			this.#shrink(entry.id, "folds", handles);
		}
		this.#rewrite({ by: "us", what: "edit", from: 0 }, this.#now.replies - 1);
		for (const piece of this.#pieces) if (piece.replies === this.#now.replies) piece.stale = false;
	}

	#announce(id: string, record: Stored<"thermos:rewrite">): void {
		if (record.what === "fold") this.#shrink(id, "folds");
		this.#expectedFetches += record.fetches;
		const states = ["whole", "folded", "gone"] as const;
		this.#announced = new Map(states.flatMap((state) => record[state].map((entryId) => [entryId, state])));
		let from = Infinity;
		for (const [entryId, state] of this.#announced) {
			const pieces = this.#byEntry.get(entryId) ?? [];
			from = Math.min(from, pieces[0]?.at ?? from);
			if (pieces[0] && !isEditable(pieces[0])) setState(pieces, state, this.#places.size, record.notes?.[entryId]);
		}
		this.#rewrite({ by: "us", what: "edit", from });
	}

	#edit({ targetId, replacement }: ContextEditEntry): void {
		const pieces = this.#byEntry.get(targetId) ?? [];
		const [piece] = pieces;
		if (!piece) return;
		const text = textOf(replacement?.content);
		const state = stateAfter(piece, replacement, this.#announced.get(targetId));
		const zipHandle = zipHandleIn(text);
		this.#announced.delete(targetId);
		this.#view = undefined;
		if (zipHandle) this.#aliases.set(zipHandle, targetId);
		if (zipHandle || !state) this.#changes.push({ by: "extension", what: "edit", from: piece.at });
		if (state) setState(pieces, state, this.#places.size, text);
		else {
			const before = piece.message;
			redact(pieces, this.#resultsOf(piece), replacement);
			this.#withhold(piece, before, piece.message);
		}
	}

	/** A new mask is mostly for one of the newest pieces, so the search starts there. */
	#mask(masks: readonly Mask[]): void {
		const added = new Map<number, Map<string, string>>();
		for (const mask of masks) for (const known of [added, this.#masks]) addMask(known, mask);
		for (const { digest } of masks.filter(({ shown }) => shown === undefined)) {
			for (const behind of this.#behind.get(digest) ?? []) addMask(this.#masks, behind);
			this.#behind.delete(digest);
		}
		let left = masks.filter(({ shown }) => shown !== undefined).length;
		for (let index = this.#pieces.length - 1; index >= 0 && left > 0; index--) {
			const piece = this.#pieces[index] as Piece;
			if (piece.kind === "call") continue;
			const texts = textsIn([piece.message]);
			const found = texts.filter((text) => shownFor(text, added) !== undefined).length;
			const placeholder = piece.placeholder && shownFor(piece.placeholder, added);
			left -= found + Number(placeholder !== undefined);
			// The hook never sees the original. It may mask some words in all results, and then it masks them in a recall too.
			const hidesOriginal = placeholder !== undefined && (piece.kind !== "result" || !isPlaceholder(placeholder));
			if (hidesOriginal) this.#hideBehind(piece.placeholder ?? "", texts);
			if (found > 0 || hidesOriginal) this.#withhold(piece, piece.message, masked(piece.message, this.#masks));
		}
	}

	#hideBehind(placeholder: string, texts: readonly string[]): void {
		const { digest } = maskOf(placeholder);
		const before = texts.map((text) => maskOf(text, shownFor(text, this.#masks)));
		this.#behind.set(digest, this.#behind.get(digest) ?? before);
		for (const text of texts) addMask(this.#masks, maskOf(text, WITHHELD));
	}

	#withhold(piece: Piece, before: AgentMessage, after: AgentMessage): void {
		const sources = [...(this.#byEntry.get(piece.entryId) ?? []), ...this.#resultsOf(piece)];
		const copies = this.#copies.withhold(sources, before, after, { pieces: this.#pieces, masks: this.#masks });
		const from = Math.min(...copies.map(({ kind, at }) => (kind === "summary" ? 0 : at)));
		if (copies.length > 0) this.#rewrite({ by: "extension", what: "edit", from });
	}

	#resultsOf(reply: Piece): Piece[] {
		const later = reply.kind === "reply" ? this.#pieces.slice(this.#pieces.lastIndexOf(reply)) : [];
		return later.filter(({ kind, exchange }) => kind === "result" && exchange === reply.id);
	}

	#readUses(): void {
		const unread = this.#pieces.slice(this.#usesRead);
		this.#usesRead = this.#pieces.length;
		this.#context = undefined;
		let after = sum(unread, ({ size }) => size);
		for (const piece of unread) {
			after -= piece.size;
			if (piece.kind !== "summary" && (piece.state !== "gone" || after < BACKLOG_SIZE)) this.#uses.read(piece);
		}
	}
}
