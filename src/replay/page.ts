/** A replay as one web page with no scripts and nothing to fetch. */
import { type Comparison, inView, type SessionResult } from "./comparison.ts";
import { contextCharts } from "./page/context-charts.ts";
import { costChart } from "./page/cost-chart.ts";
import { escapeHtml, table } from "./page/markup.ts";
import { STYLE } from "./page/style.ts";
import { PLAIN_PI, type Policy, thermosPolicy } from "./policies.ts";
import { costKindTable, dollars, percent, pooledTable, sessionTable } from "./tables.ts";

/** The default if it was replayed, or else the nearest thing to it. */
function headlinePolicy({ policies }: Comparison): Policy | undefined {
	const { id } = thermosPolicy("balanced");
	return policies.find((policy) => policy.id === id) ?? policies.find((policy) => policy.thermos) ?? policies.at(-1);
}

function sessionFigure({ outcomes }: SessionResult, policy: Policy | undefined): string {
	const [own, pi] = [policy && outcomes[policy.id], outcomes[PLAIN_PI.id]];
	if (!own) return "";
	const view = `${percent(inView(own))} in view`;
	if (!pi || own === pi) return `<b>${dollars(own.cost)}</b> · ${view}`;
	const difference = Math.abs(pi.cost - own.cost);
	if (dollars(difference) === dollars(0)) return `<b>The same as Pi's ${dollars(pi.cost)}</b> · ${view}`;
	const [look, verb, base] = own.cost < pi.cost ? ["saves", "Saves", "of"] : ["loses", "Loses", "on top of"];
	const share = pi.cost > 0 ? ` (${percent(difference / pi.cost)})` : "";
	return `<b class="${look}">${verb} ${dollars(difference)}${share}</b> ${base} Pi's ${dollars(pi.cost)} · ${view}`;
}

function sessionsSection(comparison: Comparison): string {
	const policy = headlinePolicy(comparison);
	const sessions = comparison.sessions.map(
		(session, _, { length }) => `<details${length === 1 ? " open" : ""}>
<summary>${sessionFigure(session, policy)}<small>${escapeHtml(`${session.name} on ${session.model}`)}</small></summary>
${contextCharts(comparison, session)}${table(sessionTable(comparison, session))}</details>`,
	);
	return `<h2>Each session</h2>
<p>The figure is that of “${escapeHtml(policy?.label ?? "")}”. Open a session to see the tokens in each request. The
dashed line is Pi, a grey gap is five minutes or more in which nothing was sent, and policies that sent the same share a
chart.</p>
${sessions.join("\n")}`;
}

export function renderPage(comparison: Comparison): string {
	const problems = comparison.problems.map((problem) => `<li>${escapeHtml(problem)}</li>`);
	return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>pi-thermos replay</title><style>${STYLE}</style>
<h1>pi-thermos replay</h1>
<p>Sessions replayed: ${comparison.sessions.length}, through the real Pi against a simulated provider, at list prices.</p>
<h2>What it costs, and what the model still sees</h2>
<p>Lower is cheaper. Further right, more of the tool results that a reply relied on were still in its request.</p>
${costChart(comparison)}${table(pooledTable(comparison))}
<h2>Where the money goes</h2>
<p>Reads come from the provider's cache, and writes are all other input. Refreshes keep the cache from expiring.</p>
${table(costKindTable(comparison))}
${sessionsSection(comparison)}
${problems.length > 0 ? `<h2>Left out</h2><ul>${problems.join("")}</ul>` : ""}
</html>
`;
}
