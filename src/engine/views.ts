/** Which view of the session a request is sent on: as it is, on the held summary, or with folds. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { applyFolds } from "../context/fold.ts";
import type { Alternative, Facts } from "../machine/index.ts";
import { chooseSummary, chooseView, isEnough, type Outlook, stakeOf } from "../policy/index.ts";
import { heldSize, outlookOf } from "./assess.ts";
import { clockOf, expectedCached, isTrusted } from "./cache.ts";
import { foldsFor, mayFold, neededFolds, planFolding } from "./folds.ts";
import { forecasting, recentForecast } from "./forecasts.ts";
import { largestRequest } from "./limits.ts";
import type { Changes } from "./observation.ts";
import { toTokens } from "./profile.ts";
import type { ModelScene } from "./scene.ts";
import type { FoldPlan, Forecast, Measure, Summary } from "./state.ts";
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

export function planView(scene: ModelScene, request: Request): ViewPlan {
	const { state } = scene;
	const { messages, size, tokens } = request;
	const cached = expectedCached(scene);
	const applied = weighSummary(scene, request, cached);
	// A summary that makes the request fit loses less than folding all that it can.
	const isCured = applied?.move === "apply" && (heldSize(scene, tokens) ?? tokens) <= largestRequest(scene.profile);
	const needed = neededFolds(scene, isCured ? 0 : tokens, size, messages);
	if (needed) {
		// The history is rewritten anyway, so the folds that Pi's compaction was put off for go with these.
		const promised = state.foldWanted === "cheapest" ? planFolding(scene, tokens, size, messages).folds : [];
		const folds = new Map([...promised, ...needed.folds].map((fold) => [fold.targetId, fold]));
		return folded(messages, { ...needed, folds: [...folds.values()] });
	}
	const asked = state.foldWanted === "asked" ? foldsFor(scene, 0, messages) : [];
	if (asked.length > 0) return folded(messages, { why: "asked", folds: asked });

	if (applied?.move === "apply") return applied;
	const keep = { move: "keep", messages, alternatives: applied?.alternatives ?? [] } as const;
	const isInQuestion = size.foldableChars > 0 || state.foldWanted !== undefined;
	return isInQuestion && mayFold(scene) ? { ...keep, ...weighFolds(scene, request, cached) } : keep;
}

function weighSummary(scene: ModelScene, { messages, size, tokens }: Request, cached: number): ViewPlan | undefined {
	const stored = scene.state.summary;
	const held = heldSize(scene, tokens);
	if (!stored || held === undefined) return undefined;
	const outlook = outlookOf(scene, { size: tokens, measured: size, forecast: stored.forecast });
	// A summary written for a break that was short waits until one would be due anyway.
	const due = stored.making.trigger !== "idle" || chooseSummary(outlook, held).move === "apply";
	const { move, alternatives } = chooseView(outlook, cached, {
		held: due || cached <= tokens / 2 ? held : undefined,
		due,
	});
	// Bytes that were sent once stay as they were.
	const summary = stored.card ? stored : move === "apply" ? composed(scene, stored) : undefined;
	const applied = summary && overlay(messages, summary);
	return applied
		? { move: "apply", messages: applied, alternatives, summary }
		: { move: "keep", messages, alternatives };
}

/** Planning folds reads the whole context, so it waits until they would pay at their best. */
function weighFolds(scene: ModelScene, { messages, size, tokens }: Request, expected: number): Partial<ViewPlan> {
	const { position, state, profile, ledger, now } = scene;
	// Where nothing is ever cached each request is cold, and folding at each would be no batch.
	const wasCached = clockOf(scene) !== undefined && isTrusted(scene);
	const cached = wasCached || !state.activity.running ? expected : tokens;
	const weigh = (forecast: Forecast, after?: number) => {
		const sizes = { size: tokens, measured: size, foldKeeps: forecast.kept };
		const outlook = outlookOf(scene, {
			...sizes,
			forecast: { ...(state.forecasts.summary ?? forecast), lostUses: forecast.lostUses },
		});
		const folded = after ?? tokens - toTokens(profile, size.foldableChars) + forecast.kept;
		const stake = stakeOf(outlook, 0, folded, cached);
		const choice = chooseView(outlook, cached, { folded });
		const pays =
			choice.move === "fold" && !canWait(scene, outlook, cached) && ledger.canLose(stake, profile.tariff, now);
		return { pays, alternatives: choice.alternatives, outlook };
	};
	const first = weigh(recentForecast(scene, "fold", tokens) ?? { kept: profile.tailTokens, lostUses: 0 });
	const isPromised = state.foldWanted === "cheapest";
	if (!first.pays && !isPromised) return { alternatives: first.alternatives };

	const { folds, after, forecast } = planFolding(scene, tokens, size, messages);
	const { pays, alternatives, outlook } = weigh(forecast, after);
	const seen = forecasting(scene, "fold", tokens, forecast);
	if (!pays && !(isPromised && isEnough(outlook, after))) {
		return { alternatives, seen: { ...seen, foldFailed: isPromised || state.foldFailed } };
	}
	const why =
		position.cache === "cold" && cached < tokens ? "cache_cold" : outlook.situation.ahead ? "cheapest" : "no_summary";
	return { ...folded(messages, { why, folds }), alternatives };
}

/** A summary is on its way to the same end. Or Pi, which counts new results a little low, is about to ask. */
function canWait({ position, profile }: ModelScene, { situation }: Outlook, cached: number): boolean {
	const { size, ceiling, maxSize } = situation;
	if (size < ceiling) return position.work.startsWith("compacting");
	const asksNext = profile.autoCompaction && ceiling === profile.ceiling && cached > 0;
	return asksNext && size < Math.min(maxSize, (ceiling + profile.window) / 2);
}

function folded(messages: AgentMessage[], folding: FoldPlan): ViewPlan {
	return { move: "fold", messages: applyFolds(messages, folding.folds), alternatives: [], folding };
}
