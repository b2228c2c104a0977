/**
 * A summary as it is stored: the model's narrative, then the sections that code adds. They are rebuilt from the branch
 * each time, so they neither grow nor get lost in a compaction by someone else.
 */
import { type Access, waysBack } from "./access.ts";
import { labelOf } from "./calls.ts";
import { recalledBy } from "./handles.ts";
import { type Rated, rateOutputs } from "./need.ts";
import { historyOf, type Output } from "./outputs.ts";
import { isPlaceholder } from "./placeholder.ts";
import { requestsSection } from "./requests.ts";
import { asNarrative, section } from "./sections.ts";
import { fitting, unicodeEscape } from "./text.ts";
import { type Branch, replacedChars, splitAt, textOf, turnOf, type View } from "./view.ts";
import { lastCarried, workingSet } from "./working-set.ts";

export interface SummaryInput {
	narrative: string;
	branch: Branch;
	view: View;
	firstKeptEntryId: string;
	workingSetChars: number;
	/** A result that is needed less than this stays out, even if the working set has room for it. */
	minNeedPerChar?: number;
	access: Access;
	protectedTools: readonly string[];
}

export interface ComposedSummary {
	summary: string;
	/** Where the narrative ends and the added sections begin. */
	additionsAt: number;
	readFiles: string[];
	modifiedFiles: string[];
	/** The entries in the working set. */
	carried: string[];
	/** How often the results that leave the context are expected to be needed again. */
	lostUses: number;
}

/** Additions stop at this share of what is replaced, so that a compaction always frees room. */
const MAX_SHARE = 0.6;
/** Some thirty paths in each list. */
const FILE_LIST_CHARS = 1200;
/** Some thirty rows. A search finds the rest. */
const INDEX_CHARS = 1800;
/** When room is short, each list takes at most this share of it. */
const LIST_SHARE = 0.15;
/** More results of protected tools than a working set holds. It bounds the work on a long branch. */
const MAX_PROTECTED = 200;

export function composeSummary(input: SummaryInput): ComposedSummary {
	const { branch, view, firstKeptEntryId, access, protectedTools, minNeedPerChar } = input;
	const narrative = asNarrative(input.narrative);
	const cut = branch.findLastIndex((entry) => entry.id === firstKeptEntryId);
	let room = replacedChars(view, firstKeptEntryId) * MAX_SHARE - narrative.length;

	const requests = requestsSection(branch, cut, room);
	room -= requests.length;

	const history = historyOf(branch);
	const isReplaced = (output: Output): boolean => output.index < cut;
	const listChars = Math.min(FILE_LIST_CHARS, room * LIST_SHARE);
	const { readFiles, modifiedFiles } = fileLists(history.outputs.filter(isReplaced), listChars);
	const files =
		section("read-files", readFiles.map(listedPath)) + section("modified-files", modifiedFiles.map(listedPath));
	const indexChars = Math.min(INDEX_CHARS, room * LIST_SHARE);
	room -= files.length + indexSection([], access, 0).length + indexChars;

	const candidates = lastCarried(branch);
	const protectedOutputs = history.outputs.filter(({ call }) => protectedTools.includes(call.name));
	for (const { id } of protectedOutputs.slice(-MAX_PROTECTED)) candidates.add(id);
	const outputs = rateOutputs(branch, history, ({ id }) => candidates.has(id)).filter(isReplaced);
	const { replaced, kept } = splitAt(view, firstKeptEntryId);
	const maxChars = Math.min(input.workingSetChars, room);
	const { text, carried } = workingSet({ outputs, branch, kept, protectedTools, maxChars, minNeedPerChar });
	const left = outputs.filter(({ id }) => !carried.includes(id));
	const index = indexSection(left, access, indexChars);
	const shown = shownIn(replaced).union(lastCarried(branch));
	const lostUses = left.reduce((sum, { id, need }) => sum + (shown.has(id) ? need : 0), 0);

	const summary = narrative + requests + index + files + text;
	return { summary, additionsAt: narrative.length, readFiles, modifiedFiles, carried, lostUses };
}

/** The originals that this part of the context shows, in place or recalled. */
function shownIn(view: View): Set<string> {
	return new Set(
		view.flatMap((entry) => {
			const turn = turnOf(entry);
			if (turn?.role !== "toolResult" || isPlaceholder(textOf(turn.content))) return [];
			return recalledBy(turn)?.map(({ handle }) => handle) ?? entry.sourceEntry.id;
		}),
	);
}

/** The most recently used paths that fit, sorted as Pi sorts them. */
function fileLists(outputs: readonly Output[], maxChars: number): { readFiles: string[]; modifiedFiles: string[] } {
	const actions = outputs.flatMap((output) => output.files).reverse();
	const modified = new Set(actions.filter(({ kind }) => kind !== "read").map(({ path }) => path));
	const read = new Set(actions.map(({ path }) => path).filter((path) => !modified.has(path)));
	const list = (paths: Set<string>): string[] => fitting(paths, maxChars, (path) => listedPath(path).length + 1).sort();
	return { readFiles: list(read), modifiedFiles: list(modified) };
}

/** A path that could pass for structure is written as a JSON string. */
function listedPath(path: string): string {
	return /[\p{Cc}\p{Zl}\p{Zp}<]|^[`#]/u.test(path)
		? JSON.stringify(path).replace(/[<\u0085\u2028\u2029]/g, unicodeEscape)
		: path;
}

/** The way back, and the handles of the outputs most likely to be wanted. */
function indexSection(outputs: readonly Rated[], access: Access, maxChars: number): string {
	const introduction = waysBack(access);
	if (!introduction) return "";
	const row = ({ id, call, result, outdated }: Rated): string =>
		`[${id}] ${labelOf(call)}${result.isError ? " (failed)" : ""}${outdated ? " (changed since)" : ""}`;
	const wanted = outputs.filter(({ need, result }) => need > 0 && !recalledBy(result)).sort((a, b) => b.need - a.need);
	const listed = fitting(wanted, maxChars, (output) => row(output).length + 1).sort((a, b) => a.index - b.index);
	return section("earlier-outputs", [introduction, ...listed.map(row)]);
}
