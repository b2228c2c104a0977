/** The two ends of a turn: its request, and the boundary after its tools. reply.ts has what lies between. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentSystemPrompt } from "@earendil-works/pi-ai";
import type { CompactionEntry } from "@earendil-works/pi-coding-agent";
import { recounted } from "../context/recount.ts";
import { withSupplement } from "../context/supplement.ts";
import { withPause } from "../policy/index.ts";
import type { Payload } from "../providers/index.ts";
import { detailsOf } from "../storage/stored.ts";
import { evidenceOf } from "./assess.ts";
import { amended, cachedRequest, estimate, markEdited } from "./cache.ts";
import { hasPinned } from "./keeping.ts";
import { ceilingOf, fixedTokens } from "./limits.ts";
import { measure, measureAfter } from "./measure.ts";
import { type Changes, type Chore, learn, type Observation } from "./observation.ts";
import { observeTier } from "./retention.ts";
import { hasModel, isOn, type ModelScene, type Scene } from "./scene.ts";
import { sendable } from "./sendable.ts";
import type { ActiveSummary, LastRequest } from "./state.ts";
import { planView, type Request, type ViewPlan } from "./views.ts";

export function observeRequest(scene: Scene, given: AgentMessage[]): Observation | undefined {
	if (!hasModel(scene)) return undefined;
	const { state, host, profile, now, position } = scene;
	const messages = sendable(scene, withSupplement(given, state.history.supplement));
	const size = measureAfter(cachedRequest(scene), messages);
	const request = { messages, size, tokens: estimate(scene, size.chars) };
	const { plan, chores } = tryPlanning(scene, request);

	const returning = !state.activity.running;
	const { requests, runs, runsHere, requestsInRun } = state.activity;
	const activity = {
		requests: requests + 1,
		runs: runs + Number(returning),
		runsHere: runsHere + Number(returning),
		requestsInRun: returning ? 1 : requestsInRun + 1,
		running: true,
		quietSince: now,
	};
	const history = { ...state.history, requestLeaf: host.leafId() };
	const unrecordedChars = Math.max(host.systemPrompt().length - getCurrentSystemPrompt(given).length, 0);
	const shrunk = plan.move === "keep" ? undefined : goingOut(scene, shrunkRequest(scene, plan), plan);
	// Without the recall tool or files, the plan holds only outputs that the read tool gives back unchanged.
	const wayBack = plan.move === "fold" && (host.access().via !== "none" || host.hasTool("read"));
	const pinned = plan.folding !== undefined && hasPinned(scene, plan.folding.folds);
	return {
		event: { type: "request", returning, move: plan.move, wayBack, serial: profile.serial, pinned },
		evidence: { ...evidenceOf(scene, request.tokens), alternatives: plan.alternatives },
		seen: { ...plan.seen, ...goingOut(scene, request), activity, history, unrecordedChars, foldWanted: undefined },
		plan: { stage: shrunk && { ...shrunk, summary: plan.summary }, stageFolds: shrunk },
		chores: [...chores, ...(returning ? pauseLesson(scene) : [])],
		next: [(later) => observeTier(later, position.cache === "cold")],
	};
}

/** An error in planning must not cost the turn: it then goes out as Pi built it. */
function tryPlanning(scene: ModelScene, request: Request): { plan: ViewPlan; chores: Chore[] } {
	const keep: ViewPlan = { move: "keep", messages: request.messages, alternatives: [] };
	try {
		return { plan: isOn(scene) ? planView(scene, request) : keep, chores: [] };
	} catch (error) {
		return { plan: keep, chores: [{ type: "error", error }] };
	}
}

function shrunkRequest(scene: ModelScene, plan: ViewPlan): Request {
	const messages = sendable(scene, plan.messages, Infinity);
	const size = measure(messages);
	return { messages, size, tokens: estimate(scene, size.chars) };
}

/** The turn and the cache's record when a request goes out like this. `plan` is the move that shrank it, if any. */
function goingOut(scene: ModelScene, { messages, size, tokens }: Request, plan?: ViewPlan): Changes {
	const { state, host, profile, now, position } = scene;
	const { cache, activity } = state;
	const extended = !plan && position.cache !== "cold" ? cachedRequest(scene) : undefined;
	const ceiling = ceilingOf(profile, fixedTokens(scene, size), tokens);
	const last: LastRequest = {
		number: activity.requests + 1,
		model: profile.key,
		at: now,
		tier: profile.pi.tier ?? "short",
		reportedTier: extended?.reportedTier,
		size,
		tokens,
		replyTokens: 0,
		beforeReasoning: activity.running ? extended?.beforeReasoning : undefined,
		used: true,
		edited: false,
		setup: `${host.thinkingLevel()} ${size.fixedChars} ${host.systemPrompt()}`,
		transcript: {
			messages: isOn(scene) ? recounted(messages, tokens, ceiling) : messages,
			leafId: host.leafId(),
		},
	};
	// A fingerprint also fails on a changed setting, which says nothing about a request that we hold whole.
	const unprovable = cache.last?.payload ? cache.unprovable : undefined;
	const activeSummary = plan?.summary ?? activeSummaryIn(state.history.compaction);
	return {
		turn: { profile, returning: !activity.running, startedAt: now, activeSummary, folding: plan?.folding },
		cache: { ...cache, unprovable, before: (plan ? markEdited(cache) : cache).last, last },
	};
}

export function activeSummaryIn(entry: CompactionEntry | undefined): ActiveSummary | undefined {
	const details = entry && detailsOf(entry);
	return details && { ...details, narrative: entry.summary.slice(0, details.additionsAt) };
}

/** A process without a UI is started anew for each prompt, so its pauses are those since the session's last reply. */
function pauseLesson({ state: { activity, history }, host, profile, now }: ModelScene): Chore[] {
	const since = activity.quietSince ?? (host.hasUI ? 0 : history.lastReplyAt);
	return since ? [learn(profile, (old) => ({ ...old, pauses: withPause(old.pauses, (now - since) / 1000) }))] : [];
}

/** The turn's payload as it leaves our hook. */
export function observePayload({ state: { turn, cache } }: Scene, payload: Payload): Observation | undefined {
	if (!turn || !cache.last) return undefined;
	// Pi asks for the long tier by itself when a provider's own environment says so.
	const tier = turn.profile.provider.requestedTier(payload) === "long" ? "long" : cache.last.tier;
	return { seen: { cache: amended(cache, cache.last.number, { payload, tier }) } };
}

/** Ends the open turn. Only Pi's `turn_end` hook can store what the turn went out on, and then `canStore` is set. */
export function observeBoundary({ state, position }: Scene, canStore = false): Observation | undefined {
	if (!position.turnOpen) return undefined;
	const replied = canStore && (state.turn?.ended === "done" || state.turn?.ended === "tools");
	// The request went out on a view that the session does not take over.
	const isLost = position.work === "committing.staged" ? !replied : position.folding && !canStore;
	return { event: { type: "boundary", replied }, seen: isLost ? { cache: markEdited(state.cache) } : undefined };
}

/** Nothing of the last turn may pass for the next one's, even if observing that one fails. */
export function observeTurnLeft(): Observation {
	return { seen: { turn: undefined } };
}
