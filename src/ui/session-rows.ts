/** The session's totals and net saving, for `/thermos`. */
import { plural } from "../context/text.ts";
import type { Scene } from "../engine/scene.ts";
import type { Account } from "../ledger/totals.ts";
import type { Unit } from "../machine/index.ts";
import { amount, percent, tokens } from "./format.ts";
import { muted, type Phrase, type Row, row, span } from "./panel.ts";

/** The estimate for Pi alone is no finer than this. */
const EVEN_WITHIN = 0.01;

export function sessionRows({ ledger, now }: Scene): Row[] {
	const { accounts, counts } = ledger.totals(now);
	const { compactions, fallbacks, refreshes, folds, foldedTokens, recalls } = counts;
	const done = [
		compactions > 0 && plural(compactions, "compaction"),
		fallbacks > 0 && plural(fallbacks, "fallback"),
		refreshes > 0 && `${refreshes} ${refreshes === 1 ? "refresh" : "refreshes"}`,
		folds > 0 && `${plural(folds, "output")} folded (${tokens(foldedTokens)})`,
		recalls > 0 && plural(recalls, "recall"),
	];
	return [
		row("Session", ...(done.some(Boolean) ? done : [muted("The context is as Pi would have it")])),
		...Object.entries(accounts).flatMap(([unit, account]) => accountRows(account, unit as Unit)),
	];
}

function accountRows(account: Account, unit: Unit): Row[] {
	const { spent, baseline, behind } = account;
	if (spent === 0) return [];
	const parts = (["summaries", "refreshes", "recalls"] as const).map(
		(kind): Phrase => account[kind] > 0 && [amount(account[kind], unit), muted(` on ${kind}`)],
	);
	const against = muted(`${amount(spent, unit)} in all against ~${amount(baseline, unit)} for Pi alone`);
	const held = "Too far behind Pi alone, so nothing more is spent unasked until this session is ahead again";
	return [row("Spent", ...parts), row("Net", net(account, unit), against), row("", behind && span("warning", held))];
}

export function net({ spent, baseline }: Pick<Account, "spent" | "baseline">, unit: Unit): Phrase {
	const difference = Math.abs(baseline - spent);
	if (difference < baseline * EVEN_WITHIN) return "about even";
	const share = percent(difference / baseline);
	// A plan's limits are not published, so all that can be said of one is a share.
	const size =
		unit === "quota"
			? `~${share} of the quota used`
			: `~${amount(difference, unit)}${baseline > 0 ? ` (${share})` : ""}`;
	return spent < baseline ? span("success", `saved ${size}`) : span("warning", `lost ${size}`);
}
