/** The subcommands that set a choice for the session. Each returns what to tell the user. */
import { oneLine } from "../context/text.ts";
import { pausedFor } from "../session/opening.ts";
import { isOn } from "../session/state.ts";
import { PRIORITIES, type Priority } from "../storage/settings-schema.ts";
import type { Answer, Choice } from "./answer.ts";
import { ECHO_CHARS } from "./format.ts";
import type { Session } from "./session.ts";

export function turnOn({ open }: Session): string {
	const hasPinsWaiting = !isOn(open.state) && !!open.state.preferences.pins?.length;
	open.dispatch({ type: "prefer", chosen: { enabled: true, overruled: undefined, vetoed: undefined } });
	if (!isOn(open.state)) return `pi-thermos stays paused: ${pausedFor(open.state.others)}`;
	const outcome = hasPinsWaiting && open.dispatch({ type: "wish", wish: { type: "pins" } }).rewrite?.decision.outcome;
	const pins = outcome === "rewrite" || outcome === "busy" ? " What you pinned comes back with the next request." : "";
	return `pi-thermos is on for this session.${pins}`;
}

export function turnOff({ open }: Session): string {
	open.dispatch({ type: "prefer", chosen: { enabled: false } });
	return "pi-thermos is off for this session. What was folded or summarized can still be recalled.";
}

export function toggleQuiet({ open }: Session): string {
	const quiet = !open.state.preferences.quiet;
	open.dispatch({ type: "prefer", chosen: { quiet } });
	return quiet
		? "pi-thermos is quiet for this session: no cards for summaries and folds. Warnings and Pi's own compactions still show."
		: "pi-thermos shows its cards again.";
}

const PRIORITY_WORDS: Record<Priority, string> = {
	context: "Keeps the most in view",
	balanced: "Keeps what is likely to be needed",
	cost: "Saves the most, and keeps the least",
};

export const PRIORITY_CHOICES: Choice[] = [
	...PRIORITIES.map((value) => ({ value, description: PRIORITY_WORDS[value] })),
	{ value: "default", description: "As in your settings" },
];

export function setPriority({ open }: Session, words: string): Answer {
	const priority = PRIORITIES.find((known) => known === words);
	if (words && !priority && words !== "default") {
		return {
			warning: `There is no priority "${oneLine(words, ECHO_CHARS)}". Expected ${PRIORITIES.join(", ")} or default.`,
		};
	}
	if (words) open.dispatch({ type: "prefer", chosen: { priority } });
	const chosen = open.state.preferences.priority;
	const now = chosen ?? open.models.selected().settings.priority;
	return `The priority is ${now}, ${chosen ? "for this session" : "from your settings"}. ${PRIORITY_WORDS[now]}.`;
}
