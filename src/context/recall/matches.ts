/** A search's answer: each match with the lines around it, under its piece's handle, as grep would show it. */
import { bytesOf, sum } from "../messages.ts";
import { countLines, head, lineEnd, lineStart, plural } from "../text.ts";
import type { Original } from "./originals.ts";
import { CHANGED, sendable } from "./pages.ts";
import type { Paging, RecallAnswer } from "./recall.ts";
import { type Hit, SEARCH_MS, search } from "./search.ts";

/** On each side of a match: enough to tell what it belongs to. */
const AROUND = { lines: 2, chars: 200 };

interface Row {
	line: number;
	text: string;
}

export async function matches(originals: Iterable<Original>, grep: string, paging: Paging): Promise<RecallAnswer> {
	const { lines, offset, limit, room, hasChanged } = paging;
	const groups = new Map<Original, { hits: number; rows: Map<number, string> }>();
	/** Where each stretch of text was first found. A file that was read five times is shown once. */
	const shownIn = new Map<string, Original>();
	const count = { hits: 0, skipped: 0, repeats: 0, chars: 0, bytes: 0 };
	let full = false;

	const { finished, invalid } = await search(Iterator.from(originals).map(withImagesNamed), grep, (hit) => {
		const { original } = hit;
		const line = hit.line + original.firstLine - 1;
		if (line < lines.first || line > lines.last) return true;
		const around = hit.offset === undefined ? linesAround(hit, line) : [];
		const stretch = [hit.text, ...around.map(({ text }) => text)].join("\n");
		const source = shownIn.get(stretch) ?? original;
		shownIn.set(stretch, source);
		if (source !== original) return ++count.repeats > 0;
		if (count.skipped++ < offset) return true;

		const group = groups.get(original) ?? { hits: 0, rows: new Map<number, string>() };
		const added = around
			.filter((row) => !group.rows.has(row.line))
			.map((row) => ({ ...row, text: `${row.line}- ${sendable(row.text)}` }));
		added.push({
			line,
			text: `${line}${hit.offset === undefined ? "" : ` (part, at offset=${hit.offset})`}: ${sendable(hit.text)}`,
		});
		const texts = [...(group.hits ? [] : [titleOf(original)]), ...added.map(({ text }) => text)];
		count.chars += sum(texts, (text) => text.length + 1);
		count.bytes += sum(texts, (text) => bytesOf(text) + 1);
		full = (count.chars > limit || count.bytes > room) && count.hits > 0;
		if (full) return false;
		for (const row of added) group.rows.set(row.line, row.text);
		groups.set(original, { ...group, hits: group.hits + 1 });
		return ++count.hits > 0;
	});

	const facts = [plural(count.hits, "matching line")];
	if (count.repeats > 0) facts.push(`${plural(count.repeats, "repeat")} of them left out`);
	if (invalid) facts.push(`not a valid RE2 pattern (${invalid}), so it was searched literally`);
	else if (count.hits === 0 && finished)
		facts.push("the pattern is an RE2 regex, in any case, within one line: a|b, not a\\|b");
	if (full) facts.push(`more with offset=${offset + count.hits}`);
	if (!finished)
		facts.push(`stopped early after ${SEARCH_MS} ms, so there may be more: simplify the pattern or give a handle`);

	const listing = [...groups].flatMap(([original, { rows }]) => [
		hasChanged(original.piece) ? `${titleOf(original)} · ${CHANGED}` : titleOf(original),
		...[...rows].sort(([a], [b]) => a - b).map(([, text]) => text),
	]);
	const items = [...groups].map(([{ handle, label, text }, { hits }]) => ({
		handle,
		label,
		lines: hits,
		totalLines: countLines(text),
		whole: false,
	}));
	return {
		content: [{ type: "text", text: [`[${facts.join(" · ")}]`, ...listing].join("\n") }],
		details: { thermosRecall: 1, items, grep, more: full || !finished },
	};
}

/** A picture may come with no words to find it by. */
function withImagesNamed(original: Original): Original {
	const lines = original.images.map(({ mimeType }) => `(a picture, ${mimeType})`);
	return lines.length > 0 ? { ...original, text: [original.text, ...lines].filter(Boolean).join("\n") } : original;
}

function titleOf({ handle, label }: Original): string {
	return `[${handle}] ${label}`;
}

function linesAround({ original: { text }, start }: Hit, line: number): Row[] {
	const rows: Row[] = [];
	const add = (number: number, from: number): void => {
		const whole = text.slice(from, lineEnd(text, from)).trimEnd();
		rows.push({ line: number, text: whole.length > AROUND.chars ? `${head(whole, AROUND.chars)}…` : whole });
	};
	for (let step = 1, before = start, after = start; step <= AROUND.lines; step++) {
		if (before > 0) {
			before = lineStart(text, before - 1);
			add(line - step, before);
		}
		after = lineEnd(text, after) + 1;
		if (after < text.length) add(line + step, after);
	}
	return rows;
}
