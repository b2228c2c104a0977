/** A replay as one web page with no scripts and nothing to fetch. */
import { type Comparison, inView, type SessionResult } from "./comparison.ts";
import { contextCharts } from "./page/context-charts.ts";
import { costChart } from "./page/cost-chart.ts";
import { escapeHtml, table } from "./page/markup.ts";
import { STYLE } from "./page/style.ts";
import { PLAIN_PI, type Policy, thermosPolicy } from "./policies.ts";
import { costKindTable, FIGURES, notesOn, percent, pooledTable, sessionTable } from "./tables.ts";
import { amount, burden, verdictOf } from "./verdict.ts";

/** The default if it was replayed, or else the nearest thing to it. */
function headlinePolicy({ policies }: Comparison): Policy | undefined {
	const { id } = thermosPolicy("balanced");
	return policies.find((policy) => policy.id === id) ?? policies.find((policy) => policy.thermos) ?? policies.at(-1);
}

function sessionFigure({ outcomes, unit = "money" }: SessionResult, policy: Policy | undefined): string {
	const [own, pi] = [policy && outcomes[policy.id], outcomes[PLAIN_PI.id]];
	if (!own) return "";
	const view = `${percent(inView(own))} in view`;
	const paid = burden(unit, own);
	// Without Pi there is nothing for quota to be a share of.
	if (!pi || own === pi) return `<b>${amount(unit === "quota" ? "money" : unit, paid, paid)}</b> · ${view}`;
	const piPaid = burden(unit, pi);
	const base = unit === "quota" ? "the quota that Pi alone uses" : `Pi's ${amount(unit, piPaid, piPaid)}`;
	if (paid === piPaid) return `<b>The same</b> as ${base} · ${view}`;
	const [look, verb, relation] = paid < piPaid ? ["saves", "Saves", "of"] : ["loses", "Loses", "on top of"];
	const difference = Math.abs(piPaid - paid);
	const share = unit === "quota" || piPaid === 0 ? "" : ` (${percent(difference / piPaid)})`;
	return `<b class="${look}">${verb} ${amount(unit, difference, piPaid)}${share}</b> ${relation} ${base} · ${view}`;
}

/** What qualifies a figure stands beside it, where it shows without opening the session. */
function sessionHeading(session: SessionResult, policy: Policy | undefined): string {
	const lines = [`${session.name} on ${session.model}`, ...notesOn(session)];
	return sessionFigure(session, policy) + lines.map((line) => `<small>${escapeHtml(line)}</small>`).join("");
}

function sessionsSection(comparison: Comparison): string {
	const policy = headlinePolicy(comparison);
	const sessions = comparison.sessions.map(
		(session, _, { length }) => `<details${length === 1 ? " open" : ""}>
<summary>${sessionHeading(session, policy)}</summary>
${contextCharts(comparison, session)}${table(sessionTable(comparison, session))}</details>`,
	);
	return `<h2>Each session</h2>
<p>The figure is that of “${escapeHtml(policy?.label ?? "")}”. Open a session to see the tokens in each request. The
dashed line is Pi, a grey gap is five minutes or more in which nothing was sent, and policies that sent the same share a
chart.</p>
${sessions.join("\n")}`;
}

function moneySection(comparison: Comparison): string {
	if (comparison.policies.every(({ pooled }) => pooled.cost === 0)) return "";
	return `<h2>Where the money goes</h2>\n${table(costKindTable(comparison))}`;
}

export function renderPage(comparison: Comparison): string {
	const verdict = verdictOf(comparison).map((paragraph) => `<p>${escapeHtml(paragraph)}</p>`);
	const legend = FIGURES.map(({ title, means }) => `<dt>${title}</dt><dd>${means}.</dd>`);
	const problems = comparison.problems.map((problem) => `<li>${escapeHtml(problem)}</li>`);
	return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>pi-thermos replay</title><style>${STYLE}</style>
<h1>pi-thermos replay</h1>
${verdict.length > 0 ? `<div class="verdict">${verdict.join("")}</div>` : ""}
<p>Sessions replayed: ${comparison.sessions.length}, through the real Pi against a simulated provider, at list prices.</p>
<h2>What it costs, and what the model still sees</h2>
<p>Lower is better, and so is further right: more of the tool output that the model used again was still in its context.</p>
${costChart(comparison)}${table(pooledTable(comparison))}
<dl>${legend.join("")}</dl>
${moneySection(comparison)}
${sessionsSection(comparison)}
${problems.length > 0 ? `<h2>Left out</h2><ul>${problems.join("")}</ul>` : ""}
</html>
`;
}
