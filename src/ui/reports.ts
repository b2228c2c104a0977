/** `/thermos status` and `log`. */
import { pausedFor } from "../session/opening.ts";
import { nextCompaction, outlookOf, type Sight } from "../session/preview.ts";
import { isOn } from "../session/state.ts";
import { checkRow } from "./check-row.ts";
import { timeOfDay } from "./format.ts";
import { describe, failureIn } from "./history.ts";
import { outlookRows } from "./outlook-rows.ts";
import { muted, type Panel, type Phrase, row, span } from "./panel.ts";
import type { Session } from "./session.ts";
import { sessionRows } from "./session-rows.ts";
import { hasModel, switchOf } from "./words.ts";

/** About a screen. The file has the rest. */
const LOG_LINES = 20;

export function statusReport(session: Session): Panel {
	const sight = session.look();
	const { state, world } = sight;
	const { records } = session.open.log;
	const failures = records.flatMap((record) => failureIn(record) ?? []);
	const last = records.findLast(describe);
	return {
		title: titleOf(sight),
		rows: [
			row("", state.others.length > 0 && pausedFor(state.others)),
			...(hasModel(world) ? outlookRows(sight, outlookOf(sight), nextCompaction(sight)) : []),
			...checkRow(world.profile),
			...sessionRows(session.open, sight),
			row("Last", last && muted(timeOfDay(last.at)), ...((last && describe(last)) ?? [])),
			row("Errors", failures.length > 0 && span("warning", `${failures.length}, the newest: ${failures.at(-1)}`)),
			row("More", muted("/thermos help"), muted(isOn(state) ? "/thermos off stops it" : "/thermos on")),
		],
	};
}

export function logReport({ open: { log } }: Session): Panel {
	const lines = log.records.flatMap((record) => {
		const phrases = describe(record);
		return phrases ? row(timeOfDay(record.at), ...phrases) : [];
	});
	const shown = lines.slice(-LOG_LINES);
	const title = shown.length < lines.length ? `The last ${shown.length} of ${lines.length} events` : "Events";
	return {
		title: [`${lines.length > 0 ? title : "No events"} since this session was opened`],
		rows: [...shown, row("File", log.file.path)],
	};
}

function titleOf({ state, world }: Sight): Phrase[] {
	const { priority = world.profile.settings.priority, quiet } = state.preferences;
	return [
		span(isOn(state) ? "success" : "warning", switchOf(state)),
		hasModel(world) ? world.profile.key : "no model is selected",
		muted(`priority ${priority}`),
		quiet && muted("quiet"),
	];
}
