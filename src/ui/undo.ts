/** `/thermos undo`: says what it would bring back and at what price, and does it once the user agrees. */
import { ratesOf } from "../engine/cache.ts";
import { nextRequest } from "../engine/next-request.ts";
import { hasModel, type ModelScene } from "../engine/scene.ts";
import { observeUndo, planUndo, type UndoPlan, undoOutcome } from "../engine/undo.ts";
import { promptCost } from "../policy/index.ts";
import type { Answer } from "./answer.ts";
import { UNDONE } from "./card-panels.ts";
import { amount, tokens } from "./format.ts";
import { keptSinceUndo } from "./outlook-rows.ts";
import type { Session } from "./session.ts";
import { burdenOf } from "./words.ts";

export async function undo(session: Session, words: string): Promise<Answer> {
	if (words && words !== "--yes") return { warning: "/thermos undo takes only --yes." };
	const offer = offerIn(session);
	if ("warning" in offer) return offer;
	const { ctx } = session;
	if (!words) {
		if (!ctx.hasUI) return `${offer.terms}\nNothing was changed. To do it: /thermos undo --yes`;
		if (!(await ctx.ui.confirm("Undo?", offer.terms))) return "Nothing was changed.";
	}

	// The session went on while the dialog was open.
	const now = words ? offer : offerIn(session);
	if ("warning" in now) return now;
	const { undone, tokensAfter } = now.plan.record;
	if (undone !== offer.plan.record.undone)
		return { warning: "The context has shrunk again meanwhile. Nothing was changed." };
	session.dispatch(observeUndo, now.plan);
	if (session.scene().state.history.restored !== tokensAfter)
		return { warning: "The undo failed. /thermos log says why." };
	const kept = keptSinceUndo(session.scene());
	return `${words ? `${offer.terms}\n` : ""}Done. The context is ${kept}.`;
}

function offerIn(session: Session): { plan: UndoPlan; terms: string } | { warning: string } {
	const scene = session.scene();
	if (session.closed || !hasModel(scene)) return { warning: "No model is selected." };
	const plan = planUndo(scene);
	if (!plan) return { warning: "There is no summary or fold to undo." };
	const outcome = session.ctx.isIdle() ? undoOutcome(scene, plan) : "busy";
	if (outcome === "busy")
		return { warning: "The model is working, or a compaction is under way. Undo once that has ended." };
	return outcome === "undo" ? { plan, terms: termsOf(scene, plan) } : { warning: tooLarge(plan) };
}

function termsOf(scene: ModelScene, { record: { what, tokensBefore, tokensAfter } }: UndoPlan): string {
	const { unit } = scene.profile.tariff;
	const rates = ratesOf(scene);
	const first = { tokens: tokensAfter, cost: promptCost(rates, tokensAfter, 0) };
	const more = promptCost(rates, tokensAfter, tokensAfter) - promptCost(rates, tokensBefore, tokensBefore);
	const size = `This brings back the context from before ${UNDONE[what]}: ${tokens(tokensBefore)} → ${tokens(tokensAfter)} tokens.`;
	const next = `The next message then ${burdenOf(first, unit)}`;
	if (unit !== "usd" && unit !== "seconds") return `${size}\n${next}.`;
	const later = unit === "usd" ? `, and each later request ${amount(more, unit)} more` : "";
	return `${size}\n${next} in place of ${amount(nextRequest(scene).cost, unit)}${later}.`;
}

function tooLarge({ record: { what, tokensAfter }, limit }: UndoPlan): string {
	const why =
		tokensAfter > limit
			? `it would be ${tokens(tokensAfter)} tokens, and this model has room for ${tokens(limit)}`
			: "its images would be over the provider's limit on a request";
	return `The context from before ${UNDONE[what]} does not fit: ${why}. The model can still recall any part of it.`;
}
