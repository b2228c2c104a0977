/** The size of each request of a session: one small chart a policy, each beside Pi. */
import type { Comparison, SessionResult } from "../comparison.ts";
import { PLAIN_PI, type Policy } from "../policies.ts";
import type { Outcome } from "../replay.ts";
import { familyOf, gridLine, scale, shortLabel, ticksOver } from "./markup.ts";

const [TOP, BOTTOM, HEIGHT] = [8, 108, 128];
/** The shortest cache lifetime that is common. A longer silence changes what the next request costs. */
const BREAK_SECONDS = 5 * 60;
/** Of the width: what one break takes, and the most that all of them take together. */
const [BREAK_SHARE, ALL_BREAKS_SHARE] = [0.02, 0.3];

type Context = Outcome["context"];

/** Requests stand side by side, one unit wide, so that all policies line up however long each made the user wait. */
interface Layout {
	/** The left edge of each request. */
	xs: number[];
	width: number;
	/** By the request that ends it: a break's length in seconds. */
	breaks: Map<number, number>;
	breakWidth: number;
}

function layOut(contexts: Context[]): Layout {
	const count = Math.max(...contexts.map((context) => context.length));
	const breaks = new Map<number, number>();
	for (let index = 1; index < count; index++) {
		// The least of them, because a policy's own waiting is no break.
		const seconds = Math.min(...contexts.map((context) => (context[index]?.[0] ?? 0) - (context[index - 1]?.[0] ?? 0)));
		if (seconds >= BREAK_SECONDS) breaks.set(index, seconds);
	}
	const breakWidth = Math.round(100 * count * Math.min(BREAK_SHARE, ALL_BREAKS_SHARE / breaks.size)) / 100;
	let passed = 0;
	const xs = Array.from({ length: count }, (_, index) => {
		if (breaks.has(index)) passed++;
		return Math.round(100 * (index + passed * breakWidth)) / 100;
	});
	return { xs, width: (xs.at(-1) ?? 0) + 1, breaks, breakWidth };
}

/** Level over each request, and lifted from the paper in a break. */
function stairs(context: Context, { xs, breaks }: Layout, y: (tokens: number) => number): string {
	const step = ([, tokens]: Context[number], index: number): string =>
		`${index === 0 || breaks.has(index) ? `M${xs[index]} ` : "V"}${y(tokens).toFixed(1)}h1`;
	return context.map(step).join("");
}

function breakBands({ xs, breaks, breakWidth }: Layout): string {
	const band = ([index, seconds]: [number, number]): string =>
		`<rect class="break" x="${((xs[index] ?? 0) - breakWidth).toFixed(2)}" y="${TOP}" width="${breakWidth}" ` +
		`height="${BOTTOM - TOP}"><title>Nothing sent for ${Math.round(seconds / 60)} min</title></rect>`;
	return [...breaks].map(band).join("");
}

export function contextCharts({ policies }: Comparison, { outcomes }: SessionResult): string {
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
		const names = alike.map((policy) => `<span class="${familyOf(policy)}">${shortLabel(policy)}</span>`);
		// Pi's line is dashed and drawn last, so that both show where they agree.
		return `<figure><figcaption>${names.join(" · ")}</figcaption>
<svg height="${HEIGHT}" role="img" aria-label="Tokens in each request under ${shortLabel(own)}">
${up.map((tick) => gridLine(y(tick), `${tick / 1000}k`)).join("")}
<svg viewBox="0 0 ${layout.width} ${HEIGHT}" preserveAspectRatio="none">
${breakBands(layout)}${own.id === PLAIN_PI.id ? "" : line(own)}${line(PLAIN_PI)}</svg>
<text y="${HEIGHT - 6}">Request 1</text><text class="up" x="100%" y="${HEIGHT - 6}">${layout.xs.length}</text>
</svg></figure>`;
	};

	const others = policies.filter(({ id }) => id !== PLAIN_PI.id);
	const oursFirst = others.toSorted((a, b) => Number(!a.thermos) - Number(!b.thermos));
	const groups = others.length > 0 ? [...Map.groupBy(oursFirst, sizesOf).values()] : [policies];
	return `<div class="contexts">${groups.map(chart).join("\n")}</div>`;
}
