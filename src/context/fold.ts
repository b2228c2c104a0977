/** Which tool results can give way to placeholders, and the request with them in place. Nothing else is ever folded. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type { Access } from "./access.ts";
import { labelOf } from "./calls.ts";
import { canRead, type Disk, isRereadable } from "./disk.ts";
import { recalledBy } from "./handles.ts";
import { INSTRUCTION_CHARS, instructionsIn, type KeepRules, pinnedIn } from "./keep.ts";
import { type Rated, rateOutputs } from "./need.ts";
import { historyOf } from "./outputs.ts";
import { placeholderFor } from "./placeholder.ts";
import { fitting } from "./text.ts";
import { type Branch, imagesOf, latestEdits, sizeOf, textOf, turnOf, turnsOf, type View } from "./view.ts";
import { byNeedPerChar, earnsItsPlace } from "./working-set.ts";

export interface Fold {
	/** The entry to edit. */
	targetId: string;
	toolCallId: string;
	timestamp: number;
	/** How many earlier results in the context have the same call id and timestamp. Servers reuse ids. */
	repeat: number;
	tool: string;
	label: string;
	handle: string;
	placeholder: string;
	savedChars: number;
	/** How often the result is expected to be needed again. */
	need: number;
	superseded: boolean;
}

export interface FoldScope extends KeepRules {
	view: View;
	branch: Branch;
	access: Access;
	protectedTools: readonly string[];
}

export interface FoldInput extends FoldScope, Disk {
	keepChars: number;
	workingSetChars: number;
	/** A result that is needed less than this is folded even if the working set has room for it. */
	minNeedPerChar?: number;
	/** The request that is about to go out. */
	request?: readonly AgentMessage[];
}

/** Below this a placeholder saves too little to be worth a recall. */
export const MIN_FOLD_CHARS = 1500;
/** Folding what the model has just asked to have back would start a loop. */
const JUST_RECALLED_REPLIES = 20;

interface Candidate extends Rated {
	/** `result` as the session has it, without masks. */
	stored: ToolResultMessage;
	repeat: number;
	charsAfter: number;
	/** Replies since it came, failed ones too. */
	age: number;
	/** The model has answered it. */
	seen: boolean;
}

/** Every fold that may be made now: superseded results first, then the least needed per character. */
export function planFolds(input: FoldInput): Fold[] {
	const { view, access, keepChars, workingSetChars } = input;
	if (access.via === "none" && !canRead(view)) return [];
	const hasWayBack = (output: Candidate): boolean => access.via !== "none" || isRereadable(output, input);
	const { outputs } = historyOf(input.branch);
	const instructions = fitting(instructionsIn(outputs), INSTRUCTION_CHARS, ({ result }) => sizeOf(result));
	const kept = new Set(instructions.map(({ id }) => id));

	const old = candidates(input)
		.filter(({ id }) => !kept.has(id))
		.filter((output) => output.seen && output.charsAfter >= keepChars && sizeOf(output.result) >= MIN_FOLD_CHARS)
		.filter((output) => output.age > JUST_RECALLED_REPLIES || !isRecall(output, access))
		.filter(input.request ? isIntactIn(input.request) : () => true)
		.filter(hasWayBack)
		.sort(byNeedPerChar);
	const needed = old.filter((output) => earnsItsPlace(output, input.minNeedPerChar));
	const staying = new Set(fitting(needed, workingSetChars, ({ result }) => sizeOf(result)));
	return old
		.filter((output) => !staying.has(output))
		.reverse()
		.map((output) => foldOf(output, access))
		.filter((fold) => fold.savedChars > fold.placeholder.length)
		.sort((a, b) => Number(b.superseded) - Number(a.superseded));
}

/**
 * The oldest results with images, however recent, when the request's images are over `maxImageBytes` as base64. Images
 * are few tokens but many bytes, so they can break a provider's limit on the body long before any compaction.
 */
export function planImageFolds(input: FoldScope & { maxImageBytes: number }): Fold[] {
	const { view, access, maxImageBytes } = input;
	let left = sum(turnsOf(view).map(imageBytes));
	if (left <= maxImageBytes || access.via === "none") return [];
	const images = candidates(input).filter(({ result }) => imageBytes(result) > 0);
	const fixed = left - sum(images.map(({ result }) => imageBytes(result)));
	const newest = images.at(-1);
	const folds: Fold[] = [];
	for (const output of images) {
		// Going down to half leaves room for many more images before the cache is rewritten again.
		if (left <= (output.seen ? maxImageBytes / 2 : maxImageBytes)) break;
		// Beside images that cannot be folded, every new one would go unseen, and so would its recall.
		if (output === newest && !output.seen && fixed > 0) break;
		folds.push(foldOf(output, access));
		left -= imageBytes(output.result);
	}
	return folds;
}

