/** The decisions inside a run: which view a request is sent on, and whether to write a summary now. */
import type { Facts } from "../machine/index.ts";
import { type Choice, cheapest } from "./choice.ts";
import { expectedUses, lossOf, lostUsesNow, waitingPrice } from "./loss.ts";
import type { Outlook } from "./outlook.ts";
import { promptCost, rateAt } from "./prices.ts";
import { isDue, isNearCeiling, isWorthIt, LEAST_GAIN, leadOf } from "./situation.ts";
import { foldedSize } from "./steps.ts";

/** How much of a summary's loss a native checkpoint is taken to avoid. Nobody has measured it, so this is cautious. */
const CHECKPOINT_KEEPS = 0.25;

/** The sizes that a held summary and folding would leave, where they are on offer. */
export interface Offers {
	held?: number;
	folded?: number;
	/** The held summary was written because shrinking had become the cheapest move. Weighing that again would only dither. */
	due?: boolean;
}

/** Pi would compact at its ceiling whatever `minContextTokens` says, so near it the context may always shrink. */
export function isWorthShrinking(outlook: Outlook, after: number): boolean {
	const { size, minSize } = outlook.situation;
	return (size >= minSize || isPressing(outlook)) && isWorthIt(outlook.situation, size, after);
}

/** So close to Pi's compaction that a summary must start now to be ready in time, or past the user's cap. */
export function isPressing({ situation }: Outlook): boolean {
	return isNearCeiling(situation, situation.size) || isDue(situation, situation.size);
}

/** Whether a summary that leaves this size answers a request for a compaction, so that Pi will not ask again at once. */
export function isEnough({ situation }: Outlook, after: number): boolean {
	return after < situation.size && isWorthIt(situation, situation.ceiling, after);
}

/** Whether a context of this size has room to go on before another summary is due. */
function leavesRoom({ situation }: Outlook, after: number): boolean {
	return after + leadOf(situation) < situation.ceiling && after < situation.maxSize;
}

/** `cached` is how much of the context the provider is expected to have. */
export function chooseView(outlook: Outlook, cached: number, offers: Offers): Choice<Facts["move"]> {
	const { size, priority } = outlook.situation;
	const isOver = isDue(outlook.situation, size);
	const mustKeep = priority === "context" && cached > 0 && !isOver && !(offers.due && isPressing(outlook));
	const costOf = (after: number | undefined, worthIt: boolean): number | undefined =>
		after === undefined || mustKeep || !worthIt ? undefined : outlook.shrinking(after, cached);
	const { held = size, folded = size, due } = offers;
	const shrinks = {
		// One that is paid for already need not free much.
		apply: costOf(offers.held, due ? held < size : isWorthShrinking(outlook, held)),
		fold: costOf(offers.folded, isWorthShrinking(outlook, folded)),
	};
	const choice = cheapest({ keep: outlook.keeping(cached), ...shrinks });
	const mustShrink = (isOver || due) && (shrinks.apply ?? shrinks.fold) !== undefined;
	return mustShrink ? { ...choice, move: cheapest(shrinks).move } : choice;
}

/** Whether to write a summary now, with the context cached. `held` is the size that a held summary would leave. */
export function chooseSummary(outlook: Outlook, held?: number): Choice<"wait" | "apply" | "summarize"> {
	const { situation } = outlook;
	const { size, priority, ahead = true } = situation;
	const allowed = isWorthShrinking(outlook, outlook.floor) && (isPressing(outlook) || priority !== "context");
	const shrinks = {
		apply: held !== undefined && allowed && leavesRoom(outlook, held) ? outlook.shrinking(held, size) : undefined,
		summarize: allowed && (ahead || isDue(situation, size)) ? outlook.summarizing() : undefined,
	};
	if (!isDue(situation, size)) return cheapest({ wait: outlook.keeping(size), ...shrinks });
	// Past a limit, waiting is a move only if the next request can fold.
	const folded = foldedSize(situation, size);
	const folds = isWorthIt(situation, size, folded) && !isDue(situation, folded);
	const choice = cheapest({ wait: folds ? outlook.shrinking(folded, size) : outlook.keeping(size), ...shrinks });
	return folds || (shrinks.apply ?? shrinks.summarize) === undefined
		? choice
		: { ...choice, move: cheapest(shrinks).move };
}

/** Pi asks for a compaction at its threshold. The user would wait for a summary, and not for a fold. */
export function chooseAtThreshold(outlook: Outlook, cached: number, folded: number): Choice<"summarize" | "fold"> {
	const fold = isEnough(outlook, folded) ? outlook.shrinking(folded, cached) : undefined;
	return cheapest({ summarize: waitingForSummary(outlook, cached), fold });
}

/** Whether work in hand that leaves `held` should answer a compaction. All that came since it started stays. */
export function answersCompaction(outlook: Outlook, cached: number, held: number): boolean {
	if (servesAsWell(outlook, held)) return true;
	return isEnough(outlook, held) && outlook.shrinking(held, cached) <= waitingForSummary(outlook, cached);
}

function waitingForSummary(outlook: Outlook, cached: number): number {
	const { situation, floor } = outlook;
	const waiting = waitingPrice(situation) * situation.learned.summarySeconds;
	return outlook.summaryCall(situation.size) + waiting + outlook.shrinking(floor, cached);
}

/** A pause of the user's on a server of their own costs nothing, so a summary that Pi would soon ask for is written in it. */
export function chooseInPause(outlook: Outlook): Choice<"wait" | "summarize"> {
	const { size } = outlook.situation;
	const { move, alternatives } = chooseAtThreshold(outlook, size, foldedSize(outlook.situation, size));
	const isWanted = move === "summarize" && isPressing(outlook) && isWorthShrinking(outlook, outlook.floor);
	return { move: isWanted ? "summarize" : "wait", alternatives };
}

/** Whether a summary that leaves `held` frees about as much as a new one would. */
export function servesAsWell({ situation, floor }: Outlook, held: number): boolean {
	const { size, fixed } = situation;
	return held < size && held - floor <= (size - fixed) * LEAST_GAIN;
}

/**
 * How far a shrink to `after` can put us behind Pi alone, if the session ends soon: its work, its rewrite and the
 * recalls that follow. Undefined past a limit, where Pi or the user would shrink too.
 */
export function stakeOf(outlook: Outlook, work: number, after: number, cached: number): number | undefined {
	const { rates, size, fixed, learned } = outlook.situation;
	if (isDue(outlook.situation, size)) return undefined;
	const rewrite = promptCost(rates, after, Math.min(cached, fixed)) - promptCost(rates, size, cached);
	const recalls = expectedUses(lostUsesNow(outlook.situation, cached));
	const stake = work + rewrite + recalls * promptCost(rates, after + learned.growth, after);
	if (stake <= 0) return undefined;
	return isPressing(outlook) && work > 0 ? 0 : stake;
}

export function checkpointCost({ situation: { size, rates, learned } }: Outlook): number {
	const { input, output } = rateAt(rates, size);
	return learned.checkpointShare * input * size + output * learned.summaryTokens;
}

export function checkpointPays(outlook: Outlook): boolean {
	const { size, lostUses } = outlook.situation;
	return checkpointCost(outlook) < CHECKPOINT_KEEPS * lossOf(outlook.situation, size - outlook.floor, lostUses);
}
