/** The pieces that the panel beside the statechart is written in. */
import type { Effect } from "../../machine/index.ts";
import { type Child, element } from "./dom.ts";
import * as explain from "./explain.ts";
import * as format from "./format.ts";
import { deedOf, isStep, type Moment } from "./moments.ts";

export type Field = [name: string, ...content: Child[]];

export const line = (...children: Child[]): HTMLElement => element("div", "", ...children);
export const faint = (...children: Child[]): HTMLElement => element("span", "faint", ...children);
/** The name that the log and the spec use, after the words for it. */
export const named = (name: string): HTMLElement => element("code", "name", name);

export const price = (cost: number, { unit }: Pick<Moment, "unit">): HTMLElement =>
	element("b", "", format.amount(cost, unit));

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
	const { title, doc } = explain.effect(effect);
	const call = [effect.type, ...format.argumentsOf(effect).map(([, value]) => value)].join(" ");
	return Object.assign(line(format.capitalized(title), named(call)), { title: doc });
}

/** Work that was ended on purpose is no cause for alarm. */
export function reasonLines(reason: string): Child[] {
	const { means, remedy, intended } = explain.reason(reason);
	return [
		element("div", intended ? "" : "alarm", ...prose(means), named(reason)),
		!intended && remedy !== "" && faint("What to do: ", ...prose(remedy)),
	];
}

const MOVE_OF_DEED = new Map([
	["summarize", "summarize"],
	["refresh", "refresh"],
	["fold", "fold"],
	["ask", "apply"],
	["summary", "apply"],
]);

/** The cheapest move need not win, so the winner is read from what the step did. */
function chosenMove({ record }: Moment): string | undefined {
	if (!isStep(record)) return undefined;
	const [made] = record.effects.flatMap((effect) => MOVE_OF_DEED.get(deedOf(effect)) ?? []);
	return made ?? (record.event.type === "cool" ? "lapse" : undefined);
}

/** Each cost is an expectation that leaves out what all moves share, so only the differences are shown. */
export function weighedLines(moment: Moment | undefined): Child[] {
	const [cheapest, ...others] = moment?.record.alternatives ?? [];
	if (!moment || !cheapest || others.length === 0) return [];
	const chosen = chosenMove(moment);
	const options = [cheapest, ...others].map(({ move, cost }) =>
		element(
			"div",
			move === chosen ? "pair chosen" : "pair",
			line(explain.move(move), move === chosen && element("span", "badge", "chosen")),
			line(cost > cheapest.cost ? `+${format.amount(cost - cheapest.cost, moment.unit)}` : "cheapest"),
		),
	);
	const isPassedOver = chosen !== undefined && chosen !== cheapest.move;
	return [...options, isPassedOver && faint("The cheapest gained too little to count on, or a limit ruled it out.")];
}

export function usageText({ record: { usage } }: Moment): Child {
	if (!usage) return undefined;
	const parts = { "from the cache": usage.cacheRead, "newly cached": usage.cacheWrite, uncached: usage.input };
	const sizes = Object.entries({ ...parts, out: usage.output }).filter(([, tokens]) => tokens > 0);
	const text = sizes.map(([name, tokens]) => `${format.count(tokens)} ${name}`).join(", ");
	return text !== "" && line(faint(`Tokens: ${text}`));
}
