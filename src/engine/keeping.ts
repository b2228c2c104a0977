/** What the user wants kept through folds and summaries, and asked of each summary. */
import type { Brief } from "../context/instruction.ts";
import type { KeepRules } from "../context/keep.ts";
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

export function briefOf({ host, profile }: ModelScene): Brief {
	return { standing: profile.settings.summaryInstructions, canRecall: host.access().via !== "none" };
}
