/**
 * A summary as it is stored: the model's narrative, then the sections that code adds. They are rebuilt from the branch
 * each time, so they neither grow nor get lost in a compaction by someone else.
 */
import { type Access, waysBack } from "./access.ts";
import { labelOf } from "./calls.ts";
import { type Disk, fileStateOf } from "./disk.ts";
import { recalledBy } from "./handles.ts";
import type { KeepRules } from "./keep.ts";
import { keptSections } from "./kept-sections.ts";
import { type Rated, rateOutputs } from "./need.ts";
import { historyOf, type Output } from "./outputs.ts";
import { hiddenIn, isPlaceholder } from "./placeholder.ts";
import { requestsSection } from "./requests.ts";
import { asNarrative, section } from "./sections.ts";
import { fitting, remembered, unicodeEscape } from "./text.ts";
import { type Branch, charsOf, splitAt, textOf, turnOf, turnsOf, type View } from "./view.ts";
import { workDone } from "./work-done.ts";
import { lastCarried, workingSet } from "./working-set.ts";

/** What the additions hold, and how large they may be. */
export interface Additions extends Omit<KeepRules, "cwd">, Partial<Disk> {
	branch: Branch;
	workingSetChars: number;
	/** A result that is needed less than this stays out, even if the working set has room for it. */
	minNeedPerChar?: number;
	/** For instructions and pins together. */
	maxKeptChars?: number;
	/** For the summary without instructions and pins, where the window leaves less than what it replaces. */
	maxChars?: number;
	/** The text that they are added to lists the files already. */
	hasFileLists?: boolean;
	access: Access;
	protectedTools: readonly string[];
}

export interface SummaryInput extends Additions {
	narrative: string;
	view: View;
	firstKeptEntryId: string;
}

export interface ComposedSummary {
	summary: string;
	/** Where the narrative ends and the added sections begin. */
	additionsAt: number;
	readFiles: string[];
	modifiedFiles: string[];
	/** The entries that it holds in full. */
	carried: string[];
	/** How often the results that leave the context are expected to be needed again. */
	lostUses: number;
}

/** Additions stop at this share of what is replaced, so that a compaction always frees room. */
const MAX_SHARE = 0.6;
/** With instructions and pins, which are not ours to weigh. */
const MAX_SHARE_WITH_KEPT = 0.9;
/** Some five commands and ten files. */
const WORK_CHARS = 1200;
/** Some thirty paths in each list. */
const FILE_LIST_CHARS = 1200;
/** Some thirty rows. A search finds the rest. */
const INDEX_CHARS = 1800;
/** When room is short, each list takes at most this share of it. */
const LIST_SHARE = 0.15;
/** More results of protected tools than a working set holds. It bounds the work on a long branch. */
const MAX_PROTECTED = 200;

export function composeSummary(input: SummaryInput): ComposedSummary {
	const { branch, view, firstKeptEntryId } = input;
	const cut = branch.findLastIndex((entry) => entry.id === firstKeptEntryId);
	return withAdditions(input.narrative, { cut, ...splitAt(view, firstKeptEntryId) }, input);
}

/** `cut` is the place in the branch of the first entry that is kept. */
export function withAdditions(
	written: string,
	{ cut, replaced, kept }: { cut: number; replaced: View; kept: View },
	input: Additions,
): ComposedSummary {
	const { branch, access, protectedTools, maxChars = Infinity } = input;
	const disk = { cwd: input.cwd ?? "/", readFile: input.readFile && remembered(input.readFile) };
	const narrative = asNarrative(written);
	const replacedSize = charsOf(replaced);
	const limit = (share: number): number => Math.min(replacedSize, maxChars / MAX_SHARE) * share;
	let room = limit(MAX_SHARE) - narrative.length;

	const requests = requestsSection(branch, cut, room);
	room -= requests.length;

	const history = historyOf(branch);
	const hidden = hiddenIn(branch);
	const isReplaced = (output: Output): boolean => output.index < cut;
	const listChars = (most: number): number => Math.max(0, Math.min(most, room * LIST_SHARE));
	const { readFiles, modifiedFiles } = fileLists(
		input.hasFileLists ? [] : history.outputs.filter(isReplaced),
		listChars(FILE_LIST_CHARS),
	);
	const files =
		section("read-files", readFiles.map(listedPath)) + section("modified-files", modifiedFiles.map(listedPath));
	const work = workDone(
		history.outputs.filter(({ id }) => !hidden.has(id)),
		cut,
		listChars(WORK_CHARS),
	);
	const indexChars = listChars(INDEX_CHARS);
	room -= files.length + work.length + indexSection([], access, 0).length + indexChars;

	const inView = shownIn(kept, { inPart: false });
	const keptRoom = Math.min(input.maxKeptChars ?? Infinity, room + limit(MAX_SHARE_WITH_KEPT) - limit(MAX_SHARE));
	const whole = keptSections({ ...input, ...disk, outputs: history.outputs, cut, inView, maxChars: keptRoom });
	room -= whole.text.length;

	const before = lastCarried(branch);
	const protectedOutputs = history.outputs.filter(({ call }) => protectedTools.includes(call.name));
	const candidates = before.union(new Set(protectedOutputs.slice(-MAX_PROTECTED).map(({ id }) => id)));
	const rated = rateOutputs(branch, history, ({ id }) => candidates.has(id));
	const outputs = rated.filter((output) => isReplaced(output) && !whole.carried.includes(output.id));
	const chosen = workingSet({
		...input,
		...disk,
		outputs: outputs.filter(({ id }) => !hidden.has(id)),
		shown: [
			...turnsOf(kept).flatMap((turn) => (turn.role === "toolResult" ? textOf(turn.content) : [])),
			...whole.texts,
		],
		maxChars: Math.min(input.workingSetChars, room),
	});
	const left = outputs.filter(({ id }) => !chosen.carried.includes(id));
	const index = indexSection(left, access, indexChars);
	const stale = staleSection(
		rated.filter((output) => !isReplaced(output)),
		disk,
	);
	const shown = shownIn(replaced, { inPart: true }).union(before);
	const lostUses = left.reduce((sum, { id, need }) => sum + (shown.has(id) ? need : 0), 0);

	const summary = narrative + requests + whole.text + work + index + files + chosen.text + stale;
	const carried = [...whole.carried, ...chosen.carried];
	return { summary, additionsAt: narrative.length, readFiles, modifiedFiles, carried, lostUses };
}

/** The originals that this part of the context shows, in place or recalled. */
function shownIn(view: View, { inPart }: { inPart: boolean }): Set<string> {
	return new Set(
		view.flatMap((entry) => {
			const turn = turnOf(entry);
			if (turn?.role !== "toolResult" || isPlaceholder(textOf(turn.content))) return [];
			const recalled = recalledBy(turn)?.filter(({ whole }) => whole || inPart);
			return recalled?.map(({ handle }) => handle) ?? entry.sourceEntry.id;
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

/** Reads among the kept messages cannot be marked in place. The model knows of its own edits, but not of others. */
function staleSection(kept: readonly Rated[], disk: Disk): string {
	const rows = kept
		.filter((output) => !output.superseded && !output.outdated && fileStateOf(output, disk) === "changed")
		.map(({ call }) => `${labelOf(call)} (OUTDATED: the file changed after this was shown below)`);
	return section(
		"changed-files",
		fitting(rows, FILE_LIST_CHARS, (row) => row.length + 1),
	);
}
