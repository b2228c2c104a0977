/** The one door for a rewrite, whoever wants it: the statechart is asked, and only its effect appends anything. */
import type { CustomEntryDraft } from "@earendil-works/pi-coding-agent";
import { titleOf } from "../context/piece.ts";
import type { Rewrite } from "../context/rewrite.ts";
import { plural } from "../context/text.ts";
import { pinnedCap } from "../context/weigh.ts";
import type { Evidence, Facts, Step } from "../machine/index.ts";
import type { Offer } from "../policy/index.ts";
import { FOLD_CARD, type FoldCard } from "../storage/stored.ts";
import { type Appraisal, economyOf, grantFor, pinnedPieces, roomOf } from "./appraisal.ts";
import { foldCard } from "./cards.ts";
import { draftsFor, foldRewrite, harmOf } from "./plans.ts";
import type { Plans, Reduction } from "./reduction.ts";

export interface Terms {
	why: Facts["why"];
	permitted?: boolean;
	/** What it costs before it has saved anything. */
	stake?: number;
	evidence: Evidence;
}

/** As many as a notice has room for. */
const NAMED_PINS = 5;

export function offer(
	r: Reduction,
	rewrite: Rewrite,
	{ pieces }: Pick<Appraisal, "pieces">,
	terms: Terms,
	plans: Plans,
): Step {
	const { why, permitted = true, stake = 0, evidence } = terms;
	const { what, tokensBefore, tokensAfter, states } = rewrite;
	const harm = harmOf(
		rewrite,
		pieces.flatMap(({ piece, pinned }) => (pinned ? piece : [])),
		r.world,
	);
	const grant = grantFor(r.state, r.world, why === "pays" ? stake : 0);
	const event = { type: "offer", what, why, harm, permitted, affordable: grant.outcome === "granted" } as const;
	const step = r.send(event, { ...evidence, tokensAfter, grant }, plans);
	const [decision] = step.decisions as [NonNullable<Reduction["answer"]["rewrite"]>["decision"]];
	r.answer.rewrite = { decision, harm, pieces: states.size, tokensBefore, tokensAfter };
	return step;
}

/** True if they were made. */
export function offerFolds(
	r: Reduction,
	folds: Offer,
	appraisal: Appraisal,
	terms: Terms & { purpose: FoldCard["why"] },
): boolean {
	const { state, world } = r;
	const rewrite = foldRewrite(folds, appraisal.economy);
	const evidence = { ...terms.evidence, purpose: terms.purpose };
	const step = offer(
		r,
		rewrite,
		appraisal,
		{ ...terms, evidence },
		{
			rewrite: (_, step) =>
				commit(r, rewrite, {
					type: "custom",
					customType: FOLD_CARD,
					data: foldCard(state, world, step, evidence, terms.purpose, folds),
				}),
		},
	);
	return step.effects.some(({ type }) => type === "rewrite");
}

/** The plan for the statechart's `rewrite`. The card goes in with the entries that it tells of. */
export function commit(r: Reduction, rewrite: Rewrite, card?: CustomEntryDraft): void {
	const drafts = [...draftsFor(rewrite, r.world), ...(card ? [card] : [])];
	r.do({ type: "rewrite", drafts, announces: rewrite.what === "summary" });
	r.set({ looked: undefined, ...(rewrite.what !== "restore" && { keptUpTo: undefined }) });
	if (rewrite.what !== "restore") tellOfPins(r, rewrite);
	// Pins may be out of view already: a summary of an earlier release held them in its own text.
	const isSummary = rewrite.what === "summary" || rewrite.what === "supplement";
	if (isSummary && pinnedPieces(r.state, r.world, r.world.context.pieces).some(({ state }) => state === "gone"))
		r.set({ wishes: [...r.state.wishes, { type: "pins" }] });
}

/** Pins beyond their cap are weighed like anything else. The user was promised that they stay, and so is told. */
function tellOfPins(r: Reduction, { states }: Rewrite): void {
	const { state, world } = r;
	const pinned = pinnedPieces(state, world, world.context.shown);
	const lost = pinned.filter(
		({ kind, state, entryId }) => kind !== "call" && state === "whole" && (states.get(entryId) ?? state) !== "whole",
	);
	if (lost.length === 0) return;
	const cap = Math.round(pinnedCap(roomOf(economyOf(state, world))) / 1000);
	const names = lost.slice(0, NAMED_PINS).map((piece) => `${titleOf(piece, world.context.masks)} [${piece.id}]`);
	const more = lost.length > NAMED_PINS ? ` and ${plural(lost.length - NAMED_PINS, "other")}` : "";
	r.tell(
		`pinned and protected text may take ${cap}k tokens on this model, so this left the context: ${names.join(", ")}${more}. The model can recall it.`,
	);
}
