/**
 * The entries that carry out a rewrite. A fold, a summary, a supplement and an undo differ only in the state that they
 * want for each entry, and in the summary that they put first. What stays is never copied: it is the message itself.
 */
import type { SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import type { Facts } from "../machine/index.ts";
import { type CompactionDetails, draftOf, type Stored } from "../storage/stored.ts";
import { contentOf } from "./messages.ts";
import { type Context, isEditable, type Piece, type PieceState } from "./piece.ts";

export interface Rewrite {
	what: Facts["what"];
	/** The state that each of these entries is to have. All others keep theirs. */
	states: ReadonlyMap<string, PieceState>;
	/** The summary that is to be in force, if that changes. */
	summary?: { text: string; details: CompactionDetails };
	tokensBefore: number;
	tokensAfter: number;
	/** How many fetches it is expected to cause. */
	fetches: number;
}

/** Pi has no entry that ends a compaction, so one that keeps every message stands for none. We leave it out of requests. */
export const NO_SUMMARY = "(No summary yet.)";

type Edit = Extract<SessionBoundaryDraft, { type: "context_edit" }>;

/** The first entry that a summary leaves in the context. */
function firstKept(context: Context, { states }: Rewrite): Piece | undefined {
	return context.pieces.find(
		(piece) => piece.kind !== "summary" && (states.get(piece.entryId) ?? piece.state) !== "gone",
	);
}

/** The summary goes first and results before their calls, so a write that is cut short leaves a sound session. */
export function draftsOf(
	context: Context,
	rewrite: Rewrite,
	placeholderOf: (piece: Piece) => string,
): SessionBoundaryDraft[] {
	const { what, states, summary, fetches } = rewrite;
	const first = firstKept(context, rewrite);
	const from = summary ? (first?.at ?? Infinity) : context.keptFrom;
	const record: Stored<"thermos:rewrite"> = { what, whole: [], folded: [], gone: [], fetches };
	const edits: Edit[] = [];
	for (const piece of context.pieces) {
		const { entryId: targetId, kind } = piece;
		const state = states.get(targetId) ?? piece.state;
		if (piece.at < from || kind === "call" || kind === "summary" || piece.hidden) continue;
		// Where Pi's projection has strayed from our record, this is the chance to set it right.
		if (state === (piece.edited ?? "whole") && !(piece.stored && isEditable(piece))) continue;
		record[state].push(targetId);
		const content = state === "folded" ? placeholderOf(piece) : contentOf(piece.message);
		if (isEditable(piece))
			edits.push({ type: "context_edit", targetId, replacement: state === "gone" ? null : { content } } as Edit);
		else if (state === "folded") record.notes = { ...record.notes, [targetId]: content as string };
	}
	const [removals, others] = [
		edits.filter(({ replacement }) => !replacement),
		edits.filter(({ replacement }) => replacement),
	];
	const compaction =
		summary &&
		({
			type: "compaction",
			summary: summary.text,
			firstKeptEntryId: first?.entryId ?? null,
			details: { ...summary.details, thermos: { ...summary.details.thermos, gone: record.gone } },
			tokensBefore: Math.round(rewrite.tokensBefore),
		} as const);
	return [...(compaction ? [compaction] : []), draftOf("thermos:rewrite", record), ...removals.reverse(), ...others];
}
