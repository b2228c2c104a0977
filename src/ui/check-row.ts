/** What the last `/thermos check` of a model has changed. */
import { PROBES, type Probe } from "../check/findings.ts";
import { checkpointWish, type Profile } from "../session/profile.ts";
import { muted, type Row, row, span } from "./panel.ts";

export const PROBE_NAMES: Record<Probe, string> = {
	cache: "Cache write and hit",
	summary: "Cached summary",
	refresh: "Refresh",
	fold: "Fold with thinking after it",
	checkpoint: "Native checkpoint and replay",
};

const SWITCHED_OFF: Record<Probe, string> = {
	cache: "the long cache",
	summary: "cached summaries",
	refresh: "refreshes",
	fold: "folds",
	checkpoint: "native checkpoints",
};

export function checkRow(profile: Profile): Row[] {
	const { works } = profile;
	if (Object.keys(works).length === 0) return [];
	const off = PROBES.filter((probe) => works[probe] === false).map((probe) => SWITCHED_OFF[probe]);
	const isUnlocked = profile.provider.checkpoints?.needsCheck && checkpointWish(profile) === "auto";
	return [
		row(
			"Check",
			off.length > 0 ? span("warning", `switched off for this model: ${off.join(", ")}`) : "nothing is switched off",
			off.length > 0 && muted("until /thermos check passes"),
			isUnlocked && "native checkpoints are on for this model",
		),
	];
}
