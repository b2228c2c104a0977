/** The pieces that the next request holds, in its order, with their totals. */
import { bytesOf } from "./messages.ts";
import type { Piece } from "./piece.ts";

export class View {
	readonly shown: Piece[] = [];
	readonly strays: Piece[] = [];
	hasGaps = false;
	size = 0;
	staleThinking = 0;
	imageBytes = 0;

	/** Works out each piece's state as Pi's projection does: the summary in force, then all from `keptFrom` on. */
	constructor(pieces: readonly Piece[] = [], summary?: Piece, keptFrom = 0) {
		if (summary) this.add(summary);
		for (const piece of pieces) {
			if (piece === summary) continue;
			if (piece.at < keptFrom || piece.kind === "summary") piece.state = "gone";
			else this.add(piece);
		}
	}

	add(piece: Piece): void {
		piece.state = piece.hidden ? "gone" : (piece.edited ?? "whole");
		if (piece.stored) this.strays.push(piece);
		this.hasGaps ||= piece.edited === "gone";
		if (piece.state === "gone") return;
		const isFolded = piece.state === "folded";
		this.shown.push(piece);
		this.size += isFolded ? bytesOf(piece.placeholder ?? "") : piece.size + piece.thinking;
		if (piece.stale) this.staleThinking += piece.thinking;
		if (!isFolded) this.imageBytes += piece.imageBytes;
	}
}
