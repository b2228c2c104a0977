/** The decision log's records as sentences. */
import type { Effect, LogRecord, StepRecord } from "../machine/index.ts";
import { amount, tokens, unitOf } from "./format.ts";
import { muted, type Phrase, span } from "./panel.ts";
import { because, explain } from "./words.ts";

const EFFECTS: Partial<Record<Effect["type"], string>> = {
	checkpoint: "asked for the provider's own checkpoint",
	sendPlain: "went on without the cache",
	cancel: "stopped the summary",
	giveUp: "summary failed",
	hold: "summary ready",
	drop: "dropped the summary",
	answer: "compacted",
	probe: "started a check",
	decline: "declined a compaction",
	delegate: "left the compaction to Pi",
	standAside: "left a compaction to Pi",
	resend: "sent a refused request again",
	report: "another extension set the summary aside",
};

const REWRITES = {
	fold: "folded outputs",
	summary: "applied the summary",
	supplement: "kept what is still needed beside the summary",
	restore: "brought earlier context back",
};

const REWRITTEN_BECAUSE = {
	pays: "That saves more than it costs.",
	needed: undefined,
	typed: "You asked for it.",
};

const SWITCHES = { on: "turned on", user: "turned off", paused: "paused" };

/** Undefined for the many steps that change nothing for the user. */
export function describe(record: LogRecord): Phrase[] | undefined {
	const { kind, cost, error } = record;
	const deeds = kind === "step" ? deedsOf(record) : [kind === "error" ? "internal error" : refreshed(record)];
	if (deeds.length === 0) return undefined;
	const sentence = deeds.join(", ");
	const why = kind === "step" && reasonFor(record);
	const after = record.tokensAfter ? ` → ${tokens(record.tokensAfter)}` : "";
	// A reply's cost and error are the session's own, not ours.
	const isOurs = kind !== "step" || record.event.type !== "reply";
	return [
		span(failureIn(record) ? "warning" : "text", sentence),
		!!record.contextTokens && muted(`${tokens(record.contextTokens)}${after} tokens`),
		isOurs && !!cost && muted(amount(cost, unitOf(record))),
		why && muted(why),
		isOurs && error,
	];
}

function refreshed({ error }: LogRecord): string {
	return error ? "refresh failed" : "refreshed the cache";
}

function deedsOf({ event, effects, from, to }: StepRecord): string[] {
	const done = effects.flatMap((effect) => {
		if (effect.type === "summarize")
			return `started a summary ${effect.source === "cached" ? "from" : "without"} the cache`;
		return effect.type === "rewrite" ? REWRITES[effect.what] : (EFFECTS[effect.type] ?? []);
	});
	if (event.type === "toggle") return [SWITCHES[event.to], ...done];
	if (event.type === "restore" && to.work === "holding") return ["found a waiting summary"];
	if (event.type === "cool" && effects.length === 0) return ["let the cache expire"];
	if (from.cache === "cold" || to.cache !== "cold" || done.length > 0 || event.type === "compacted") return done;
	if (event.type !== "expire") return ["the cache no longer holds the context"];
	// A reply that shows no use of the cache ends it with the same event, even where it has no lifetime.
	return from.cache === "cooling" ? ["the cache expired"] : [];
}

/** Why a step went as it did. A limit that refused the work says more than the row that passed that on. */
export function reasonFor({ event, effects, decisions, grant }: StepRecord): string | undefined {
	const reason = effects.find((effect) => "reason" in effect)?.reason ?? ("cause" in event ? event.cause : undefined);
	if (reason) return explain(reason).means;
	if (event.type === "offer" && effects.some(({ type }) => type === "rewrite")) return REWRITTEN_BECAUSE[event.why];
	const isRefused = grant && grant.outcome !== "granted" && effects.length === 0;
	const decision = isRefused ? grant : decisions.at(-1);
	return decision && because(decision);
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
