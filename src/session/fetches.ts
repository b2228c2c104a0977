/** What the model fetched again, here or in Pi alone. The ledger reads only the session, so both are recorded there. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { isName, marksIn } from "../context/marks.ts";
import { callsOf, stringsIn, textOf } from "../context/messages.ts";
import type { Piece } from "../context/piece.ts";
import type { Source } from "../ledger/pi-context.ts";
import type { Reduction } from "./reduction.ts";
import { isOn } from "./state.ts";

export function noteRefetches(r: Reduction): void {
	const { pieces } = r.world.context;
	const calls = pieces
		.slice(pieces.findLastIndex(({ kind }) => kind === "reply") + 1)
		.flatMap(({ call, use }) => (call && use?.repeats ? { id: call.id, source: sourceOf(use.repeats, pieces) } : []));
	if (calls.length > 0 && isOn(r.state)) r.store("thermos:refetch", { calls });
}

/** Only whole lines count, since Pi's summary may well have a name or a path. */
export function noteQuotes(r: Reduction, { content }: AssistantMessage): void {
	const { context, standing } = r.world;
	if (standing.keptSince === 0 || !isOn(r.state)) return;
	const written = [textOf(content), ...callsOf(content).flatMap((call) => stringsIn(call.arguments))].join("\n");
	const inView = [...marksIn(written)].flatMap((mark) => {
		const holder = isName(mark) ? undefined : context.holderOf(mark);
		const isShown = holder?.state === "whole" || (holder?.state === "folded" && holder.placeholder?.includes(mark));
		return holder?.call && isShown ? holder : [];
	});
	const sources = [...new Set(inView.map((piece) => piece.use?.repeats ?? piece))]
		.map((piece) => sourceOf(piece, context.pieces))
		.filter(({ at }) => at < standing.keptSince);
	if (sources.length > 0) r.store("thermos:quotes", { sources });
}

/** Pi cuts between exchanges, and a result can have the very time of the next one. So the time is its reply's. */
function sourceOf(piece: Piece, pieces: readonly Piece[]): Source {
	const { message } = pieces.findLast(({ id }) => id === piece.exchange) ?? piece;
	return { id: piece.id, at: message.timestamp, size: piece.size };
}
