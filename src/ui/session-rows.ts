/** The session's totals and net saving, for `/thermos`. */
import { plural } from "../context/text.ts";
import type { Engine } from "../extension/engine.ts";
import { keyOf, type Profile, profileOf } from "../extension/profile.ts";
import { recallDirectory } from "../extension/recall-files.ts";
import { type Account, type Totals, totalsOf } from "../ledger/totals.ts";
import { amount, percent, tokens } from "./format.ts";
import { muted, type Phrase, type Row, row, span } from "./panel.ts";

/** The estimate for Pi alone is no finer than this. */
const EVEN_WITHIN = 0.01;

function sessionTotals(engine: Engine, recallName: string): Totals {
	const { sessionManager, modelRegistry } = engine.ctx;
	const piSettings = engine.pi.getSettings();
	const profiles = new Map<string, Profile | undefined>();
	return totalsOf({
		entries: sessionManager.getEntries(),
		recallName,
		recallDirectory: recallDirectory(sessionManager.getSessionId()),
		profileOf(provider, id) {
			const key = keyOf({ provider, id });
			if (!profiles.has(key)) {
				const model = modelRegistry.find(provider, id);
				profiles.set(key, model && profileOf(model, engine.settings, piSettings, engine.learned.get(key)));
			}
			return profiles.get(key);
		},
	});
}

export function sessionRows(engine: Engine, recallName: string): Row[] {
	const totals = sessionTotals(engine, recallName);
	const { compactions, fallbacks, refreshes, folds, foldedTokens, recalls } = totals;
	const counts = [
		compactions > 0 && plural(compactions, "compaction"),
		fallbacks > 0 && plural(fallbacks, "fallback"),
		refreshes > 0 && `${refreshes} ${refreshes === 1 ? "refresh" : "refreshes"}`,
		folds > 0 && `${plural(folds, "output")} folded (${tokens(foldedTokens)})`,
		recalls > 0 && plural(recalls, "recall"),
	];
	return [
		row("Session", ...(counts.some(Boolean) ? counts : [muted("The context is as Pi would have it")])),
		...accountRows(totals.priced, true),
		...accountRows(totals.unpriced, false),
	];
}

function accountRows(account: Account, priced: boolean): Row[] {
	const { real, plain } = account;
	if (real === 0) return [];
	const spent = (["summaries", "refreshes", "recalls"] as const).map(
		(kind): Phrase => account[kind] > 0 && [amount(account[kind], priced), muted(` on ${kind}`)],
	);
	const against = muted(`${amount(real, priced)} in all against ~${amount(plain, priced)} for Pi alone`);
	return [row("Spent", ...spent), row("Net", net(account, priced), against)];
}

function net({ real, plain }: Account, priced: boolean): Phrase {
	const difference = Math.abs(plain - real);
	if (difference < plain * EVEN_WITHIN) return "about even";
	const size = `~${amount(difference, priced)}${plain > 0 ? ` (${percent(difference / plain)})` : ""}`;
	return real < plain ? span("success", `saved ${size}`) : span("warning", `lost ${size}`);
}
