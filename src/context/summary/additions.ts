/** The lists that code adds to a summary's narrative: handles, names and paths of what leaves the view. They hold no output. */
import { shortened } from "../calls.ts";
import { fileActionOf, fileActionsOf } from "../files.ts";
import { namesIn } from "../marks.ts";
import { sum } from "../messages.ts";
import {
	type Context,
	callIn,
	imagesIn,
	isClosing,
	type Piece,
	type PieceState,
	textIn,
	titleOf,
	type Weighed,
} from "../piece.ts";
import { type Access, waysBack } from "../recall/access.ts";
import { fitting, plural, unicodeEscape } from "../text.ts";
import { section } from "./sections.ts";

export interface Leaving {
	context: Context;
	/** The state that each piece will have. */
	stateOf(piece: Piece): PieceState;
	/** Those that go now. */
	gone: readonly Weighed[];
	/** Other extensions have hooks on requests. Should one begin to hide a word, it would not look for it in our lists. */
	isWatched: boolean;
	access: Access;
	/** Reads that stay in view although their file is known to differ now. */
	changed: readonly Piece[];
	/** For all the lists, in bytes. */
	room: number;
	/** The narrative is Pi's, which lists the files itself. */
	hasFileLists: boolean;
}

export interface Additions {
	text: string;
	readFiles: string[];
	modifiedFiles: string[];
}

/** In bytes, with full room: about 2,000 tokens of names, twenty handles, and twenty paths in each list. */
const SIZES = { names: 6400, handles: 1200, files: 800 };
export const ADDITIONS_SIZE = SIZES.names + SIZES.handles + 2 * SIZES.files;
/** Names are gathered from this much of the branch's end, some 400 replies. Older ones are hardly ever needed. */
const SCANNED_SIZE = 2_000_000;
/** More than fit, so that no time goes into rows that have no chance. */
const MOST_ROWS = 100;
/** A few words are not worth a recall. */
const LEAST_SAID = 100;
/** Longer ones are data. */
const LONGEST_NAME = 200;
/** A name that only a tool gave may be a key or a token, unless it has no digit or ends like a file. */
const PLAIN_NAME = /^\D+$|\/[\w-]+(?:\.[a-z]{1,8})+$/;

export function additionsFor(leaving: Leaving): Additions {
	const { context, access, changed } = leaving;
	const share = Math.min(Math.max(leaving.room, 0) / ADDITIONS_SIZE, 1);
	const { readFiles, modifiedFiles } = fileLists(context, share * SIZES.files);
	const files = leaving.hasFileLists
		? ""
		: section("read-files", readFiles.map(listedPath)) + section("modified-files", modifiedFiles.map(listedPath));
	const introduction = [
		"The messages that this summary covers are left out, except for any that follow it. Those keep their order, but may have gaps between them.",
		waysBack(access) ?? [],
	].flat();
	const handles = access.via === "none" ? [] : handleRows(leaving, Math.max(share, 0.25) * SIZES.handles);
	const names = fitting(namesThatLeave(leaving, files), share * SIZES.names, (name) => name.length + 1);
	const outdated = changed.map((piece) => `${rowOf(piece, leaving)} (OUTDATED: the file has changed since)`);
	const text =
		section("left-out", [...introduction, ...handles]) +
		section("names", names.length > 0 ? ["Names and paths from what is left out:", ...names] : []) +
		files +
		section(
			"changed-files",
			fitting(outdated, SIZES.files, (row) => row.length + 1),
		);
	return { text, readFiles, modifiedFiles };
}

function rowOf(piece: Piece, { context: { masks }, isWatched }: Leaving): string {
	const call = callIn(piece, masks);
	const isCommand = piece.message.role === "bashExecution" || (call && !fileActionOf(call));
	const title = isWatched && isCommand ? shortened(call?.name ?? "!") : titleOf(piece, masks);
	const images = imagesIn(piece, masks).length;
	const isWords = piece.kind === "prompt" || piece.kind === "reply";
	const sizes = [isWords && plural(textIn(piece, masks).length, "char"), images > 0 && plural(images, "image")];
	return [`[${piece.id}] ${title}`, ...sizes.filter(Boolean)].join(", ");
}

