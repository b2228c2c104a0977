/** Which view of the session a request is sent on: as it is, on the held summary, or with folds. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { applyFolds } from "../context/fold.ts";
import type { Alternative, Facts } from "../machine/index.ts";
import { chooseSummary, chooseView, isWorthShrinking, Outlook } from "../policy/index.ts";
import { heldSize, outlookOf } from "./assess.ts";
import { cachedRequest, clockOf, isTrusted } from "./cache.ts";
import { foldsFor, lostUses, neededFolds, savedTokens } from "./folds.ts";
import type { Changes } from "./observation.ts";
import { allows } from "./profile.ts";
import { type ModelScene, stateFacts } from "./scene.ts";
import type { FoldPlan, Measure, Summary } from "./state.ts";
import { composed, overlay } from "./summary.ts";

export interface Request {
	messages: AgentMessage[];
	size: Measure;
	tokens: number;
}

export interface ViewPlan {
	move: Facts["move"];
	/** The request's messages if the move is made. */
	messages: AgentMessage[];
	alternatives: Alternative[];
	folding?: FoldPlan;
	summary?: Summary;
	seen?: Changes;
}

export function planView(scene: ModelScene, { messages, size, tokens }: Request): ViewPlan {
	const { state, profile } = scene;
	const folded = (folding: FoldPlan, alternatives: Alternative[] = []): ViewPlan => ({
		move: "fold",
		messages: applyFolds(messages, folding.folds),
		alternatives,
		folding,
	});
	const needed = neededFolds(scene, tokens, size);
	if (needed) return folded(needed);
	const asked = state.foldWanted === "asked" ? foldsFor(scene, 0, messages) : [];
	if (asked.length > 0) return folded({ why: "asked", folds: asked });

	const outlook = outlookOf(scene, { size: tokens, fixedChars: size.fixedChars, forecast: state.summary?.forecast });
	const cached = expectedCached(scene);
	const held = heldSize(scene, tokens);
	// A summary written for a break that was short waits until one would be due anyway.
	const isSpare = state.summary?.making.trigger === "idle";
	const due = held !== undefined && (!isSpare || chooseSummary(outlook, held).move === "apply");
	let choice = chooseView(outlook, cached, { held: due || cached <= tokens / 2 ? held : undefined, due });
	if (state.summary && held !== undefined && (choice.move === "apply" || state.summary.card)) {
		// Bytes that were sent once stay as they were.
		const summary = state.summary.card ? state.summary : composed(scene, state.summary);
		const applied = overlay(messages, summary);
		if (applied) return { move: "apply", messages: applied, alternatives: choice.alternatives, summary };
	}

	const why = whyFold(scene, outlook, cached);
	const folds = why ? foldsFor(scene, size.chars - size.fixedChars, messages) : [];
	if (why && folds.length > 0) {
		const withFolds = new Outlook({ ...outlook.situation, lostUses: lostUses(folds) });
		choice = chooseView(withFolds, cached, { folded: tokens - savedTokens(profile, folds) });
		if (choice.move === "fold") return folded({ why, folds }, choice.alternatives);
	}
	return { move: "keep", messages, alternatives: choice.alternatives };
}

/** How many tokens the provider is expected to have. A lifetime that is only our guess is an even bet once it is over. */
function expectedCached(scene: ModelScene): number {
	const last = cachedRequest(scene);
	const clock = clockOf(scene);
	if (!last || !clock) return 0;
	if (scene.now < clock.expiresAt) return last.tokens;
	const idleSeconds = (scene.now - last.at) / 1000;
	const seenGone = scene.profile.learned.sightings[last.tier].some(
		({ seconds, alive }) => !alive && seconds <= idleSeconds,
	);
	return clock.lifetime.source === "estimated" && !seenGone ? last.tokens / 2 : 0;
}

/** Planning folds reads the whole context, so it is done only where they can pay. */
function whyFold(scene: ModelScene, outlook: Outlook, cached: number): FoldPlan["why"] | undefined {
	const { position, state, profile } = scene;
	if (!allows(profile, "fold") || !isWorthShrinking(outlook, outlook.floor)) return undefined;
	// Where nothing is ever cached each request is cold, and folding at each would be no batch.
	const wasCached = clockOf(scene) !== undefined && isTrusted(scene);
	if (position.cache === "cold" && (wasCached || !state.activity.running)) return "cache_cold";
	const noSummary =
		stateFacts(scene).tired || profile.serial || !profile.autoCompaction || !allows(profile, "backgroundSummary");
	return cached > 0 && noSummary && chooseSummary(outlook).move !== "wait" ? "no_summary" : undefined;
}
