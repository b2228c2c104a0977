/** What we add to a request's payload. It is done after every other extension's hook, and each change can be taken back. */
import { checkpointUse, type Decision, mayChange } from "../machine/index.ts";
import { type Economy, longCachePays, type Tier } from "../policy/index.ts";
import { type Change, type Payload, type Provider, repairPairs } from "../providers/index.ts";
import { detailsOf } from "../storage/stored.ts";
import { economyOf, grantFor } from "./appraisal.ts";
import type { InputOf } from "./input.ts";
import { allows, mayRefresh } from "./profile.ts";
import { type Reduction, stateFacts } from "./reduction.ts";
import { SHAPES } from "./shapes.ts";
import { type Amendments, isOn, type LastRequest, type State, type World } from "./state.ts";
import { isLeftOut, isSuspect } from "./suspicion.ts";
import { tailOf } from "./trailing-note.ts";

/** A change to the cache that is wanted for this request. */
interface Wanted {
	change: Change;
	amendment: Amendments;
	permitted: boolean;
	stake?: number;
}

export function onPayload(r: Reduction, { payload, isPisRefresh }: InputOf<"payload">): void {
	const { turn, cache } = r.state;
	if (!turn || !cache.last) return;
	const { profile } = turn;
	const { provider } = profile;
	if (isPisRefresh) {
		if (isOn(r.state) && cache.last.amendments) r.answer.payload = amended(payload, provider, cache.last.amendments);
		return;
	}
	// Pi builds the payload a second time if the provider refuses its strict tools.
	const changes = new Set(turn.changes.filter((change) => SHAPES.includes(change)));
	const amendments = repairsFor(r.state, r.world);
	const replayed = amended(payload, provider, { replay: amendments.replay });
	let edited = amended(replayed, provider, { pairs: amendments.pairs });
	if (replayed !== payload) changes.add("checkpoint");
	if (edited !== replayed) changes.add("pairs");

	const end = tailOf(r, edited);
	const decisions: Record<string, Decision<"mayChange">> = {};
	for (const wanted of wantedChanges(r.state, r.world, end.tail)) {
		const { change, amendment } = wanted;
		const changed = amended(edited, provider, amendment);
		if (changed === edited) continue;
		const lawful = change === "routingId" || provider.isLawful(changed);
		// Suspects come back one at a time, so that the next refusal tells them apart.
		const waits = isSuspect(change, profile) && [...changes].some((it) => it !== change && isSuspect(it, profile));
		const decision = decide(r.state, r.world, wanted, { lawful, waits });
		decisions[change] = decision;
		if (decision.outcome === "leave") continue;
		edited = changed;
		Object.assign(amendments, amendment);
		changes.add(change);
	}

	// Pi asks for the long tier by itself when a provider's own environment says so.
	const tier = profile.pi.tier ?? (amendments.longCache ? "long" : provider.requestedTier(edited));
	r.patch("cache", { last: { ...cache.last, ...end, payload: edited, amendments, changes: [...changes], tier } });
	r.patch("turn", { changes: [...changes], decisions });
	r.answer.payload = edited;
}

/** The one place where a payload is changed, the session's or one of ours. The same object if nothing applies. */
export function amended(payload: Payload, provider: Provider, amendments: Amendments): Payload {
	const { replay, pairs, longCache, routing, noteBlocks, headMarker } = amendments;
	let result = (replay && provider.checkpoints?.replay(payload, replay.checkpoint, replay.summary)) || payload;
	if (pairs) result = repairPairs(result);
	if (longCache) result = provider.withLongCache(result, longCache.cwd);
	if (routing) result = provider.withRoutingId(result, routing);
	// The marker before a note goes first: it saves the most, and markers are few.
	if (noteBlocks) result = provider.withMarkerBefore(result, noteBlocks);
	return headMarker ? provider.withHeadMarker(result) : result;
}

/** The changes that the last request had or, in a resumed session, would have had. */
export function lastAmendments(state: State, world: World, last: LastRequest | undefined): Amendments {
	// The key may have changed since, and a checkpoint goes only to the account that made it.
	const replay = last?.amendments?.replay && replayFor(state, world);
	if (last?.amendments) return { ...last.amendments, replay, noteBlocks: undefined };
	const allowed = wantedChanges(state, world).filter(
		(one) => one.change !== "longCache" && decide(state, world, one).outcome === "change",
	);
	const long = last?.tier === "long" && !world.profile.pi.tier && { longCache: { cwd: world.cwd } };
	return Object.assign(repairsFor(state, world), long, ...allowed.map(({ amendment }) => amendment));
}

