/** Compactions that Pi or the user asks for. */

import type { CompactionEntryDraft, CompactionResult } from "@earendil-works/pi-coding-agent";
import { sum } from "../context/messages.ts";
import type { Weighed } from "../context/piece.ts";
import { namedIn } from "../context/pins.ts";
import type { Rewrite } from "../context/rewrite.ts";
import { withoutOurLists } from "../context/summary/sections.ts";
import { tokensOf } from "../context/weigh.ts";
import { canLose } from "../ledger/ledger.ts";
import { piRequestSize } from "../ledger/plain-pi.ts";
import { cachedPath, type Evidence, type Facts, type Step } from "../machine/index.ts";
import {
	atLimit,
	type Bid,
	type Cover,
	checkpointCost,
	mostAtLimit,
	type Offer,
	offerOf,
	PRESSURES,
	type Way,
} from "../policy/index.ts";
import { COMPACTION_CARD, detailsOf } from "../storage/stored.ts";
import {
	type Appraisal,
	additionsRoom,
	appraise,
	coverOf,
	heldCover,
	newSummary,
	pathOf,
	waysAtHand,
} from "./appraisal.ts";
import { evidenceOf, totalsOf } from "./cache.ts";
import { summaryCard } from "./cards.ts";
import { closeTurn, takeChanges } from "./history.ts";
import type { InputOf, Preparation } from "./input.ts";
import { keptBy, startingJob } from "./job.ts";
import { commit, offer, offerFolds } from "./offer.ts";
import { draftsFor, summaryRewrite } from "./plans.ts";
import { checkpointWish } from "./profile.ts";
import type { Reduction } from "./reduction.ts";
import { isOn, isWithPi, type State, type World } from "./state.ts";
import { returnOfPins } from "./steering.ts";

/** Beyond the task and the pins, what may come back behind Pi's summary: so many tokens, or this share of the room that it made. */
const SUPPLEMENT = { tokens: 8000, share: 0.1 };
const OVERRULED_NOTICE =
	"another extension set our summary aside, so no more are written in this session. Load pi-thermos after it, then run /thermos on.";

export function onCompact(r: Reduction, { id, reason: trigger, focus, preparation }: InputOf<"compact">): void {
	// Pi compacts by itself only between turns. A manual compaction can overlap another extension's run.
	if (trigger !== "manual") closeTurn(r);
	const { state, world } = r;
	const { profile } = world;
	const appraisal = appraise(state, world);
	const { economy } = appraisal;
	const path = pathOf(state, world, { overflowed: trigger === "overflow" });
	const summary = newSummary(appraisal, world, path.outcome === "ready" ? "cached" : "plain");
	const { cut = preparation.firstKeptEntryId, work = 0 } = summary ?? {};
	const evidence = { ...evidenceOf(state, world), trigger, path };
	const most = mostFor(trigger, preparation, appraisal, world);

	const best = bestAnswer(state, world, appraisal, { trigger, most, summary });
	const hasRoom =
		best?.move === "fold" && offerFolds(r, best.offer, appraisal, { why: "needed", purpose: "cheapest", evidence });
	const piTokens = tokensOf(piRequestSize(preparation), profile.meter);
	const wish = checkpointWish(profile);
	// Pi alone buys no checkpoint, so one that the user has not asked for must fit the allowance.
	const native =
		wish === "always" ||
		(wish === "auto" && (trigger === "manual" || canLose(world.standing, checkpointCost(economy) + work)));
	const plain = isPlainBetter(world, piTokens, economy.limit, focus);
	const quote = work + (native ? checkpointCost(economy) : 0);

	r.set({ asks: [...r.state.asks, { id, at: world.now, evidence, focus, most }] });
	const inHand = hasRoom ? "room" : best?.move === "apply" ? "summary" : "nothing";
	const event = {
		type: "compact",
		path: path.outcome,
		instructions: focus !== undefined,
		inHand,
		plain,
		native,
	} as const;
	r.send(event, evidence, startingJob(r, { trigger, cut, focus, quote, piTokens, plain: plain || native }));
}

/** Our own error. Without this event, Pi's compaction would run with no reason recorded. */
export function onBroken(r: Reduction, { id, reason: trigger, error }: InputOf<"broken">): void {
	const path = cachedPath({ observed: false } as Facts);
	const evidence = { trigger, path, error };
	r.set({ asks: [...r.state.asks, { id, at: r.world.now, evidence }] });
	r.send(
		{ type: "compact", path: path.outcome, instructions: false, inHand: "nothing", plain: false, native: false },
		evidence,
	);
}

/**
 * A typed `/compact` often ends a task, so it leaves no more than Pi's would. After an overflow the provider's limit may
 * be lower than the catalog's window, so only a deep cut will do there too.
 */
