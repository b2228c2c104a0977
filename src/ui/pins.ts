/** `/thermos pin` and `unpin`. A pin is a handle, or the path of a file or folder. */
import { existsSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { absolutePath } from "../context/disk.ts";
import { fileShownBy } from "../context/files.ts";
import { findOriginal } from "../context/handles.ts";
import { pinnedIn } from "../context/keep.ts";
import { historyOf } from "../context/outputs.ts";
import { resultsIn } from "../context/parts.ts";
import { isPlaceholder } from "../context/placeholder.ts";
import { titlesIn } from "../context/sections.ts";
import { oneLine } from "../context/text.ts";
import { textOf } from "../context/view.ts";
import { observePreferences } from "../engine/preferences.ts";
import { isOn, type Scene } from "../engine/scene.ts";
import type { Answer, Choice } from "./answer.ts";
import { ECHO_CHARS } from "./format.ts";
import type { Session } from "./session.ts";

export function pin(session: Session, words: string): Answer {
	const scene = session.scene();
	const { pins = [] } = scene.state.preferences;
	if (!words)
		return pins.length > 0 ? listOf(pins) : "Nothing is pinned. /thermos pin <path or handle> keeps it in full.";
	const { host } = scene;
	const original = findOriginal(host.branch(), words);
	const wanted = original ? words : pathOf(words, host.cwd);
	const held = pinnedIn(historyOf(host.branch()).outputs, { cwd: host.cwd, pins: [wanted] });
	if (!original && held.length === 0 && !existsSync(absolutePath(wanted, host.cwd))) {
		const hint = /[*?{]/.test(words) ? "Globs go in the protectedPaths setting." : "/thermos context shows handles.";
		return { warning: `"${oneLine(words, ECHO_CHARS)}" is no file, folder or handle of this session. ${hint}` };
	}
	if (pins.includes(wanted)) return `${wanted} is pinned already.`;
	session.take(observePreferences, { pins: [...pins, wanted] });
	const name = original ? `${wanted} (${original.label})` : wanted;
	const entries = original ? [wanted.replace(/\.\d+$/, "")] : held.map(({ id }) => id);
	return `Pinned ${name}. ${effectOn(scene, entries)}`;
}

function effectOn(scene: Scene, entries: string[]): string {
	if (!isOn(scene)) return "That takes effect when pi-thermos is on.";
	if (entries.length === 0) return "Once the model has read it, it stays in full through folds and summaries.";
	return entries.every((id) => isShown(scene, id))
		? "It stays in full through folds and summaries."
		: "Some of it has left the context already, and comes back with the next summary.";
}

function isShown({ host }: Scene, handle: string): boolean {
	return host.view().some(({ sourceEntry, messages: [message] }) => {
		if (sourceEntry.type === "compaction") return message && carriedIn(sourceEntry.summary).includes(handle);
		const isFolded = message?.role === "toolResult" && isPlaceholder(textOf(message.content));
		return sourceEntry.id === handle && message && !isFolded;
	});
}

function carriedIn(summary: string): string[] {
	const titles = [...titlesIn(summary, "working-set"), ...titlesIn(summary, "pinned-outputs")];
	return titles.flatMap((title) => /^\[([\w-]+)/.exec(title)?.[1] ?? []);
}

export function unpin(session: Session, words: string): Answer {
	const { state, host } = session.scene();
	const { pins = [] } = state.preferences;
	const gone = words === "--all" ? pins : pins.filter((known) => known === words || known === pathOf(words, host.cwd));
	if (pins.length === 0) return "Nothing is pinned.";
	if (!words) return { warning: `Say which: /thermos unpin <path or handle>, or --all. ${listOf(pins)}` };
	if (gone.length === 0) return { warning: `"${oneLine(words, ECHO_CHARS)}" is not pinned. ${listOf(pins)}` };
	session.take(observePreferences, { pins: pins.filter((known) => !gone.includes(known)) });
	return `Unpinned ${gone.join(", ")}.`;
}

/** The files that the model has worked with, newest first, and then the results in view, largest first. */
export function pinChoices(session: Session): Choice[] {
	const { host, state } = session.scene();
	const branch = host.branch();
	const paths = historyOf(branch).outputs.flatMap(({ call, files }) => [fileShownBy(call) ?? [], files].flat());
	return [
		...[...new Set(paths.reverse().map(({ path }) => pathOf(path, host.cwd)))].map((value) => ({ value })),
		...resultsIn(host.view(), branch).map(({ handle, label }) => ({ value: handle, description: label })),
	].filter(({ value }) => !state.preferences.pins?.includes(value));
}

/** One spelling for each path: from the project's folder where it lies inside that. Pi quotes an `@` path with spaces. */
function pathOf(typed: string, cwd: string): string {
	const path = absolutePath(typed.replace(/^@?(["'])(.*)\1$/, "$2"), cwd);
	const local = relative(cwd, path);
	return /^\.\.(?:[\\/]|$)/.test(local) || isAbsolute(local) ? path : local || ".";
}

function listOf(pins: readonly string[]): string {
	return `Pinned: ${pins.join(", ")}.`;
}
