/** The subcommands that change something. Each returns what to tell the user. */
import { plural } from "../context/text.ts";
import type { Engine } from "../extension/engine.ts";
import { setEnabled } from "../extension/session.ts";
import { foldsNow, savedTokens } from "../extension/views.ts";
import { tokens } from "./format.ts";

export function turnOn(engine: Engine): string {
	setEnabled(engine, true);
	if (engine.isOn) return "pi-thermos is on for this session.";
	return `pi-thermos stays paused: ${pausedFor(engine)}`;
}

export function turnOff(engine: Engine): string {
	engine.foldWanted = false;
	setEnabled(engine, false);
	return "pi-thermos is off for this session. What was folded or summarized can still be recalled.";
}

export function pausedFor({ rivals }: Engine): string {
	const names = rivals.map(({ name }) => name).join(" and ");
	return `${names} manages the context too. To use pi-thermos instead: ${rivals.map(({ remove }) => remove).join("; ")}`;
}

export function setQuiet(engine: Engine, quiet: boolean): string {
	engine.prefer({ quiet });
	return quiet
		? "pi-thermos is quiet for this session: no cards for summaries and folds. Fallbacks and warnings still show."
		: "pi-thermos shows its cards again.";
}

export function askForFolds(engine: Engine): string {
	const profile = engine.profile();
	if (!profile) return "Nothing to fold: no model is selected.";
	if (!engine.isOn) return `Nothing is folded while pi-thermos is ${engine.rivals.length > 0 ? "paused" : "off"}.`;
	const folds = foldsNow(engine, profile, 0);
	engine.foldWanted = folds.length > 0;
	if (folds.length === 0) {
		return engine.access().via === "none"
			? "Nothing to fold: the model would have no way to get an output back. Allow the recall tool."
			: "Nothing to fold: every tool output is recent, small, protected or folded already.";
	}
	const what = `${plural(folds.length, "output")}, about ${tokens(savedTokens(profile, folds))} tokens`;
	const price = engine.cache.isAlive(profile) ? " That request writes the cache anew." : "";
	return `The next request folds ${what}.${price}`;
}