export function mostFor(
	trigger: Evidence["trigger"],
	preparation: Pick<Preparation, "firstKeptEntryId">,
	{ pieces, economy }: Appraisal,
	{ context }: World,
): number {
	if (trigger === "threshold") return mostAtLimit(economy);
	const from = context.shown.find(({ entryId }) => entryId === preparation.firstKeptEntryId)?.at ?? Infinity;
	const piKeeps = pieces.filter(({ piece, pinned }) => piece.kind !== "summary" && (piece.at >= from || pinned));
	const tokens = sum(piKeeps, (one) => one.tokens + (economy.bindsThinking ? 0 : one.thinkingTokens));
	return Math.min(economy.fixed + economy.pace.summaryTokens + tokens, mostAtLimit(economy));
}

/** `apply` stands for a summary that is held or being written. One that has stalled does not count. */
function bestAnswer(
	state: State,
	world: World,
	appraisal: Appraisal,
	asked: { trigger: Evidence["trigger"]; most: number; summary?: Way },
): Bid | undefined {
	const { pieces, economy } = appraisal;
	const { job, held, position } = state;
	if (!isOn(state)) return undefined;
	const seconds = economy.pace.summarySeconds;
	const running =
		job &&
		!world.sideRequests.some(({ stalled }) => stalled) &&
		coverOf(job.cut, economy.pace.summaryTokens, appraisal, world);
	const cover = running || (held && position.work === "holding" && heldCover(held, appraisal, world));
	const left = job ? Math.max(seconds - (world.now - job.startedAt) / 1000, 0) : 0;
	const mayFold = asked.trigger === "threshold" && !position.asked && !state.preferences.overruled;
	const ways: Way[] = [
		...(mayFold ? waysAtHand(state, world, appraisal).filter(({ move }) => move === "fold") : []),
		...(cover ? [{ move: "apply", cover, seconds: left } as const] : []),
		...(asked.summary ? [{ ...asked.summary, seconds }] : []),
	];
	const best = atLimit(pieces, economy, ways, asked.most);
	return best?.move === "fold" && best.offer.after > asked.most ? undefined : best;
}

/** Whether Pi's own request would get something wrong that ours gets right. */
export function isPlainBetter(
	{ profile, context, neighbours, cwd }: World,
	piTokens: number,
	limit: number,
	focus = "",
): boolean {
	const { settings, window, threshold } = profile;
	return (
		settings.summaryModel !== undefined ||
		Boolean(settings.summaryInstructions) ||
		// It gives extensions' messages as the user's words, and holds what their hooks hide.
		context.shown.some(({ message }) => message.role === "custom") ||
		(neighbours.length > 0 && context.masks.size > 0) ||
		context.strays.some(({ redacted }) => redacted) ||
		// It cannot say which of the files that the user names are to be kept.
		namedIn(context.pieces, focus, cwd).length > 0 ||
		// It is sent in one piece, which cannot work after a switch to a much smaller window.
		piTokens > window ||
		// In a small window it keeps so much that it is due again at once.
		limit > threshold
	);
}

/** The plan for the statechart's `answer`. Pi stores only the summary, so the edits that go with it follow in `onCompacted`. */
export function answerWithSummary(r: Reduction, step: Step): { compaction: CompactionResult } {
	const { state, world } = r;
	const {
		held,
		asks: [ask],
	} = state;
	const appraisal = appraise(state, world, held?.kept);
	const cover = held && heldCover(held, appraisal, world);
	if (!held || !ask || !cover) throw new Error("Expected a summary whose cut is in the context");
	const narrative = { text: held.narrative, cut: held.firstKeptEntryId, kept: held.kept, checkpoint: held.checkpoint };
	const rewrite = summaryRewrite(within(appraisal, cover, ask.most), appraisal, world, narrative);
	const waitedSeconds = (world.now - ask.at) / 1000;
	const card = summaryCard(state, world, step, ask.evidence, {
		held,
		rewrite,
		trigger: ask.evidence.trigger ?? "manual",
		waitedSeconds,
	});
	r.set({ applying: { why: "needed", rewrite, card } });
	const [{ summary, details, firstKeptEntryId }] = draftsFor(rewrite, world) as [CompactionEntryDraft];
	const tokensBefore = Math.round(rewrite.tokensBefore);
	return {
		compaction: { summary, details, firstKeptEntryId: firstKeptEntryId ?? held.firstKeptEntryId, tokensBefore },
	};
}

/** The best offer that leaves at most so much, or else the smallest. */
export function within({ pieces, economy }: Appraisal, cover: Cover, most?: number): Offer {
	return atLimit(pieces, economy, [{ move: "apply", cover }], most)?.offer ?? offerOf(pieces, economy, Infinity, cover);
}

/** Pi writes no compaction once its signal has fired, so there is no need to wait for its word. */
export function onAborted(r: Reduction, { id }: InputOf<"aborted">): void {
	if (r.state.asks.some((ask) => ask.id === id)) r.send({ type: "escape" });
	else if (isWithPi(r.state) && !r.world.context.changes.slice(r.state.changesSeen).length) endCompaction(r, false);
}