/** What the conversation itself needs. Broken pairs are mended while we are paused too, since they would end the session. */
function repairsFor(state: State, world: World): Amendments {
	const pairs = state.position.work !== "off.user" && !isLeftOut("pairs", world.profile, state.run.withdrawn);
	return { replay: replayFor(state, world), pairs };
}

/** The tier that a request would ask for if it went out on a cold cache. */
export function tierWhenCold(state: State, world: World, economy: Economy): Tier {
	const wanted = longCache(state, world, () => economy, undefined);
	return world.profile.pi.tier ?? (wanted && decide(state, world, wanted).outcome === "change" ? "long" : "short");
}

function decide(
	state: State,
	world: World,
	{ change, permitted, stake = 0 }: Wanted,
	{ lawful = true, waits = false } = {},
): Decision<"mayChange"> {
	const refusedBefore = waits || isLeftOut(change, world.profile, state.run.withdrawn);
	const affordable = stake === 0 || grantFor(state, world, stake).outcome === "granted";
	return mayChange({ work: stateFacts(state).work, refusedBefore, lawful, permitted, affordable });
}

/** In the order of `amended`. */
function wantedChanges(state: State, world: World, noteBlocks?: number): Wanted[] {
	const { profile, sessionId, auth } = world;
	const { before } = state.cache;
	// Moving a live cache to another tier would write all of it again, and so would a new key for a live prefix.
	const isLive = !state.turn?.wasCold || (profile.tariff.longCovers === "prefix" && before?.tier === "long");
	const long = longCache(
		state,
		world,
		() => economyOf(state, world),
		isLive && before?.model === profile.key ? before : undefined,
	);
	const mayMark = allows(profile, "cacheRepair");
	return [
		...(long ? [long] : []),
		{ change: "routingId", amendment: { routing: { sessionId, oauth: auth.oauth } }, permitted: true },
		{ change: "marker", amendment: { noteBlocks }, permitted: mayMark },
		{ change: "marker", amendment: { headMarker: true }, permitted: mayMark },
	];
}

/** We patch payloads and never set the environment, so child processes stay short. `PI_CACHE_RETENTION` leaves nothing to choose. */
function longCache(
	state: State,
	{ profile, hasUI, cwd }: World,
	economyNow: () => Economy,
	live: LastRequest | undefined,
): Wanted | undefined {
	const { tariff, settings, learned } = profile;
	if (!hasUI || profile.pi.tier || tariff.longCovers === "none" || settings.cacheRetention === "short")
		return undefined;
	const isAsked = settings.cacheRetention === "long";
	// On a plan the long cache is a bet on the user's breaks like any other, and needs their word.
	const permitted = isAsked || (allows(profile, "longCache") && !profile.awaitsConsent);
	const wanted = { change: "longCache", amendment: { longCache: { cwd } }, permitted } as const;
	if (live) return live.tier === "long" ? wanted : undefined;
	if (isAsked) return wanted;

	const economy = { ...economyNow(), rates: tariff.rates("short") };
	const { payload } = state.cache.before ?? state.cache.last ?? {};
	const canRefresh =
		mayRefresh(profile, false) &&
		!profile.believes.refusesRefresh &&
		(!payload || profile.provider.refresh(payload) !== undefined);
	const written = tariff.longCovers === "prefix" ? economy.fixed : economy.size;
	return longCachePays(economy, tariff, learned.pauses, canRefresh)
		? { ...wanted, stake: tariff.longPremium(economy.size) * written }
		: undefined;
}

/** The provider's own checkpoint, if it may stand in for the narrative of the summary in force. */
function replayFor(state: State, { context: { compaction, shown }, profile, auth }: World): Amendments["replay"] {
	const details = compaction && detailsOf(compaction);
	// A checkpoint cannot be edited, so it still holds what another extension has taken out since.
	if (!compaction || details?.checkpoint === undefined || shown[0]?.redacted) return undefined;
	const { checkpoints } = profile.provider;
	const checkpoint = checkpoints?.isIntact(details.checkpoint) ? details.checkpoint : undefined;
	const isRetired =
		isLeftOut("checkpoint", profile, state.run.withdrawn) || state.retired.includes(checkpoint?.digest ?? "");
	const isOwn = checkpoint?.identity === auth.identity && profile.works.checkpoint !== false;
	const found =
		checkpoints && !checkpoint ? "damaged" : isRetired ? "retired" : checkpoint && isOwn ? "own" : "foreign";
	if (!checkpoint || checkpointUse({ work: stateFacts(state).work, found }).outcome !== "replay") return undefined;
	return {
		checkpoint,
		summary: { narrative: compaction.summary.slice(0, details.additionsAt), keptThinking: details.keptThinking },
	};
}
