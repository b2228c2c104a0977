/** `/thermos status`, `why` and `log`. They read the engine and the session, send no event and spend nothing. */

import { isTrusted } from "../engine/cache.ts";
import { type NextCompaction, nextCompaction } from "../engine/next-compaction.ts";
import { pausedFor } from "../engine/preferences.ts";
import { checkpointWish } from "../engine/profile.ts";
import { hasModel, isOn, type ModelScene, type Scene } from "../engine/scene.ts";
import type { StepRecord } from "../machine/index.ts";
import type { Lifetime } from "../providers/index.ts";
import { detailsOf } from "../storage/stored.ts";
import { allSessionsRows } from "./all-sessions-rows.ts";
import { countdown, runningClock } from "./footer.ts";
import { amount, duration, timeOfDay, tokens, unitOf } from "./format.ts";
import { describe, failureIn } from "./history.ts";
import { muted, type Panel, type Phrase, type Row, row, section, span } from "./panel.ts";
import type { Session } from "./session.ts";
import { sessionRows } from "./session-rows.ts";
import { survivalChart } from "./survival.ts";
import { explain, rules, weighed } from "./words.ts";

/** About a screen. The file has the rest. */
const LOG_LINES = 20;

const LIFETIME_SOURCES: Record<Lifetime["source"], string> = {
	declared: "as declared",
	reported: "as reported",
	documented: "as documented",
	estimated: "by our estimate",
};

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
			...(hasModel(scene) ? presentRows(scene, nextCompaction(scene)) : []),
			...(hasModel(scene) && scene.profile.currency !== "time" ? section("Breaks", survivalChart(scene.profile)) : []),
			...sessionRows(scene),
			...allSessionsRows(session, scene.now),
			row("Last", last && muted(timeOfDay(last.at)), ...((last && describe(last)) ?? [])),
			row("Errors", failures.length > 0 && span("warning", `${failures.length}, the newest: ${failures.at(-1)}`)),
		],
	};
}

export function whyReport(session: Session): Panel {
	const scene = session.scene();
	if (!hasModel(scene)) return { title: titleOf(scene), rows: [] };
	const next = nextCompaction(scene);
	const { asked } = next;
	const obstacle = asked && asked.path.outcome !== "ready" ? explain(asked.path.outcome) : undefined;
	return {
		title: ["What the next compaction would do, and why"],
		rows: [
			...presentRows(scene, next),
			row("Remedy", isOn(scene) && obstacle?.remedy),
			row("Rules", ...rules(asked ? [asked.path, asked.answer] : [])),
			...latestChoices(session),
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

function presentRows(scene: ModelScene, next: NextCompaction): Row[] {
	const { profile } = scene;
	const { size, startsAt } = next;
	const start = startsAt && (startsAt <= size ? "pays now" : `pays from about ${tokens(startsAt)}`);
	return [
		row("Cache", ...cacheNow(scene)),
		row(
			"Context",
			`${tokens(size)}${Number.isFinite(profile.window) ? ` of ${tokens(profile.window)}` : ""} tokens`,
			!!start && scene.position.work === "idle" && muted(`a summary ${start}`),
			scene.state.foldWanted && "the next request folds",
		),
		...section("Next", answerNow(scene, next)),
		row("Native", ...checkpointNow(scene)),
	];
}

function cacheNow(scene: ModelScene): Phrase[] {
	const { profile } = scene;
	const { last } = scene.state.cache;
	const clock = runningClock(scene);
	const doubt = !isTrusted(scene) && span("warning", "predicted hits keep failing");
	if (clock?.expiresAt === Infinity) return [span("success", "warm"), muted("until the server needs its place"), doubt];
	if (clock) {
		const { state, left } = countdown(clock);
		const { seconds, source } = clock.lifetime;
		const lasts = muted(`lasts ${duration(seconds)}, ${LIFETIME_SOURCES[source]}`);
		return [[span(state === "warm" ? "success" : "warning", state), `, ${left} left`], lasts, doubt];
	}
	if (!last) return ["no request seen yet", doubt];
	if (!last.used) return ["no use of it reported yet", doubt];
	if (last.model !== profile.key) return ["cold", muted("the model changed"), doubt];
	const idle = `last used ${duration((Date.now() - last.at) / 1000)} ago`;
	return ["cold", muted(last.edited ? "the context changed" : idle), doubt];
}

function answerNow(scene: ModelScene, { asked }: NextCompaction): Phrase[][] {
	if (!asked) return [["Too little to compact yet"]];
	const { path, answer } = asked;
	const about = (cost: number): string => `~${amount(cost, scene.profile.tariff.unit)}`;
	const ours = muted(`${about(asked.cost)} against ${about(asked.piCost)} for Pi's own`);
	const obstacle = [muted(explain(path.outcome === "ready" ? "cache_expired" : path.outcome).means)];
	switch (answer.outcome) {
		case "cached":
			return [["/compact would read the warm cache", ours]];
		case "plain":
			return [["/compact would summarize without the cache", ours], obstacle];
		case "use_held":
			return [["A summary is ready", muted("it goes in when that pays, or at once with /compact")]];
		case "wait":
		case "decline":
			return [["A summary is being written", muted("/compact would wait for it")]];
		case "stand_aside":
			return [[`Pi compacts by itself while pi-thermos is ${scene.state.others.length > 0 ? "paused" : "off"}`]];
		case "blocked":
		case "expired":
			return [[span("warning", "/compact would fall back to Pi's own"), muted(about(asked.piCost))], obstacle];
	}
}

function checkpointNow({ state: { history }, profile }: ModelScene): Phrase[] {
	if (!profile.provider.checkpoints || (profile.provider.checkpoints.needsCheck && checkpointWish(profile) === "never"))
		return [];
	const stored = history.compaction && detailsOf(history.compaction)?.checkpoint !== undefined;
	return [
		`checkpoints: ${profile.settings.nativeCheckpoint}`,
		history.compaction && muted(`the last compaction has ${stored ? "one" : "none"}`),
	];
}

/** The newest decision of each kind, with what it weighed. */
function latestChoices({ log }: Session): Row[] {
	const steps = log.records.filter((record): record is StepRecord => record.kind === "step");
	return Object.entries(MOMENTS).flatMap(([type, label]) => {
		const step = steps.findLast(({ event, decisions }) => event.type === type && decisions.length > 0);
		if (!step) return [];
		return section(label, [
			[muted(timeOfDay(step.at)), ...rules(step.decisions)],
			weighed(step.alternatives ?? [], unitOf(step)),
		]);
	});
}
