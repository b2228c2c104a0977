/** `/thermos status`, `why` and `log`. They read the engine and the session, send no event and spend nothing. */

import { isTrusted } from "../extension/assess.ts";
import type { Engine } from "../extension/engine.ts";
import type { Profile } from "../extension/profile.ts";
import type { StepRecord } from "../machine/index.ts";
import type { Lifetime } from "../providers/index.ts";
import { detailsOf } from "../storage/stored.ts";
import { pausedFor } from "./actions.ts";
import { countdown, runningClock } from "./footer.ts";
import { amount, duration, timeOfDay, tokens } from "./format.ts";
import { describe, failureIn } from "./history.ts";
import { muted, type Panel, type Phrase, type Row, row, section, span } from "./panel.ts";
import { type Prospect, prospectOf } from "./prospect.ts";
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

export function statusReport(engine: Engine, recallName: string): Panel {
	const profile = engine.profile();
	const { records } = engine.journal;
	const failures = records.flatMap((record) => failureIn(record) ?? []);
	const last = records.findLast(describe);
	return {
		title: titleOf(engine, profile),
		rows: [
			row("", engine.rivals.length > 0 && pausedFor(engine)),
			...(profile ? presentRows(engine, profile, prospectOf(engine, profile)) : []),
			...(profile ? section("Breaks", survivalChart(profile)) : []),
			...sessionRows(engine, recallName),
			row("Last", last && muted(timeOfDay(last.at)), ...((last && describe(last)) ?? [])),
			row("Errors", failures.length > 0 && span("warning", `${failures.length}, the newest: ${failures.at(-1)}`)),
		],
	};
}

export function whyReport(engine: Engine): Panel {
	const profile = engine.profile();
	if (!profile) return { title: titleOf(engine, profile), rows: [] };
	const prospect = prospectOf(engine, profile);
	const { asked } = prospect;
	const obstacle = asked && asked.path.outcome !== "ready" ? explain(asked.path.outcome) : undefined;
	return {
		title: ["What the next compaction would do, and why"],
		rows: [
			...presentRows(engine, profile, prospect),
			row("Remedy", engine.isOn && obstacle?.remedy),
			row("Rules", ...rules(asked ? [asked.path, asked.answer] : [])),
			...latestChoices(engine),
		],
	};
}

export function logReport({ journal }: Engine): Panel {
	const lines = journal.records.flatMap((record) => {
		const phrases = describe(record);
		return phrases ? row(timeOfDay(record.at), ...phrases) : [];
	});
	const shown = lines.slice(-LOG_LINES);
	const title = shown.length < lines.length ? `The last ${shown.length} of ${lines.length} events` : "Events";
	return {
		title: [`${lines.length > 0 ? title : "No events"} since this session was opened`],
		rows: [...shown, row("File", journal.file.path)],
	};
}

function titleOf({ position, isOn, preferences }: Engine, profile: Profile | undefined): Phrase[] {
	return [
		isOn ? span("success", "on") : span("warning", position.work === "off.user" ? "off" : "paused"),
		profile?.key ?? "no model is selected",
		profile && muted(`priority ${profile.settings.priority}`),
		preferences.quiet && muted("quiet"),
	];
}

function presentRows(engine: Engine, profile: Profile, prospect: Prospect): Row[] {
	const { size, startsAt } = prospect;
	const start = startsAt && (startsAt <= size ? "pays now" : `pays from about ${tokens(startsAt)}`);
	return [
		row("Cache", ...cacheNow(engine, profile)),
		row(
			"Context",
			`${tokens(size)}${Number.isFinite(profile.window) ? ` of ${tokens(profile.window)}` : ""} tokens`,
			!!start && engine.position.work === "idle" && muted(`a summary ${start}`),
			engine.foldWanted && "the next request folds",
		),
		...section("Next", nextCompaction(engine, profile, prospect)),
		row("Native", ...checkpointNow(engine, profile)),
	];
}

function cacheNow(engine: Engine, profile: Profile): Phrase[] {
	const { last } = engine.cache;
	const clock = runningClock(engine);
	const doubt = !isTrusted(profile) && span("warning", "predicted hits keep failing");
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

function nextCompaction(engine: Engine, { provider }: Profile, { asked }: Prospect): Phrase[][] {
	if (!asked) return [["Too little to compact yet"]];
	const { path, answer } = asked;
	const about = (cost: number): string => `~${amount(cost, provider.rates().priced)}`;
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
			return [[`Pi compacts by itself while pi-thermos is ${engine.rivals.length > 0 ? "paused" : "off"}`]];
		case "blocked":
		case "expired":
			return [[span("warning", "/compact would fall back to Pi's own"), muted(about(asked.piCost))], obstacle];
	}
}

function checkpointNow({ history }: Engine, { provider, settings }: Profile): Phrase[] {
	if (!provider.checkpoints) return [];
	const stored = history.compaction && detailsOf(history.compaction)?.checkpoint !== undefined;
	return [
		`checkpoints: ${settings.nativeCheckpoint}`,
		history.compaction && muted(`the last compaction has ${stored ? "one" : "none"}`),
	];
}

/** The newest decision of each kind, with what it weighed. */
function latestChoices({ journal }: Engine): Row[] {
	const steps = journal.records.filter((record): record is StepRecord => record.kind === "step");
	return Object.entries(MOMENTS).flatMap(([type, label]) => {
		const step = steps.findLast(({ event, decisions }) => event.type === type && decisions.length > 0);
		if (!step) return [];
		return section(label, [
			[muted(timeOfDay(step.at)), ...rules(step.decisions)],
			weighed(step.alternatives ?? [], step.priced ?? true),
		]);
	});
}
