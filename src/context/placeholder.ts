/** The text that stands for a folded piece. Its call is right above it, so it repeats none of the arguments. */
import { shortened } from "./calls.ts";
import { fileShownBy, fileText, firstLineOf } from "./files.ts";
import { outlineLines, outputLines } from "./key-lines.ts";
import type { Masks } from "./masks.ts";
import { contentOf, textOf } from "./messages.ts";
import { imagesIn, type Piece, textIn } from "./piece.ts";
import { type Access, wayBack } from "./recall/access.ts";
import { countLines, plural } from "./text.ts";

const OURS = /^\[folded · [^\n]* · handle [\w-]+\]\n/;
const ZIP = /^\[folded by pi-zip · [^\n]*\bhandle (\w+)\]/;
const PROSE_FILE = /\.(?:md|mdx|markdown)$/i;

/** The frame, and the quoted lines up to their limit. Decisions go by this, since writing each placeholder takes time. */
export function placeholderSize({ size, call }: Piece): number {
	return 130 + Math.min(size / 20, call && fileShownBy(call) ? 1000 : 300);
}

/** Whether a text is a placeholder of pi-zip, or of ours from before a record listed our edits. */
export function isPlaceholder(text: string): boolean {
	return OURS.test(text) || ZIP.test(text);
}

export function zipHandleIn(text: string): string | undefined {
	return ZIP.exec(text)?.[1];
}

/** Without `quotes` it holds nothing of the text: for one that other extensions' hooks have yet to see. */
export function placeholderFor(piece: Piece, masks: Masks, access: Access, quotes = true): string {
	const { id: handle, call, message } = piece;
	const [text, images] = [textIn(piece, masks), imagesIn(piece, masks)];
	const failed = message.role === "toolResult" && message.isError;
	const file = call && !failed ? fileShownBy(call) : undefined;
	const sizes = [plural(text.length, "char"), plural(countLines(text), "line")];
	if (images.length > 0) sizes.push(plural(images.length, "image"));
	const lines = file ? outlineLines(fileText(text), firstLineOf(call, text), PROSE_FILE.test(file)) : outputLines(text);
	// The session file has what another extension hides.
	const isInSession = access.isSaved && !piece.redacted && text === textOf(contentOf(message));
	return [
		`[folded · ${shortened(call?.name ?? "output")} · ${sizes.join(", ")} · handle ${handle}]`,
		...(quotes ? lines : []),
		`Do not guess the rest. ${wayBack(access, { handle, text, images }, file ? "file" : isInSession ? "session" : "call")}`,
	].join("\n");
}
