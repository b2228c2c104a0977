/** Before a request: whether the context is rewritten. Every rewrite, whoever wants it, goes through `offer`. */
import { DEFAULT_COMPACTION_SETTINGS } from "@earendil-works/pi-coding-agent";
import { fileActionOf } from "../context/files.ts";
import type { Weighed } from "../context/piece.ts";
import type { Rewrite } from "../context/rewrite.ts";
import type { Evidence } from "../machine/index.ts";
import {
	atLimit,
	type Bid,
	choose,
	type Economy,
	foldingOf,
	isPressing,
	largestRequest,
	leastFolds,
	MAX_IMAGE_BYTES,
	type Offer,
} from "../policy/index.ts";
import { COMPACTION_CARD, type HeldSummary } from "../storage/stored.ts";
import {
	type Appraisal,
	appraise,
	cutOffAt,
	economyOf,
	grantFor,
	mayChoose,
	maySummarize,
	newSummary,
	ownSource,
	waysAtHand,
} from "./appraisal.ts";
import { evidenceOf } from "./cache.ts";
import { summaryCard } from "./cards.ts";
import { closeTurn } from "./history.ts";
import type { InputOf, Preparation } from "./input.ts";
import { startingJob } from "./job.ts";
import { commit, offer, offerFolds } from "./offer.ts";
import { foldRewrite, summaryRewrite } from "./plans.ts";
import { allows } from "./profile.ts";
import type { Plans, Reduction } from "./reduction.ts";
import { isOn, type State, type World } from "./state.ts";
import { grantWishes } from "./steering.ts";

/**
 * Weighing reads all that is in view, so it waits until the context has grown by this share, or the replies since the
 * last rewrite have. The best moment to shrink is flat enough for that.
 */
const LOOK_AGAIN = { growth: 1.03, replies: 4, repliesShare: 0.12 };
/** No fewer tokens of messages are worth a rewrite at any price. */
const LEAST_MESSAGES = 4000;

export function onPrepare(r: Reduction, { atBoundary }: InputOf<"prepare">): void {
	closeTurn(r);
	if (!isOn(r.state) || grantWishes(r) || !isWorthALook(r.state, r.world, false)) return;
	const { state, world } = r;
	const appraisal = appraise(state, world, state.held?.kept);
	const { pieces, economy } = appraisal;
	const { bid, isNeeded, alternatives } = choose(
		pieces,
		economy,
		waysNow(state, world, appraisal),
		mayChoose(state, world, economy.size) && !state.job,
	);
	const evidence = { ...evidenceOf(state, world), alternatives };

	if (bid?.move === "apply" && state.held && offerSummary(r, state.held, bid, isNeeded, appraisal, evidence)) return;
	const isCold = economy.cached < economy.size / 2;
	const [why, purpose] = isNeeded
		? (["needed", "cheapest"] as const)
		: (["pays", isCold ? "cache_cold" : "cheapest"] as const);
	if (
		bid?.move === "fold" &&
		fits(bid.offer, world) &&
		offerFolds(r, bid.offer, appraisal, { why, purpose, stake: bid.stake, evidence })
	)
		return;
	// After a turn's end Pi may still ask for a compaction.
	if (!atBoundary) makeRoom(r, appraisal);
}

/** Whether the policy could have changed its mind since it was last asked. Growth is looked at once a turn, at its reply. */
export function isWorthALook(state: State, world: World, atReply = true): boolean {
	const economy = economyOf(state, world);
	const { size, fixed, cached, replies, sinceRewrite } = economy;
	const { looked } = state;
	if (isPressing(economy) || isTooLarge(economy, world)) return true;
	if (size - fixed < LEAST_MESSAGES) return false;
	if (!looked || cached < size / 2) return true;
	const wait = Math.max(LOOK_AGAIN.replies, LOOK_AGAIN.repliesShare * sinceRewrite);
	return atReply && (size >= looked.size * LOOK_AGAIN.growth || replies >= looked.replies + wait);
}

/** At Pi's threshold the summary that Pi asks for is one of the ways, and the user would wait for it. */
function waysNow(state: State, world: World, appraisal: Appraisal): ReturnType<typeof waysAtHand> {
	const { economy } = appraisal;
	const ways = waysAtHand(state, world, appraisal);
	const isAsked = economy.size >= economy.limit && world.profile.autoCompaction;
	const summary = isAsked ? newSummary(appraisal, world, ownSource(state, world)) : undefined;
	if (!summary) return ways;
	const { summarySeconds } = economy.pace;
	const left = state.job ? Math.max(summarySeconds - (world.now - state.job.startedAt) / 1000, 0) : summarySeconds;
	return [...ways, { ...summary, work: state.job ? 0 : summary.work, seconds: left }];
}

function fits({ after }: Offer, { profile }: World): boolean {
	return after <= largestRequest(profile.window);
}

function isTooLarge({ size }: Economy, world: World): boolean {
	return size > largestRequest(world.profile.window, cutOffAt(world)) || world.context.imageBytes > MAX_IMAGE_BYTES;
}

