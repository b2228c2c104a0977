/** What makes a counterexample one. */
import type { Step } from "../../machine/index.ts";
import type { PageStep, Violation } from "../page-data.ts";
import { type Child, element } from "./dom.ts";
import * as explain from "./explain.ts";
import { effectLine, faint, line, named, prose } from "./fields.ts";

const PLAIN_VALUES = new Map(Object.entries({ true: "yes", false: "no", null: "none" }));

export function violationHeadline({ check, promise, expected }: Violation, place: number): Child[] {
	const what = expected ? "The statechart and the model disagree" : promise ? "A promise breaks" : "A check fails";
	return [element("b", "", `${what} at step ${place}. `), ...prose(promise ?? ""), named(check)];
}

function comparison(expected: Pick<Step, "to" | "effects">, actual: Step): HTMLElement {
	const sides = [expected, actual];
	const row = (heading: Child[], values: unknown[], cells: Child[][]): HTMLElement =>
		element(
			"tr",
			JSON.stringify(values[0]) === JSON.stringify(values[1]) ? "" : "differs",
			element("th", "", ...heading),
			...cells.map((cell) => element("td", "", ...cell)),
		);
	const positions = sides.map(({ to }) => new Map<string, unknown>(Object.entries(to)));
	const rows = Object.keys({ ...expected.to, ...actual.to }).flatMap((name) => {
		const values = positions.map((position) => String(position.get(name)));
		const isRegion = name === "cache" || name === "work";
		if (!isRegion && values[0] === values[1]) return [];
		const heading = isRegion ? [name] : [...prose(explain.fact(name)), named(name)];
		return row(
			heading,
			values,
			values.map((value) => (isRegion ? [explain.state(value), named(value)] : [PLAIN_VALUES.get(value) ?? value])),
		);
	});
	const effects = sides.map((side) => side.effects);
	return element(
		"table",
		"",
		element("tr", "", ...["", "The model expected", "The statechart did"].map((text) => element("th", "", text))),
		...rows,
		row(
			["effects"],
			effects,
			effects.map((all) => (all.length > 0 ? all.map(effectLine) : [faint("none")])),
		),
	);
}

export function violationCard(step: PageStep, violation: Violation, place: number): HTMLElement {
	const { expected, message } = violation;
	return element(
		"section",
		"card failure",
		line(...violationHeadline(violation, place)),
		expected ? comparison(expected, step) : line(faint(`The check says: ${message}.`)),
	);
}
