/** What would happen next, and at what price. It asks the same tables and policy as `reduce`, and changes nothing. */

import { tokensOf } from "../context/weigh.ts";
import { type Decision, whenAsked } from "../machine/index.ts";
import {
	type Bid,
	checkpointCost,
	choose,
	type Economy,
	largestRequest,
	NO_USAGE,
	type Offer,
	promptCost,
	type Shrinking,
} from "../policy/index.ts";
import {
	appraise,
	coverOf,
	economyOf,
	grantFor,
	heldCover,
	mayChoose,
	maySummarize,
	newSummary,
	ownSource,
	pathOf,
	pisCompaction,
	waysAtHand,
} from "./appraisal.ts";
import { cachedRequest, isAlive, keepsChanging } from "./cache.ts";
import { tierWhenCold } from "./changes.ts";
import { isPlainBetter, mostFor, within } from "./compaction.ts";
import { usualPlans } from "./consequences.ts";
import { catchUp } from "./history.ts";
import { allows, checkpointWish } from "./profile.ts";
import { Reduction, stateFacts } from "./reduction.ts";
import { isOn, type State, type World } from "./state.ts";

/** A full context still has this share of its room for a recall, and sizes are estimates. */
const RECALL_SHARE = { ofRoom: 0.3, ofEstimate: 0.7 };
const LEAST_RECALL_CHARS = 1000;

/** A session at one moment. */
export interface Sight {
	state: State;
	world: World;
}

/** Its cost is that of the prompt alone, in the model's unit. */
export interface Request {
	tokens: number;
	cost: number;
}

/** The next request without a rewrite and with it, and how much more each later one costs. */
export interface Quote {
	before: Request;
	after: Request;
	later: number;
}

export interface Outlook extends Shrinking {
	economy: Economy;
	hasWays: boolean;
	/** The ledger's answer to the bid. */
	grant: Decision<"maySpend">;
}

export interface NextCompaction {
	path: Decision<"cachedPath">;
	answer: Decision<"whenAsked">;
	cost: number;
	piCost: number;
}

/** The state hears of a rewrite or an expiry only with its next input. This is what it will know then. */
export function sightOf(state: State, world: World): Sight {
	const r = new Reduction(state, world, usualPlans);
	catchUp(r);
	return { state: r.state, world };
}

/** The next request, if the user sent a message now. */
export function nextRequest({ state: now, world }: Sight): Request & { bid?: Bid } {
	const state = atReturn(now);
	const appraisal = appraise(state, world, state.held?.kept);
	const { pieces, economy } = appraisal;
	const ways = isOn(state) ? waysAtHand(state, world, appraisal) : [];
	const chosen = choose(pieces, economy, ways, mayChoose(state, world, economy.size) && !state.job);
	const isGranted = chosen.isNeeded || grantFor(state, world, chosen.bid?.stake ?? 0).outcome === "granted";
	const bid = isGranted ? chosen.bid : undefined;
	const { after, cached } = bid?.offer ?? { after: economy.size, cached: economy.cached };
	return { bid, tokens: after, cost: priceOf(state, world, economy, after, cached) };
}

export function quoteOf({ state, world }: Sight, { after, cached }: Pick<Offer, "after" | "cached">): Quote {
	const economy = economyOf(atReturn(state), world);
	const { size, rates } = economy;
	return {
		before: { tokens: size, cost: priceOf(state, world, economy, size, economy.cached) },
		after: { tokens: after, cost: priceOf(state, world, economy, after, cached) },
		later: promptCost(rates, after, after) - promptCost(rates, size, size),
	};
}

