/** The engine's vocabulary in the user's words, which are the inspector's too. */
import { MOVES, TABLES } from "../inspector/client/explanations.generated.ts";
import { type Alternative, REASONS, type TokenUsage, type Unit } from "../machine/index.ts";
import type { Quote, Request } from "../session/preview.ts";
import type { State, World } from "../session/state.ts";
import { amount, tokens } from "./format.ts";
import { muted, type Phrase } from "./panel.ts";

interface Fired {
	table: string;
	row: string;
}

/** A card may come from a version that knows more reasons. */
export function explain(reason: string): { means: string; remedy?: string } {
	const known = lookUp(REASONS, reason);
	if (!known) return { means: reason };
	return { means: withoutTicks(known.means), remedy: withoutTicks(known.remedy) };
}

/** Why a row of a table fired, as a sentence. */
export function because({ table, row }: Fired): string | undefined {
	const sentence = lookUp(lookUp(TABLES, table)?.rows ?? {}, row);
	return sentence && withoutTicks(sentence);
}

/** A name from a session file may be `constructor`. */
function lookUp<T>(glossary: Record<string, T>, name: string): T | undefined {
	return Object.hasOwn(glossary, name) ? glossary[name] : undefined;
}

function withoutTicks(markdown: string): string {
	return markdown.replaceAll("`", "");
}

/** Each move's expected cost includes the rest of the session, so only the differences mean anything to a reader. */
export function weighed(alternatives: readonly Alternative[], unit: Unit): Phrase[] {
	const least = Math.min(...alternatives.map(({ cost }) => cost));
	if (alternatives.length < 2) return [];
	const moves = alternatives.map(
		({ move, cost }): Phrase => [
			lookUp(MOVES, move) ?? move,
			muted(
				cost === least ? ` (${unit === "seconds" ? "quickest" : "cheapest"})` : ` (+${amount(cost - least, unit)})`,
			),
		],
	);
	return [muted("Weighed for the rest of the session"), ...moves];
}

/** The names that the decision tables use. Only an expanded view shows them. */
export function rules(decisions: readonly Fired[]): Phrase[] {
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

/** What a request means to the user. A plan's limits are not published, so there it can only be told in tokens. */
export function burdenOf(request: Request, unit: Unit): string {
	if (unit === "usd") return `costs about ${amount(request.cost, unit)}`;
	if (unit === "seconds") return `waits about ${amount(request.cost, unit)}`;
	return `sends about ${tokens(request.tokens)} tokens anew`;
}

export function sizesOf({ before, after }: Quote): string {
	return `${tokens(before.tokens)} → ${tokens(after.tokens)} tokens`;
}

/** What a rewrite does to the price of the next request, and of those after it. */
export function priceChange({ before, after, later }: Quote, unit: Unit): string {
	const next = `The next message then ${burdenOf(after, unit)}`;
	if (unit !== "usd" && unit !== "seconds") return `${next}.`;
	const each = `, and each later request ${amount(Math.abs(later), unit)} ${later > 0 ? "more" : "less"}`;
	return `${next} in place of ${amount(before.cost, unit)}${unit === "usd" ? each : ""}.`;
}

export function switchOf({ position: { work } }: State): "on" | "off" | "paused" {
	return work === "off.user" ? "off" : work === "off.paused" ? "paused" : "on";
}

export function hasModel({ profile }: World): boolean {
	return profile.model.id !== "";
}
