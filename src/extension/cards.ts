/** The data of the cards that the transcript shows for each compaction and each batch of folds. */
import type { Step } from "../machine/index.ts";
import { type CardBasics, type SummaryCard, VERSION } from "../storage/stored.ts";
import type { Engine } from "./engine.ts";
import type { Summary } from "./summary.ts";

/** What every card says of the step that is being carried out. One made under `/thermos quiet` stays hidden. */
export function cardBasics({ evidence, asks, cache, preferences }: Engine, step: Step): CardBasics & { quiet?: true } {
	const {
		model = "",
		priced = false,
		contextTokens = 0,
		alternatives = [],
		path,
	} = { ...evidence, ...asks[0]?.evidence };
	const touchedAt = cache.last?.at;
	return {
		version: VERSION,
		model,
		priced,
		tokensBefore: contextTokens,
		decisions: [...(path ? [path] : []), ...step.decisions],
		alternatives,
		cache: { warm: step.from.cache !== "cold", idleSeconds: touchedAt && (Date.now() - touchedAt) / 1000 },
		...(preferences.quiet && { quiet: true }),
	};
}

export function summaryCard(
	basics: CardBasics,
	summary: Summary,
	use: Pick<SummaryCard, "trigger" | "waitedSeconds" | "tokensAfter">,
): SummaryCard {
	const { making, text, checkpoint } = summary;
	const carried = text?.carried.length ?? 0;
	return { ...basics, ...use, outcome: "summary", carried, native: checkpoint !== undefined, making };
}
