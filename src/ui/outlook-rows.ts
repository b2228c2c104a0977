/** The rows of `/thermos` on the cache, the context, and what comes next. */
import { cachedRequest, isTrusted } from "../engine/cache.ts";
import type { NextCompaction } from "../engine/next-compaction.ts";
import { type NextRequest, nextRequest } from "../engine/next-request.ts";
import { keptUpTo } from "../engine/preferences.ts";
import { checkpointWish } from "../engine/profile.ts";
import { isOn, type ModelScene, type Scene, stateFacts } from "../engine/scene.ts";
import type { Lifetime } from "../providers/index.ts";
import { detailsOf } from "../storage/stored.ts";
import { countdown, runningClock } from "./footer.ts";
import { amount, duration, tokens, tokensOf } from "./format.ts";
import { muted, type Phrase, type Row, row, section, span } from "./panel.ts";
import { burdenOf, explain } from "./words.ts";

const LIFETIME_SOURCES: Record<Lifetime["source"], string> = {
	declared: "as declared",
	reported: "as reported",
	documented: "as documented",
	estimated: "by our estimate",
};

const CHECKPOINTS = { auto: "where that pays", always: "always", never: "never" };

export function outlookRows(scene: ModelScene, next: NextCompaction): Row[] {
	const request = scene.state.activity.running ? undefined : nextRequest(scene);
	const doubt = !isTrusted(scene) && span("warning", "the provider has missed its cache several times");
	return [
		row("Cache", ...cacheNow(scene, request), doubt),
		row(
			"Context",
			next.size > 0 ? tokensOf(next.size, scene.profile.window) : "no messages yet",
			intention(scene, next, request),
		),
		...section("Compact", answerNow(scene, next)),
		row("Native", ...checkpointNow(scene)),
	];
}

function cacheNow(scene: ModelScene, request: NextRequest | undefined): Phrase[] {
	const { profile, now, state } = scene;
	const { last } = state.cache;
	const clock = runningClock(scene);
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
	if (!last && state.activity.requests === 0) return ["nothing has been sent yet"];
	if (last && !last.used) return ["the provider has reported no use of it"];
	const burden = request && `the next message ${burdenOf(request, profile.tariff.unit)}`;
	if (last && cachedRequest(scene))
		return ["expired", burden, muted(`last used ${duration((now - last.at) / 1000)} ago`)];
	return [
		"does not hold this context",
		burden,
		last && muted(`the ${last.model === profile.key ? "context" : "model"} changed`),
	];
}

export function keptSinceUndo({ state, profile }: Scene): string | undefined {
	const size = keptUpTo(state);
	if (!size) return undefined;
	const isBeyond = profile?.autoCompaction && size >= profile.ceiling;
	return `kept as it is until ${isBeyond ? "Pi asks for a compaction" : `it reaches ${tokens(size)} tokens`}`;
}

/** What will happen to the context without being asked for. */
function intention(scene: ModelScene, { size, starts }: NextCompaction, request: NextRequest | undefined): Phrase {
	const { ledger, profile, position, state, now } = scene;
	if (request && request.move !== "keep") {
		const how = request.move === "fold" ? "folds old outputs" : "starts from the summary";
		return `the next message ${how}, at about ${tokens(request.tokens)}`;
	}
	const kept = keptSinceUndo(scene);
	if (kept) return muted(`since your undo, ${kept}`);
	const isHeldBack =
		ledger.standing(profile.tariff, now).behind || state.exhausted === profile.key || stateFacts(scene).tired;
	if (!starts || position.work !== "idle" || isHeldBack) return undefined;
	const move = starts.move === "fold" ? "fold old outputs" : "summarize";
	return muted(`will ${move} ${starts.size <= size ? "soon after the next reply" : `near ${tokens(starts.size)}`}`);
}

function answerNow(scene: ModelScene, { asked }: NextCompaction): Phrase[][] {
	if (!isOn(scene))
		return [[`Pi compacts by itself while pi-thermos is ${scene.state.others.length > 0 ? "paused" : "off"}`]];
	if (scene.position.work === "holding") {
		const isUsed = asked?.answer.outcome === "use_held";
		return [["A summary is ready", muted("/thermos preview shows it"), isUsed && muted("/compact uses it now")]];
	}
	if (!asked) return [["Too little for /compact yet"]];
	const { path, answer } = asked;
	const about = (cost: number): Phrase => muted(`about ${amount(cost, scene.profile.tariff.unit)}`);
	const obstacle = [muted(explain(path.outcome === "ready" ? "cache_expired" : path.outcome).means)];
	if (answer.outcome === "cached") return [["/compact now would read from the cache", about(asked.cost)]];
	if (answer.outcome === "plain")
		return [["/compact now would summarize without the cache", about(asked.cost)], obstacle];
	if (answer.outcome === "blocked" || answer.outcome === "expired") {
		return [["/compact now would be left to Pi", about(asked.piCost)], obstacle];
	}
	return [["A summary is being written", muted("/compact would wait for it")]];
}

function checkpointNow({ state: { history }, profile }: ModelScene): Phrase[] {
	if (!profile.provider.checkpoints || checkpointWish(profile) !== profile.settings.nativeCheckpoint) return [];
	const stored = history.compaction && detailsOf(history.compaction)?.checkpoint !== undefined;
	return [
		`the provider's own checkpoint goes beside a summary ${CHECKPOINTS[profile.settings.nativeCheckpoint]}`,
		history.compaction && muted(`the last one has ${stored ? "it" : "none"}`),
	];
}
