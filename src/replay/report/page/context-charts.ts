/** The size of each request of a session: one small chart a policy, each beside Pi. */
import { BREAK_MS } from "../../misses.ts";
import { PLAIN_PI, type Policy } from "../../policies.ts";
import type { Outcome } from "../../replay.ts";
import type { SessionResult } from "../comparison.ts";
import { shortLabel } from "../tables.ts";
import { element, escapeHtml, familyOf, gridLine, scale, ticksOver } from "./markup.ts";

const [TOP, BOTTOM, HEIGHT] = [8, 108, 128];
/** No common cache outlasts it. */
const HOUR_SECONDS = 3600;
/** Of the width: what a break of an hour takes, and the most that all breaks take together. */
const [HOUR_SHARE, ALL_BREAKS_SHARE] = [0.04, 0.3];
/** So many of the longest breaks are also named. */
const NAMED_BREAKS = 6;

type Context = Outcome["context"];

/** Requests stand side by side, one unit wide, so that all policies line up however long each made the user wait. */
interface Layout {
	/** The left edge of each request. */
	xs: number[];
	width: number;
	/** By the request that ends it. */
	breaks: Map<number, { seconds: number; width: number }>;
}

function layOut(contexts: Context[]): Layout {
	const count = Math.max(...contexts.map((context) => context.length));
	const gaps = Array.from({ length: count }, (_, index) => {
		const gapIn = (context: Context): number => (context[index]?.[0] ?? 0) - (context[index - 1]?.[0] ?? 0);
		// The least of them, because a policy's own waiting is no break.
		const seconds = index === 0 ? 0 : Math.min(...contexts.map(gapIn));
		// The root keeps a short break visible beside a long one.
		return { index, seconds, share: HOUR_SHARE * Math.sqrt(seconds / HOUR_SECONDS) };
	}).filter(({ seconds }) => seconds * 1000 >= BREAK_MS);
	const squeeze = Math.min(1, ALL_BREAKS_SHARE / gaps.reduce((sum, { share }) => sum + share, 0));
	const breaks = new Map(gaps.map(({ index, seconds, share }) => [index, { seconds, width: count * share * squeeze }]));
	let passed = 0;
	const xs = Array.from({ length: count }, (_, index) => {
		passed += breaks.get(index)?.width ?? 0;
		return Math.round(100 * (index + passed)) / 100;
	});
	return { xs, width: (xs.at(-1) ?? 0) + 1, breaks };
}

/** Level over each request, and lifted from the paper in a break. */
function stairs(context: Context, { xs, breaks }: Layout, y: (tokens: number) => number): string {
	const step = ([, tokens]: Context[number], index: number): string =>
		`${index === 0 || breaks.has(index) ? `M${xs[index]} ` : "V"}${y(tokens).toFixed(1)}h1`;
	return context.map(step).join("");
}

function duration(seconds: number): string {
	return seconds < HOUR_SECONDS
		? `${Math.floor(seconds / 60)} min`
		: `${Number((seconds / HOUR_SECONDS).toFixed(1))} h`;
}

function breakBands({ xs, breaks }: Layout): string {
	const bands = [...breaks].map(
		([index, { seconds, width }]) =>
			`<rect class="break${seconds < HOUR_SECONDS ? "" : " long"}" x="${((xs[index] ?? 0) - width).toFixed(2)}" y="${TOP}" ` +
			`width="${width.toFixed(2)}" height="${BOTTOM - TOP}"><title>Nothing sent for ${duration(seconds)}</title></rect>`,
	);
	return bands.join("");
}

function breaksNote({ breaks }: Layout): string | undefined {
	if (breaks.size === 0) return undefined;
	const longest = [...breaks].sort(([, a], [, b]) => b.seconds - a.seconds).slice(0, NAMED_BREAKS);
	const named = longest
		.sort(([a], [b]) => a - b)
		.map(([index, { seconds }]) => `${duration(seconds)} before request ${index + 1}`);
	const more = breaks.size > named.length ? `, and ${breaks.size - named.length} more` : "";
	return `Grey gaps are breaks, which count up to 3 h: ${named.join(", ")}${more}.`;
}

export function contextCharts(policies: Policy[], { outcomes }: SessionResult): string {
	const contextOf = ({ id }: Policy): Context => outcomes[id]?.context ?? [];
	const sizesOf = (policy: Policy): string => String(contextOf(policy).map(([, tokens]) => tokens));
	const layout = layOut(policies.map(contextOf));
	const most = policies.flatMap(contextOf).reduce((largest, [, tokens]) => Math.max(largest, tokens), 2000);
	const up = ticksOver(0, most, 3);
	const y = scale(up, BOTTOM, TOP);
	const line = (policy: Policy): string =>
		`<path class="${familyOf(policy)}" d="${stairs(contextOf(policy), layout, y)}"/>`;

	const chart = (alike: Policy[]): string => {
		const [own = PLAIN_PI] = alike;
		const names = alike.map((policy) => `<span class="${familyOf(policy)}">${escapeHtml(shortLabel(policy))}</span>`);
		// Pi's line is dashed and drawn last, so that both show where they agree.
		return `<figure><figcaption>${names.join(" · ")}</figcaption>
<svg height="${HEIGHT}" role="img" aria-label="Tokens in each request under ${escapeHtml(shortLabel(own))}">
${up.map((tick) => gridLine(y(tick), `${tick / 1000}k`)).join("")}
<svg viewBox="0 0 ${layout.width} ${HEIGHT}" preserveAspectRatio="none">
${breakBands(layout)}${own.id === PLAIN_PI.id ? "" : line(own)}${line(PLAIN_PI)}</svg>
<text y="${HEIGHT - 6}">Request 1</text><text class="up" x="100%" y="${HEIGHT - 6}">${layout.xs.length}</text>
</svg></figure>`;
	};

	const others = policies.filter(({ id }) => id !== PLAIN_PI.id);
	const oursFirst = others.toSorted((a, b) => Number(!a.thermos) - Number(!b.thermos));
	const groups = others.length > 0 ? [...Map.groupBy(oursFirst, sizesOf).values()] : [policies];
	return `<div class="contexts">${groups.map(chart).join("\n")}</div>${element("p", breaksNote(layout))}`;
}
