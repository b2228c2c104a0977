/** The decision log's records as sentences. */
import type { Effect, LogRecord, StepRecord } from "../machine/index.ts";
import { amount, tokens, unitOf } from "./format.ts";
import { muted, type Phrase, span } from "./panel.ts";
import { explain } from "./words.ts";

const EFFECTS: Partial<Record<Effect["type"], string>> = {
	checkpoint: "asked for a native checkpoint",
	sendPlain: "went on without the cache",
	cancel: "stopped the summary",
	giveUp: "summary failed",
	hold: "summary ready",
	drop: "dropped the summary",
	commit: "applied the summary",
	commitFolds: "folded old outputs",
	answer: "compacted",
	decline: "declined a compaction",
	delegate: "fell back to Pi's compaction",
	standAside: "left a compaction to Pi",
	resend: "sent a refused request again",
	report: "another extension set the summary aside",
};

const SWITCHES = { on: "turned on", user: "turned off", paused: "paused" };

/** Undefined for the many steps that change nothing for the user. */
export function describe(record: LogRecord): Phrase[] | undefined {
	const { kind, cost, error } = record;
	const deeds = kind === "step" ? deedsOf(record) : [kind === "error" ? "internal error" : refreshed(record)];
	if (deeds.length === 0) return undefined;
	const sentence = deeds.join(", ");
	// A reply's cost and error are the session's own, not ours.
	const isOurs = kind !== "step" || record.event.type !== "reply";
	return [
		span(failureIn(record) ? "warning" : "text", sentence),
		!!record.contextTokens && muted(`${tokens(record.contextTokens)} tokens`),
		isOurs && !!cost && muted(amount(cost, unitOf(record))),
		kind === "step" && reasonsOf(record),
		isOurs && error,
	];
}

function refreshed({ error }: LogRecord): string {
	return error ? "refresh failed" : "refreshed the cache";
}

function deedsOf({ event, effects, from, to }: StepRecord): string[] {
	const done = effects.flatMap((effect) =>
		effect.type === "summarize" ? `started a ${effect.source} summary` : (EFFECTS[effect.type] ?? []),
	);
	if (event.type === "toggle") return [SWITCHES[event.to], ...done];
	if (event.type === "restore" && to.work === "holding") return ["found a held summary"];
	if (event.type === "cool" && effects.length === 0) return ["let the cache lapse"];
	return from.cache !== "cold" && to.cache === "cold" && done.length === 0 ? ["cache cold"] : done;
}

function reasonsOf({ event, effects, decisions }: StepRecord): Phrase {
	const reason = effects.find((effect) => "reason" in effect)?.reason ?? ("cause" in event ? event.cause : undefined);
	const text = reason?.replaceAll("_", " ") ?? decisions.at(-1)?.row;
	return text !== undefined && muted(text);
}

/** What went wrong, if this is a record of a failure of ours. */
export function failureIn(record: LogRecord): string | undefined {
	if (record.kind !== "step") return record.error;
	const { event, from, error } = record;
	// A job that was cancelled ends with an error too, but nobody was waiting for it any more.
	const failed = event.type === "finished" && event.outcome !== "ok" && from.job === event.job;
	if (failed && from.work.startsWith("compacting")) return error ?? explain(event.outcome).means;
	return event.type === "compact" ? error : undefined;
}
