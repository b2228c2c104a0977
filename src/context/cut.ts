/** Where a summary ends and the kept messages begin. Pi stores any cut unchecked, and a bad one fails every request. */
import { openingOf } from "./instruction.ts";
import { callsOf, sizeOf, turnOf, type View } from "./view.ts";

/** The valid cut that keeps closest to `keepChars` of recent turns; undefined when nothing would be summarized. */
export function findCut(view: View, keepChars: number): string | undefined {
	const valid = validCuts(view);
	let kept = 0;
	let best: { id: string; miss: number } | undefined;
	for (const [index, entry] of [...view.entries()].reverse()) {
		const turn = turnOf(entry);
		if (!turn) continue;
		kept += sizeOf(turn);
		const miss = Math.abs(kept - keepChars);
		if (!valid[index] || miss >= (best?.miss ?? Infinity)) continue;
		// A cut that cannot be quoted rules out the cached request, which is worth up to another tail.
		const weighed = openingOf(turn) ? miss : miss + keepChars;
		if (weighed < (best?.miss ?? Infinity)) best = { id: entry.sourceEntry.id, miss: weighed };
	}
	return kept > keepChars ? best?.id : undefined;
}

/** Whether the entry is in the context, has a turn before it, and leaves every call with its results. */
export function isValidCut(view: View, firstKeptEntryId: string): boolean {
	return validCuts(view)[view.findIndex((entry) => entry.sourceEntry.id === firstKeptEntryId)] ?? false;
}

function validCuts(view: View): boolean[] {
	const turns = view.map(turnOf);
	const valid = turns.map(() => true);
	const first = turns.findIndex((turn) => turn !== undefined);
	valid.fill(false, 0, first < 0 ? undefined : first + 1);

	// Servers reuse call ids, so a result belongs to the latest call with its id.
	const calledAt = new Map<string, number>();
	let running = new Set<string>();
	let previous = -1;
	let lastReply = -1;
	for (const [index, turn] of turns.entries()) {
		if (!turn) continue;
		if (turn.role === "assistant") {
			running = new Set(callsOf(turn.content).map((call) => call.id));
			for (const id of running) calledAt.set(id, index);
			lastReply = index;
		} else if (turn.role === "toolResult") {
			valid.fill(false, (calledAt.get(turn.toolCallId) ?? previous) + 1, index + 1);
			running.delete(turn.toolCallId);
		} else if (turn.role === "user") {
			running.clear();
		}
		previous = index;
	}
	// Results that are still to come must find their call.
	if (running.size > 0) valid.fill(false, lastReply + 1);
	return valid;
}
