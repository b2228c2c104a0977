/** The data of the cards that the transcript shows for each compaction and each batch of folds. */
import { titleOf } from "../context/piece.ts";
import type { Rewrite } from "../context/rewrite.ts";
import type { Evidence, Reason, Step } from "../machine/index.ts";
import { type Offer, savingOf } from "../policy/index.ts";
import {
	type CardBasics,
	type FallbackCard,
	type FoldCard,
	type HeldSummary,
	type SummaryCard,
	VERSION,
} from "../storage/stored.ts";
import type { State, World } from "./state.ts";

function basics({ cache, preferences }: State, { profile, now }: World, step: Step, evidence: Evidence): CardBasics {
	const { contextTokens = 0, alternatives = [], path } = evidence;
	return {
		version: VERSION,
		ahead: true,
		model: profile.key,
		unit: profile.tariff.unit,
		tokensBefore: contextTokens,
		decisions: [...(path ? [path] : []), ...step.decisions],
		alternatives,
		cache: { warm: step.from.cache !== "cold", idleSeconds: cache.last && (now - cache.last.at) / 1000 },
		...(preferences.quiet && { quiet: true }),
	};
}

export function summaryCard(
	state: State,
	world: World,
	step: Step,
	evidence: Evidence,
	{
		held,
		rewrite,
		trigger,
		waitedSeconds = 0,
	}: { held: HeldSummary; rewrite: Rewrite; trigger: SummaryCard["trigger"]; waitedSeconds?: number },
): SummaryCard {
	const { shown } = world.context;
	const cutAt = shown.find(({ entryId }) => entryId === held.firstKeptEntryId)?.at ?? 0;
	const carried = shown.filter(
		({ kind, at, state, entryId }) =>
			kind === "result" && at < cutAt && (rewrite.states.get(entryId) ?? state) === "whole",
	);
	return {
		...basics(state, world, step, evidence),
		outcome: "summary",
		trigger,
		tokensBefore: rewrite.tokensBefore,
		tokensAfter: rewrite.tokensAfter,
		waitedSeconds,
		carried: carried.length,
		native: held.checkpoint !== undefined,
		making: held.making,
	};
}

export function fallbackCard(
	state: State,
	world: World,
	step: Step,
	reason: Reason,
	evidence: Evidence,
): Omit<FallbackCard, "landed"> {
	const { mismatch, error, cost } = evidence;
	const trigger = state.asks[0]?.evidence.trigger ?? "manual";
	return {
		...basics(state, world, step, evidence),
		outcome: "fallback",
		trigger,
		reason: reason as FallbackCard["reason"],
		mismatch,
		error,
		cost,
	};
}

export function foldCard(
	state: State,
	world: World,
	step: Step,
	evidence: Evidence,
	why: FoldCard["why"],
	offer: Offer,
): FoldCard {
	const folds = offer.folded.map((one) => ({
		handle: one.piece.id,
		toolCallId: one.piece.call?.id ?? "",
		label: titleOf(one.piece, world.context.masks),
		savedTokens: savingOf(one),
		superseded: (one.piece.use?.target?.wholeAt ?? -1) > one.piece.replies,
	}));
	return { ...basics(state, world, step, evidence), why, tokensAfter: Math.round(offer.after), folds };
}
