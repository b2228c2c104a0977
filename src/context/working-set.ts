/** The results that stay in full when their neighbours are summarized or folded: the most need per character. */
import { labelOf } from "./calls.ts";
import { type Disk, warningFor } from "./disk.ts";
import { fileText } from "./files.ts";
import { recalledBy } from "./handles.ts";
import type { Rated } from "./need.ts";
import { quotation, section, titlesIn } from "./sections.ts";
import { remembered } from "./text.ts";
import { type Branch, imagesOf, sizeOf } from "./view.ts";

const INTRODUCTION = "Earlier outputs in full, as they were then. Files may have changed since.";

/** What a result's label and fences add, roughly. It keeps tiny results from looking free. */
const FRAME_CHARS = 80;

export function byNeedPerChar(a: Rated, b: Rated): number {
	const density = (output: Rated): number => output.need / (sizeOf(output.result) + FRAME_CHARS);
	return density(b) - density(a) || b.index - a.index;
}

/** The entries in the latest working set. Pi's own summaries have none, and are passed over. */
export function lastCarried(branch: Branch): Set<string> {
	for (const entry of branch.toReversed()) {
		const titles = entry.type === "compaction" ? titlesIn(entry.summary, "working-set") : [];
		if (titles.length > 0) return new Set(titles.flatMap((title) => /^\[([\w-]+)\] /.exec(title)?.[1] ?? []));
	}
	return new Set();
}

export function earnsItsPlace({ need, result }: Rated, minNeedPerChar = 0): boolean {
	return need > minNeedPerChar * sizeOf(result);
}

export interface WorkingSetInput extends Disk {
	/** The rated outputs before the cut. */
	outputs: readonly Rated[];
	/** The texts that the context will hold anyway. */
	shown: readonly string[];
	protectedTools: readonly string[];
	maxChars: number;
	minNeedPerChar?: number;
}

/** The section for a summary, and the entries in it. Results of protected tools go in first, newest first. */
export function workingSet(input: WorkingSetInput): { text: string; carried: string[] } {
	const { outputs, protectedTools, maxChars, minNeedPerChar } = input;
	const eligible = outputs.filter(
		({ result, superseded }) => !superseded && !recalledBy(result) && imagesOf(result.content).length === 0,
	);
	const isProtected = (output: Rated): boolean => protectedTools.includes(output.call.name);
	const ranked = [
		...eligible.filter(isProtected).reverse(),
		...eligible.filter((output) => !isProtected(output) && earnsItsPlace(output, minNeedPerChar)).sort(byNeedPerChar),
	];

	const shown = [...input.shown];
	const render = remembered((output: Rated) => quotation(titleOf(output, input), output.text));
	const chosen: Rated[] = [];
	let left = maxChars - section("working-set", [INTRODUCTION]).length;
	for (const output of ranked) {
		if (output.text.length > left) continue;
		const size = render(output).length + 1;
		const content = fileText(output.text);
		if (size > left || shown.some((text) => text.includes(content))) continue;
		// A part that is already in gives way to the whole.
		for (const part of chosen.filter(({ text }) => output.text.includes(fileText(text)))) {
			chosen.splice(chosen.indexOf(part), 1);
			left += render(part).length + 1;
		}
		chosen.push(output);
		shown.push(output.text);
		left -= size;
	}

	chosen.sort((a, b) => a.index - b.index);
	const lines = chosen.length > 0 ? [INTRODUCTION, ...chosen.map(render)] : [];
	return { text: section("working-set", lines), carried: chosen.map(({ id }) => id) };
}

function titleOf(output: Rated, disk: Disk): string {
	const notes = [output.result.isError && "failed", warningFor(output, disk)].filter(Boolean);
	return `[${output.id}] ${labelOf(output.call)}${notes.map((note) => ` (${note})`).join("")}`;
}
