/** A replay as one web page with no scripts and nothing to fetch. */
import type { Policy } from "../policies.ts";
import type { Comparison } from "./comparison.ts";
import { missesNote, sectionHeading, sectionNote } from "./notes.ts";
import { contextCharts } from "./page/context-charts.ts";
import { costChart } from "./page/cost-chart.ts";
import { element, escapeHtml, table } from "./page/markup.ts";
import { STYLE } from "./page/style.ts";
import { type SessionReport, sessionReports } from "./sessions.ts";
import { type Section, sectionsOf } from "./standing.ts";
import { policyTerms, sheetsOf, shortLabel, type Term } from "./tables.ts";
import { verdictOf } from "./verdict.ts";

/** More would push the figures off the first screen. */
const OPEN_PROBLEMS = 3;

type Explain = (terms: Term[]) => string;

/** Each word is explained once, below the table that first has it. */
function explainer(): Explain {
	const explained = new Set<string>();
	return (terms) => {
		const fresh = terms.filter(({ title }) => !explained.has(title));
		for (const { title } of fresh) explained.add(title);
		const items = fresh.map(({ title, means }) => element("dt", title) + element("dd", `${means}.`));
		return items.length > 0 ? `<dl>${items.join("")}</dl>` : "";
	};
}

/** What explains or qualifies a figure stands beside it, where it shows without opening the session. */
function sessionDetails(report: SessionReport, policies: Policy[], isAlone: boolean): string {
	const { session, figure, against, finding, reason, notes, misses, sheets } = report;
	const asides = [reason, ...notes].map((line) => element("small", line));
	// The section's own tables and notes are then this session's.
	const tables = isAlone ? "" : element("p", misses) + sheets.map((sheet) => table(sheet.table)).join("");
	return `<details${isAlone ? " open" : ""}>
<summary><b class="${finding}">${escapeHtml(figure)}</b> ${escapeHtml(against)} · ${element("span", session.title)}${asides.join("")}</summary>
${element("p", `${session.name} on ${session.model}`)}${contextCharts(policies, session)}${tables}</details>`;
}

function sectionHtml(section: Section, explain: Explain): string {
	const { unit, sessions, standings, headline } = section;
	const policies = standings.map(({ policy }) => policy);
	const [result, ...others] = sheetsOf(unit, standings);
	return `<section>${element("h2", sectionHeading(section))}
${element("p", `${sectionNote(section)} In the chart, lower is better, and so is further left.`)}
${costChart(standings)}${table(result.table)}${explain([...policyTerms(policies), ...result.terms])}
${others.map((sheet) => element("h3", sheet.heading) + table(sheet.table) + explain(sheet.terms)).join("\n")}
${element("p", missesNote(unit, sessions))}
<h3>Each session, the worst first</h3>
<p>The figure is that of “${escapeHtml(shortLabel(headline.policy))}”, and has a colour where it matters. Open a session to
see the tokens in each request. The dashed line is Pi, and policies that sent the same share a chart.</p>
${sessionReports(section)
	.map((report) => sessionDetails(report, policies, sessions.length === 1))
	.join("\n")}</section>`;
}

function leftOut(problems: string[]): string {
	if (problems.length === 0) return "";
	return `<details class="left-out"${problems.length <= OPEN_PROBLEMS ? " open" : ""}><summary>Left out of every figure</summary>
<ul>${problems.map((problem) => element("li", problem)).join("")}</ul></details>`;
}

export function renderPage(comparison: Comparison): string {
	const verdict = verdictOf(comparison).map((paragraph) => element("p", paragraph));
	const explain = explainer();
	return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>pi-thermos replay</title><style>${STYLE}</style>
<h1>${verdict.length > 0 ? "Should I keep pi-thermos?" : "pi-thermos replay"}</h1>
${verdict.length > 0 ? `<div class="verdict">${verdict.join("")}</div>` : ""}
${leftOut(comparison.problems)}
<p>Each session was played again through the real Pi, against a simulated provider.</p>
${sectionsOf(comparison)
	.map((section) => sectionHtml(section, explain))
	.join("\n")}
</html>
`;
}
