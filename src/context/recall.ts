/** The answers of the recall tool, read from the branch itself. */
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import { type Disk, warningFor } from "./disk.ts";
import { findOriginal, type Original, originalsOf, type RecallDetails, type Recalled } from "./handles.ts";
import { type Hit, SEARCH_MS, search } from "./search.ts";
import { boundaryAt, countLines, countNewlines, lineEnd, oneLine, plural, remembered } from "./text.ts";
import type { Branch } from "./view.ts";

export interface RecallArguments {
	handle?: string;
	handles?: readonly string[];
	grep?: string;
	/** Lines, from 1: "120-240", "120-" or "120". */
	range?: string;
	/** Characters to skip; with `grep`, matches. */
	offset?: number;
	/** The most characters to return. */
	limit?: number;
}

export interface RecallAnswer {
	content: (TextContent | ImageContent)[];
	details: RecallDetails;
}

/** What Pi's own tools return at most, so that one recall brings back any of their outputs. */
const PAGE_CHARS = 52_000;
/** Matches are pointers; a page of them is kept small. */
const MATCH_PAGE_CHARS = 8000;
const MAX_HANDLES = 20;

interface Lines {
	first: number;
	last: number;
}

/** What to say beside a file's text that is no longer true. */
type Warn = (original: Original) => string | undefined;

interface Paging {
	lines: Lines;
	offset: number;
	limit: number;
	warn: Warn;
}

/** Throws, with advice for the model, when the arguments lead to nothing. */
export async function recall(branch: Branch, args: RecallArguments, disk?: Disk): Promise<RecallAnswer> {
	const given = [args.handle ?? "", ...(args.handles ?? [])].map((handle) => handle.replace(/[[\]\s]/g, ""));
	const handles = [...new Set(given.filter(Boolean))];
	if (handles.length === 0 && !args.grep)
		throw new Error("Give a handle to read, or grep to search everything earlier.");
	if (handles.length > MAX_HANDLES) throw new Error(`Give at most ${MAX_HANDLES} handles at a time.`);
	const lines = parseRange(args.range);
	const offset = wholeNumber("offset", args.offset ?? 0);
	const limit = Math.min(
		wholeNumber("limit", args.limit ?? 0) || (args.grep ? MATCH_PAGE_CHARS : PAGE_CHARS),
		PAGE_CHARS,
	);

	const found = handles.map((handle) => findOriginal(branch, handle));
	const originals = found.filter((original) => original !== undefined);
	const unknown = handles.filter((_, index) => !found[index]);
	if (unknown.length > 0 && originals.length === 0) throw new Error(unknownHandles(unknown));

	const scope = handles.length > 0 ? originals : originalsOf(branch).filter(({ isEcho }) => !isEcho);
	const files = disk?.readFile && { ...disk, readFile: remembered(disk.readFile) };
	const warn: Warn = remembered(({ output }) => {
		const warning = output && files && warningFor(output, files);
		return warning && `${warning}, so read it for its present text`;
	});
	const answer = args.grep
		? await matches(scope, args.grep, { lines, offset, limit, warn })
		: pages(originals, { lines, offset, limit, warn });
	if (unknown.length > 0) answer.content.push({ type: "text", text: `[${unknownHandles(unknown)}]` });
	return answer;
}

function unknownHandles(handles: readonly string[]): string {
	const names = handles.map((handle) => JSON.stringify(oneLine(handle, 40))).join(", ");
	return `Nothing on this branch has the handle ${names}. Copy a handle from a placeholder or the summary, or search with grep and no handle.`;
}

function wholeNumber(name: string, value: number): number {
	if (!Number.isInteger(value) || value < 0) throw new Error(`${name} must be a whole number from 0 up, not ${value}.`);
	return value;
}

function parseRange(range: string | undefined): Lines {
	if (!range?.trim()) return { first: 1, last: Infinity };
	const [, from, dash, to] = /^(\d+)(?:([-:,])(\d*))?$/.exec(range.replace(/\s/g, "")) ?? [];
	const lines = { first: Number(from), last: dash ? Number(to || Infinity) : Number(from) };
	if (lines.first >= 1 && lines.last >= lines.first) return lines;
	throw new Error(`range must be lines counted from 1, like "120-240", not ${JSON.stringify(oneLine(range, 40))}.`);
}

