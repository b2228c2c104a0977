/** Opening and closing a session, and what the user can change in between. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { isWorthFinishing, withPause, withSamples } from "../policy/index.ts";
import { storedIn } from "../storage/stored.ts";
import { currentSize, outlookOf } from "./assess.ts";
import { cachedRequest, markEdited, observeWarmth } from "./cache.ts";
import { caughtUp } from "./history.ts";
import { learn, type Observation } from "./observation.ts";
import { observeCacheRecord, observeHeldSummary, observeLastRequest } from "./recovery.ts";
import { hasModel, quietSeconds, type Scene } from "./scene.ts";
import { isCornered } from "./threshold.ts";

/** Leaving sooner than a short cache lasts says nothing about how long breaks are. */
const ABANDONED_AFTER_SECONDS = 300;

/** `entries` are those of every branch. */
export function observeOpening(scene: Scene, entries: readonly SessionEntry[]): Observation {
	const branch = scene.host.branch();
	const count = (role: string): number =>
		branch.filter((entry) => entry.type === "message" && entry.message.role === role).length;
	return {
		seen: {
			preferences: entries.flatMap((entry) => storedIn(entry, "thermos:preferences") ?? []).at(-1) ?? {},
			retired: entries.flatMap((entry) => storedIn(entry, "thermos:retired")?.digest ?? []),
			history: { ...caughtUp(scene, [...branch]), requestLeaf: scene.host.leafId() },
			activity: { ...scene.state.activity, requests: count("assistant"), runs: count("user") },
		},
	};
}

export function observeRunEnd({ state: { activity }, profile, now }: Scene): Observation {
	const samples = { requestsPerRun: activity.requestsInRun };
	return {
		seen: { activity: { ...activity, running: false, quietSince: now } },
		chores: profile && activity.running ? [learn(profile, (old) => withSamples(old, samples, activity.runs))] : [],
	};
}

/** Back on the model of the last request, its cache and its summary may still be there. */
export function observeModelSwitch(): Observation {
	return { event: { type: "invalidate", cause: "model_switched" }, next: [observeWarmth, observeHeldSummary] };
}

/** The branch that was left kept the cache alive as far as the two are the same, unless it rewrote that part. */
export function observeTreeJump(scene: Scene): Observation {
	const { state } = scene;
	const history = caughtUp(scene);
	const left = hasModel(scene) ? cachedRequest(scene) : undefined;
	const renewedAt = left && history.rewrittenAt === state.history.rewrittenAt ? left.at : 0;
	return {
		event: { type: "invalidate", cause: "history_edited" },
		seen: { history, cache: markEdited(state.cache) },
		next: [(later) => observeLastRequest(later, renewedAt), observeHeldSummary],
	};
}

/** `mayWait` says that the process is exiting by itself, and has not waited yet. */
export function observeClosing(scene: Scene, mayWait: boolean): Observation {
	const { state, host, now } = scene;
	const { job, activity } = state;
	// A run that is still going was ended by a signal, and whoever sent that wants no delay.
	const canFinish = mayWait && job !== undefined && !host.hasUI && !activity.running && hasModel(scene);
	const seconds = (now - (job?.startedAt ?? now)) / 1000;
	const finish =
		canFinish && (isCornered(scene) || isWorthFinishing(outlookOf(scene, { size: currentSize(scene) }), seconds));
	return { event: { type: "closing", finish } };
}

export function observeLeaving(scene: Scene): Observation {
	const { profile, position, state } = scene;
	const abandoned = profile && !state.activity.running && (quietSeconds(scene) ?? 0) > ABANDONED_AFTER_SECONDS;
	return {
		chores: abandoned ? [learn(profile, (old) => ({ ...old, pauses: withPause(old.pauses, Infinity) }))] : [],
		next: position.turnOpen ? [] : [(later) => observeCacheRecord(later, true)],
	};
}

export function observeShutdown(): Observation {
	return { event: { type: "shutdown" } };
}
