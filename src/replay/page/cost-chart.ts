/** Each policy as a labelled dot: what it cost against what it kept in view. */
import { type Comparison, inView, type Totals } from "../comparison.ts";
import { dollars, seconds } from "../tables.ts";
import { burden } from "../verdict.ts";
import { familyOf, gridLine, scale, shortLabel, ticksOver } from "./markup.ts";

const [TOP, BOTTOM, HEIGHT] = [10, 270, 314];
/** The rest of the width is for the lines that lead to the labels. */
const PLOT_PERCENT = 86;
const LABEL_HEIGHT = 18;
/** Of the highest cost. An axis from zero would pile the dots up, and a much shorter one would make a trifle look large. */
const LEAST_RANGE = 0.2;

/** Moves ascending heights apart until their labels do not touch, and keeps them above the axis. */
function spread(heights: number[]): number[] {
	let last = Number.NEGATIVE_INFINITY;
	return heights.map((height, index) => {
		const lowest = BOTTOM - (heights.length - 1 - index) * LABEL_HEIGHT;
		last = Math.min(Math.max(height, last + LABEL_HEIGHT), lowest);
		return last;
	});
}

export function costChart({ policies, sessions }: Comparison): string {
	// A local model costs no money, so its sessions would all lie on the axis.
	const isTime = sessions.every(({ unit }) => unit === "time");
	const paid = (totals: Totals): number => burden(isTime ? "time" : "money", totals);
	const [least, label] = isTime ? [5, (tick: number) => seconds(tick * 1000)] : [0.05, dollars];
	const across = ticksOver(Math.min(96, ...policies.map(({ pooled }) => inView(pooled) * 100)), 100, 3);
	const sums = policies.map(({ pooled }) => paid(pooled));
	const most = Math.max(least, ...sums);
	const up = ticksOver(Math.max(0, Math.min(...sums, most * (1 - LEAST_RANGE), most - least)), most, 5);
	const [x, y] = [scale(across, 0, PLOT_PERCENT), scale(up, BOTTOM, TOP)];
	const dots = policies
		.map((policy) => ({ policy, cx: x(inView(policy.pooled) * 100), cy: y(paid(policy.pooled)) }))
		.sort((a, b) => a.cy - b.cy);
	const labelYs = spread(dots.map(({ cy }) => cy));
	const marks = dots.map(({ policy, cx, cy }, index) => {
		const family = familyOf(policy);
		const svg = `<g class="dot ${family}"><line x1="${cx}%" y1="${cy}" x2="100%" y2="${labelYs[index]}"/>
<circle r="${family === "pi" ? 9 : 5}" cx="${cx}%" cy="${cy}"/>
<text x="100%" dx="4" y="${labelYs[index]}">${shortLabel(policy)}</text></g>`;
		return { family, svg };
	});
	// Policies that did nothing tie with Pi, so Pi is a ring that is drawn last, around them.
	marks.sort((a, b) => Number(a.family === "pi") - Number(b.family === "pi"));
	return `<div class="cost"><svg height="${HEIGHT}" role="img" aria-label="Cost against the share in view">
${up.map((tick) => gridLine(y(tick), label(tick), PLOT_PERCENT)).join("")}
${across.map((tick) => `<text class="across" x="${x(tick)}%" y="${BOTTOM + 18}">${tick}%</text>`).join("")}
<text class="across" x="${PLOT_PERCENT / 2}%" y="${HEIGHT - 8}">In view when needed</text>
${marks.map(({ svg }) => svg).join("\n")}</svg></div>`;
}