/** Several originals share the limit; what a short one leaves goes to the longer ones. */
function pages(originals: readonly Original[], paging: Paging): RecallAnswer {
	const shares = new Map<Original, number>();
	let left = paging.limit;
	for (const original of originals.toSorted((a, b) => a.text.length - b.text.length)) {
		const share = Math.min(original.text.length, Math.floor(left / (originals.length - shares.size)));
		shares.set(original, share);
		left -= share;
	}
	const parts = originals.map((original) => page(original, { ...paging, limit: shares.get(original) ?? 0 }));
	return {
		content: parts.flatMap((part) => part.content),
		details: { thermosRecall: 1, items: parts.map((part) => part.item), more: parts.some((part) => part.more) },
	};
}

/** One line that says what follows, then the text exactly. */
function page(
	original: Original,
	{ lines, offset, limit, warn }: Paging,
): { content: RecallAnswer["content"]; item: Recalled; more: boolean } {
	const { handle, label, text, images } = original;
	const from = startOfLine(text, lines.first);
	const to = startOfLine(text, lines.last + 1);
	const start = Math.min(boundaryAt(text, from + offset), to);
	const stop = boundaryAt(text, start + Math.max(1, limit));
	// A page holds at least one character, so paging always ends.
	const end = Math.min(stop > start ? stop : start + 2, to);
	const body = text.slice(start, end);

	const totalLines = countLines(text);
	const item = { handle, label, lines: countLines(body), totalLines, whole: body.length === text.length };
	const firstLine = countNewlines(text, 0, start) + 1;
	const size = `${plural(totalLines, "line")}, ${plural(text.length, "char")}`;
	const part = body
		? `${plural(body.length, "char")} from lines ${firstLine}-${firstLine + item.lines - 1}`
		: "nothing there";
	const facts = [handle, label, item.whole ? size : `${part}, of ${size}`, warn(original)].filter(Boolean);
	if (end < to) facts.push(`more with offset=${end - from}`);
	if (!body.isWellFormed()) facts.push("as a JSON string, because it has unpaired surrogates");
	const block: TextContent = { type: "text", text: `[${facts.join(" · ")}]\n${sendable(body)}` };
	return { content: start === 0 ? [block, ...images] : [block], item, more: end < to };
}

/** Pi's adapters drop unpaired surrogates from a request. JSON escapes them, so they arrive. */
function sendable(text: string): string {
	return text.isWellFormed() ? text : JSON.stringify(text);
}

function startOfLine(text: string, line: number): number {
	if (line === Infinity) return text.length;
	let start = 0;
	for (let at = 1; at < line && start < text.length; at++) start = lineEnd(text, start) + 1;
	return Math.min(start, text.length);
}

async function matches(
	originals: Iterable<Original>,
	grep: string,
	{ lines, offset, limit, warn }: Paging,
): Promise<RecallAnswer> {
	const hits: Hit[] = [];
	let skipped = 0;
	let chars = 0;
	let full = false;
	const { finished, invalid } = await search(originals, grep, (hit) => {
		if (hit.line < lines.first || hit.line > lines.last || skipped++ < offset) return true;
		chars += row(hit).length + 1 + (hit.original === hits.at(-1)?.original ? 0 : title(hit.original).length + 1);
		full = chars > limit && hits.length > 0;
		if (!full) hits.push(hit);
		return !full;
	});

	const facts = [plural(hits.length, "matching line")];
	if (invalid) facts.push(`not a valid pattern (${invalid}), so it was searched literally`);
	if (full) facts.push(`more with offset=${offset + hits.length}`);
	if (!finished)
		facts.push(`stopped early after ${SEARCH_MS} ms, so there may be more: simplify the pattern or give a handle`);
	const groups = [...Map.groupBy(hits, (hit) => hit.original)];
	const listing = groups.flatMap(([original, group]) => [
		[title(original), warn(original)].filter(Boolean).join(" · "),
		...group.map(row),
	]);
	const items = groups.map(([{ handle, label, text }, group]) => ({
		handle,
		label,
		lines: group.length,
		totalLines: countLines(text),
		whole: false,
	}));
	return {
		content: [{ type: "text", text: [`[${facts.join(" · ")}]`, ...listing].join("\n") }],
		details: { thermosRecall: 1, items, grep, more: full || !finished },
	};
}

function title({ handle, label }: Original): string {
	return `[${handle}] ${label}`;
}

function row({ line, offset, text }: Hit): string {
	return `${line}${offset === undefined ? "" : ` (part, at offset=${offset})`}: ${sendable(text)}`;
}
