/** What the user can switch for one session, and the notices that are given once in it. */
import type { Preferences } from "../storage/stored.ts";
import { type Changes, type Chore, type Observation, store, warn } from "./observation.ts";
import type { Profile } from "./profile.ts";
import { isOn, type Scene } from "./scene.ts";
import type { OtherManager, SessionState } from "./state.ts";

const SPENDING_NOTICE =
	"sends requests of its own where they save more than they cost.\n/thermos shows what it has spent and saved, and how to stop it.";

/** An undo pays to send the whole context anew, so it has to buy a stretch of work. */
const GROWTH_AFTER_UNDO = 1.5;
const SHRINKING_MOVES = ["backgroundSummary", "idleSummary", "fold"] as const;

export function preferring(state: SessionState, chosen: Preferences): { changes: Changes; chores: Chore[] } {
	const preferences = { ...state.preferences, ...chosen };
	return { changes: { preferences }, chores: [store("thermos:preferences", preferences)] };
}

export function spendingNotice(state: SessionState): { changes?: Changes; chores?: Chore[] } {
	if (state.preferences.spendingExplained) return {};
	const { changes, chores } = preferring(state, { spendingExplained: true });
	return { changes, chores: [{ type: "tell", message: SPENDING_NOTICE }, ...chores] };
}

export function observePreferences({ state }: Scene, chosen: Preferences): Observation {
	const { changes, chores } = preferring(state, chosen);
	// Pins and the priority change what a summary or a fold would keep.
	return { seen: { ...changes, forecasts: {} }, chores, next: [observeSwitch] };
}

/** The size below which nothing is shrunk unasked since an undo. Undefined once a request has reached it. */
export function keptUpTo({
	history: { restored },
	cache,
}: Pick<SessionState, "history" | "cache">): number | undefined {
	const size = restored && Math.round(restored * GROWTH_AFTER_UNDO);
	return size && (cache.last?.tokens ?? 0) < size ? size : undefined;
}

/** The profile with what the user chose in this session in place of the settings. */
export function asPreferred(profile: Profile | undefined, state: SessionState): Profile | undefined {
	const isKept = keptUpTo(state) !== undefined;
	if (!profile || !(state.preferences.priority || isKept)) return profile;
	const { priority = profile.settings.priority } = state.preferences;
	// A least size would not do: near Pi's threshold the policy sets that aside.
	const disabledMoves = [...profile.settings.disabledMoves, ...(isKept ? SHRINKING_MOVES : [])];
	return { ...profile, settings: { ...profile.settings, priority, disabledMoves } };
}

export function observeFoldWish(_scene: Scene, wanted: boolean): Observation {
	return { seen: { foldWanted: wanted ? "asked" : undefined } };
}

export function observeOthers(_scene: Scene, others: readonly OtherManager[]): Observation {
	const message = `paused, because ${pausedFor(others)}`;
	return { seen: { others }, chores: others.length > 0 ? [warn(message, "others")] : [], next: [observeSwitch] };
}

export function pausedFor(others: readonly OtherManager[]): string {
	const names = others.map(({ name }) => name).join(" and ");
	const removal = others.map(({ remove }) => remove).join("; ");
	return `${names} manages the context too. Only recall and the repair of broken requests stay on. To use pi-thermos instead: ${removal}`;
}

function observeSwitch(scene: Scene): Observation | undefined {
	const { state, host, position } = scene;
	const enabled = state.preferences.enabled ?? host.settings.enabled;
	const to = !enabled ? "user" : state.others.length > 0 ? "paused" : "on";
	const isSo = to === "on" ? isOn(scene) : position.work === `off.${to}`;
	return isSo ? undefined : { event: { type: "toggle", to }, seen: { foldWanted: undefined } };
}
