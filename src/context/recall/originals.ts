/** Pieces as recall returns them: as others have edited and masked them, and without thinking, which models refuse as text. */
import type { ImageContent } from "@earendil-works/pi-ai";
import { argumentsText } from "../calls.ts";
import { firstLineOf } from "../files.ts";
import { masked, WITHHELD } from "../masks.ts";
import { type Context, imagesIn, type Piece, textIn, titleOf } from "../piece.ts";
import { narrativeOf } from "../summary/sections.ts";
import { RECALL_TOOL_NAMES, recalledBy } from "./details.ts";

export interface Original {
	handle: string;
	label: string;
	text: string;
	images: ImageContent[];
	/** The number of its first line: the file's own, for a read. */
	firstLine: number;
	piece: Piece;
}

export type Shelf = Pick<Context, "pieces" | "masks" | "aliases">;

function originalOf(piece: Piece, { masks }: Shelf): Original {
	const text = piece.hidden ? WITHHELD : textIn(piece, masks);
	return {
		handle: piece.id,
		label: titleOf(piece, masks),
		text: piece.kind === "summary" ? narrativeOf(text) : text,
		images: imagesIn(piece, masks),
		firstLine: piece.kind === "result" ? firstLineOf(piece.call, text) : 1,
		piece,
	};
}

/** A `!` command's own text and exit code, under the handle that a reply's first call would have. */
function commandOf(piece: Piece, { masks }: Shelf): Original | undefined {
	const message = piece.message.role === "bashExecution" ? masked(piece.message, masks) : undefined;
	if (message?.role !== "bashExecution") return undefined;
	const { command, exitCode = null } = message;
	const text = argumentsText({ name: "!", arguments: { command, exitCode } });
	return { handle: `${piece.id}.1`, label: `call to ${titleOf(piece, masks)}`, text, images: [], firstLine: 1, piece };
}

/** A model may also give the provider's id of a call, and means its result. */
export function findOriginal(shelf: Shelf, handle: string): Original | undefined {
	const wanted = shelf.aliases.get(handle) ?? handle;
	const { pieces } = shelf;
	const piece =
		pieces.findLast(({ id }) => id === wanted) ?? pieces.findLast(({ call }) => call?.id.split("|")[0] === wanted);
	if (piece) return originalOf(piece, shelf);
	const note = pieces.findLast(({ id }) => `${id}.1` === wanted);
	return note && commandOf(note, shelf);
}

/** Newest first, each made when asked for. Recalls and their answers are left out, since they only repeat the others. */
export function* originalsOf(shelf: Shelf): Generator<Original> {
	for (const piece of shelf.pieces.toReversed()) {
		const isEcho =
			recalledBy(piece.message) ||
			(piece.kind === "call" && RECALL_TOOL_NAMES.some((name) => name === piece.call?.name));
		if (isEcho || piece.hidden) continue;
		yield originalOf(piece, shelf);
		const command = commandOf(piece, shelf);
		if (command) yield command;
	}
}
