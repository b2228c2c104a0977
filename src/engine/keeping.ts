/** What the user wants kept through folds and summaries, and asked of each summary. */

import type { Fold } from "../context/fold.ts";
import type { Brief } from "../context/instruction.ts";
import { type KeepRules, pinnedIn } from "../context/keep.ts";
import { historyOf } from "../context/outputs.ts";
import type { ModelScene } from "./scene.ts";

/** `focus` is what followed `/compact`. */
export function keepRules({ host, state, profile: { settings } }: ModelScene, focus?: string): KeepRules {
	return {
		cwd: host.cwd,
		pins: state.preferences.pins,
		protectedPaths: settings.protectedPaths,
		instructions: [settings.summaryInstructions, focus].filter(Boolean).join("\n"),
	};
}

export function hasPinned(scene: ModelScene, folds: readonly Fold[]): boolean {
	const pinned = pinnedIn(historyOf(scene.host.branch()).outputs, keepRules(scene));
	return pinned.some(({ id }) => folds.some(({ targetId }) => targetId === id));
}

export function briefOf({ host, profile }: ModelScene): Brief {
	return { standing: profile.settings.summaryInstructions, canRecall: host.access().via !== "none" };
}
