/** The selected step: the work that it is part of, and everything that its record says. */
import type { Decision } from "../../machine/index.ts";
import { REGIONS } from "../chart-names.ts";
import type { PageStep } from "../page-data.ts";
import { type Child, element, fill, find } from "./dom.ts";
import * as explain from "./explain.ts";
import {
	effectLine,
	type Field,
	factLine,
	faint,
	fieldList,
	line,
	named,
	prose,
	reasonLines,
	usageText,
	weighedLines,
} from "./fields.ts";
import * as format from "./format.ts";
import { isStep, type Moment, reasonOf } from "./moments.ts";
import { changesOf, isPossible } from "./statechart.ts";
import { violationCard } from "./violation.ts";
import type { Work } from "./work.ts";
import { workCard } from "./work-card.ts";

function rowLine(decision: Decision): HTMLElement {
	const { question, answer } = explain.row(decision);
	const { table, row, outcome } = decision;
	return line(faint(...prose(question), " "), ...prose(answer), named(`${table} “${row}” → ${outcome}`));
}

function stepFields(step: PageStep): Field[] {
	const { from, to, event, effects, path, grant, decisions } = step;
	const reason = reasonOf(step);
	const states = REGIONS.map((region) =>
		line(
			faint(`${region} `),
			from[region] !== to[region] && `${from[region]} → `,
			element("b", "", to[region]),
			`: ${explain.state(to[region])}`,
		),
	);
	const impossible = !changesOf(step).every(isPossible);
	return [
		["Event", ...prose(explain.event(event.type).doc), named(event.type)],
		["Decided", ...[path, grant, ...decisions].map((decision) => decision && rowLine(decision))],
		["Did", ...effects.map(effectLine)],
		["Reason", ...(reason ? reasonLines(reason) : [])],
		["State", ...states, impossible && element("div", "alarm", "The statechart has no such transition.")],
	];
}

function factFields({ event, to: { cache, work, ...memory } }: PageStep): Field[] {
	const remembered = Object.entries(memory).filter(([, value]) => value);
	return [
		["Facts", ...format.argumentsOf(event).map(factLine)],
		["Remembers", ...remembered.map(factLine)],
	];
}

/** What a card above has said is not said again. */
function evidenceFields(moment: Moment, works: Work[]): Field[] {
	const { record, unit } = moment;
	const { at, contextTokens, expiresAt, cost, mismatch } = record;
	const isReply = (isStep(record) ? record.event.type : record.kind) === "reply";
	const bill = cost !== undefined && !works.some(({ billed }) => billed === moment);
	const remaining = expiresAt && expiresAt > at ? `in ${format.duration((expiresAt - at) / 1000)}` : "passed";
	return [
		["Error", record.error && element("pre", "alarm", record.error)],
		[
			"Mismatch",
			mismatch && element("pre", "", `${mismatch.where}\nsent:    ${mismatch.sent}\nrebuilt: ${mismatch.rebuilt}`),
		],
		["Weighed", ...(works.some(({ start }) => start === moment) ? [] : weighedLines(moment))],
		[isReply ? "Reply cost" : "Cost", ...(bill ? [format.amount(cost, unit), line(faint(usageText(moment)))] : [])],
		["Context", contextTokens !== undefined && format.tokens(contextTokens)],
		["Cache ends", expiresAt !== undefined && `${format.clock(expiresAt)}, ${remaining}`],
		["Model", record.model],
	];
}

function partsOf(moment: Moment, works: Work[], choose: (moment: Moment) => void): Child[] {
	const { record, place } = moment;
	const step = isStep(record) ? record : undefined;
	const fields = [
		...(step ? stepFields(step) : []),
		...evidenceFields(moment, works),
		...(step ? factFields(step) : []),
	];
	// A counterexample has no clock, sizes or prices, so its work would be all gaps.
	const cards = moment.model === undefined ? [] : works.map((work) => workCard(work, moment, choose));
	const when = `step ${place}${moment.model === undefined ? "" : ` · ${format.dayAndTime(record.at)}`}`;
	return [
		step?.violation && violationCard(step, step.violation, place),
		...cards,
		element("h2", "pair", element("b", "", explain.title(record)), faint(when)),
		fieldList(fields),
	];
}

export function showDetail(moment: Moment | undefined, works: Work[], choose: (moment: Moment) => void): void {
	const parts = moment
		? partsOf(moment, works, choose)
		: [faint("No step yet. The first comes with the next request.")];
	const panel = find("#detail");
	const hadFocus = panel.contains(document.activeElement);
	fill(panel, ...parts);
	if (hadFocus) (panel.querySelector<HTMLElement>("[aria-current]") ?? panel).focus({ preventScroll: true });
}
