/** The tables of a replay, for the terminal and the page alike, and what their words mean. */

import type { CostByKind } from "../bill.ts";
import { PLAIN_PI, type Policy, type Unit } from "../policies.ts";
import { fetchRate, type Totals } from "./comparison.ts";
import { seconds, type Table, whole } from "./format.ts";
import { amountFor, balanceOf, burden, lossesOf, type Standing } from "./standing.ts";

export interface Term {
	title: string;
	means: string;
}

interface Column extends Term {
	cell(standing: Standing): string;
}

export interface Sheet {
	heading: string;
	table: Table;
	terms: Term[];
}

export type Kind = keyof CostByKind | "replies" | "waits";
type Part = Term & { kind: Kind; of(totals: Totals): number };

function cost(kind: keyof CostByKind, title: string, means: string): Part {
	return { kind, title, means, of: ({ costByKind }) => costByKind[kind] };
}

const COSTS = [
	cost("reads", "Cached input", "Context that the provider read from its cache, at a low price"),
	cost(
		"writes",
		"New input",
		"Input that the cache did not hold: new text, and all of it after a break or a shrink. Dearer in a 1-hour cache",
	),
	cost("output", "Output", "What the model thought and wrote"),
	cost("summaries", "Summaries", "Writing summaries, whether or not they were used"),
	cost("refreshes", "Cache refreshes", "Small requests that keep the cache alive through a break"),
];
const WAITS: Part[] = [
	{
		kind: "replies",
		title: "For replies",
		means: "The server reads each request and answers it",
		of: (t) => t.replyMs / 1000,
	},
	{ kind: "waits", title: "For summaries", means: "A summary holds the next request up", of: (t) => t.waitedMs / 1000 },
];

/** The parts that add up to what the user pays. */
export const kindsOf = (unit: Unit): Part[] => (unit === "time" ? WAITS : COSTS);

export const fetchFigure = (totals: Totals): string => fetchRate(totals).toFixed(1);
const partOf = (part: number, all: number): string => (all === 0 ? "-" : `${whole(part)} of ${whole(all)}`);

function against(standing: Standing): string {
	if (standing.policy.id === PLAIN_PI.id) return "-";
	const { saved, size } = balanceOf(standing);
	return saved === 0 ? "the same" : `${saved > 0 ? "saves" : "loses"} ${size}`;
}

function column(title: string, means: string, cell: Column["cell"]): Column {
	return { title, means, cell };
}

const paid = (standing: Standing): string => amountFor(standing, burden(standing.unit, standing.totals));
const PAID = {
	money: column("Cost", "The bill for every request", paid),
	quota: column("Quota", "What every request takes of the allowance", paid),
	time: column("Waited in all", "For replies and for summaries", paid),
};
const AGAINST = column("Against Pi", "What is saved or lost beside Pi alone", against);
const LOSSES = [
	column("Sessions lost", "Sessions that cost more than with Pi alone, however little", (standing) =>
		standing.policy.id === PLAIN_PI.id ? "-" : partOf(lossesOf(standing).length, standing.extras.length),
	),
	column("Worst loss", "The most that one session lost", (standing) =>
		lossesOf(standing).length > 0 ? amountFor(standing, Math.max(...lossesOf(standing))) : "-",
	),
];
const FETCHES = column(
	"Fetches in 100 replies",
	"Replies that needed text which had left the context, and first had to get it again. That round trip is paid for",
	({ totals }) => `${fetchFigure(totals)} (${partOf(totals.fetches, totals.responses)})`,
);
const WAITED = column("Waited", "How long summaries held you up", ({ totals }) => seconds(totals.waitedMs));

function count(key: Exclude<keyof Totals, "costByKind">, title: string, means: string): Column {
	return column(title, means, ({ totals }) => whole(totals[key]));
}

const EVENTS = [
	count("summariesWritten", "Summaries written", "Some are written ahead, in case you come back late"),
	count("compactions", "Summaries used", "Summaries that took the place of older history"),
	count("folds", "Folds", "Tool outputs put aside, which the model can recall"),
	column("In view", "How often earlier text that the model used was still in the context", ({ totals }) =>
		partOf(totals.usesInView, totals.uses),
	),
	column("Blind edits", "Edits whose text to replace had left the context", ({ totals }) =>
		partOf(totals.blindEdits, totals.edits),
	),
	count("recallMisses", "Not recalled", "Needs out of view that a search with pi-thermos's recall tool did not find"),
	count("refused", "Rejected", "Requests that the provider would not take"),
	count("overflows", "Too long", "Requests that did not fit the model's window"),
];

/** Without the moves that were turned off, which the section names once. */
export const shortLabel = ({ label }: Policy): string => label.replace(/, without .*/, "");

function sheet(heading: string, columns: Column[], standings: Standing[]): Sheet {
	const rows = standings.map((standing) => [shortLabel(standing.policy), ...columns.map(({ cell }) => cell(standing))]);
	return { heading, table: [["Policy", ...columns.map(({ title }) => title)], ...rows], terms: columns };
}

/** The result, its parts, and what happened on the way. */
export function sheetsOf(unit: Unit, standings: Standing[]): [Sheet, Sheet, Sheet] {
	const [{ pi, extras = [] } = {}] = standings;
	const result = [
		PAID[unit === "quota" && !pi ? "money" : unit],
		...(pi ? [AGAINST, ...(extras.length > 1 ? LOSSES : [])] : []),
		FETCHES,
		...(unit === "time" ? [] : [WAITED]),
	];
	const parts = kindsOf(unit).map(({ title, means, of }) =>
		column(title, means, (standing) => amountFor(standing, of(standing.totals))),
	);
	return [
		sheet("The result", result, standings),
		sheet(`Where the ${unit} goes`, parts, standings),
		sheet("What happened to the context", EVENTS, standings),
	];
}

const PRIORITIES: Record<string, string> = {
	context: "With the priority that keeps the most in view",
	balanced: "With the default priority",
	cost: "With the priority that shrinks the context earliest",
};

export function policyTerms(policies: Policy[]): Term[] {
	const terms = policies.map((policy): Term => {
		const title = shortLabel(policy);
		if (policy.thermos) return { title, means: PRIORITIES[policy.thermos.priority] ?? "" };
		if (policy.longCache)
			return { title, means: "Pi alone, paying more for a cache that lasts an hour (PI_CACHE_RETENTION=long)" };
		if (!policy.threshold) return { title, means: "Pi alone, with its default settings" };
		return { title: "Pi, threshold", means: "Pi alone, set to summarize once the context reaches that many tokens" };
	});
	return uniqueTerms(terms);
}

export function uniqueTerms(terms: Term[]): Term[] {
	return [...new Map(terms.map((term) => [term.title, term])).values()];
}