/** The provider would refuse this request, or could not answer it. Nothing is weighed: what has to go, goes. */
function makeRoom(r: Reduction, appraisal: Appraisal): void {
	const { state, world } = r;
	const { pieces, economy } = appraisal;
	if (!isTooLarge(economy, world)) return;
	const largest = largestRequest(world.profile.window, cutOffAt(world));
	const folded = leastFolds(pieces, economy, largest, world.context.imageBytes);
	const summary = newSummary(appraisal, world, ownSource(state, world));
	const needsSummary =
		economy.size > largest &&
		(folded.some(({ piece }) => piece.replies === economy.replies) ||
			foldingOf(pieces, economy, folded).after > largest);
	const bid = needsSummary && summary && !state.held ? atLimit(pieces, economy, [summary], largest) : undefined;
	if (bid && summary && fits(bid.offer, world) && waitForSummary(r, summary)) return;
	const purpose = economy.size > largest ? "oversize" : "images";
	if (folded.length > 0)
		offerFolds(r, foldingOf(pieces, economy, folded), appraisal, {
			why: "needed",
			purpose,
			evidence: evidenceOf(state, world),
		});
}

/** Pi asks for nothing while the messages are shorter than its tail, which in a small window leaves no room for a reply. */
function waitForSummary(r: Reduction, { cut, work }: { cut: string; work: number }): boolean {
	const { state, world } = r;
	const source = ownSource(state, world);
	const grant = grantFor(state, world, 0);
	const permitted = maySummarize(state, world, 0) && allows(world.profile, "backgroundSummary");
	const event = {
		type: "full",
		ready: source === "cached",
		permitted,
		affordable: grant.outcome === "granted",
	} as const;
	const plans = startingJob(r, { trigger: "threshold", cut, quote: work, plain: true });
	return r.send(event, { ...evidenceOf(state, world), grant }, plans).to.waiting;
}

/** True if the others are now being asked. */
function offerSummary(
	r: Reduction,
	held: HeldSummary,
	bid: Bid,
	isNeeded: boolean,
	appraisal: Appraisal,
	evidence: Evidence,
): boolean {
	const { state, world } = r;
	const why = isNeeded ? "needed" : "pays";
	const rewrite = { ...foldRewrite(bid.offer, appraisal.economy), what: "summary" } as const;
	const trigger = state.run.requests === 0 ? "return" : "background";
	const ask: Plans["ask"] = (_, step) => {
		const card = summaryCard(state, world, step, evidence, { held, rewrite, trigger });
		const narrative = {
			text: held.narrative,
			cut: held.firstKeptEntryId,
			kept: held.kept,
			checkpoint: held.checkpoint,
		};
		r.set({ applying: { why, card, rewrite: summaryRewrite(bid.offer, appraisal, world, narrative) } });
		r.do({ type: "ask", preparation: preparationOf(rewrite, bid.offer.gone, world) });
	};
	const permitted = world.profile.autoCompaction && !state.preferences.overruled;
	const step = offer(r, rewrite, appraisal, { why, permitted, stake: bid.stake, evidence }, { ask });
	return step.to.work === "committing.asking";
}

export function onVerdict(r: Reduction, { veto }: InputOf<"verdict">): void {
	const { applying, position, preferences } = r.state;
	if (position.work !== "committing.asking" || !applying) return;
	const { rewrite, card } = applying;
	r.set({ applying: undefined });
	r.send(
		{ type: "verdict", vetoed: veto !== undefined, permitted: r.world.profile.autoCompaction },
		{ tokensAfter: rewrite.tokensAfter },
		{
			rewrite() {
				commit(r, rewrite, { type: "custom", customType: COMPACTION_CARD, data: card });
				r.set({ held: undefined });
				if (preferences.vetoed) r.prefer({ vetoed: undefined });
			},
			report() {
				r.prefer(veto === "replaced" ? { overruled: true } : { vetoed: true });
				const what = veto === "replaced" ? "writes its own summaries" : "cancelled a compaction";
				r.tell(`another extension ${what}, so ours was not used and no more are written unasked.`, "warning", "veto");
			},
		},
	);
}

/** What Pi would hand the others before a compaction of its own. */
function preparationOf(rewrite: Rewrite, gone: readonly Weighed[], { context, profile }: World): Preparation {
	const fileOps = { read: new Set<string>(), written: new Set<string>(), edited: new Set<string>() };
	for (const action of gone.flatMap(({ piece }) => (piece.call && fileActionOf(piece.call)) || [])) {
		fileOps[({ read: "read", write: "written", edit: "edited" } as const)[action.kind]].add(action.path);
	}
	const covered = gone
		.map(({ piece }) => piece)
		.filter(({ kind }) => kind !== "call" && kind !== "summary")
		.sort((a, b) => a.at - b.at);
	const after = context.shown.find(({ kind, at }) => kind !== "summary" && at > (covered.at(-1)?.at ?? -1));
	return {
		firstKeptEntryId: after?.entryId ?? "",
		messagesToSummarize: covered.map(({ message }) => message),
		turnPrefixMessages: [],
		isSplitTurn: false,
		tokensBefore: rewrite.tokensBefore,
		previousSummary: context.compaction?.summary,
		fileOps,
		settings: { ...DEFAULT_COMPACTION_SETTINGS, ...profile.piSettings.compaction },
	};
}
