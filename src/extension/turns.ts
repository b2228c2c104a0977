/** One turn of a run, from the request through the reply to the boundary after its tools. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import type { Evidence } from "../machine/index.ts";
import { chooseSummary } from "../policy/index.ts";
import type { Payload } from "../providers/index.ts";
import { safeError } from "../storage/decision-log.ts";
import type { FoldCard } from "../storage/stored.ts";
import { currentSize, evidenceOf, heldSize, measure, outlookOf } from "./assess.ts";
import type { Sent } from "./cache-watch.ts";
import type { Engine } from "./engine.ts";
import { learn, learnCache, learnPause } from "./lessons.ts";
import { type Basis, basisOf, type Shaper, shaperFor, withdrawRefused } from "./payload.ts";
import { allows, costOf, type Profile, promptTokens, tokenUsage } from "./profile.ts";
import { isFree, propose } from "./proposal.ts";
import { recounted } from "./recount.ts";
import { tierFor } from "./retention.ts";
import { planView, type ViewPlan } from "./views.ts";

export interface Turn {
	profile: Profile;
	plan: ViewPlan;
	returning: boolean;
	/** Known once the statechart has chosen the view. */
	request?: { sent: Sent; startedAt: number; basis: Basis | undefined };
	shaper?: Shaper;
	foldCard?: FoldCard;
	/** When a refresh by Pi's warmer went out, until the provider answers it. */
	piRefreshAt?: number;
	/** Written at a price that Pi's usage leaves out. */
	longWrites?: number;
	replied: boolean;
	/** The provider refused something that we had added, so the turn deserves another try. */
	retry: boolean;
	/** What the boundary's effects want stored. */
	drafts: SessionBoundaryDraft[];
}

/** Returns the messages to send if they are not the ones given. */
export function onRequest(engine: Engine, messages: AgentMessage[]): AgentMessage[] | undefined {
	const { tally, cache, ctx } = engine;
	closeTurn(engine);
	engine.turn = undefined;
	const profile = engine.profile();
	if (!profile) return undefined;
	engine.catchUp(profile);

	const returning = !tally.running;
	if (returning && tally.quietSeconds !== undefined) learnPause(engine, profile, tally.quietSeconds);
	const before = measure(messages);
	const size = cache.estimate(profile, before.chars);
	const forecast = engine.summary?.forecast;
	const outlook = outlookOf(engine, profile, { size, fixedChars: before.fixedChars, forecast });
	const planned = engine.isOn
		? engine.attempt(() => planView(engine, profile, outlook, { ...before, messages }))
		: undefined;
	const plan = planned ?? { move: "keep", messages, alternatives: [] };
	const wasCold = engine.position.cache === "cold";
	const turn: Turn = { profile, plan, returning, replied: false, retry: false, drafts: [] };
	engine.turn = turn;
	tally.countRequest();

	// Without the recall tool or files, the plan holds only outputs that the read tool gives back unchanged.
	const wayBack =
		plan.move === "fold" && (engine.access().via !== "none" || engine.pi.getActiveTools().includes("read"));
	const evidence = { ...evidenceOf(engine, profile, size), alternatives: plan.alternatives };
	const effects = engine.send({ type: "request", returning, move: plan.move, wayBack }, evidence);
	const staged = effects.includes("stage");
	const shrunk = staged || effects.includes("stageFolds");

	const chosen = shrunk ? plan.messages : messages;
	const { chars, fixedChars } = shrunk ? measure(chosen) : before;
	const tokens = cache.estimate(profile, chars);
	const asSent = (): typeof outlook => (shrunk ? outlookOf(engine, profile, { size: tokens, fixedChars }) : outlook);
	const outgoing = engine.isOn ? recounted(chosen, tokens, profile.ceiling) : chosen;
	const leafId = ctx.sessionManager.getLeafId();
	const sent: Sent = {
		model: profile.key,
		at: Date.now(),
		tier: tierFor(engine, profile, asSent, wasCold || shrunk).move,
		chars,
		fixedChars,
		tokens,
		replyTokens: 0,
		used: true,
		edited: false,
		setup: `${ctx.thinkingLevel} ${fixedChars} ${ctx.getSystemPrompt()}`,
		transcript: { messages: outgoing, leafId },
	};
	if (!shrunk && !wasCold) sent.reportedTier = cache.prefixFor(profile)?.reportedTier;
	cache.begin(sent, shrunk);
	engine.history.requestLeaf = leafId;
	turn.request = { sent, startedAt: sent.at, basis: staged ? engine.summary : basisOf(engine.history.compaction) };
	return outgoing === messages ? undefined : outgoing;
}

