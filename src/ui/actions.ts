/** The subcommands that change something. Each returns what to tell the user. */
import { oneLine, plural } from "../context/text.ts";
import { isAlive } from "../engine/cache.ts";
import { foldsFor, savedTokens } from "../engine/folds.ts";
import { observeFoldWish, observePreferences, pausedFor } from "../engine/preferences.ts";
import { hasModel, isOn } from "../engine/scene.ts";
import { PRIORITIES, type Priority } from "../storage/settings-schema.ts";
import type { Answer, Choice } from "./answer.ts";
import { ECHO_CHARS, tokens } from "./format.ts";
import type { Session } from "./session.ts";

export function turnOn(session: Session): string {
	session.take(observePreferences, { enabled: true, overruled: undefined });
	const scene = session.scene();
	return isOn(scene)
		? "pi-thermos is on for this session."
		: `pi-thermos stays paused: ${pausedFor(scene.state.others)}`;
}

export function turnOff(session: Session): string {
	session.take(observePreferences, { enabled: false });
	return "pi-thermos is off for this session. What was folded or summarized can still be recalled.";
}

export function toggleQuiet(session: Session): string {
	const quiet = !session.scene().state.preferences.quiet;
	session.take(observePreferences, { quiet });
	return quiet
		? "pi-thermos is quiet for this session: no cards for summaries and folds. Fallbacks and warnings still show."
		: "pi-thermos shows its cards again.";
}

const PRIORITY_WORDS: Record<Priority, string> = {
	context: "Keeps the most in view, and shrinks a cached context no sooner than Pi would",
	balanced: "Weighs what leaves the context against what that saves",
	cost: "Shrinks earliest",
};

export const PRIORITY_CHOICES: Choice[] = [
	...PRIORITIES.map((value) => ({ value, description: PRIORITY_WORDS[value] })),
	{ value: "default", description: "As in your settings" },
];

export function setPriority(session: Session, words: string): Answer {
	const priority = PRIORITIES.find((known) => known === words);
	if (words && !priority && words !== "default") {
		return {
			warning: `There is no priority "${oneLine(words, ECHO_CHARS)}". Expected ${PRIORITIES.join(", ")} or default.`,
		};
	}
	if (words) session.take(observePreferences, { priority });
	const { profile, host, state } = session.scene();
	const now = state.preferences.priority ?? (profile ?? host).settings.priority;
	return `The priority is ${now}, ${state.preferences.priority ? "for this session" : "from your settings"}. ${PRIORITY_WORDS[now]}.`;
}

export function askForFolds(session: Session): string {
	const scene = session.scene();
	if (!hasModel(scene)) return "Nothing to fold: no model is selected.";
	if (!isOn(scene)) return `Nothing is folded while pi-thermos is ${scene.state.others.length > 0 ? "paused" : "off"}.`;
	const folds = foldsFor(scene, 0);
	session.take(observeFoldWish, folds.length > 0);
	if (folds.length === 0) {
		return scene.host.access().via === "none"
			? "Nothing to fold: the model would have no way to get an output back. Allow the recall tool."
			: "Nothing to fold: every tool output is recent, small, protected or folded already.";
	}
	const what = `${plural(folds.length, "output")}, about ${tokens(savedTokens(scene.profile, folds))} tokens`;
	const price = isAlive(scene) ? " The rest of the context then has to be cached again." : "";
	return `The next request folds ${what}.${price}`;
}
