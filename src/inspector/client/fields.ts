/** The pieces that the panel beside the statechart is written in. */
import type { Effect } from "../../machine/index.ts";
import { type Child, element } from "./dom.ts";
import * as explain from "./explain.ts";
import * as format from "./format.ts";
import { isStep, type Moment } from "./moments.ts";

export type Field = [name: string, ...content: Child[]];

export const line = (...children: Child[]): HTMLElement => element("div", "", ...children);
export const faint = (...children: Child[]): HTMLElement => element("span", "faint", ...children);
/** The name that the log and the spec use, after the words for it. */
export const named = (name: string): HTMLElement => element("code", "name", name);

/** The spec quotes commands and settings as Markdown does. */
export const prose = (text: string): Child[] =>
	text.split("`").map((part, index) => (index % 2 === 1 ? element("code", "", part) : part));

/** Fields without content are left out. */
export function fieldList(fields: Field[]): HTMLElement {
	const filled = fields.filter(([, ...content]) => content.some(Boolean));
	return element(
		"dl",
		"",
		...filled.flatMap(([name, ...content]) => [element("dt", "", name), element("dd", "", ...content)]),
	);
}

export function factLine([name, value]: [string, unknown]): HTMLElement {
	const doc = explain.fact(name);
	if (typeof value !== "boolean") {
		return line(...prose(doc.replace(/\.?$/, ": ")), element("b", "", explain.value(String(value))), named(name));
	}
	return element("div", value ? "" : "faint", element("b", "", value ? "Yes: " : "No: "), ...prose(doc), named(name));
}

export function effectLine(effect: Effect): HTMLElement {
	const { title, doc } = explain.effect(effect.type);
	const call = [effect.type, ...format.argumentsOf(effect).map(([, value]) => value)].join(" ");
	return Object.assign(
		line(title === effect.type ? doc : title.replace(/^./, (first) => first.toUpperCase()), named(call)),
		{ title: doc },
	);
}

/** Work that was ended on purpose is no cause for alarm. */
export function reasonLines(reason: string): Child[] {
	const { means, remedy, intended } = explain.reason(reason);
	return [
		element("div", intended ? "" : "alarm", ...prose(means), named(reason)),
		!intended && remedy !== "" && faint("What to do: ", ...prose(remedy)),
	];
}

/** The effect that carries a move out in the step that weighed it. Any other move means leaving things as they are. */
const EFFECT_OF_MOVE = new Map<string, Effect["type"]>([
	["summarize", "summarize"],
	["refresh", "refresh"],
	["fold", "stageFolds"],
	["apply", "stage"],
	["long", "useLongCache"],
]);

/** A limit or a setting can rule the cheapest move out, so the winner is read from what the step did. */
function chosenMove({ record }: Moment): string | undefined {
	const moves = record.alternatives?.map(({ move }) => move) ?? [];
	if (!isStep(record)) return moves[0];
	const wasMade = (move: string): boolean => record.effects.some(({ type }) => type === EFFECT_OF_MOVE.get(move));
	// Only a request can be made smaller, so in other steps these are plans for the next one.
	const needsNoEffect = (move: string): boolean =>
		!EFFECT_OF_MOVE.has(move) || (["apply", "fold"].includes(move) && record.event.type !== "request");
	return moves.find(wasMade) ?? moves.find(needsNoEffect);
}

export function weighedLines(moment: Moment | undefined): Child[] {
	const [cheapest, ...others] = moment?.record.alternatives ?? [];
	if (!moment || !cheapest || others.length === 0) return [];
	const chosen = chosenMove(moment);
	const options = [cheapest, ...others].map(({ move, cost }) =>
		element(
			"div",
			move === chosen ? "pair chosen" : "pair",
			line(explain.move(move), move === chosen && element("span", "badge", "chosen")),
			line(
				cost > cheapest.cost && faint(`+${format.amount(cost - cheapest.cost, moment.unit)} `),
				format.amount(cost, moment.unit),
			),
		),
	);
	const overruled = chosen !== cheapest.move && " A limit or a setting ruled the cheapest out.";
	return [faint("Expected cost of the rest of the session.", overruled), ...options];
}

export function usageText({ record: { usage } }: Moment): string | undefined {
	if (!usage) return undefined;
	const parts = { "read from the cache": usage.cacheRead, "written to it": usage.cacheWrite, uncached: usage.input };
	const sizes = Object.entries({ ...parts, out: usage.output }).filter(([, tokens]) => tokens > 0);
	return sizes.length > 0
		? `Tokens: ${sizes.map(([name, tokens]) => `${format.count(tokens)} ${name}`).join(", ")}`
		: undefined;
}
