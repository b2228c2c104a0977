/** What the user can do to a session: switch it, fold, drop, pin and undo. */
import { bytesOf, sum } from "../context/messages.ts";
import { type Context, isFoldable, type Piece, type PieceState, type Shrink } from "../context/piece.ts";
import { placeholderSize } from "../context/placeholder.ts";
import { NO_SUMMARY, type Rewrite } from "../context/rewrite.ts";
import { pinsThatFit, tokensOf } from "../context/weigh.ts";
import { foldingOf, GROWTH_AFTER_UNDO, offerOf, savingOf } from "../policy/index.ts";
import { detailsOf, draftOf, VERSION } from "../storage/stored.ts";
import { appraise, economyOf, pinnedPieces, roomOf } from "./appraisal.ts";
import { evidenceOf, sizeNow } from "./cache.ts";
import type { InputOf } from "./input.ts";
import { commit, offer, offerFolds } from "./offer.ts";
import type { Reduction } from "./reduction.ts";
import { isOn, type State, type Wish, type World } from "./state.ts";

export function onPrefer(r: Reduction, { chosen }: InputOf<"prefer">): void {
	r.prefer(chosen);
	r.set({ looked: undefined });
	followSwitch(r);
}

/** Brings the statechart in line with the user's choice and with the other extensions. */
export function followSwitch(r: Reduction): void {
	const { preferences, others, position } = r.state;
	const enabled = preferences.enabled ?? r.world.profile.settings.enabled;
	const to = !enabled ? "user" : others.length > 0 ? "paused" : "on";
	if (to === "on" ? isOn(r.state) : position.work === `off.${to}`) return;
	r.set({ wishes: [] });
	r.send({ type: "toggle", to });
}

export function onWish(r: Reduction, { wish }: InputOf<"wish">): void {
	r.set({ wishes: r.state.wishes.filter((waiting) => waiting !== wish) });
	grant(r, wish);
	if (r.answer.rewrite?.decision.outcome === "busy") r.set({ wishes: [...r.state.wishes, wish] });
}

/** Those that had to wait for the turn to end. True if the context was rewritten, which one input does only once. */
export function grantWishes(r: Reduction): boolean {
	for (const wish of r.state.wishes) {
		r.set({ wishes: r.state.wishes.slice(1) });
		grant(r, wish);
		if (r.answer.rewrite?.decision.outcome === "rewrite") return true;
	}
	return false;
}

function grant(r: Reduction, wish: Wish): void {
	const { state, world } = r;
	const evidence = evidenceOf(state, world);
	const appraisal = appraise(state, world);
	const { pieces, economy } = appraisal;
	if (wish.type === "pins") {
		const rewrite = returnOfPins(state, world);
		if (rewrite)
			offer(
				r,
				rewrite,
				appraisal,
				{ why: "typed", permitted: isOn(state), evidence },
				{ rewrite: () => commit(r, rewrite) },
			);
		return;
	}
	const named = (handles: readonly string[]) =>
		pieces.filter((one) => handles.includes(one.piece.id) && isFoldable(one.piece) && savingOf(one) > 0);
	const folds =
		wish.type === "drop" ? foldingOf(pieces, economy, named(wish.handles)) : offerOf(pieces, economy, Infinity);
	if (folds.folded.length > 0) offerFolds(r, folds, appraisal, { why: "typed", purpose: "asked", evidence });
}

/** Brings back the pinned pieces that have left the view, each with its call. Undefined if none has. */
export function returnOfPins(state: State, world: World): Rewrite | undefined {
	const { context, profile } = world;
	const pinned = pinsThatFit(
		pinnedPieces(state, world, context.pieces),
		roomOf(economyOf(state, world)),
		profile.meter,
	);
	const missing = pinned.filter((piece) => piece.state !== "whole" && piece.kind !== "summary");
	if (missing.length === 0) return undefined;
	const [exchanges, entries] = [
		new Set(missing.map(({ exchange }) => exchange)),
		new Set(missing.map(({ entryId }) => entryId)),
	];
	const states = new Map<string, PieceState>();
	for (const piece of context.pieces.filter(({ exchange, state }) => exchanges.has(exchange) && state !== "whole")) {
		const isBeside = isFoldable(piece) && !entries.has(piece.entryId) && piece.size > placeholderSize(piece);
		states.set(piece.entryId, isBeside ? "folded" : "whole");
	}
	const isCutOff = missing.some(({ at }) => at < context.keptFrom);
	return restoring(states, isCutOff ? context : undefined, state, world);
}

export function onUndo(r: Reduction): void {
	undo(r, "typed");
}

