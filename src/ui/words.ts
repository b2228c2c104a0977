/** The engine's vocabulary in the user's words. */
import { type Alternative, REASONS, type TokenUsage, type Unit } from "../machine/index.ts";
import { amount, tokens } from "./format.ts";
import { muted, type Phrase } from "./panel.ts";

const MOVES = new Map([
	["keep", "keep the context"],
	["apply", "use the summary"],
	["fold", "fold"],
	["wait", "wait"],
	["summarize", "summarize"],
	["lapse", "let the cache lapse"],
	["refresh", "refresh"],
]);

/** A card may come from a version that knows more reasons. */
export function explain(reason: string): { means: string; remedy?: string } {
	const known = Object.entries(REASONS).find(([name]) => name === reason)?.[1];
	if (!known) return { means: reason };
	return { means: withoutTicks(known.means), remedy: withoutTicks(known.remedy) };
}

function withoutTicks(markdown: string): string {
	return markdown.replaceAll("`", "");
}

/** Each move's expected cost includes the rest of the session, so only the differences mean anything to a reader. */
export function weighed(alternatives: readonly Alternative[], unit: Unit): Phrase[] {
	const least = Math.min(...alternatives.map(({ cost }) => cost));
	if (alternatives.length < 2) return [];
	return alternatives.map(({ move, cost }) => [
		MOVES.get(move) ?? move,
		muted(cost === least ? " (cheapest)" : ` (+${amount(cost - least, unit)})`),
	]);
}

export function rules(decisions: readonly { table: string; row: string }[]): Phrase[] {
	return decisions.map(({ table, row }) => [muted(`${table}: `), row]);
}

export function usageOf({ cacheRead, cacheWrite, input, output }: TokenUsage): Phrase[] {
	return [
		`${tokens(cacheRead)} read from the cache`,
		cacheWrite > 0 && `${tokens(cacheWrite)} written to it`,
		input > 0 && `${tokens(input)} uncached`,
		`${tokens(output)} out`,
	];
}
