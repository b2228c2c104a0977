/** Knows that a file has changed only where it matched a result when that came, and differs now. A tool may read on another machine. */
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { absolutePath, fileShownBy, fileText } from "../context/files.ts";
import { contentOf, textOf } from "../context/messages.ts";
import type { Context, Piece } from "../context/piece.ts";

/** Of a larger file only this much of the start is looked at. Pi's tools return a twentieth of it. */
const READ_BYTES = 1_000_000;

export class ChangedFiles {
	readonly #cwd: string;
	/** The results that matched their file, and whether they were all of it. */
	readonly #matched = new Map<string, { path: string; isWhole: boolean }>();

	constructor(cwd: string) {
		this.#cwd = cwd;
	}

	/** Call it before each request, which is right after the tools have run. */
	noteNew({ shown, replies }: Context): void {
		for (let at = shown.length - 1; shown[at]?.replies === replies && shown[at]?.kind !== "reply"; at--) {
			const piece = shown[at] as Piece;
			const named = piece.kind === "result" && piece.call && !this.#matched.has(piece.id) && fileShownBy(piece.call);
			if (!named) continue;
			const path = absolutePath(named, this.#cwd);
			const [file, text] = [startOf(path), shownBy(piece)];
			if (text && file?.includes(text)) this.#matched.set(piece.id, { path, isWhole: file.trim() === text });
		}
	}

	hasChanged(piece: Piece): boolean {
		const match = this.#matched.get(piece.id);
		if (!match || piece.redacted) return false;
		const file = startOf(match.path);
		// A file that cannot be read may well be the same.
		if (file === undefined) return isGone(match.path);
		return match.isWhole ? file.trim() !== shownBy(piece) : !file.includes(shownBy(piece));
	}

	/** The reads in view whose file changed behind the model's back. It knows of its own edits. */
	inView({ shown }: Context): string[] {
		const isLatest = ({ use, replies }: Piece): boolean =>
			Math.max(use?.target?.editedAt ?? 0, use?.target?.wholeAt ?? 0) <= replies;
		return shown
			.filter((piece) => piece.state === "whole" && isLatest(piece) && this.hasChanged(piece))
			.map(({ id }) => id);
	}
}

/** Pi's shell tool drops carriage returns. */
function shownBy({ message }: Piece): string {
	return fileText(textOf(contentOf(message)))
		.replaceAll("\r", "")
		.trim();
}

function startOf(path: string): string | undefined {
	let file: number | undefined;
	try {
		const stats = statSync(path, { throwIfNoEntry: false });
		// Reading a pipe or a device could block Pi for good.
		if (!stats?.isFile()) return undefined;
		const bytes = Buffer.allocUnsafe(Math.min(stats.size, READ_BYTES));
		file = openSync(path, "r");
		return bytes.toString("utf8", 0, readSync(file, bytes)).replaceAll("\r", "");
	} catch {
		return undefined;
	} finally {
		if (file !== undefined) closeSync(file);
	}
}

function isGone(path: string): boolean {
	try {
		return statSync(path, { throwIfNoEntry: false }) === undefined;
	} catch {
		return false;
	}
}
