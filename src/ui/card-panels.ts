/** What each card says: a line or two at a glance, and the evidence when it is expanded. */
import { plural } from "../context/text.ts";
import type { Unit } from "../machine/index.ts";
import { promptTokens } from "../policy/index.ts";
import { type CardData, type FallbackData, type FoldsData, type SummaryData, wasStaged } from "../storage/card-data.ts";
import type { Stored } from "../storage/stored.ts";
import { amount, caveatOf, duration, figure, percent, tokens, unitOf } from "./format.ts";
import { muted, type Panel, type Phrase, type Row, row, type Span, section, span } from "./panel.ts";
import { explain, rules, usageOf, weighed } from "./words.ts";

/** Pi's side is an estimate, so a smaller difference is no difference. */
const SAME_WITHIN = 0.05;

type Comparatives = [less: string, more: string, times: string];

const COMPARATIVES: Record<Unit, Comparatives> = {
	usd: ["cheaper", "dearer", "as dear"],
	tokens: ["cheaper", "dearer", "as dear"],
	quota: ["less quota", "more quota", "the quota"],
	seconds: ["quicker", "slower", "as long"],
};

const TRIGGERS: Record<SummaryData["trigger"], string> = {
	manual: "on request",
	threshold: "at Pi's threshold",
	overflow: "after the context overflowed",
	background: "in the background",
	idle: "while you were away",
	return: "when you came back",
};

const SUMMARIZED_BECAUSE: Record<SummaryData["trigger"], string> = {
	manual: "You asked for it with /compact.",
	threshold: "The context had reached the size at which it has to be compacted.",
	overflow: "The provider refused the context as too long.",
	background: "Sending the old messages with every request had come to cost more than a summary.",
	idle: "The cache was about to expire. A summary costs less to come back to than the whole context.",
	return: "Starting from the summary cost less than sending the whole context again.",
};

const FOLDED_BECAUSE: Record<FoldsData["why"], string> = {
	asked: "You asked for it.",
	images: "The images were about to exceed the provider's limit on a request.",
	cache_cold: "Little or nothing was cached, so the context had to be sent anew anyway.",
	oversize: "The new output would not fit the model's window.",
	cheapest: "Sending these outputs with every request had come to cost more than caching a smaller context.",
	no_summary: "A smaller context saves more than it costs, and no summary could be had.",
};

const AT_LIMIT = "The context was near its size limit, and this was the cheapest way to make room.";

export interface Card extends Panel {
	/** The choice that was made, and what it was weighed against. */
	why: Phrase[][];
	evidence: Row[];
}

export const UNDONE = { summary: "the last summary", folds: "the last folds" };

export function undoPanel(undo: Stored<"thermos:undo">): Panel {
	return { title: [`Brought back the context from before ${UNDONE[undo.what]}`, `${shrink(undo)} tokens`], rows: [] };
}

export function cardOf(data: CardData): Card {
	if ("folds" in data) return foldsCard(data);
	return data.outcome === "summary" ? summaryCard(data) : fallbackCard(data);
}

function summaryCard(data: SummaryData): Card {
	const { making, waitedSeconds, carried, native } = data;
	const unit = unitOf(data);
	const { usage, piEstimate, checkpointUsage, checkpointError } = making;
	const { phrases, verdict } = priceOf(making, unit);
	const cachedShare = usage.cacheRead / Math.max(promptTokens(usage), 1);
	const applied = data.trigger === "background" ? "at the next request" : TRIGGERS[data.trigger];
	return {
		color: verdict?.color,
		title: [
			making.source === "cached" ? "Compacted from the cache" : "Compacted without the cache",
			`${shrink(data)} tokens`,
			muted(`${percent(cachedShare)} cached`),
		],
		rows: [
			row("", ...phrases),
			row(
				"",
				muted(`Written ${TRIGGERS[making.trigger]}`),
				// Where the price is in seconds, it is the wait.
				!(unit === "seconds" && verdict) && muted(waitedSeconds < 1 ? "no wait" : `waited ${duration(waitedSeconds)}`),
				native && muted("with the provider's own checkpoint"),
				// Pi prints its own count above, and takes that only when it stores the summary.
				wasStaged(data) && muted("Pi's count above is from a turn later"),
			),
		],
		why:
			making.trigger === "background" && wasForced("summarize", making.alternatives)
				? [[AT_LIMIT]]
				: [[SUMMARIZED_BECAUSE[making.trigger]], weighed(making.alternatives, unit)],
		evidence: [
			row("Model", data.model, unit === "tokens" && muted("no prices, so costs are weighed in input tokens")),
			row("Request", ...usageOf(usage), duration(making.seconds)),
			row(
				"Native",
				...(checkpointUsage ? usageOf(checkpointUsage) : []),
				checkpointError && span("warning", checkpointError),
			),
			row("Pi's", `~${tokens(piEstimate.tokens)} tokens, all uncached`, "long tool outputs cut short"),
			row(
				"Kept",
				carried > 0 ? `recent messages and ${plural(carried, "result")} likely to be needed` : "recent messages",
			),
			row("Applied", applied, ...cacheThen(data)),
			row("Back", muted("/thermos undo brings the earlier context back")),
			row("Rules", ...rules(data.decisions)),
		],
	};
}