/** Pi has finished a compaction. With several handlers the last answer wins, and only the stored entry shows whose that was. */
export function onCompacted(r: Reduction, { landed }: InputOf<"compacted">): void {
	// Escape would have been reported first, so a later handler has cancelled it.
	if (!landed && r.state.position.work === "committing.answered") r.prefer({ vetoed: true });
	endCompaction(r, landed);
}

function endCompaction(r: Reduction, landed: boolean): void {
	const { applying, fallback, position, preferences } = r.state;
	const { context, profile } = r.world;
	const entry = landed ? context.compaction : undefined;
	const isAnswered = position.work === "committing.answered";
	const isOurs = entry !== undefined && entry.summary === applying?.rewrite.summary?.text;
	takeChanges(r);

	if (isAnswered && entry && !isOurs && applying) {
		const { card } = applying;
		r.send({ type: "overruled" }, {}, { report: () => r.tell(OVERRULED_NOTICE) });
		r.prefer({ overruled: true });
		r.write({
			type: "custom",
			customType: COMPACTION_CARD,
			data: { ...card, outcome: "fallback", reason: "overruled", cost: card.making.cost, landed },
		});
	}
	if (fallback) r.write({ type: "custom", customType: COMPACTION_CARD, data: { ...fallback.card, landed } });
	const cost = entry?.usage && profile.tariff.cost(entry.usage, "short");
	r.send({ type: "compacted", landed }, { ...totalsOf(r.world), cost });
	r.set({ applying: undefined, fallback: undefined, ...(landed && { held: undefined, keptUpTo: undefined }) });
	if (landed && preferences.vetoed) r.prefer({ vetoed: undefined });

	const evidence = evidenceOf(r.state, r.world);
	const rewrite =
		isOurs && applying
			? { ...applying.rewrite, what: "supplement" as const, summary: undefined }
			: entry && supplementOf(r.state, r.world, fallback?.focus);
	const card =
		isOurs && applying ? ({ type: "custom", customType: COMPACTION_CARD, data: applying.card } as const) : undefined;
	if (rewrite)
		offer(r, rewrite, { pieces: [] }, { why: "needed", evidence }, { rewrite: () => commit(r, rewrite, card) });
}

/**
 * Pi's own summary has cut off the task, the pins and what is still needed. They come back, behind the same narrative.
 * What another extension cuts off stays out, but for the pins.
 */
function supplementOf(state: State, world: World, focus: string | undefined): Rewrite | undefined {
	const { context } = world;
	const { compaction, shrinks, keptFrom } = context;
	const shrink = shrinks.at(-1);
	if (!compaction || !isOn(state) || detailsOf(compaction) || shrink?.id !== compaction.id) return undefined;
	if (compaction.fromHook || !world.lastWord) return returnOfPins(state, world);

	const shown = context.pieces.filter(
		(piece) => piece.kind !== "summary" && !piece.hidden && shrink.before.has(piece.entryId),
	);
	const earlier = shown.map((piece) => ({ ...piece, state: shrink.before.get(piece.entryId) ?? piece.state }));
	const before = { ...world, context: { ...context, shown: earlier } };
	const kept = keptBy(undefined, focus, world);
	const { pieces, economy } = appraise(state, before, kept);
	// The compaction was paid for in full, and what we add brings the next one closer.
	const made = Math.min(economy.limit, compaction.tokensBefore) - economy.size;
	const most = economy.size + Math.min(SUPPLEMENT.share * made, SUPPLEMENT.tokens);
	const isCutOff = ({ piece }: Weighed): boolean => piece.at < keptFrom;
	const addedBy = ({ gone, folded }: Offer): number =>
		sum(
			pieces.filter((one) => isCutOff(one) && !gone.includes(one)),
			(one) => (folded.includes(one) ? one.foldedTokens : one.tokens),
		);
	const offers = PRESSURES.map((pressure) => offerOf(pieces, economy, pressure, { cutAt: keptFrom, tokens: 0 }));
	const chosen = offers.find((one) => economy.size + addedBy(one) <= most) ?? (offers.at(-1) as Offer);
	const after = economy.size + addedBy(chosen) + additionsRoom(economy, world);
	if (after > mostAtLimit(economy)) return undefined;

	const only = { ...chosen, after, folded: chosen.folded.filter(isCutOff) };
	const narrative = {
		text: withoutOurLists(compaction.summary),
		cut: compaction.firstKeptEntryId,
		kept,
		restored: true,
	};
	const staying = pieces
		.filter((one) => isCutOff(one) && !chosen.gone.includes(one))
		.map(({ piece }) => [piece.entryId, piece.state] as const);
	const rewrite = summaryRewrite(only, { pieces, economy }, world, narrative, new Map(staying));
	return { ...rewrite, what: "supplement", tokensBefore: compaction.tokensBefore };
}
