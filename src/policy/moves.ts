/** The decisions inside a run: which view a request is sent on, and whether to write a summary now. */
import type { Facts } from "../machine/index.ts";
import { type Choice, cheapest } from "./choice.ts";
import { lossOf } from "./loss.ts";
import type { Outlook } from "./outlook.ts";
import { promptCost, rateAt } from "./prices.ts";
import { leadOf } from "./situation.ts";

/** A move that frees less than this share of the context would only be followed by another. */
const LEAST_GAIN = 0.15;
/** How much of a summary's loss a native checkpoint is taken to avoid. Nobody has measured it, so this is cautious. */
const CHECKPOINT_KEEPS = 0.25;

/** The sizes that a held summary and folding would leave, where they are on offer. */
export interface Offers {
	held?: number;
	folded?: number;
	/** The held summary was written because shrinking had become the cheapest move. Weighing that again would only dither. */
	due?: boolean;
}

export function isWorthShrinking({ situation: { size, minSize, maxSize } }: Outlook, after: number): boolean {
	return size >= Math.min(minSize, maxSize) && after <= size * (1 - LEAST_GAIN);
}

/** So close to Pi's compaction that a summary must start now to be ready in time. */
export function isPressing({ situation }: Outlook): boolean {
	return situation.size + leadOf(situation) >= situation.ceiling || situation.size >= situation.maxSize;
}

/** Whether a summary that leaves this size answers a request for a compaction, so that Pi will not ask again at once. */
export function isEnough({ situation: { size, ceiling } }: Outlook, after: number): boolean {
	return after < size && after <= ceiling * (1 - LEAST_GAIN);
}

/** Whether a context of this size has room to go on before another summary is due. */
function leavesRoom({ situation }: Outlook, after: number): boolean {
	return after + leadOf(situation) < situation.ceiling && after < situation.maxSize;
}

/** `cached` is how much of the context the provider is expected to have. */
export function chooseView(outlook: Outlook, cached: number, offers: Offers): Choice<Facts["move"]> {
	const { size, maxSize, priority } = outlook.situation;
	const mustKeep = priority === "context" && cached > 0 && size < maxSize;
	const costOf = (after: number | undefined): number | undefined =>
		after === undefined || mustKeep || !isWorthShrinking(outlook, after) ? undefined : outlook.shrinking(after, cached);
	const shrinks = { apply: costOf(offers.held), fold: costOf(offers.folded) };
	const choice = cheapest({ keep: outlook.keeping(cached), ...shrinks });
	const mustShrink = (size >= maxSize || offers.due) && (shrinks.apply ?? shrinks.fold) !== undefined;
	return mustShrink ? { ...choice, move: cheapest(shrinks).move } : choice;
}

/** Whether to write a summary now, with the context cached. `held` is the size that a held summary would leave. */
export function chooseSummary(outlook: Outlook, held?: number): Choice<"wait" | "apply" | "summarize"> {
	const { size, priority, ceiling, minSize } = outlook.situation;
	const pressing = isPressing(outlook);
	// Pi would compact at its ceiling whatever `minContextTokens` says, so the summary for that is always allowed.
	const wanted = pressing && minSize > size ? outlook.floor < ceiling : isWorthShrinking(outlook, outlook.floor);
	const allowed = wanted && (pressing || priority !== "context");
	const shrinks = {
		apply: held !== undefined && allowed && leavesRoom(outlook, held) ? outlook.shrinking(held, size) : undefined,
		summarize: allowed ? outlook.summaryCall(size) + outlook.shrinking(outlook.floor, size) : undefined,
	};
	const choice = cheapest({ wait: outlook.keeping(size), ...shrinks });
	if (!allowed || !pressing) return choice;
	return { ...choice, move: shrinks.apply === undefined ? "summarize" : "apply" };
}

/** Whether a held summary that leaves `held` frees enough of the context, or of what a new one that leaves `fresh` would. */
export function servesAsWell(size: number, held: number, fresh?: number): boolean {
	return fresh === undefined ? held <= size * (1 - LEAST_GAIN) : held - fresh <= size * LEAST_GAIN;
}

/** How far work of this cost and the rewrite after it put us behind Pi alone, if the session ends then. */
export function stakeOf(outlook: Outlook, cost: number): number | undefined {
	const { rates, size, fixed, maxSize } = outlook.situation;
	if (size >= maxSize) return undefined;
	return isPressing(outlook) ? 0 : cost + promptCost(rates, outlook.floor, fixed) - promptCost(rates, size, size);
}

export function checkpointCost({ situation: { size, rates, learned } }: Outlook): number {
	const { input, output } = rateAt(rates, size);
	return learned.checkpointShare * input * size + output * learned.summaryTokens;
}

export function checkpointPays(outlook: Outlook): boolean {
	const { size, lostUses } = outlook.situation;
	return checkpointCost(outlook) < CHECKPOINT_KEEPS * lossOf(outlook.situation, size - outlook.floor, lostUses);
}