/** The largest results that the model has yet to see, until the rest fit `maxChars`. No summary can take them out. */
export function planOversizeFolds(input: FoldScope & { maxChars: number }): Fold[] {
	if (input.access.via === "none") return [];
	const unseen = candidates(input)
		.filter(({ seen, result }) => !seen && sizeOf(result) >= MIN_FOLD_CHARS)
		.sort((a, b) => sizeOf(a.result) - sizeOf(b.result));
	const staying = new Set(fitting(unseen, input.maxChars, ({ result }) => sizeOf(result)));
	return unseen.filter((output) => !staying.has(output)).map((output) => foldOf(output, input.access));
}

/** The messages as Pi will project them once the folds are stored as `context_edit` entries. */
export function applyFolds(messages: AgentMessage[], folds: readonly Fold[]): AgentMessage[] {
	const placeholders = new Map(folds.map((fold) => [`${fold.repeat} ${identityOf(fold)}`, fold.placeholder]));
	const repeatOf = repeatCounter();
	return messages.map((message) => {
		if (message.role !== "toolResult") return message;
		const text = placeholders.get(`${repeatOf(message)} ${identityOf(message)}`);
		return text === undefined ? message : { ...message, content: [{ type: "text", text }] };
	});
}

/** The results in the context that nobody has edited and no pin or setting protects, oldest first. */
function candidates(scope: FoldScope): Candidate[] {
	const { view, branch, protectedTools } = scope;
	const places = new Map<string, { stored: ToolResultMessage; repeat: number; end: number }>();
	const repeatOf = repeatCounter();
	let total = 0;
	let answered = 0;
	for (const entry of view) {
		const turn = turnOf(entry);
		if (turn?.role === "assistant") answered = total;
		if (turn) total += sizeOf(turn);
		if (turn?.role === "toolResult") {
			places.set(entry.sourceEntry.id, { stored: turn, repeat: repeatOf(turn), end: total });
		}
	}
	const edits = latestEdits(branch);
	const history = historyOf(branch);
	for (const { id } of pinnedIn(history.outputs, scope)) places.delete(id);
	return rateOutputs(branch, history, ({ id }) => places.has(id)).flatMap((output) => {
		const place = places.get(output.id);
		if (!place || edits.has(output.id) || protectedTools.includes(output.call.name)) return [];
		const age = history.now.replies - output.at.replies;
		const { stored, repeat, end } = place;
		return { ...output, stored, repeat, charsAfter: total - end, age, seen: end <= answered };
	});
}

/** A hook that ran before us may have hidden something that we have no mask for, and a placeholder would show it. */
function isIntactIn(request: readonly AgentMessage[]): (output: Candidate) => boolean {
	const repeatOf = repeatCounter();
	const results = request.filter((message) => message.role === "toolResult");
	const sent = new Map(results.map((result) => [`${repeatOf(result)} ${identityOf(result)}`, result.content]));
	return ({ repeat, stored }) => textOf(sent.get(`${repeat} ${identityOf(stored)}`)).includes(textOf(stored.content));
}

function foldOf(output: Candidate, access: Access): Fold {
	const { id, call, result, repeat, need, superseded } = output;
	const placeholder = placeholderFor(output, access);
	return {
		targetId: id,
		toolCallId: result.toolCallId,
		timestamp: result.timestamp,
		repeat,
		tool: call.name,
		label: labelOf(call),
		handle: id,
		placeholder,
		savedChars: sizeOf(result) - placeholder.length,
		need,
		superseded,
	};
}

function isRecall({ call, result }: Candidate, access: Access): boolean {
	const { path, command } = call.arguments;
	return (
		recalledBy(result) !== undefined || (access.via === "files" && `${path} ${command}`.includes(access.directory))
	);
}

function imageBytes(message: AgentMessage): number {
	return "content" in message ? sum(imagesOf(message.content).map(({ data }) => data.length)) : 0;
}

function sum(numbers: readonly number[]): number {
	return numbers.reduce((total, number) => total + number, 0);
}

function identityOf({ timestamp, toolCallId }: Fold | ToolResultMessage): string {
	return `${timestamp} ${toolCallId}`;
}

/** Numbers the results that share an identity, from 0, in the order in which it is asked. */
function repeatCounter(): (result: ToolResultMessage) => number {
	const seen = new Map<string, number>();
	return (result) => {
		const identity = identityOf(result);
		const count = seen.get(identity) ?? 0;
		seen.set(identity, count + 1);
		return count;
	};
}
