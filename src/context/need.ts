/**
 * How often each result is expected to be needed again:
 *
 *     2 × size / (size + 20,000) × (1 + returns) / (1 + idle replies / 10) / (1 + prompts since / 2)
 *
 * docs/recall.md gives the reason for each factor, and the features that made no difference.
 */
import { recalledBy } from "./handles.ts";
import type { History, Moment, Output } from "./outputs.ts";
import { findQuotes } from "./quotes.ts";
import { type Staleness, stalenessAgainst } from "./staleness.ts";
import { type Branch, sizeOf, textOf } from "./view.ts";

export interface Rated extends Output, Staleness {
	text: string;
	/** Expected uses before the next summary. */
	need: number;
}

/** A large, fresh result of the current task is used about twice more. */
const FRESH_USES = 2;
/** More text holds more to use, up to a point: at this size a result has half the uses of a huge one. */
const HALF_SIZE_CHARS = 20_000;
/** Need halves over this many replies without a use, then falls more slowly. */
const HALVING_REPLIES = 10;
/** A new prompt may turn to other work, though many only steer the same work. */
const HALVING_PROMPTS = 2;
/** Prompts that follow each other faster than this are steps of one task, as in a script. */
const REPLIES_PER_TASK = 5;
/** A quote this soon is the use that the result was fetched for, and says nothing of a return to it. */
const FIRST_USE_REPLIES = 3;
/** So that one busy spell does not hold a result for good. */
const MAX_RETURNS = 4;
/** Shorter results are acknowledgements and statuses, which are not used again. */
const MIN_CHARS = 300;

/** Results older than this are almost never used again, and are rated only when asked for or recalled. */
const RECENT_REPLIES = 300;
/** About a 500k-token context. It bounds the search for quotes when results are large. */
const SCANNED_CHARS = 1_600_000;

/** Rates the recent outputs, the recalled ones and those that `include` asks for, oldest first. */
export function rateOutputs(branch: Branch, history: History, include: (output: Output) => boolean): Rated[] {
	const isRecent = ({ at }: { at: Moment }): boolean => history.now.replies - at.replies < RECENT_REPLIES;
	const recalls = recallsIn(history.outputs.filter(isRecent));
	const outputs = history.outputs.filter((output) => isRecent(output) || recalls.has(output.id) || include(output));
	const sources = outputs.filter((output) => !recalledBy(output.result));
	const quotes = findQuotes(
		branch,
		scanned(sources, (output) => !isRecent(output)),
		history.replies.filter(isRecent),
	);
	const stalenessOf = stalenessAgainst(history.outputs.filter(({ index }) => index >= (outputs[0]?.index ?? Infinity)));

	const lastCopies = new Map<string, { rated: Rated; returns: Moment[] }>();
	const rated = outputs.map((output): Rated => {
		const text = textOf(output.result.content);
		const uses = [...(quotes.get(output) ?? []), ...(recalls.get(output.id) ?? [])];
		const returns = uses.filter((use) => use.replies - output.at.replies > FIRST_USE_REPLIES);
		// Fetching the same text again is a return to it, and the new copy takes over the record of the old.
		const copy = text.length >= MIN_CHARS ? lastCopies.get(text) : undefined;
		if (copy) {
			returns.push(...copy.returns, output.at);
			Object.assign(copy.rated, { superseded: true, need: 0 });
		}
		const staleness = stalenessOf(output);
		const need = staleness.superseded ? 0 : expectedUses(output, uses, returns.length, history.now);
		const entry = { ...output, ...staleness, text, need };
		lastCopies.set(text, { rated: entry, returns });
		return entry;
	});
	return withRecallNeeds(rated);
}

function expectedUses(output: Output, uses: readonly Moment[], returns: number, now: Moment): number {
	const size = sizeOf(output.result);
	if (size < MIN_CHARS) return 0;
	const idle = now.replies - Math.max(output.at.replies, ...uses.map((use) => use.replies));
	const prompts = Math.min(now.prompts - output.at.prompts, (now.replies - output.at.replies) / REPLIES_PER_TASK);
	const substance = (FRESH_USES * size) / (size + HALF_SIZE_CHARS);
	return (
		(substance * (1 + Math.min(returns, MAX_RETURNS))) / (1 + idle / HALVING_REPLIES) / (1 + prompts / HALVING_PROMPTS)
	);
}

/** When each original was recalled. Turning up in a search of everything does not count. */
function recallsIn(outputs: readonly Output[]): Map<string, Moment[]> {
	const recalls = new Map<string, Moment[]>();
	for (const { call, result, at } of outputs) {
		if (!call.arguments.handle && !call.arguments.handles) continue;
		for (const { handle } of recalledBy(result) ?? []) recalls.set(handle, [...(recalls.get(handle) ?? []), at]);
	}
	return recalls;
}

/** Quotes are credited to originals, so a recalled copy is needed at least as much as what it shows in full. */
function withRecallNeeds(rated: readonly Rated[]): Rated[] {
	const needs = new Map(rated.map(({ id, need }) => [id, need]));
	return rated.map((output) => {
		const shown = output.superseded ? [] : (recalledBy(output.result) ?? []).filter(({ whole }) => whole);
		return { ...output, need: Math.max(output.need, ...shown.map(({ handle }) => needs.get(handle) ?? 0)) };
	});
}

/** The newest outputs that fit the scan. Old ones were asked for, so the newest of those have a share of their own. */
function scanned(outputs: readonly Output[], isOld: (output: Output) => boolean): Output[] {
	const left = { recent: SCANNED_CHARS, old: SCANNED_CHARS / 8 };
	return outputs
		.toReversed()
		.filter((output) => {
			const share = isOld(output) ? "old" : "recent";
			const size = sizeOf(output.result);
			if (size > left[share]) return false;
			left[share] -= size;
			return true;
		})
		.reverse();
}
