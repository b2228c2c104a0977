/** What the next compaction would do. It asks the same tables and policy as the loop, and changes nothing. */
import { findCut } from "../context/cut.ts";
import { type Decision, whenAsked } from "../machine/index.ts";
import { chooseSummary, chooseView, foldedSize, NO_USAGE } from "../policy/index.ts";
import { outlookOf } from "./assess.ts";
import { estimate } from "./cache.ts";
import { assess } from "./compaction.ts";
import { mayFold } from "./folds.ts";
import { closedView } from "./history.ts";
import { measureView } from "./measure.ts";
import { toTokens } from "./profile.ts";
import { isOn, type ModelScene, stateFacts } from "./scene.ts";
import type { Measure } from "./state.ts";

/** The size at which a summary starts to pay is looked for in steps of 5%, which is as fine as it is shown. */
const SIZE_STEP = 1.05;
/** No smaller context is worth a summary at any price. */
const SMALLEST_SIZE = 10_000;

export interface NextCompaction {
	size: number;
	/** The answer to `/compact`. Undefined while Pi would find nothing to compact. */
	asked?: { path: Decision<"cachedPath">; answer: Decision<"whenAsked">; cost: number; piCost: number };
	/** Where the context would next shrink by itself, and how. Undefined if it would not. */
	starts?: { size: number; move: "summarize" | "fold" };
}

export function nextCompaction(scene: ModelScene): NextCompaction {
	const { profile } = scene;
	const view = closedView(scene);
	const measured = measureView(view);
	const size = estimate(scene, measured.chars);
	const starts = nextShrink(scene, size, measured);
	const firstKeptEntryId = findCut(view, profile.pi.keptChars);
	if (!firstKeptEntryId) return { size, starts };

	const { event, path, plan } = assess(scene, { trigger: "manual", firstKeptEntryId });
	// `/compact` ends a running turn first.
	const answer = whenAsked({ ...stateFacts(scene), turnOpen: false, ...event });
	const pis = { ...NO_USAGE, input: toTokens(profile, plan.piChars), output: plan.expected.output };
	return { size, starts, asked: { path, answer, cost: plan.quote.cost, piCost: profile.tariff.cost(pis, "short") } };
}

function nextShrink(scene: ModelScene, from: number, measured: Measure): NextCompaction["starts"] {
	const { profile, state } = scene;
	if (!isOn(scene) || !profile.autoCompaction) return undefined;
	const last = state.forecasts.summary;
	const forecast = last?.runs === state.activity.runs && last.size <= from ? last : undefined;
	for (let size = Math.max(from, SMALLEST_SIZE); ; size *= SIZE_STEP) {
		const outlook = outlookOf(scene, { size, measured, forecast });
		const { situation } = outlook;
		const limit = Math.min(situation.ceiling, situation.maxSize);
		const folds = mayFold(scene) && chooseView(outlook, size, { folded: foldedSize(situation, size) }).move === "fold";
		const move = folds ? "fold" : "summarize";
		if (size >= limit) return { size: Math.max(limit, from), move };
		if (folds || (situation.ahead && chooseSummary(outlook).move === "summarize")) return { size, move };
	}
}
