/** What the next compaction would do. It asks the same tables and policy as the engine, and changes nothing. */
import { findCut } from "../context/cut.ts";
import { heldSize, measure, outlookOf, pathOf } from "../extension/assess.ts";
import type { Engine } from "../extension/engine.ts";
import { closedView, orderFor } from "../extension/order.ts";
import { allows, type Profile, rateCard, tailChars, toTokens } from "../extension/profile.ts";
import { piKeptChars } from "../ledger/plain-pi.ts";
import { type Decision, whenAsked } from "../machine/index.ts";
import { chooseSummary, isEnough, uncachedCost } from "../policy/index.ts";

/** The size at which a summary starts to pay is looked for in steps of 5%, which is as fine as it is shown. */
const SIZE_STEP = 1.05;
/** No smaller context is worth a summary at any price. */
const SMALLEST_SIZE = 10_000;

export interface Prospect {
	size: number;
	/** The answer to `/compact`. Undefined while Pi would find nothing to compact. */
	asked?: { path: Decision<"cachedPath">; answer: Decision<"whenAsked">; cost: number; piCost: number };
	/** Where a summary would start by itself. Undefined if none would. */
	startsAt?: number;
}

export function prospectOf(engine: Engine, profile: Profile): Prospect {
	const view = closedView(engine);
	const { chars, fixedChars } = measure(view.flatMap((entry) => entry.messages));
	const size = engine.cache.estimate(profile, chars);
	const startsAt = startingSize(engine, profile, size, fixedChars);
	const piCut = findCut(view, piKeptChars(profile));
	if (!piCut) return { size, startsAt };

	const { settings, provider, window, learned } = profile;
	const firstKeptEntryId = findCut(view, tailChars(profile)) ?? piCut;
	const order = orderFor(engine, { profile, trigger: "manual", view, firstKeptEntryId, plain: false });
	const path = pathOf(engine, profile, size, { quotable: order.instruction !== undefined });
	const outlook = outlookOf(engine, profile, { size, fixedChars }, path.outcome === "ready" ? "cached" : "plain");
	const piTokens = toTokens(profile, order.piChars);
	const { work, cache } = engine.position;
	const answer = whenAsked({
		work: work.split(".")[0] as Parameters<typeof whenAsked>[0]["work"],
		cache,
		// `/compact` ends a running turn first.
		turnOpen: false,
		path: path.outcome,
		instructions: false,
		enough: isEnough(outlook, heldSize(engine, profile, size) ?? outlook.floor),
		native: provider.checkpoints !== undefined && settings.nativeCheckpoint !== "never",
		plain: settings.summaryModel !== undefined || piTokens > window,
	});
	const piCost = uncachedCost(rateCard(provider, "short"), piTokens, learned.summaryTokens);
	return { size, startsAt, asked: { path, answer, cost: outlook.summaryCall(size), piCost } };
}

function startingSize(engine: Engine, profile: Profile, from: number, fixedChars: number): number | undefined {
	if (!engine.isOn || !profile.autoCompaction || !allows(profile, "backgroundSummary")) return undefined;
	const { forecast, tally } = engine;
	const recent = forecast?.runs === tally.runs && forecast.size <= from ? forecast : undefined;
	for (let size = Math.max(from, SMALLEST_SIZE); size < profile.ceiling * SIZE_STEP; size *= SIZE_STEP) {
		const outlook = outlookOf(engine, profile, { size, fixedChars, forecast: recent });
		if (chooseSummary(outlook).move === "summarize") return Math.min(size, profile.ceiling);
	}
	return undefined;
}