/** Only a limit chooses a move that is not the cheapest, or one that was not weighed against leaving all as it is. */
function wasForced(move: string, alternatives: CardData["alternatives"]): boolean {
	const own = alternatives.find((other) => other.move === move);
	return !own || alternatives.some(({ cost }) => cost < own.cost);
}

/** What the summary cost, beside what Pi's own would have. */
function priceOf(
	{ cost, piEstimate, trigger }: SummaryData["making"],
	unit: Unit,
): { phrases: Phrase[]; verdict?: Span } {
	// Pi would not have compacted then, so there is no wait to compare with. `/thermos` has the whole session's.
	if (unit === "seconds" && (trigger === "background" || trigger === "idle")) {
		return { phrases: [muted(`Took the server ${figure(cost, unit)}`)] };
	}
	const verdict = compare(cost / piEstimate.cost, COMPARATIVES[unit]);
	const against = ` against ~${figure(piEstimate.cost, unit)} for Pi's own`;
	const phrases: Phrase[] =
		unit === "quota"
			? [verdict, muted(`${figure(cost, unit)}${against},${caveatOf(unit)}`)]
			: [[figure(cost, unit), muted(against)], verdict];
	return { phrases, verdict };
}

function compare(share: number, [less, more, times]: Comparatives): Span {
	if (share <= 1 - SAME_WITHIN) return span("success", `${percent(1 - share)} ${less}`);
	if (share < 1 + SAME_WITHIN || !Number.isFinite(share)) return muted("about the same");
	return span("warning", share < 2 ? `${percent(share - 1)} ${more}` : `${share.toFixed(1)} times ${times}`);
}

function fallbackCard(data: FallbackData): Card {
	const { mismatch, cost, error } = data;
	const { means, remedy } = explain(data.reason);
	return {
		color: "warning",
		title: [
			span("warning", data.landed ? "Pi's own compaction ran" : "Pi's own compaction did not finish"),
			data.tokensBefore > 0 && `${tokens(data.tokensBefore)} tokens`,
		],
		rows: [
			row("", means),
			row(
				"",
				muted(`Asked ${data.trigger === "manual" ? "by /compact" : TRIGGERS[data.trigger]}`),
				!!cost && muted(`our attempt cost ${amount(cost, unitOf(data))}`),
			),
		],
		why: [[means], [remedy]],
		evidence: [
			row("Remedy", remedy),
			row("Reason", data.reason, ...cacheThen(data)),
			row("Error", error),
			row("Differs", mismatch?.where),
			row("Sent", mismatch?.sent),
			row("Rebuilt", mismatch?.rebuilt),
			row("Model", data.model),
			row("Rules", ...rules(data.decisions)),
		],
	};
}

function foldsCard(data: FoldsData): Card {
	const outputs = data.folds.map(({ label, savedTokens, superseded, handle }): Phrase[] => [
		label,
		muted(`${tokens(savedTokens)} tokens`),
		superseded && muted("outdated"),
		span("dim", handle),
	]);
	return {
		title: [`Folded ${plural(data.folds.length, "output")}`, shrink(data)],
		rows: [],
		why:
			data.why === "cheapest" && wasForced("fold", data.alternatives)
				? [[AT_LIMIT]]
				: [[FOLDED_BECAUSE[data.why]], weighed(data.alternatives, unitOf(data))],
		evidence: [
			row("Cache", ...cacheThen(data)),
			...section("Folded", outputs),
			row("", muted("The model can recall them, and /thermos undo brings them all back.")),
			row("Rules", ...rules(data.decisions)),
		],
	};
}

function shrink({ tokensBefore, tokensAfter }: { tokensBefore: number; tokensAfter: number }): string {
	return `${tokens(tokensBefore)} → ${tokens(tokensAfter)}`;
}

function cacheThen({ cache: { warm, idleSeconds } }: CardData): Phrase[] {
	return [
		warm ? "the context was cached" : "the context was not cached",
		!!idleSeconds && `last used ${duration(idleSeconds)} before`,
	];
}