/** Shapes the turn's payload and keeps it. Any later payload before the next turn is a refresh by Pi's warmer. */
export async function onPayload(engine: Engine, payload: Payload): Promise<Payload | undefined> {
	const { turn } = engine;
	if (!turn?.request) return undefined;
	const { sent, basis } = turn.request;
	const isFirst = turn.shaper === undefined;
	if (!isFirst) turn.piRefreshAt = Date.now();
	if (!isFirst && !engine.isOn) return undefined;
	turn.shaper ??= await shaperFor(engine, turn.profile, sent.tier, basis);
	const shaped = turn.shaper.shape(payload);
	if (isFirst) {
		sent.payload = shaped;
		// Pi asks for the long tier by itself when a provider's own environment says so.
		if (turn.profile.provider.requestedTier(shaped) === "long") sent.tier = "long";
	}
	return shaped === payload ? undefined : shaped;
}

export function onReply(engine: Engine, reply: AssistantMessage): void {
	const { turn } = engine;
	if (!turn?.request || !engine.position.turnOpen) return;
	const { usage, stopReason, errorMessage } = reply;
	turn.replied = stopReason === "stop" || stopReason === "toolUse";
	engine.tally.quietSince = Date.now();
	const reached = turn.replied || promptTokens(usage) > 0;
	if (reached) record(engine, turn.profile, turn.request, reply);
	engine.cache.end(reached);
	if (stopReason === "error" && errorMessage)
		turn.retry = withdrawRefused(engine, turn.profile, turn.shaper, errorMessage);

	const profile = engine.profile() ?? turn.profile;
	engine.catchUp(profile);
	const size = currentSize(engine);
	const evidence: Evidence = {
		...evidenceOf(engine, profile, size),
		usage: tokenUsage(usage),
		cost: costOf(turn.profile.provider, usage, turn.request.sent.tier, turn.longWrites),
		error: errorMessage && safeError(errorMessage),
	};
	const permitted = profile.autoCompaction && allows(profile, "backgroundSummary");
	const terms = {
		profile,
		size,
		trigger: "background",
		mayStart: turn.replied && permitted && isFree(engine),
	} as const;
	const held = heldSize(engine, profile, size);
	const proposal = engine.attempt(() => propose(engine, terms, (outlook) => chooseSummary(outlook, held)));
	const { source, native = false, choice } = proposal ?? {};
	engine.send(
		{ type: "reply", summary: source ?? "none", ready: source === "cached", permitted, native },
		{ ...evidence, alternatives: choice?.alternatives },
	);
}

function record(
	engine: Engine,
	profile: Profile,
	request: NonNullable<Turn["request"]>,
	{ usage }: AssistantMessage,
): void {
	const { sent, startedAt } = request;
	const { before } = engine.cache;
	const tokens = promptTokens(usage);
	const extended = before?.model === sent.model && !before.edited ? before : undefined;
	const comparable = extended?.setup === sent.setup && extended?.tier === sent.tier ? extended : undefined;
	if (comparable) learnCache(engine, profile, { kind: "turn", prefix: comparable, startedAt, usage });
	if (tokens > 0) {
		const inRun = extended && engine.tally.requestsInRun > 1;
		learn(engine, profile, {
			tokensPerChar: tokens / sent.chars,
			growth: extended ? tokens - extended.tokens : 0,
			requestSeconds: inRun ? (startedAt - extended.at) / 1000 : 0,
		});
		sent.tokens = tokens;
	}
	sent.replyTokens = usage.output;
	// An automatic cache reports no writes, so one that has worked is believed until hits keep failing.
	sent.used = usage.cacheRead + usage.cacheWrite > 0 || (before?.model === sent.model && before.used);
	sent.reportedTier = profile.provider.reportedTier(usage) ?? sent.reportedTier;
	if (sent.tier === "long" && sent.reportedTier === "short") {
		engine.tellOnce("downgrade", `${sent.model} was asked for the long cache and gave the short one.`, "warning");
	}
}

/**
 * Ends the open turn, if there is one, and returns what is to be stored. Only Pi's `turn_end` hook can store it, and
 * that hook is registered whenever there is something to store.
 */
export function closeTurn(engine: Engine, canStore = false): SessionBoundaryDraft[] {
	const { turn } = engine;
	if (!engine.position.turnOpen) return [];
	engine.catchUp();
	const wasStaged = engine.position.work === "committing.staged" || engine.position.folding;
	engine.send({ type: "boundary", replied: canStore && turn?.replied === true });
	const drafts = turn?.drafts.splice(0) ?? [];
	// The request went out on a view that the session did not take over.
	if (wasStaged && (!canStore || drafts.length === 0)) engine.cache.markEdited();
	return drafts;
}