/**
 * What belongs to the task or is pinned and found no room comes first. Then the user's messages and the model's answers
 * have half of what is left, and the most needed of the rest the other half.
 */
function handleRows(leaving: Leaving, room: number): string[] {
	const { context, stateOf, gone } = leaving;
	const chosen = new Set<Piece>();
	const cost = (piece: Piece): number => rowOf(piece, leaving).length + 1;
	const take = (pieces: readonly Piece[], share: number): void => {
		const others = pieces.filter((piece) => !chosen.has(piece)).slice(0, MOST_ROWS);
		for (const piece of fitting(others, (room - sum(chosen, cost)) * share, cost)) chosen.add(piece);
	};
	const newest = context.pieces.filter((piece) => !piece.hidden && stateOf(piece) === "gone").reverse();
	const rated = gone.toSorted((a, b) => b.need - a.need).map(({ piece }) => piece);
	take(
		gone.flatMap(({ piece, wanted }) => (wanted ? piece : [])).sort((a, b) => b.at - a.at),
		2 / 3,
	);
	take(
		newest.filter((piece) => (piece.kind === "prompt" || isClosing(piece)) && piece.size > LEAST_SAID),
		1 / 2,
	);
	take(
		rated.filter(({ kind }) => kind === "call" || kind === "result" || kind === "note"),
		1,
	);
	return [...chosen].sort((a, b) => a.at - b.at).map((piece) => rowOf(piece, leaving));
}

/** Best first: the model mostly needs again what it has written itself, and lately. */
function namesThatLeave({ context, stateOf, isWatched }: Leaving, listed: string): string[] {
	const { pieces, masks, replies } = context;
	const shown = new Set(namesIn(listed));
	const scores = new Map<string, number>();
	let scanned = 0;
	for (const piece of pieces.toReversed()) {
		const isWhole = stateOf(piece) === "whole";
		if (piece.kind === "summary" || (!isWhole && scanned > SCANNED_SIZE)) continue;
		scanned += piece.size;
		const isOwn = piece.kind === "call" || piece.kind === "reply";
		const names = new Set(namesIn(textIn(piece, masks)));
		const score = (isOwn ? 3 : 1 / (1 + (piece.use?.marks ?? names.size) / 6)) / (20 + replies - piece.replies);
		for (const name of names) {
			if (isWhole) shown.add(name);
			else if ((isOwn && !isWatched) || scores.has(name) || PLAIN_NAME.test(name))
				scores.set(name, (scores.get(name) ?? 0) + score / (name.length + 4));
		}
	}
	const gone = [...scores].filter(([name]) => !shown.has(name) && name.length <= LONGEST_NAME);
	return gone.sort(([, a], [, b]) => b - a).map(([name]) => name);
}

/** The most recently used paths that fit, sorted as Pi sorts them. */
function fileLists({ pieces, masks }: Context, room: number): Omit<Additions, "text"> {
	const actions = pieces.toReversed().flatMap((piece) => {
		const call = piece.kind === "result" && !piece.hidden && callIn(piece, masks);
		if (!call || piece.message.role !== "toolResult") return [];
		// No edit reaches the calls that a script made.
		return fileActionsOf(call, piece.redacted ? { ...piece.message, nestedCalls: undefined } : piece.message);
	});
	const modified = new Set(actions.filter(({ kind }) => kind !== "read").map(({ path }) => path));
	const read = new Set(actions.map(({ path }) => path).filter((path) => !modified.has(path)));
	const list = (paths: Set<string>): string[] => fitting(paths, room, (path) => listedPath(path).length + 1).sort();
	return { readFiles: list(read), modifiedFiles: list(modified) };
}

/** A path that could pass for structure is written as a JSON string. */
function listedPath(path: string): string {
	return /[\p{Cc}\p{Zl}\p{Zp}<]|^[`#[]/u.test(path)
		? JSON.stringify(path).replace(/[<\u0085\u2028\u2029]/g, unicodeEscape)
		: path;
}
