/** What this session and all sessions have spent and saved, for `/thermos`. Every figure is the ledger's. */
import { plural } from "../context/text.ts";
import type { OpenSession } from "../extension/open-session.ts";
import type { Account } from "../ledger/totals.ts";
import type { Unit } from "../machine/index.ts";
import type { Sight } from "../session/preview.ts";
import type { State } from "../session/state.ts";
import type { Sums } from "../storage/savings.ts";
import { caveatOf, figure, percent, tokens } from "./format.ts";
import { muted, type Phrase, type Row, row, span } from "./panel.ts";

/** The estimate for Pi alone is no finer than this. */
const EVEN_WITHIN = 0.01;

const UNIT_NAMES = {
	usd: "paid by the token",
	quota: "on a plan",
	seconds: "on a local model",
	tokens: "without prices",
};

const REPAIRED =
	"Another extension ends each request with a note that it never stores. pi-thermos caches the conversation before that note, which counts as saved in Net.";
const BEHIND =
	"This session is too far behind Pi alone, so nothing is spent unasked until it has caught up or the context is full.";
const EXHAUSTED = "Your quota is used up, so nothing is sent unasked until a request of yours succeeds.";

export function sessionRows({ ledger, allSessions }: OpenSession, { state, world }: Sight): Row[] {
	const { now, profile, standing } = world;
	const { accounts, counts } = ledger.totals(now);
	const { compactions, fallbacks, refreshes, folds, foldedTokens, recalls } = counts;
	const done = [
		compactions > 0 && plural(compactions, "compaction"),
		fallbacks > 0 && `${plural(fallbacks, "compaction")} left to Pi`,
		refreshes > 0 && `${refreshes} ${refreshes === 1 ? "refresh" : "refreshes"}`,
		folds > 0 && `${plural(folds, "output")} folded (${tokens(foldedTokens)})`,
		recalls > 0 && plural(recalls, "recall"),
	];
	const isBehind = standing.spent > standing.baseline + standing.allowance;
	const stopped = state.exhausted === profile.key ? EXHAUSTED : isBehind && BEHIND;
	return [
		row("Session", ...done),
		...Object.entries(accounts).flatMap(([unit, account]) => accountRows(account, unit as Unit)),
		repairRow(state),
		row("Stopped", stopped && span("warning", stopped)),
		...overallRows(allSessions.sums(now)),
	];
}

export function repairRow({ cache }: State): Row {
	return row("Repair", cache.repaired && REPAIRED);
}

function overallRows(sums: [Unit, Sums][]): Row[] {
	return sums.map(([unit, sum], index) => {
		const day = new Date(sum.since).toLocaleDateString("en-GB", { dateStyle: "medium" });
		const which = sums.length > 1 ? ` ${UNIT_NAMES[unit]}` : "";
		return row(index === 0 ? "Overall" : "", net(sum, unit), muted(`all sessions${which} since ${day}`));
	});
}

function accountRows(account: Account, unit: Unit): Row[] {
	const { spent, baseline } = account;
	if (spent === 0) return [];
	const kinds = (["summaries", "refreshes", "recalls"] as const).filter((kind) => account[kind] > 0);
	const parts = kinds.map((kind, index): Phrase => {
		const caveat = index === kinds.length - 1 && caveatOf(unit);
		return [figure(account[kind], unit), muted(` on ${kind}${caveat ? `,${caveat}` : ""}`)];
	});
	const total = unit === "seconds" ? `waited ${figure(spent, unit)}` : `${figure(spent, unit)} in all`;
	const against = `${total} against ~${figure(baseline, unit)} for Pi alone${unit === "quota" ? "," : ""}${caveatOf(unit)}`;
	return [row("Spent", ...parts), row("Net", net(account, unit), muted(against))];
}

function net({ spent, baseline }: Pick<Account, "spent" | "baseline">, unit: Unit): Phrase {
	const difference = Math.abs(baseline - spent);
	if (difference < baseline * EVEN_WITHIN || figure(spent, unit) === figure(baseline, unit)) return "about even";
	const share = baseline > 0 && percent(difference / baseline);
	const size = `~${figure(difference, unit)}${unit === "seconds" ? " of waiting" : caveatOf(unit)}${share ? ` (${share})` : ""}`;
	// A plan's limits are not published, so all that can be said of one is a share.
	const told = unit === "quota" && share ? `~${share} of the quota that Pi alone would use` : size;
	return spent < baseline ? span("success", `saved ${told}`) : span("warning", `lost ${told}`);
}