/** What the policy makes of the context as it is, with a new summary among the ways. */
export function outlookOf({ state, world }: Sight): Outlook {
	const appraisal = appraise(state, world);
	const { pieces, economy } = appraisal;
	const mayStart =
		maySummarize(state, world, economy.fixed) && allows(world.profile, "backgroundSummary") && !stateFacts(state).tired;
	const summary = mayStart && !state.job && newSummary(appraisal, world, ownSource(state, world));
	const ways = [...waysAtHand(state, world, appraisal), ...(summary ? [summary] : [])];
	const shrinking = choose(pieces, economy, ways, mayChoose(state, world, economy.size));
	const stake = shrinking.isNeeded ? 0 : (shrinking.bid?.stake ?? 0);
	return { ...shrinking, economy, hasWays: ways.length > 0, grant: grantFor(state, world, stake) };
}

/** What a summary would take out: with the next request if that starts from one, or else at `/compact`. */
export function nextSummary(sight: Sight): Offer | undefined {
	const { state, world } = sight;
	const { held, job } = state;
	const { bid } = nextRequest(sight);
	if (bid?.move === "apply") return bid.offer;
	const appraisal = appraise(state, world, held?.kept);
	const pis = pisCompaction(world);
	const cover = held
		? heldCover(held, appraisal, world)
		: job
			? coverOf(job.cut, appraisal.economy.pace.summaryTokens, appraisal, world)
			: pis && newSummary(appraisal, world, "cached")?.cover;
	return cover && within(appraisal, cover, pis && mostFor("manual", pis, appraisal, world));
}

/** The answer to `/compact`. */
export function nextCompaction({ state, world }: Sight): NextCompaction | undefined {
	const { profile } = world;
	const pis = pisCompaction(world);
	if (!pis) return undefined;

	const appraisal = appraise(state, world);
	const { economy } = appraisal;
	const path = pathOf(state, world);
	const input = tokensOf(pis.inputSize, profile.meter);
	const native = checkpointWish(profile) !== "never";
	const answer = whenAsked({
		...stateFacts(state),
		// `/compact` ends a running turn first.
		running: false,
		turnOpen: false,
		path: path.outcome,
		inHand: state.held || state.job ? "summary" : "nothing",
		instructions: false,
		native,
		plain: isPlainBetter(world, input, economy.limit),
	});
	const work = newSummary(appraisal, world, path.outcome === "ready" ? "cached" : "plain")?.work ?? 0;
	const piCost = profile.tariff.cost({ ...NO_USAGE, input, output: economy.pace.summaryTokens }, "short");
	return { path, answer, cost: work + (native ? checkpointCost(economy) : 0), piCost };
}

function atReturn(state: State): State {
	return { ...state, run: { ...state.run, requests: 0 } };
}

/** A cache that is written anew may go to the other tier. */
function priceOf(state: State, world: World, economy: Economy, tokens: number, cached: number): number {
	const { last } = state.cache;
	const live = cached > economy.fixed ? cachedRequest(state.cache, world.profile) : undefined;
	const tier = live?.tier ?? tierWhenCold(state, world, { ...economy, size: tokens });
	// The system prompt and the tools outlast a rewrite, for as long as the whole request would have.
	const hasHead =
		last &&
		economy.survives !== "nothing" &&
		!keepsChanging(state) &&
		isAlive({ last: { ...last, edited: undefined } }, world);
	const read = tier === (last?.tier ?? tier) ? Math.max(cached, hasHead ? economy.fixed : 0) : 0;
	return promptCost(world.profile.tariff.rates(tier), tokens, read);
}

/** The characters that one recall may return, so that the next request can hold them. Old results can make way. */
export function roomForRecall(state: State, world: World): number {
	const { context, profile } = world;
	const { size, fixed } = economyOf(state, world);
	const largest = largestRequest(profile.window);
	const calls = context.shown.filter(({ kind, replies }) => kind === "call" && replies === context.replies);
	const tokens = Math.max(largest - size, (largest - fixed) * RECALL_SHARE.ofRoom) * RECALL_SHARE.ofEstimate;
	return Math.max(Math.floor(tokens / profile.meter.tokensPerByte / (calls.length || 1)), LEAST_RECALL_CHARS);
}
