/** The pieces that the user wants kept in full: pins, protected paths and tools, and files that a summary was asked to keep. */
import { basename, join, matchesGlob, relative, sep } from "node:path";
import { absolutePath, fileActionOf, fileShownBy, fileText, isWholeFile } from "./files.ts";
import { contentOf, textOf } from "./messages.ts";
import type { Piece } from "./piece.ts";

export interface KeepRules {
	cwd: string;
	/** Handles, and paths of files or folders. */
	pins: readonly string[];
	/** Globs. One without a slash matches a file's name in any folder. */
	protectedPaths: readonly string[];
	protectedTools: readonly string[];
}

/** A glob, or a folder with its slash. */
const PATTERN = /[\w@~./-]*\*[\w.*/-]*|[\w@~./-]*\w\/(?![\w*.])/g;
/** What makes a name part of a longer one. Other scripts set no space around it, so only ASCII counts. */
const GOES_ON = { before: /[\w./\\-]$/, after: /^(?:[\w/\\-]|\.\w)/ };
/** The manual's form: `keep` and then paths, up to the first word that is none. */
const KEEP =
	/(?:^\s*|[.;,:!]\s+|\n|\b(?:and|but|also|please)\s+)keep\s+(?:the\s+)?(?:files?\s+)?((?:(?:"[^"]+"|`[^`]+`|\S*[./*]\S*|\w+file\b\S?)(?:\s+and\s+|\s+|$))+)/gi;

/** Those of `pieces` that the rules name, newest first. Of a file, that is all from its last whole text on. */
export function pinnedIn(pieces: readonly Piece[], { cwd, pins, protectedPaths, protectedTools }: KeepRules): Piece[] {
	if (pins.length + protectedPaths.length + protectedTools.length === 0) return [];
	const isWanted = (path: string): boolean =>
		pins.some((place) => isAt(path, place, cwd)) || protectedPaths.some((glob) => matches(path, glob, cwd));
	const ofFiles = currentTexts(pieces, cwd, isWanted);
	const isNamed = ({ id, call }: Piece): boolean => pins.includes(id) || protectedTools.includes(call?.name ?? "");
	return pieces.filter((piece) => !piece.hidden && (ofFiles.has(piece) || isNamed(piece))).reverse();
}

/** The file that a call or its result shows or changes, as an absolute path. */
export function fileOf({ call }: Piece, cwd: string): string | undefined {
	const path = call && (fileActionOf(call)?.path ?? fileShownBy(call));
	return path && absolutePath(path, cwd);
}

/** Whether an absolute path is that file, or lies in that folder. */
export function isAt(path: string, place: string, cwd: string): boolean {
	return `${path}${sep}`.startsWith(join(absolutePath(place, cwd), sep));
}

/** The pieces of the files that some words name: by a path, a glob or a folder, or else by the end of a path. */
export function namedIn(pieces: readonly Piece[], words: string, cwd: string): Piece[] {
	if (!words.trim()) return [];
	// A bare word may be prose, so it names a folder only on a line of its own.
	const places = [...(words.match(PATTERN) ?? []), ...words.split("\n").map((line) => line.trim())]
		// Pi's editor completes a path after an `@`, and a real name may begin with one.
		.flatMap((place) => [place, place.replace(/^@/, "")])
		.map((place) => place.replace(/\.+$/, ""))
		.filter((place) => /\p{L}/u.test(place));
	const paths = [...new Set(pieces.flatMap((piece) => fileOf(piece, cwd) ?? []))];
	const locals = new Set(paths.map((path) => relative(cwd, path).replaceAll(sep, "/")));
	const isWanted = (path: string): boolean => {
		const local = relative(cwd, path).replaceAll(sep, "/");
		// README.md is the one at the top if there is one, and not its namesakes.
		const ends = local.split("/").map((_, from, parts) => parts.slice(from).join("/"));
		const names = [path, local, `./${local}`, ...ends.filter((end) => !locals.has(end))];
		return (
			names.some((name) => isSaid(name, words)) ||
			places.some((place) => (place.includes("*") ? matches(path, place, cwd) : isAt(path, place, cwd)))
		);
	};
	return [...currentTexts(pieces, cwd, isWanted)];
}

function isSaid(name: string, words: string): boolean {
	for (let at = words.indexOf(name); name && at >= 0; at = words.indexOf(name, at + 1)) {
		if (!GOES_ON.before.test(words.charAt(at - 1)) && !GOES_ON.after.test(words.slice(at + name.length))) return true;
	}
	return false;
}

/** The paths after each `keep` of a `/compact` instruction, for when the summary's writer has not said which were meant. */
export function pathsAfterKeep(focus: string): string {
	return Array.from(focus.matchAll(KEEP), ([, paths]) => paths).join(" ");
}

function currentTexts(pieces: readonly Piece[], cwd: string, isWanted: (path: string) => boolean): Set<Piece> {
	const current = new Set<Piece>();
	const results = pieces.filter(({ message }) => message.role === "toolResult" && !message.isError);
	for (const [path, ofFile] of Map.groupBy(results, (piece) => fileOf(piece, cwd))) {
		if (!path || !isWanted(path)) continue;
		const since = ofFile.slice(Math.max(ofFile.findLastIndex(holdsWholeFile), 0));
		// Of two reads of one stretch, the later will do.
		for (const piece of new Map(since.map((piece) => [JSON.stringify(piece.call?.arguments), piece])).values())
			current.add(piece);
	}
	// What a write or an edit put into the file is in its call.
	const changes = new Set([...current].flatMap(({ call }) => (call && !fileShownBy(call) ? call : [])));
	for (const piece of pieces) if (piece.call && changes.has(piece.call)) current.add(piece);
	return current;
}

function holdsWholeFile({ call, message }: Piece): boolean {
	const text = textOf(contentOf(message));
	return call !== undefined && isWholeFile(call) && fileText(text) === text;
}

/** Both are taken from the project's folder, whose own path may hold `[` or `(`. */
function matches(path: string, glob: string, cwd: string): boolean {
	// Node's wildcards pass over names that start with a dot.
	const undotted = (text: string): string => text.replace(/(?<=^|[\\/])\.(?=[^.\\/])/g, "\u2024");
	const local = (text: string): string => undotted(relative(cwd, absolutePath(text, cwd)));
	if (isAt(path, glob, cwd)) return true;
	return glob.includes("/")
		? matchesGlob(local(path), local(glob))
		: matchesGlob(undotted(basename(path)), undotted(glob));
}