/** Takes back the last summary or batch of folds. If it did, returns the rewrite that would do that again. */
export function undo(r: Reduction, why: "typed" | "needed"): Rewrite | undefined {
	const { state, world } = r;
	const planned = planUndo(state, world);
	if (!planned) return undefined;
	const { shrink, rewrite } = planned;
	const { tokensBefore, tokensAfter } = rewrite;
	const step = offer(
		r,
		rewrite,
		{ pieces: [] },
		{ why, evidence: { ...evidenceOf(state, world), purpose: "undo" } },
		{
			rewrite() {
				commit(
					r,
					rewrite,
					draftOf("thermos:undo", { undone: shrink.id, what: shrink.what, tokensBefore, tokensAfter }),
				);
				r.set({ keptUpTo: Math.round(tokensAfter * GROWTH_AFTER_UNDO) });
			},
		},
	);
	return step.effects.some(({ type }) => type === "rewrite") ? inverseOf(rewrite, world.context) : undefined;
}

/** An undo that was meant to get a request through has not. */
export function redo(r: Reduction, rewrite: Rewrite): void {
	const terms = { why: "needed", evidence: evidenceOf(r.state, r.world) } as const;
	const putBack = (): void => {
		commit(r, rewrite);
		r.tell("the request failed with the full context too, so the shortened one is back.", "info");
	};
	offer(r, rewrite, { pieces: [] }, terms, { rewrite: putBack });
}

function inverseOf({ states, summary, tokensBefore, tokensAfter }: Rewrite, context: Context): Rewrite {
	const before = context.pieces.flatMap(({ entryId, state }) =>
		states.has(entryId) ? [[entryId, state] as const] : [],
	);
	// It counts as a summary, which can be undone again. Only one that is `restored` keeps hidden words blanked.
	const isRedacted = context.shown.some(({ kind, redacted }) => kind === "summary" && redacted);
	const restored = isRedacted || (context.compaction && detailsOf(context.compaction)?.restored) === true;
	return {
		what: summary ? "supplement" : "fold",
		states: new Map(before),
		summary: summary && summaryAgain(context, restored),
		tokensBefore: tokensAfter,
		tokensAfter: tokensBefore,
		fetches: 0,
	};
}

/** Later messages stay as they are, and so does an edit that another extension has made since. */
export function planUndo(state: State, world: World): { shrink: Shrink; rewrite: Rewrite } | undefined {
	const { pieces, shrinks } = world.context;
	for (const shrink of shrinks.toReversed()) {
		const states = new Map<string, PieceState>();
		for (const { entryId, at, kind, state, hidden } of pieces) {
			const then = shrink.before.get(entryId);
			const isFuller = then === "whole" ? state !== "whole" : then === "folded" && state === "gone";
			if (at < shrink.at && kind !== "summary" && !hidden && then && isFuller) states.set(entryId, then);
		}
		if (states.size > 0)
			return {
				shrink,
				rewrite: restoring(states, shrink.what === "summary" ? shrink.summary : undefined, state, world),
			};
	}
	return undefined;
}

/** `summary` is the one to put in force again, if pieces come back from before the present cut. */
function restoring(
	states: ReadonlyMap<string, PieceState>,
	summary: Shrink["summary"] | undefined,
	state: State,
	world: World,
): Rewrite {
	const { context, profile } = world;
	const sizeIn = (piece: Piece, wanted: PieceState): number =>
		({
			whole: piece.size + piece.thinking,
			folded: bytesOf(piece.placeholder ?? "") || placeholderSize(piece),
			gone: 0,
		})[wanted];
	const added = sum(
		context.pieces,
		(piece) => sizeIn(piece, states.get(piece.entryId) ?? piece.state) - sizeIn(piece, piece.state),
	);
	const again = summary && summaryAgain(summary);
	const text = again ? bytesOf(again.text) - bytesOf(textOfSummary(context) ?? "") : 0;
	const tokensBefore = sizeNow(state, world);
	return {
		what: "restore",
		states,
		summary: again,
		tokensBefore,
		tokensAfter: tokensBefore + tokensOf(added + text, profile.meter),
		fetches: 0,
	};
}

function summaryAgain(summary: Shrink["summary"], restored = true): NonNullable<Rewrite["summary"]> {
	const { compaction } = summary;
	const text = textOfSummary(summary) ?? NO_SUMMARY;
	const ours = (compaction && detailsOf(compaction)) ?? {
		version: VERSION,
		additionsAt: (compaction?.summary ?? text).length,
	};
	return {
		text,
		details: { readFiles: [], modifiedFiles: [], ...Object(compaction?.details), thermos: { ...ours, restored } },
	};
}

function textOfSummary({
	compaction,
	supplement = "",
}: Pick<Context, "compaction" | "supplement">): string | undefined {
	return compaction && compaction.summary + supplement;
}
