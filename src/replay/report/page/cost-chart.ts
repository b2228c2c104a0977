/** Each policy as a labelled dot: what it cost against how often the model had to fetch something again. */
import { fetchRate } from "../comparison.ts";
import { amountFor, burden, type Standing } from "../standing.ts";
import { shortLabel } from "../tables.ts";
import { escapeHtml, familyOf, gridLine, scale, ticksOver } from "./markup.ts";

const [TOP, BOTTOM, HEIGHT] = [10, 270, 314];
/** The rest of the width is for the lines that lead to the labels. */
const PLOT_PERCENT = 86;
/** Keeps a dot with no fetches clear of the axis's labels. */
const MARGIN_PERCENT = 5;
const LABEL_HEIGHT = 18;
/** Of the highest cost. An axis from zero would pile the dots up, and a much shorter one would make a trifle look large. */
const LEAST_RANGE = 0.2;
/** In 100 replies, for the same reason. */
const LEAST_FETCHES = 2;

/** Moves ascending heights apart until their labels do not touch, and keeps them above the axis. */
function spread(heights: number[]): number[] {
	let last = Number.NEGATIVE_INFINITY;
	return heights.map((height, index) => {
		const lowest = BOTTOM - (heights.length - 1 - index) * LABEL_HEIGHT;
		last = Math.min(Math.max(height, last + LABEL_HEIGHT), lowest);
		return last;
	});
}

export function costChart(standings: Standing[]): string {
	const [first] = standings;
	if (!first) return "";
	const { unit, pi } = first;
	// Quota is drawn in percent of Pi's, so that its ticks are round too.
	const step = unit === "quota" && pi ? burden(unit, pi) / 100 : 1;
	const paid = ({ totals }: Standing): number => burden(unit, totals) / step;
	const least = unit === "time" ? 5 : 0.05;
	const across = ticksOver(0, Math.max(LEAST_FETCHES, ...standings.map(({ totals }) => fetchRate(totals))), 3);
	const most = Math.max(least, ...standings.map(paid));
	const up = ticksOver(Math.max(0, Math.min(...standings.map(paid), most * (1 - LEAST_RANGE), most - least)), most, 5);
	const [x, y] = [scale(across, MARGIN_PERCENT, PLOT_PERCENT), scale(up, BOTTOM, TOP)];
	const dots = standings
		.map((standing) => ({ policy: standing.policy, cx: x(fetchRate(standing.totals)), cy: y(paid(standing)) }))
		.sort((a, b) => a.cy - b.cy);
	const labelYs = spread(dots.map(({ cy }) => cy));
	const marks = dots.map(({ policy, cx, cy }, index) => {
		const family = familyOf(policy);
		const svg = `<g class="dot ${family}"><line x1="${cx}%" y1="${cy}" x2="100%" y2="${labelYs[index]}"/>
<circle r="${family === "pi" ? 9 : 5}" cx="${cx}%" cy="${cy}"/>
<text x="100%" dx="4" y="${labelYs[index]}">${escapeHtml(shortLabel(policy))}</text></g>`;
		return { family, svg };
	});
	// Policies that did nothing tie with Pi, so Pi is a ring that is drawn last, around them.
	marks.sort((a, b) => Number(a.family === "pi") - Number(b.family === "pi"));
	return `<div class="cost"><svg height="${HEIGHT}" role="img" aria-label="What each policy costs, against its fetches">
${up.map((tick) => gridLine(y(tick), amountFor(first, tick * step), PLOT_PERCENT)).join("")}
${across.map((tick) => `<text class="across" x="${x(tick)}%" y="${BOTTOM + 18}">${tick}</text>`).join("")}
<text class="across" x="${PLOT_PERCENT / 2}%" y="${HEIGHT - 8}">Fetches in 100 replies</text>
${marks.map(({ svg }) => svg).join("\n")}</svg></div>`;
}
