/** The selected step: what came of it and, folded away below, everything else that its record says. */
import type { Decision } from "../../machine/index.ts";
import { REGIONS } from "../chart-names.ts";
import type { PageRecord, PageStep } from "../page-data.ts";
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
import { missCard } from "./misses.ts";
import { errorOf, isReply, isStep, type Moment, reasonOf } from "./moments.ts";
import { changesOf, isPossible } from "./statechart.ts";
import { violationCard } from "./violation.ts";
import type { Work } from "./work.ts";
import { workCard } from "./work-card.ts";

const IMPOSSIBLE = "The statechart has no such transition.";

/** After each reply a summary is considered. That none was begun is no news. */
const isPlainReply = (record: PageRecord): boolean => isStep(record) && isReply(record) && record.effects.length === 0;

function rowLine(decision: Decision, subject = ""): HTMLElement {
	const { question, answer } = explain.row(decision);
	const { table, row, outcome } = decision;
	return line(faint(...prose(question), " "), ...prose(answer), named(`${subject}${table} “${row}” → ${outcome}`));
}

function stateFields(step: PageStep): Field[] {
	const { from, to, event, path, grant, decisions, changes = {} } = step;
	const { cache, work, ...memory } = to;
	const states = REGIONS.map((region) =>
		line(
			faint(`${region} `),
			from[region] !== to[region] && `${from[region]} → `,
			element("b", "", to[region]),
			`: ${explain.state(to[region])}`,
		),
	);
	const rows = [
		...[path, grant, ...decisions].map((decision) => decision && rowLine(decision)),
		...Object.entries(changes).map(([change, decision]) => rowLine(decision, `${change}: `)),
	];
	const remembered = Object.entries(memory).filter(([, value]) => value);
	return [
		["Event", ...prose(explain.event(event.type).doc), named(event.type)],
		["Decided", ...rows],
		["State", ...states],
		["Facts", ...format.argumentsOf(event).map(factLine)],
		["Remembers", ...remembered.map(factLine)],
	];
}

function foldedFields(moment: Moment): Field[] {
	const { record } = moment;
	const { at, expiresAt, model } = record;
	const remaining = expiresAt && expiresAt > at ? `in ${format.duration((expiresAt - at) / 1000)}` : "passed";
	return [
		...(isStep(record) ? stateFields(record) : []),
		["Weighed", ...(isPlainReply(record) ? weighedLines(moment) : [])],
		["Cache ends", expiresAt !== undefined && `${format.clock(expiresAt)}, ${remaining}`],
		["Model", model],
	];
}

/** What a card above has said is not said again. */
function shownFields(moment: Moment, works: Work[]): Field[] {
	const { record, unit } = moment;
	const { contextTokens, cost, mismatch } = record;
	const error = errorOf(record);
	const step = isStep(record) ? record : undefined;
	const hasCard = works.length > 0;
	const reason = !hasCard && reasonOf(record);
	const answers = !hasCard && !isPlainReply(record) && explain.answers(record);
	const bill = cost !== undefined && !works.some(({ billed }) => billed === moment);
	// A counterexample's steps may be the model's own. Other logs may come from an earlier statechart.
	const isImpossible = step && moment.model === undefined && !changesOf(step).every(isPossible);
	return [
		["Error", error && element("pre", "alarm", error), isImpossible && element("div", "alarm", IMPOSSIBLE)],
		[
			"Mismatch",
			mismatch && element("pre", "", `${mismatch.where}\nsent:    ${mismatch.sent}\nrebuilt: ${mismatch.rebuilt}`),
		],
		[isReply(record) ? "Reply cost" : "Cost", ...(bill ? [format.amount(cost, unit), usageText(moment)] : [])],
		["Context", !hasCard && contextTokens !== undefined && format.tokens(contextTokens)],
		["Did", ...(step?.effects.map(effectLine) ?? [])],
		["Decided", ...(answers ? prose(answers) : [])],
		["Reason", ...(reason ? reasonLines(reason) : [])],
		["Weighed", ...(isPlainReply(record) || works.some(({ start }) => start === moment) ? [] : weighedLines(moment))],
	];
}

function partsOf(moment: Moment, all: readonly Moment[], works: Work[], choose: (moment: Moment) => void): Child[] {
	const { record, place, model } = moment;
	// A counterexample has no clock, sizes or prices, so its work would be all gaps.
	const carded = model === undefined ? [] : works;
	const when = `step ${place}${model === undefined ? "" : ` · ${format.dayAndTime(record.at)}`}`;
	return [
		element("h2", "pair", element("b", "", explain.title(record)), faint(when)),
		isStep(record) && record.violation && violationCard(record, record.violation, place),
		...carded.map((work) => workCard(work, moment, choose)),
		missCard(moment, all),
		fieldList(shownFields(moment, carded)),
	];
}

/** `all` are the moments of its session, and `works` what it is part of. */
export function showDetail(
	moment: Moment | undefined,
	all: readonly Moment[],
	works: Work[],
	choose: (moment: Moment) => void,
): void {
	const panel = find("#outcome");
	const hadFocus = panel.contains(document.activeElement);
	fill(panel, ...(moment ? partsOf(moment, all, works, choose) : []));
	fill(find("#record"), moment && fieldList(foldedFields(moment)));
	find("#more").hidden = !moment || !isStep(moment.record);
	if (hadFocus) (panel.querySelector<HTMLElement>("[aria-current]") ?? find("#detail")).focus({ preventScroll: true });
}
