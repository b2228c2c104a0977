/** Everything that one record says. */
import type { Decision, StepRecord } from "../../machine/index.ts";
import { REASONS, type Reason } from "../../machine/vocabulary.generated.ts";
import { REGIONS } from "../chart-names.ts";
import type { PageRecord } from "../page-data.ts";
import { type Child, element, fill, find } from "./dom.ts";
import * as format from "./format.ts";
import { isStep, type Moment, reasonOf } from "./moments.ts";
import { changesOf, isPossible } from "./statechart.ts";

type Field = [name: string, ...content: Child[]];

export const nameOf = (record: PageRecord): string => (isStep(record) ? record.event.type : record.kind);

const line = (...children: Child[]): HTMLElement => element("div", "", ...children);
const faint = (text: string): HTMLElement => element("span", "faint", text);

function factChip([name, value]: [string, unknown]): HTMLElement {
	if (typeof value === "boolean") return element("code", `chip ${value}`, value ? name : `not ${name}`);
	return element("code", "chip", `${name}: ${value}`);
}

function rowLine({ table, row, outcome }: Decision): HTMLElement {
	return line(element("code", "", table), ` “${row}” → `, element("b", "", outcome));
}

function reasonLines(reason: string): Child[] {
	const known = Object.hasOwn(REASONS, reason) ? REASONS[reason as Reason] : undefined;
	return [
		line(element("code", "alarm", reason)),
		known && line(known.means),
		known && faint(`What to do: ${known.remedy}`),
	];
}

function stepFields(step: StepRecord): Field[] {
	const { from, to, event, effects, path, decisions } = step;
	const { cache, work, ...memory } = to;
	const reason = reasonOf(step);
	const states = REGIONS.map((region) =>
		line(faint(`${region} `), from[region] !== to[region] && `${from[region]} → `, element("b", "", to[region])),
	);
	const impossible = !changesOf(step).every(isPossible);
	const calls = effects.map((effect) =>
		[effect.type, ...format.argumentsOf(effect).map(([, value]) => value)].join(" "),
	);
	return [
		["State", ...states, impossible && element("div", "alarm", "The statechart has no such transition.")],
		["Facts", ...format.argumentsOf(event).map(factChip)],
		["Table row", ...[...(path ? [path] : []), ...decisions].map(rowLine)],
		["Reason", ...(reason ? reasonLines(reason) : [])],
		["Effects", ...calls.map((call) => element("code", "chip effect", call))],
		[
			"Remembers",
			...Object.entries(memory)
				.filter(([, value]) => value)
				.map(factChip),
		],
	];
}

function evidenceFields({ record, priced }: Moment): Field[] {
	const { at, alternatives = [], contextTokens, expiresAt, usage, cost, piEstimate, seconds, mismatch } = record;
	const price = (value: number): string => format.cost(value, priced);
	const weighed = alternatives.map(({ move, cost }) => element("div", "pair", line(move), line(price(cost))));
	const parts = usage && { input: usage.input, read: usage.cacheRead, written: usage.cacheWrite, output: usage.output };
	return [
		["Error", record.error && element("pre", "alarm", record.error)],
		[
			"Mismatch",
			mismatch && element("pre", "", `${mismatch.where}\nsent:    ${mismatch.sent}\nrebuilt: ${mismatch.rebuilt}`),
		],
		["Alternatives", ...weighed],
		["Trigger", record.trigger],
		["Context", contextTokens !== undefined && format.tokens(contextTokens)],
		[
			"Cache ends",
			expiresAt !== undefined &&
				`${format.clock(expiresAt)}, ${expiresAt > at ? `in ${format.duration((expiresAt - at) / 1000)}` : "passed"}`,
		],
		[
			"Usage",
			parts &&
				Object.entries(parts)
					.map(([name, value]) => `${format.count(value)} ${name}`)
					.join(", "),
		],
		["Cost", cost !== undefined && price(cost)],
		["Pi's own", piEstimate && `about ${price(piEstimate.cost)}, sending ${format.tokens(piEstimate.tokens)}`],
		["Took", seconds !== undefined && format.duration(seconds)],
		["Model", record.model],
	];
}

export function showDetail(moment: Moment | undefined): void {
	if (!moment) {
		fill(find("#detail"), faint("No step to show."));
		return;
	}
	const { record } = moment;
	const fields = [...(isStep(record) ? stepFields(record) : []), ...evidenceFields(moment)]
		.filter(([, ...content]) => content.some(Boolean))
		.flatMap(([name, ...content]) => [element("dt", "", name), element("dd", "", ...content)]);
	const when = `${isStep(record) ? `step ${record.index} · ` : ""}${format.dayAndTime(record.at)}`;
	fill(find("#detail"), element("h2", "pair", nameOf(record), faint(when)), element("dl", "", ...fields));
}
