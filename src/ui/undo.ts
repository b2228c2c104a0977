/** `/thermos undo`: says what it would bring back and at what price, and does it once the user agrees. */
import type { Shrink } from "../context/piece.ts";
import { largestRequest } from "../policy/index.ts";
import { harmOf } from "../session/plans.ts";
import { quoteOf } from "../session/preview.ts";
import type { World } from "../session/state.ts";
import { planUndo } from "../session/steering.ts";
import type { Answer } from "./answer.ts";
import { UNDONE } from "./card-panels.ts";
import { tokens } from "./format.ts";
import { keptSinceUndo } from "./outlook-rows.ts";
import type { Session } from "./session.ts";
import { hasModel, priceChange, sizesOf } from "./words.ts";

const BUSY = { warning: "The model is working, or a compaction is under way. Undo once that has ended." };

export async function undo(session: Session, words: string): Promise<Answer> {
	if (words && words !== "--yes") return { warning: "/thermos undo takes only --yes." };
	const offer = offerIn(session);
	if ("warning" in offer) return offer;
	const { ctx, open } = session;
	if (!words) {
		if (!ctx.hasUI) return `${offer.terms}\nNothing was changed. To do it: /thermos undo --yes`;
		if (!(await ctx.ui.confirm("Undo?", offer.terms)) || open.closed) return "Nothing was changed.";
		// The session went on while the dialog was open.
		const now = offerIn(session);
		if ("warning" in now) return now;
		if (now.shrink.id !== offer.shrink.id)
			return { warning: "The context has shrunk again meanwhile. Nothing was changed." };
	}

	if (open.dispatch({ type: "undo" }).rewrite?.decision.outcome === "busy") return BUSY;
	const after = session.look();
	if (after.world.context.shrinks.some(({ id }) => id === offer.shrink.id))
		return { warning: "The undo failed. /thermos log says why." };
	const kept = keptSinceUndo(after);
	return `${words ? `${offer.terms}\n` : ""}Done.${kept ? ` The context is ${kept}.` : ""}`;
}

function offerIn(session: Session): { shrink: Shrink; terms: string } | { warning: string } {
	const sight = session.look();
	const { state, world } = sight;
	if (!hasModel(world)) return { warning: "No model is selected." };
	const plan = planUndo(state, world);
	if (!plan) return { warning: "There is no summary or fold to undo." };
	if (!session.ctx.isIdle()) return BUSY;
	const { shrink, rewrite } = plan;
	const earlier = `context from before ${UNDONE[shrink.what]}`;
	if (harmOf(rewrite, [], world) === "too_large") {
		const why = whyTooLarge(rewrite.tokensAfter, world);
		return { warning: `The ${earlier} does not fit: ${why}. The model can still recall any part of it.` };
	}
	const quote = quoteOf(sight, { after: rewrite.tokensAfter, cached: 0 });
	const terms = `This brings back the ${earlier}: ${sizesOf(quote)}.\n${priceChange(quote, world.profile.tariff.unit)}`;
	return { shrink, terms };
}

export function whyTooLarge(size: number, { profile }: World): string {
	const room = Math.min(profile.pi.threshold || Infinity, largestRequest(profile.window));
	return size > room
		? `it would be ${tokens(size)} tokens, and this model has room for ${tokens(room)}`
		: "its images would be over the provider's limit on a request";
}
