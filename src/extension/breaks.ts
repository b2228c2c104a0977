/** The time between requests, while the user is away or a tool is slow: the cache's timer, and refreshes. */
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { planBreak } from "../policy/index.ts";
import type { Payload } from "../providers/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { REFRESH_NOTE } from "../storage/stored.ts";
import { currentSize, evidenceOf, heldSize, isTrusted } from "./assess.ts";
import type { CacheClock } from "./cache-watch.ts";
import type { Engine } from "./engine.ts";
import { allows, costOf, type Profile, promptTokens, tokenUsage } from "./profile.ts";
import { isFree, propose } from "./proposal.ts";
import { rememberCache, shouldRemember } from "./resume.ts";
import { announceWarm, billOf, sendAsSession, touch } from "./side-request.ts";

/** Hashing a large request takes milliseconds, so the record of it waits until the user is reading. */
const REMEMBER_AFTER_MS = 3000;
/** A refresh that takes longer has missed its moment. */
const REFRESH_TIMEOUT_MS = 60_000;

/** Pi's `cacheWarming` is the user's word on spending between requests. */
export function mayRefresh(profile: Profile, inRun: boolean): boolean {
	return allows(profile, "refresh") && (profile.warming === "idle" || (profile.warming === "streaming" && inRun));
}

export function maySummarizeIdle(profile: Profile): boolean {
	const wanted = profile.settings.compactBeforeExpiry ?? profile.warming === "idle";
	return wanted && profile.autoCompaction && allows(profile, "idleSummary");
}

/** The last request with the least output, where that would renew its cache. */
function refreshPayload(engine: Engine, profile: Profile): Payload | undefined {
	const sent = engine.cache.prefixFor(profile);
	return sent?.payload && sent.used ? profile.provider.refresh(sent.payload) : undefined;
}

/** Sets the one timer for the next thing that time alone brings about. */
export function armTimer(engine: Engine): void {
	const profile = engine.position.cache === "cold" ? undefined : engine.profile();
	const clock = profile && engine.cache.clock(profile);
	const times = clock ? [clock.expiresAt] : [];
	if (clock && isUndecided(engine, clock)) times.push(clock.coolsAt);
	if (shouldRemember(engine)) times.push((engine.tally.quietSince ?? 0) + REMEMBER_AFTER_MS);
	engine.runner.wakeAt(times.length > 0 ? Math.min(...times) : undefined, () => engine.enter(() => wake(engine)));
}

/** Each expiry is decided once, even if what was decided then fails. A late timer decides nothing. */
function isUndecided({ position, cache }: Engine, clock: CacheClock): boolean {
	return position.cache === "warm" && cache.decidedExpiry !== clock.expiresAt && Date.now() <= clock.lateAt;
}

function wake(engine: Engine): void {
	const profile = engine.profile();
	engine.catchUp(profile);
	const clock = profile && engine.cache.clock(profile);
	if (clock && isUndecided(engine, clock) && Date.now() >= clock.coolsAt) {
		engine.cache.decidedExpiry = clock.expiresAt;
		cool(engine, profile, clock);
	} else if (shouldRemember(engine)) rememberCache(engine);
}

function cool(engine: Engine, profile: Profile, clock: CacheClock): void {
	const { tally } = engine;
	const size = currentSize(engine);
	const sent = engine.cache.prefixFor(profile);
	// Opening a session starts nothing.
	const wasUsed = tally.quietSeconds !== undefined && engine.isOn;
	const refreshable = isTrusted(profile) && refreshPayload(engine, profile) !== undefined;
	const may = {
		refresh: wasUsed && mayRefresh(profile, tally.running),
		summarize: wasUsed && maySummarizeIdle(profile),
	};
	const pause = {
		awaySeconds: tally.quietSeconds ?? 0,
		inRun: tally.running,
		oneOff: !engine.ctx.hasUI && tally.runs <= 1,
		intervalSeconds: (clock.coolsAt - (sent?.at ?? 0)) / 1000,
		spent: tally.breakSpent,
		canRefresh: may.refresh && refreshable,
		canSummarize: may.summarize && isFree(engine),
		held: heldSize(engine, profile, size),
	};
	const terms = { profile, size, trigger: "idle", mayStart: pause.canSummarize } as const;
	const { choice, source, native } = propose(engine, terms, (outlook) => planBreak(outlook, pause));
	const wish = choice.move === "refresh" ? "refresh" : (source ?? "lapse");
	engine.send(
		{
			type: "cool",
			wish,
			ready: wish === "refresh" ? refreshable : wish === "cached",
			permitted: choice.move === "lapse" ? may.refresh || may.summarize : may[choice.move],
			affordable: choice.affordable,
			native,
		},
		{ ...evidenceOf(engine, profile, size), trigger: "idle", alternatives: choice.alternatives },
	);
}

export async function refresh(engine: Engine): Promise<void> {
	const profile = engine.profile();
	const sent = profile && engine.cache.prefixFor(profile);
	const payload = profile && refreshPayload(engine, profile);
	if (!sent?.transcript || !payload) throw new Error("A refresh needs the last request");
	const context = { messages: convertToLlm(sent.transcript.messages) };
	const options = { signal: engine.runner.closing, timeoutMs: REFRESH_TIMEOUT_MS, onPayload: () => payload };
	// The step that started us must end before we send an event of our own.
	await undefined;
	const replied = engine.enter(() => touch(engine, profile, sent, "refresh"));
	if (!replied) return;
	const reply = await sendAsSession(engine, profile, context, options);
	engine.enter(() => {
		const { usage, errorMessage } = reply;
		const cost = costOf(profile.provider, usage, sent.tier);
		replied(reply);
		engine.tally.breakSpent += cost;
		engine.journal.note("refresh", {
			...evidenceOf(engine, profile, sent.tokens),
			usage: tokenUsage(usage),
			cost,
			error: errorMessage && safeError(errorMessage),
		});
		if (promptTokens(usage) > 0) {
			engine.pi.appendUsage({ kind: "cache_warm", note: REFRESH_NOTE, ...billOf(profile.model, usage) });
		}
	});
}

/** Pi's warmer is about to refresh. Returns whether it should leave that to us. */
export function onWarmer(engine: Engine): boolean {
	const profile = engine.profile();
	const covered = profile !== undefined && allows(profile, "refresh") && refreshPayload(engine, profile) !== undefined;
	return engine.send({ type: "warmer", covered }).includes("stopWarmer");
}

/** The provider accepted a refresh by Pi's warmer. */
export function onPiRefresh(engine: Engine, startedAt: number): void {
	const profile = engine.profile();
	const sent = profile && engine.cache.prefixFor(profile);
	if (!sent) return;
	sent.at = Math.max(sent.at, startedAt);
	announceWarm(engine, profile);
}
