/** The text that stands for a folded result. It depends on nothing that changes, so its bytes never do. */
import { type Access, wayBack } from "./access.ts";
import { labelOf } from "./calls.ts";
import type { Output } from "./outputs.ts";
import { keyLines, statusOf } from "./report.ts";
import { countLines, plural } from "./text.ts";
import { type Branch, imagesOf, latestEdits, textOf } from "./view.ts";

const OURS = /^\[folded · [^\n]* · handle [\w-]+\]\n/;
const ZIP = /^\[folded by pi-zip · [^\n]*\bhandle (\w+)\]/;

/** Whether a text is a placeholder of ours or of pi-zip. */
export function isPlaceholder(text: string): boolean {
	return OURS.test(text) || ZIP.test(text);
}

export function zipHandleIn(text: string): string | undefined {
	return ZIP.exec(text)?.[1];
}

/** The entries that another extension edited or removed, perhaps to hide something in them. */
export function hiddenIn(branch: Branch): Set<string> {
	const edits = latestEdits(branch).values();
	return new Set(
		edits.filter((edit) => !isPlaceholder(textOf(edit.replacement?.content))).map((edit) => edit.targetId),
	);
}

export function placeholderFor(output: Output, access: Access): string {
	const { id, call, result } = output;
	const text = textOf(result.content);
	const images = imagesOf(result.content);
	const size = [plural(text.length, "char"), plural(countLines(text), "line")];
	if (images.length > 0) size.push(plural(images.length, "image"));
	return [
		`[folded · ${labelOf(call)} · ${statusOf(output)} · ${size.join(", ")} · handle ${id}]`,
		// In a file, "error" is only a word.
		...keyLines(text, call.name !== "read"),
		`Do not guess the rest. ${wayBack(access, id, text, images)}`,
	].join("\n");
}
