/** The answers of the recall tool, read from the branch itself. */
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import type { Piece } from "../piece.ts";
import { oneLine } from "../text.ts";
import { type Lines, parseRange, type RecallArguments, tidied, wholeNumber } from "./arguments.ts";
import type { RecallDetails } from "./details.ts";
import { matches } from "./matches.ts";
import { findOriginal, originalsOf, type Shelf } from "./originals.ts";
import { pages } from "./pages.ts";

export interface RecallAnswer {
	content: (TextContent | ImageContent)[];
	details: RecallDetails;
}

export interface Surroundings {
	/** The most bytes that the next request has room for. */
	room: number;
	/** Whether the file that a result showed is known to differ now. */
	hasChanged(piece: Piece): boolean;
}

export interface Paging extends Surroundings {
	lines: Lines;
	offset: number;
	limit: number;
}

/** What Pi's own tools return at most, so that one recall brings back any of their outputs. */
const PAGE_CHARS = 52_000;
/** Matches are pointers; a page of them is kept small. */
const MATCH_PAGE_CHARS = 8000;
const MAX_HANDLES = 20;

/** Throws, with advice for the model, when the arguments lead to nothing. */
export async function recall(shelf: Shelf, given: RecallArguments, around: Surroundings): Promise<RecallAnswer> {
	const { handles = [], grep, ...args } = tidied(given);
	if (handles.length === 0 && !grep) throw new Error("Give a handle to read, or grep to search everything earlier.");
	if (handles.length > MAX_HANDLES) throw new Error(`Give at most ${MAX_HANDLES} handles at a time.`);
	const wanted = wholeNumber("limit", args.limit) || (grep ? MATCH_PAGE_CHARS : PAGE_CHARS);
	const paging = {
		lines: parseRange(args.range),
		offset: wholeNumber("offset", args.offset),
		limit: Math.min(wanted, PAGE_CHARS),
		...around,
	};

	const found = handles.map((handle) => findOriginal(shelf, handle));
	const originals = found.filter((original) => original !== undefined);
	const unknown = handles.filter((_, index) => !found[index]);
	if (unknown.length > 0 && originals.length === 0) throw new Error(unknownHandles(unknown));

	const answer = grep
		? await matches(handles.length > 0 ? originals : originalsOf(shelf), grep, paging)
		: pages(originals, paging, shelf);
	if (unknown.length > 0) answer.content.push({ type: "text", text: `[${unknownHandles(unknown)}]` });
	return answer;
}

function unknownHandles(handles: readonly string[]): string {
	const names = handles.map((handle) => JSON.stringify(oneLine(handle, 40))).join(", ");
	return `Nothing on this branch has the handle ${names}. Copy a handle from a placeholder or the summary, or search with grep and no handle.`;
}
