/** Compactions that Pi or the user asks for. */
import type { CompactionEntry, SessionBeforeCompactEvent } from "@earendil-works/pi-coding-agent";
import { findCut } from "../context/cut.ts";
import type { PiPreparation } from "../context/pi-estimate.ts";
import { replacedChars } from "../context/view.ts";
import { cachedPath, type Decision, type Facts, type ThermosEvent } from "../machine/index.ts";
import { answersCompaction, checkpointCost, type Outlook, promptTokens } from "../policy/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { COMPACTION_CARD, type Trigger } from "../storage/stored.ts";
import { evidenceOf, outlookOf, pathOf } from "./assess.ts";
import { estimate, expectedCached, markEdited } from "./cache.ts";
import { caughtUp, closedView } from "./history.ts";
import { tailAfterSummary } from "./kept.ts";
import { isSmallWindow } from "./limits.ts";
import { measureView } from "./measure.ts";
import type { Chore, Observation } from "./observation.ts";
import { toTokens } from "./profile.ts";
import { wantsCheckpoint } from "./proposal.ts";
import { hasModel, isWithPi, type ModelScene, type Scene } from "./scene.ts";
import type { Summary, SummaryPlan } from "./state.ts";
import { composed } from "./summary.ts";
import { draftSummary } from "./summary-plan.ts";
import { putOff } from "./threshold.ts";

export interface Question {
	trigger: Extract<Trigger, "manual" | "threshold" | "overflow">;
	focus?: string;
	/** Pi's own cut, and what it would summarize. */
	firstKeptEntryId: string;
	preparation?: PiPreparation;
}

export interface Assessment {
	event: Extract<ThermosEvent, { type: "compact" }>;
	path: Decision<"cachedPath">;
	outlook: Outlook;
	plan: SummaryPlan;
	/** The held summary, with its additions as they would be now. */
	summary: Summary | undefined;
}

/** This never throws: without an event, Pi's compaction would run with no reason recorded. */
export function observeCompaction(scene: Scene, id: number, asked: SessionBeforeCompactEvent): Observation {
	const { preparation, reason: trigger } = asked;
	const waiting = (observation: Observation): Observation => {
		const request = { id, at: scene.now, evidence: observation.evidence ?? {}, tokensBefore: preparation.tokensBefore };
		return { ...observation, seen: { ...observation.seen, requests: [...scene.state.requests, request] } };
	};
	try {
		if (!hasModel(scene)) throw new Error("No model is selected");
		const focus = asked.customInstructions?.trim() || undefined;
		const question = { trigger, focus, firstKeptEntryId: preparation.firstKeptEntryId, preparation };
		const { event, path, outlook, plan, summary } = assess(scene, question);
		const evidence = { ...evidenceOf(scene, outlook.situation.size), trigger, path };
		const later = trigger === "threshold" ? putOff(scene, outlook, event.enough) : undefined;
		return waiting(later ?? { event, evidence, seen: { summary, focus }, plan: { summarize: plan } });
	} catch (error) {
		const path = cachedPath({ observed: false } as Required<Facts>);
		const closed = { instructions: false, enough: false, plain: false, native: false };
		const evidence = { trigger, path, error: safeError(error) };
		return waiting({ event: { type: "compact", path: path.outcome, ...closed }, evidence });
	}
}

