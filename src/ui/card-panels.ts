/** What each card says: a line or two at a glance, and the evidence when it is expanded. */
import { plural } from "../context/text.ts";
import { promptTokens } from "../policy/index.ts";
import type { CardData, FallbackData, FoldsData, SummaryData } from "../storage/card-data.ts";
import { amount, duration, percent, tokens, unitOf } from "./format.ts";
import { muted, type Panel, type Phrase, type Row, row, type Span, section, span } from "./panel.ts";
import { explain, rules, usageOf, weighed } from "./words.ts";

/** Pi's side is an estimate, so a smaller difference is no difference. */
const SAME_WITHIN = 0.05;

const TRIGGERS: Record<SummaryData["trigger"], string> = {
	manual: "on request",
	threshold: "at Pi's threshold",
	overflow: "after the context overflowed",
	background: "in the background",
	idle: "while you were away",
	return: "when you came back",
};

const FOLDED_BECAUSE: Record<FoldsData["why"], string> = {
	asked: "You asked for it with /thermos fold.",
	images: "The images were about to exceed the provider's limit on a request.",
	cache_cold: "The cache was cold, so the context had to be written again anyway.",
	oversize: "The new output would not fit the model's window.",
	cheapest: "Shrinking pays at this size, and folding costs less than a summary.",
	no_summary: "Shrinking pays at this size, and no summary could be had.",
};

export interface Card extends Panel {
	evidence: Row[];
}

export function cardOf(data: CardData): Card {
	if ("folds" in data) return foldsCard(data);
	return data.outcome === "summary" ? summaryCard(data) : fallbackCard(data);
}

function summaryCard(data: SummaryData): Card {
	const { making, waitedSeconds, carried, native } = data;
	const unit = unitOf(data);
	const { usage, piEstimate, checkpointUsage, checkpointError } = making;
	const verdict = compare(making.cost, piEstimate.cost);
	const cachedShare = usage.cacheRead / Math.max(promptTokens(usage), 1);
	const applied = data.trigger === "background" ? "at the next request" : TRIGGERS[data.trigger];
	return {
		color: verdict.color,
		title: [
			making.source === "cached" ? "Compacted from the cache" : "Compacted without the cache",
			`${shrink(data)} tokens`,
			muted(`${percent(cachedShare)} cached`),
		],
		rows: [
			row("", [amount(making.cost, unit), muted(` against ~${amount(piEstimate.cost, unit)} for Pi's own`)], verdict),
			row(
				"",
				muted(`Written ${TRIGGERS[making.trigger]}`),
				muted(waitedSeconds < 1 ? "no wait" : `waited ${duration(waitedSeconds)}`),
				native && muted("with a native checkpoint"),
			),
		],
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
			row("Written", ...weighed(making.alternatives, unit)),
			row("Applied", applied, ...cacheThen(data)),
			...grounds(data),
		],
	};
}

function compare(cost: number, pis: number): Span {
	const share = cost / pis;
	if (share <= 1 - SAME_WITHIN) return span("success", `${percent(1 - share)} cheaper`);
	if (share < 1 + SAME_WITHIN || !Number.isFinite(share)) return muted("about the same");
	return span("warning", share < 2 ? `${percent(share - 1)} dearer` : `${share.toFixed(1)} times as dear`);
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
		evidence: [
			row("Remedy", remedy),
			row("Reason", data.reason, ...cacheThen(data)),
			row("Error", error),
			row("Differs", mismatch?.where),
			row("Sent", mismatch?.sent),
			row("Rebuilt", mismatch?.rebuilt),
			row("Model", data.model),
			...grounds(data),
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
		evidence: [
			row("Why now", FOLDED_BECAUSE[data.why]),
			row("", ...cacheThen(data)),
			...section("Folded", outputs),
			row("", muted("The originals are kept, and the model can get them back.")),
			...grounds(data),
		],
	};
}

function shrink({ tokensBefore, tokensAfter }: SummaryData | FoldsData): string {
	return `${tokens(tokensBefore)} → ${tokens(tokensAfter)}`;
}

function cacheThen({ cache: { warm, idleSeconds } }: CardData): Phrase[] {
	return [warm ? "cache warm" : "cache cold", !!idleSeconds && `last used ${duration(idleSeconds)} before`];
}

function grounds({ alternatives, decisions, ...costs }: CardData): Row[] {
	return [row("Weighed", ...weighed(alternatives, unitOf(costs))), row("Rules", ...rules(decisions))];
}
