/** Lets the policy choose whether to write a summary of our own, and prepares and prices the job if it does. */
import { findCut } from "../context/cut.ts";
import type { Quote } from "../ledger/ledger.ts";
import { afterReply, type Decision, type Source } from "../machine/index.ts";
import { type Choice, checkpointCost, checkpointPays, isNearCeiling, type Outlook, stakeOf } from "../policy/index.ts";
import type { Trigger } from "../storage/stored.ts";
import { grantFor, outlookOf, ownSource } from "./assess.ts";
import { forecasting, recentForecast } from "./forecasts.ts";
import { closedView } from "./history.ts";
import { tailAfterSummary } from "./kept.ts";
import type { Changes } from "./observation.ts";
import { checkpointWish } from "./profile.ts";
import { type ModelScene, type Scene, stateFacts } from "./scene.ts";
import type { SummaryPlan } from "./state.ts";
import { compose } from "./summary.ts";
import { draftSummary } from "./summary-plan.ts";

export interface Occasion {
	size: number;
	trigger: Trigger;
	/** False saves the work of preparing a job that the tables would refuse. */
	mayStart: boolean;
	/** The user's request would meet it on a server that takes one at a time. */
	crowded: boolean;
	/** The session cannot go on without it, so it is no bet against Pi. */
	needed?: boolean;
	budget?: Quote["budget"];
}

export interface Proposal<C> {
	choice: C;
	/** Set when the choice is a summary and there is something to summarize. */
	job?: { plan: SummaryPlan; source: Source; native: boolean; grant: Decision<"maySpend"> };
	seen?: Changes;
}

/** Whether the statechart is in a state to start a job of our own. */
export function isFree(scene: Scene): boolean {
	return afterReply({ ...stateFacts(scene), permitted: true, summary: "plain", ready: false }).outcome !== "rest";
}

export function propose<C extends Choice<string>>(
	scene: ModelScene,
	occasion: Occasion,
	choose: (outlook: Outlook) => C,
): Proposal<C> {
	const { size, trigger, mayStart } = occasion;
	const usual = ownSource(scene, size);
	// Without a forecast, ask whether a summary would pay at its best. If not, there is no need for one.
	const atBest = mayStart ? { kept: 2 * scene.profile.tailTokens, lostUses: 0 } : undefined;
	const first = choose(outlookOf(scene, { size, forecast: recentForecast(scene, "summary", size) ?? atBest }, usual));
	if (first.move !== "summarize" || !mayStart) return { choice: first };

	const view = closedView(scene);
	const firstKeptEntryId = findCut(view, tailAfterSummary(scene, size));
	if (!firstKeptEntryId) return { choice: first };
	const { forecast } = compose(scene, { view, firstKeptEntryId, narrative: "" });
	const seen = forecasting(scene, "summary", size, forecast);
	const outlookBy = (source: Source): Outlook => outlookOf(scene, { size, forecast }, source);
	const second = choose(outlookBy(usual));
	if (second.move !== "summarize") return { choice: second, seen };

	const draft = draftSummary(scene, { trigger, view, firstKeptEntryId });
	const source = draft.instruction ? usual : "plain";
	const choice = source === usual ? second : choose(outlookBy(source));
	if (choice.move !== "summarize") return { choice, seen };

	const { quote, ...terms } = priced(scene, outlookBy(source), occasion);
	return {
		choice,
		seen,
		job: { ...terms, source, plan: { ...draft, plain: true, alternatives: choice.alternatives, quote } },
	};
}

/** Pi alone buys no checkpoint, so one that the user has not asked for, with its summary, must fit the guard's allowance. */
export function wantsCheckpoint({ profile, ledger, now }: ModelScene, outlook: Outlook, isTyped: boolean): boolean {
	const wish = checkpointWish(profile);
	if (wish !== "auto") return wish === "always";
	return (
		isTyped ||
		ledger.canLose(checkpointCost(outlook) + outlook.summaryCall(outlook.situation.size), profile.tariff, now)
	);
}

/** The quote covers the whole job. A checkpoint that the ledger would not grant is left out, and the summary stays. */
function priced(
	scene: ModelScene,
	outlook: Outlook,
	{ budget, crowded, needed, trigger }: Occasion,
): { quote: Quote; native: boolean; grant: Decision<"maySpend"> } {
	const { tariff } = scene.profile;
	const offer = (native: boolean): ReturnType<typeof priced> => {
		const cost = outlook.summaryCall(outlook.situation.size) + (native ? checkpointCost(outlook) : 0);
		// One that is written for a break is applied only if the context has to be rewritten anyway.
		const stake = trigger === "idle" ? cost : stakeOf(outlook, cost, outlook.floor, outlook.situation.size);
		const quote: Quote = { kind: "summary", tariff, cost, stake: needed ? undefined : stake, budget };
		return { quote, native, grant: grantFor(scene, quote, crowded) };
	};
	const isPis = isNearCeiling(outlook.situation, outlook.situation.size);
	const mayPay = checkpointWish(scene.profile) === "always" || isPis || checkpointPays(outlook);
	const wanted = mayPay && wantsCheckpoint(scene, outlook, false);
	const whole = offer(wanted);
	return wanted && whole.grant.outcome !== "granted" ? offer(false) : whole;
}
