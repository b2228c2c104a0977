/** `/thermos status`, `why` and `log`. They read the engine and the session, send no event and spend nothing. */

import { nextCompaction } from "../engine/next-compaction.ts";
import { pausedFor } from "../engine/preferences.ts";
import { hasModel, isOn, type Scene } from "../engine/scene.ts";
import type { StepRecord } from "../machine/index.ts";
import { allSessionsRows } from "./all-sessions-rows.ts";
import type { Answer } from "./answer.ts";
import { checkRow } from "./check-row.ts";
import { timeOfDay, unitOf } from "./format.ts";
import { describe, failureIn, reasonFor } from "./history.ts";
import { outlookRows } from "./outlook-rows.ts";
import { muted, type Panel, type Phrase, type Row, row, section, span } from "./panel.ts";
import type { Session } from "./session.ts";
import { sessionRows } from "./session-rows.ts";
import { survivalChart } from "./survival.ts";
import { explain, rules, weighed } from "./words.ts";

/** About a screen. The file has the rest. */
const LOG_LINES = 20;

const MOMENTS = { request: "Request", reply: "Reply", cool: "Expiry", compact: "Asked" };

export function statusReport(session: Session): Panel {
	const scene = session.scene();
	const { records } = session.log;
	const failures = records.flatMap((record) => failureIn(record) ?? []);
	const last = records.findLast(describe);
	return {
		title: titleOf(scene),
		rows: [
			row("", scene.state.others.length > 0 && pausedFor(scene.state.others)),
			...(hasModel(scene) ? outlookRows(scene, nextCompaction(scene)) : []),
			...(hasModel(scene) && scene.profile.currency !== "time" ? section("Breaks", survivalChart(scene.profile)) : []),
			...(hasModel(scene) ? checkRow(scene.profile) : []),
			...sessionRows(scene),
			...allSessionsRows(session, scene.now),
			row("Last", last && muted(timeOfDay(last.at)), ...((last && describe(last)) ?? [])),
			row("Errors", failures.length > 0 && span("warning", `${failures.length}, the newest: ${failures.at(-1)}`)),
			row("More", muted("/thermos help"), muted(isOn(scene) ? "/thermos off stops it" : "/thermos on")),
		],
	};
}

export function whyReport(session: Session, words: string): Answer {
	if (words && words !== "--rules") return { warning: "/thermos why takes only --rules." };
	const scene = session.scene();
	if (!hasModel(scene)) return { title: titleOf(scene), rows: [] };
	const next = nextCompaction(scene);
	const { asked } = next;
	const isInTheWay = asked && asked.path.outcome !== "ready" && scene.position.work === "idle";
	const obstacle = isInTheWay ? explain(asked.path.outcome) : undefined;
	return {
		title: ["What comes next, and the reasons for the latest choices"],
		rows: [
			...outlookRows(scene, next),
			row("Remedy", obstacle?.remedy),
			row("Rules", ...rules(words && asked ? [asked.path, asked.answer] : [])),
			...latestChoices(session, words !== ""),
		],
	};
}

export function logReport({ log }: Session): Panel {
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

function titleOf(scene: Scene): Phrase[] {
	const { position, profile, state } = scene;
	return [
		isOn(scene) ? span("success", "on") : span("warning", position.work === "off.user" ? "off" : "paused"),
		profile?.key ?? "no model is selected",
		profile && muted(`priority ${profile.settings.priority}`),
		state.preferences.quiet && muted("quiet"),
	];
}

/** The newest decision of each kind: why it went that way, and what it weighed. */
function latestChoices({ log }: Session, named: boolean): Row[] {
	const steps = log.records.filter((record): record is StepRecord => record.kind === "step");
	return Object.entries(MOMENTS).flatMap(([type, label]) => {
		const step = steps.findLast(({ event, decisions }) => event.type === type && decisions.length > 0);
		if (!step) return [];
		return section(label, [
			[muted(timeOfDay(step.at)), reasonFor(step)],
			weighed(step.alternatives ?? [], unitOf(step)),
			rules(named ? step.decisions : []),
		]);
	});
}
