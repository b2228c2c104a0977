/** A replay as one web page with no scripts and nothing to fetch. */
import { type Comparison, inView, type SessionResult } from "./comparison.ts";
import type { Policy } from "./policies.ts";
import { costKindTable, dollars, percent, pooledTable, sessionTable, type Table } from "./tables.ts";

const WIDTH = 860;
const HEIGHT = 340;
const MARGIN = { left: 64, right: 24, top: 14, bottom: 46 };
/** About this many labels on an axis. */
const TICKS = 5;

const COLOURS: Record<string, string> = {
	pi: "light-dark(#1f2328, #e6edf3)",
	"pi-300k": "light-dark(#1e3a8a, #bfdbfe)",
	"pi-200k": "#2563eb",
	"pi-150k": "#0ea5e9",
	"pi-100k": "#14b8a6",
	"pi-1h": "#8b949e",
	"thermos-context": "#ca8a04",
	"thermos-balanced": "#ea580c",
	"thermos-cost": "#db2777",
};

const STYLE = `
:root { color-scheme: light dark; --faint: light-dark(#d8dee4, #30363d); --dim: light-dark(#59636e, #9198a1) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: ${WIDTH}px; margin: 2rem auto; padding: 0 1rem;
	background: light-dark(#fff, #0d1117); color: light-dark(#1f2328, #e6edf3); overflow-wrap: anywhere }
p { color: var(--dim) }
.table { overflow-x: auto }
table { border-collapse: collapse; width: 100%; margin-top: .75rem; font-size: 13px; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .25rem .5rem; text-align: right; border-bottom: 1px solid var(--faint) }
tr > :first-child { text-align: left }
svg { width: 100% } svg text { font-size: 12px; fill: var(--dim) } svg line { stroke: var(--faint) }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round } circle { fill: currentColor }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: 13px }
details { margin: .5rem 0 } summary { cursor: pointer }`;

interface Axis {
	title: string;
	ticks: number[];
	label(value: number): string;
}

interface Series {
	policy: Policy;
	points: [x: number, y: number][];
}

function escapeHtml(text: string): string {
	return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Round numbers that cover `low` to `high`, which must differ. */
function ticksOver(low: number, high: number): number[] {
	const rough = (high - low) / TICKS;
	const power = 10 ** Math.floor(Math.log10(rough));
	const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
	const first = Math.floor(low / step);
	return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

function scale({ ticks }: Axis, from: number, to: number): (value: number) => number {
	const [low, high] = [Math.min(...ticks), Math.max(...ticks)];
	return (value) => Math.round(10 * (from + ((value - low) / (high - low)) * (to - from))) / 10;
}

/** A series of one point is a dot, and any other a line. */
function chart(across: Axis, up: Axis, series: Series[]): string {
	const [right, bottom] = [WIDTH - MARGIN.right, HEIGHT - MARGIN.bottom];
	const [x, y] = [scale(across, MARGIN.left, right), scale(up, bottom, MARGIN.top)];
	const colour = (policy: Policy): string => `style="color: ${COLOURS[policy.id]}"`;
	const marks = series.map(({ policy, points }) => {
		const [only] = points.length === 1 ? points : [];
		const mark = only
			? `<circle r="6" cx="${x(only[0])}" cy="${y(only[1])}"/>`
			: `<polyline points="${points.map((point) => `${x(point[0])},${y(point[1])}`).join(" ")}"/>`;
		return `<g ${colour(policy)}><title>${escapeHtml(policy.label)}</title>${mark}</g>`;
	});
	const rows = up.ticks.map(
		(tick) =>
			`<line x1="${MARGIN.left}" x2="${right}" y1="${y(tick)}" y2="${y(tick)}"/>` +
			`<text x="${MARGIN.left - 8}" y="${y(tick) + 4}" text-anchor="end">${up.label(tick)}</text>`,
	);
	const columns = across.ticks.map(
		(tick) => `<text x="${x(tick)}" y="${bottom + 18}" text-anchor="middle">${across.label(tick)}</text>`,
	);
	const legend = series.map(
		({ policy }) => `<span><span ${colour(policy)}>●</span> ${escapeHtml(policy.label)}</span>`,
	);
	return `<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${up.title} against ${across.title}">
${rows.join("")}${columns.join("")}
<text x="${(MARGIN.left + right) / 2}" y="${HEIGHT - 8}" text-anchor="middle">${across.title}</text>
<text transform="translate(10 ${bottom / 2}) rotate(-90)" text-anchor="middle">${up.title}</text>
${marks.join("\n")}</svg><div class="legend">${legend.join("")}</div>`;
}

function costChart({ policies }: Comparison): string {
	const shares = policies.map(({ pooled }) => inView(pooled) * 100);
	const costs = policies.map(({ pooled }) => pooled.cost);
	return chart(
		{ title: "In view", ticks: ticksOver(Math.min(95, ...shares), 100), label: (share) => percent(share / 100) },
		{ title: "Cost", ticks: ticksOver(0, Math.max(0.05, ...costs)), label: dollars },
		policies.map((policy) => ({ policy, points: [[inView(policy.pooled) * 100, policy.pooled.cost]] })),
	);
}

function contextChart({ policies }: Comparison, { outcomes }: SessionResult): string {
	const series = policies.map((policy): Series => {
		const context = outcomes[policy.id]?.context ?? [];
		return { policy, points: context.map(([seconds, tokens]) => [seconds / 60, tokens / 1000]) };
	});
	const points = series.flatMap((one) => one.points);
	const upTo = (index: 0 | 1): number[] =>
		ticksOver(
			0,
			points.reduce((most, point) => Math.max(most, point[index]), TICKS),
		);
	return chart(
		{ title: "Minutes", ticks: upTo(0), label: String },
		{ title: "Tokens in the request", ticks: upTo(1), label: (thousands) => `${thousands}k` },
		series,
	);
}

function table(rows: Table): string {
	const cells = (row: string[], tag: string): string =>
		row.map((cell) => `<${tag}>${escapeHtml(cell)}</${tag}>`).join("");
	const lines = rows.map((row, index) => `<tr>${cells(row, index === 0 ? "th" : "td")}</tr>`);
	return `<div class="table"><table>${lines.join("\n")}</table></div>`;
}

export function renderPage(comparison: Comparison): string {
	const sessions = comparison.sessions.map(
		(session, index) => `<details${index === 0 ? " open" : ""}>
<summary>${escapeHtml(`${session.name} on ${session.model}`)}</summary>
${contextChart(comparison, session)}${table(sessionTable(comparison, session))}</details>`,
	);
	const problems = comparison.problems.map((problem) => `<li>${escapeHtml(problem)}</li>`);
	return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>pi-thermos replay</title><style>${STYLE}</style>
<h1>pi-thermos replay</h1>
<p>Sessions replayed: ${sessions.length}, through the real Pi against a simulated provider, at list prices. "In view" is
the share of the tool results that a response relied on which were still in its request.</p>
<h2>Cost against in-view share</h2><p>Lower and further right is better.</p>
${costChart(comparison)}${table(pooledTable(comparison))}
<h2>Where the money goes</h2>${table(costKindTable(comparison))}
<h2>Context over time</h2>${sessions.join("\n")}
${problems.length > 0 ? `<h2>Left out</h2><ul>${problems.join("")}</ul>` : ""}
</html>
`;
}
