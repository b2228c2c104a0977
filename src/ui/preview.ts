/** `/thermos preview`: the waiting summary, and what would stay and go with it or with one that was written now. */
import { findCut } from "../context/cut.ts";
import { findOriginal } from "../context/handles.ts";
import { resultsIn } from "../context/parts.ts";
import { plural } from "../context/text.ts";
import { charsOf, splitAt, turnsOf } from "../context/view.ts";
import { estimate } from "../engine/cache.ts";
import { closedView } from "../engine/history.ts";
import { measureView } from "../engine/measure.ts";
import { tailChars, toTokens } from "../engine/profile.ts";
import { hasModel, isOn, type ModelScene } from "../engine/scene.ts";
import { compose } from "../engine/summary.ts";
import type { Answer } from "./answer.ts";
import { resultLine } from "./context-report.ts";
import { tokens } from "./format.ts";
import { muted, type Phrase, row, section } from "./panel.ts";
import type { Session } from "./session.ts";

/** Of each list. With the summary's own lines that is about a screen. */
const LISTED = 8;

export function previewReport(session: Session): Answer {
	const scene = session.scene();
	if (!hasModel(scene)) return { warning: "No model is selected." };
	if (!isOn(scene)) return "No summary is waiting: Pi compacts by itself while pi-thermos is off or paused.";
	const { host, profile, position, state } = scene;
	const view = closedView(scene);
	const held = position.work === "holding" ? state.summary : undefined;
	const firstKeptEntryId = (held ?? state.job?.plan)?.firstKeptEntryId ?? findCut(view, tailChars(profile));
	if (!firstKeptEntryId) return "No summary is waiting, and there is too little to summarize yet.";

	const { text } = compose(scene, { view, firstKeptEntryId, narrative: held?.narrative ?? "" });
	const { replaced, kept } = splitAt(view, firstKeptEntryId);
	const branch = host.branch();
	const carried = text.carried.flatMap((handle) => findOriginal(branch, handle) ?? []);
	const leaving = resultsIn(replaced, branch).filter(({ handle }) => !text.carried.includes(handle));
	const before = estimate(scene, measureView(view).chars);
	const unwritten = held ? 0 : profile.learned.summaryTokens;
	const after = before - toTokens(profile, charsOf(replaced) - text.summary.length) + unwritten;
	const stage = held
		? "A summary is waiting"
		: state.job
			? "A summary is being written"
			: "If a summary were written now";
	const wayBack = host.access().via !== "none" && muted("the model can recall any of it");
	return {
		title: [stage, `${tokens(before)} → about ${tokens(after)} tokens`],
		rows: [
			...section("Stays", [
				[`The last ${plural(turnsOf(kept).length, "message")}`, "your requests, word for word as far as they fit"],
				...listed(
					scene,
					carried.map((original) => ({ ...original, chars: original.text.length })),
				),
			]),
			...section("Goes", [[plural(turnsOf(replaced).length, "earlier message"), wayBack], ...listed(scene, leaving)]),
			...section("Summary", held?.narrative.split("\n").map((line) => [line]) ?? []),
			row("More", muted("/thermos pin keeps a file or a result in full")),
		],
	};
}

function listed({ profile }: ModelScene, results: ReturnType<typeof resultsIn>): Phrase[][] {
	const shown = results.toSorted((a, b) => b.chars - a.chars).slice(0, LISTED);
	const more = results.length - shown.length;
	return [
		...shown.map((result) => resultLine(result, toTokens(profile, result.chars))),
		[more > 0 && muted(`and ${plural(more, "smaller result")}`)],
	];
}
