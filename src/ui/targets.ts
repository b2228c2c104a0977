/** What the words after `pin` and `drop` name: handles, files and folders. */
import { existsSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { absolutePath } from "../context/files.ts";
import { callIn, type Piece, titleOf } from "../context/piece.ts";
import { fileOf, isAt } from "../context/pins.ts";
import { oneLine } from "../context/text.ts";
import type { World } from "../session/state.ts";
import type { Choice } from "./answer.ts";
import { ECHO_CHARS } from "./format.ts";

export interface Target {
	/** A handle, or a path as `pathOf` spells it. */
	key: string;
	name: string;
	/** The piece with that handle, or the calls and results of the files at that path. */
	pieces: Piece[];
	isHandle: boolean;
}

type Place = Pick<World, "context" | "cwd">;

/** A word, with its quotes or escaped spaces. */
const WORD = /@?"[^"]*"|@?'[^']*'|(?:\\ |\S)+/g;
/** More than anyone scrolls through. Typing narrows them down. */
const MOST_CHOICES = 50;

/** All the words are first taken as one path, which may have spaces. */
export function targetsOf(words: string, place: Place): Target[] | { warning: string } {
	const whole = targetOf(words, place);
	if (whole) return [whole];
	const each = wordsIn(words).map((word) => targetOf(word, place) ?? word);
	const unknown = each.filter((target) => typeof target === "string");
	if (unknown.length === 0) return each as Target[];
	const named = oneLine(unknown.length === each.length ? words : unknown.join(" "), ECHO_CHARS);
	const hint = /[*?{]/.test(named)
		? "Name a folder in place of a glob. Globs go in the protectedPaths setting."
		: "/thermos context shows handles.";
	return { warning: `"${named}" is no file, folder or handle of this session, so nothing was changed. ${hint}` };
}

export function wordsIn(words: string): string[] {
	return words.match(WORD) ?? [];
}

function targetOf(word: string, { context, cwd }: Place): Target | undefined {
	const handle = word.replace(/^\[(.*)\]$/, "$1");
	const piece = context.pieces.findLast(({ id }) => id === (context.aliases.get(handle) ?? handle));
	if (piece)
		return { key: piece.id, name: `${piece.id} (${titleOf(piece, context.masks)})`, pieces: [piece], isHandle: true };
	const files = Map.groupBy(context.pieces, (piece) => fileOf(piece, cwd));
	for (const key of spellingsOf(word, cwd)) {
		const pieces = [...files].flatMap(([file, ofFile]) => (file && isAt(file, key, cwd) ? ofFile : []));
		if (pieces.length > 0 || existsSync(absolutePath(key, cwd))) return { key, name: key, pieces, isHandle: false };
	}
	return undefined;
}

/** Pi's own completion puts `@` before a path and quotes one with spaces, but a name may really start with `@`. */
export function spellingsOf(word: string, cwd: string): string[] {
	const bare = (text: string): string => text.replace(/^(["'`])(.*)\1$/s, "$2").replaceAll("\\ ", " ");
	return [bare(word.replace(/^@/, "")), bare(word)].filter(Boolean).map((path) => pathOf(path, cwd));
}

/** One spelling for each path: from the project's folder where it lies inside that. */
function pathOf(typed: string, cwd: string): string {
	const path = absolutePath(typed, cwd);
	const local = relative(cwd, path);
	return /^\.\.(?:[\\/]|$)/.test(local) || isAbsolute(local) ? path : local || ".";
}

/**
 * The files of `pieces`, newest first, and then the handles of the largest in view. There are none once a path or a
 * handle is typed in full, so that Enter runs the command.
 */
export function choicesAmong(pieces: readonly Piece[], typed: string, { context, cwd }: Place): Choice[] {
	if (typed && !("warning" in targetsOf(typed, { context, cwd }))) return [];
	const visible = pieces.filter(({ hidden }) => !hidden);
	const paths = new Set<string>();
	for (const piece of visible.toReversed()) {
		const file = fileOf(piece, cwd) && fileOf({ ...piece, call: callIn(piece, context.masks) }, cwd);
		const path = file && pathOf(file, cwd);
		if (path?.startsWith(typed) && paths.add(path).size === MOST_CHOICES) break;
	}
	const largest = visible
		.filter(({ id, state }) => state !== "gone" && id.startsWith(typed))
		.sort((a, b) => b.size - a.size);
	return [
		...[...paths].map((value) => ({ value })),
		...largest.slice(0, MOST_CHOICES).map((piece) => ({ value: piece.id, description: titleOf(piece, context.masks) })),
	];
}
