/** The rows of `/thermos` on the cache, the context, and what comes next. */

import type { Lifetime } from "../policy/index.ts";
import { economyOf } from "../session/appraisal.ts";
import { cachedRequest, isAlive, isTrusted, keepsChanging } from "../session/cache.ts";
import { type NextCompaction, nextRequest, type Outlook, type Sight } from "../session/preview.ts";
import { checkpointWish } from "../session/profile.ts";
import { isOn } from "../session/state.ts";
import { detailsOf } from "../storage/stored.ts";
import { countdown, runningClock } from "./footer.ts";
import { amount, duration, tokens, tokensOf } from "./format.ts";
import { muted, type Phrase, type Row, row, section, span } from "./panel.ts";
import { burdenOf, explain, switchOf } from "./words.ts";

const LIFETIME_SOURCES: Record<Lifetime["source"], string> = {
	declared: "as the model's entry says",
	reported: "as the provider reports",
	documented: "as documented",
	estimated: "by our estimate",
};

const CHECKPOINTS = { auto: "where that pays", always: "always", never: "never" };

type NextRequest = ReturnType<typeof nextRequest>;

export function outlookRows(sight: Sight, outlook: Outlook, asked: NextCompaction | undefined): Row[] {
	const { profile, context } = sight.world;
	const request = sight.state.position.running ? undefined : nextRequest(sight);
	const doubt = !isTrusted(profile) && span("warning", "the provider has missed its cache several times");
	const size = context.shown.length > 0 ? tokensOf(outlook.economy.size, profile.window) : "no messages yet";
	return [
		row("Cache", ...cacheNow(sight, request), doubt),
		row("Context", size, intention(sight, outlook, request)),
		...section("Compact", compactNow(sight, asked)),
		row("Native", ...checkpointNow(sight)),
	];
}

function cacheNow(sight: Sight, request: NextRequest | undefined): Phrase[] {
	const { state, world } = sight;
	const { profile, now, context } = world;
	const { last } = state.cache;
	const clock = runningClock(sight);
	if (clock?.expiresAt === Infinity)
		return [span("success", "holds the context"), muted("until the server needs the room")];
	if (clock) {
		const { text, isLate } = countdown(clock);
		const { seconds, source } = clock.lifetime;
		return [
			span(isLate ? "warning" : "success", text),
			muted(`lasts ${duration(seconds)}, ${LIFETIME_SOURCES[source]}`),
		];
	}
	if (!last && context.replies === 0) return ["nothing has been sent yet"];
	if (last && !last.used) return ["the provider has reported no use of it"];
	if (keepsChanging(state)) return [span("warning", "keeps missing"), muted("/thermos misses says why")];
	const burden = request && `the next message ${burdenOf(request, profile.tariff.unit)}`;
	if (last && cachedRequest(state.cache, profile) && !isAlive(state.cache, world))
		return ["expired", burden, muted(`last used ${duration((now - last.at) / 1000)} ago`)];
	return [
		"does not hold this context",
		burden,
		last && muted(`the ${last.model === profile.key ? "context" : "model"} changed`),
	];
}

export function keptSinceUndo({ state, world }: Sight): string | undefined {
	const { size, limit } = economyOf(state, world);
	const { keptUpTo = 0 } = state;
	if (size >= keptUpTo) return undefined;
	const isBeyond =
		world.profile.autoCompaction && keptUpTo >= world.profile.threshold && limit >= world.profile.threshold;
	return `kept as it is until ${isBeyond ? "Pi asks for a compaction" : `it reaches ${tokens(keptUpTo)} tokens`}`;
}

/** What will happen to the context without being asked for. */
function intention(sight: Sight, { bid, grant, economy }: Outlook, request: NextRequest | undefined): Phrase {
	if (request?.bid) {
		const how = request.bid.move === "fold" ? "folds old outputs" : "starts from the summary";
		return `the next message ${how}, at about ${tokens(request.tokens)}`;
	}
	const kept = keptSinceUndo(sight);
	if (kept) return muted(`since your undo, ${kept}`);
	if (sight.state.position.work !== "idle" || !sight.world.profile.autoCompaction) return undefined;
	if (!bid || grant.outcome !== "granted") return muted(`shrinks at ${tokens(economy.limit)} or sooner`);
	return muted(`will ${bid.move === "fold" ? "fold old outputs" : "summarize"} soon after the next reply`);
}

export function compactNow({ state, world }: Sight, asked: NextCompaction | undefined): Phrase[][] {
	if (!isOn(state)) return [[`Pi compacts by itself while pi-thermos is ${switchOf(state)}`]];
	if (state.position.work === "holding") {
		const isUsed = asked?.answer.outcome === "use_held";
		return [["A summary is ready", muted("/thermos preview shows it"), isUsed && muted("/compact uses it now")]];
	}
	if (!asked) return [["Too little for /compact yet"]];
	const { path, answer } = asked;
	const about = (cost: number): Phrase => muted(`about ${amount(cost, world.profile.tariff.unit)}`);
	const obstacle = [muted(explain(path.outcome === "ready" ? "cache_expired" : path.outcome).means)];
	if (answer.outcome === "cached") return [["/compact now would read from the cache", about(asked.cost)]];
	if (answer.outcome === "plain")
		return [["/compact now would summarize without the cache", about(asked.cost)], obstacle];
	if (answer.outcome === "blocked" || answer.outcome === "expired") {
		return [["/compact now would be left to Pi", about(asked.piCost)], obstacle];
	}
	return [["A summary is being written", muted("/compact would wait for it")]];
}

function checkpointNow({ world: { profile, context } }: Sight): Phrase[] {
	const { compaction } = context;
	if (!profile.provider.checkpoints || checkpointWish(profile) !== profile.settings.nativeCheckpoint) return [];
	const stored = compaction && detailsOf(compaction)?.checkpoint !== undefined;
	return [
		`the provider's own checkpoint goes beside a summary ${CHECKPOINTS[profile.settings.nativeCheckpoint]}`,
		compaction && muted(`the last one has ${stored ? "it" : "none"}`),
	];
}