/** How a compaction would be answered now. `/thermos` asks this too. */
export function assess(scene: ModelScene, { trigger, focus, preparation, ...pis }: Question): Assessment {
	const { profile, state, position } = scene;
	const { settings, window, tariff } = profile;
	const view = closedView(scene);
	const measured = measureView(view);
	const size = estimate(scene, measured.chars);
	const firstKeptEntryId =
		(profile.tailIsUsers ? undefined : findCut(view, tailAfterSummary(scene, size))) ?? pis.firstKeptEntryId;
	const draft = draftSummary(scene, { trigger, view, firstKeptEntryId, focus }, preparation);

	const path = pathOf(scene, promptTokens(draft.expected), {
		heeded: !state.preferences.overruled,
		overflowed: trigger === "overflow",
		quotable: draft.instruction !== undefined,
	});
	// Pi sends its summary request in one piece, which cannot work after a switch to a much smaller window.
	const isTooLong = toTokens(profile, draft.piChars) > window;
	const outlook = outlookOf(scene, { size, measured }, path.outcome === "ready" ? "cached" : "plain");
	const native = wantsCheckpoint(scene, outlook, trigger === "manual");
	// In a small window it keeps so much that it is due again at once.
	const isFutile = isSmallWindow(scene, size);
	const plain = settings.summaryModel !== undefined || Boolean(settings.summaryInstructions) || isTooLong || isFutile;
	const cost = outlook.summaryCall(size) + (native ? checkpointCost(outlook) : 0);

	const summary = state.summary && position.work === "holding" ? composed(scene, state.summary) : state.summary;
	const saved = savedByWorkInHand(scene, summary, outlook);
	// After an overflow the provider's limit may be lower than the catalog's window, so only a deep cut will do.
	const serves = answersCompaction(outlook, expectedCached(scene), size - saved);
	const enough = serves && (trigger !== "overflow" || saved > size / 2);
	return {
		event: { type: "compact", path: path.outcome, instructions: focus !== undefined, enough, plain, native },
		path,
		outlook,
		summary,
		plan: { ...draft, plain: plain || native, alternatives: [], quote: { kind: "summary", tariff, cost } },
	};
}

/** The tokens that the held summary, or the one being written, would take out. One that has stalled takes out none. */
function savedByWorkInHand(scene: ModelScene, summary: Summary | undefined, { floor, situation }: Outlook): number {
	const { profile, position, host, state } = scene;
	if (summary && position.work === "holding") return toTokens(profile, summary.savedChars);
	if (!state.job || host.sideRequests().some(({ stalled }) => stalled)) return 0;
	const { view, firstKeptEntryId } = state.job.plan;
	return toTokens(profile, replacedChars(view, firstKeptEntryId)) - (floor - situation.fixed - profile.tailTokens);
}

/** Pi writes no compaction once its signal has fired, so there is no need to wait for its word. */
export function observeAbort(scene: Scene, id: number, leafId: string | null): Observation | undefined {
	if (scene.state.requests.some((request) => request.id === id)) return { event: { type: "escape" } };
	const landed = scene.host.after(leafId)?.some(({ type }) => type === "compaction");
	return isWithPi(scene) && !landed ? observeCompacted(scene, undefined) : undefined;
}

/** With several handlers the last answer wins, and only the stored entry shows whose that was. */
export function observeOverruling({ state, position }: Scene, entry: CompactionEntry): Observation | undefined {
	if (position.work !== "committing.answered" || entry.summary === state.summary?.text?.summary) return undefined;
	const card = state.summary?.card;
	const trigger = card?.trigger === "return" ? undefined : card?.trigger;
	const setAside = { outcome: "fallback", reason: "overruled", trigger: trigger ?? "manual" } as const;
	return {
		event: { type: "overruled", by: entry.fromHook ? "extension" : "pi" },
		seen: { summary: undefined, fallback: card && { ...card, ...setAside, cost: card.making.cost } },
	};
}

/** Pi finished a compaction. `entry` is undefined if it failed or was cancelled. */
export function observeCompacted(scene: Scene, entry: CompactionEntry | undefined): Observation {
	const { state, position, profile } = scene;
	const landed = entry !== undefined;
	const answer = position.work === "committing.answered" ? state.summary : undefined;
	const card = state.fallback ? { ...state.fallback, landed } : landed && answer?.card;
	const chores: Chore[] = [];
	if (card) chores.push({ type: "store", kind: COMPACTION_CARD, data: card });
	if (answer?.grant) chores.push({ type: "book", grant: answer.grant, carried: landed });
	return {
		event: { type: "compacted", landed },
		evidence: entry?.usage && !answer ? { cost: profile?.tariff.cost(entry.usage, "short") } : undefined,
		seen: {
			...(answer && { summary: undefined }),
			...((answer || !landed) && { focus: undefined }),
			...(landed && { history: caughtUp(scene), cache: markEdited(state.cache), foldFailed: undefined }),
			fallback: undefined,
		},
		chores,
	};
}
