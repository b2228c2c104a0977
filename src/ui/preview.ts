/** `/thermos preview`: the waiting summary, and what would stay and go with it or with one that was written now. */
import type { Context, Weighed } from "../context/piece.ts";
import { plural } from "../context/text.ts";
import { appraise } from "../session/appraisal.ts";
import { nextSummary } from "../session/preview.ts";
import { isOn } from "../session/state.ts";
import type { Answer } from "./answer.ts";
import { tokens } from "./format.ts";
import { muted, type Phrase, row, section } from "./panel.ts";
import { largestFirst, pieceLine } from "./pieces.ts";
import type { Session } from "./session.ts";
import { hasModel } from "./words.ts";

/** Of each list. With the summary's own lines that is about a screen. */
const LISTED = 8;

export function previewReport(session: Session): Answer {
	const sight = session.look();
	const { state, world } = sight;
	const { context, access } = world;
	if (!hasModel(world)) return { warning: "No model is selected." };
	if (!isOn(state)) return "No summary is waiting: Pi compacts by itself while pi-thermos is off or paused.";
	const offer = nextSummary(sight);
	if (!offer) return "No summary is waiting, and there is too little to summarize yet.";

	const { pieces, economy } = appraise(state, world, state.held?.kept);
	const going = [...offer.gone, ...offer.folded];
	const leaving = new Set(going.map(({ piece }) => piece));
	const staying = pieces.filter(({ piece }) => !leaving.has(piece));
	const stage = state.held
		? "A summary is waiting"
		: state.job
			? "A summary is being written"
			: "If a summary were written now";
	const wayBack = access.via !== "none" && muted("the model can recall any of it");
	return {
		title: [stage, `${tokens(economy.size)} → about ${tokens(offer.after)} tokens`],
		rows: [
			...section("Stays", listed(staying, context)),
			...section("Goes", [...listed(going, context), [wayBack]]),
			...section("Summary", state.held?.narrative.split("\n").map((line) => [line]) ?? []),
			row("More", muted("/thermos pin keeps a file or a result in full")),
		],
	};
}

function listed(pieces: readonly Weighed[], context: Context): Phrase[][] {
	const shown = largestFirst(pieces).slice(0, LISTED);
	const more = pieces.length - shown.length;
	return [...shown.map((one) => pieceLine(one, context)), [more > 0 && muted(`and ${plural(more, "smaller piece")}`)]];
}
