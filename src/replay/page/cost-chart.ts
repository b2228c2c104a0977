/** Each policy as a labelled dot: what it cost against what it kept in view. */
import { type Comparison, inView } from "../comparison.ts";
import { dollars } from "../tables.ts";
import { familyOf, gridLine, scale, shortLabel, ticksOver } from "./markup.ts";

const [TOP, BOTTOM, HEIGHT] = [10, 270, 314];
/** The rest of the width is for the lines that lead to the labels. */
const PLOT_PERCENT = 86;
const LABEL_HEIGHT = 18;

/** Moves ascending heights apart until their labels do not touch, and keeps them above the axis. */
function spread(heights: number[]): number[] {
	let last = Number.NEGATIVE_INFINITY;
	return heights.map((height, index) => {
		const lowest = BOTTOM - (heights.length - 1 - index) * LABEL_HEIGHT;
		last = Math.min(Math.max(height, last + LABEL_HEIGHT), lowest);
		return last;
	});
}

export function costChart({ policies }: Comparison): string {
	const across = ticksOver(Math.min(96, ...policies.map(({ pooled }) => inView(pooled) * 100)), 100, 3);
	const up = ticksOver(0, Math.max(0.05, ...policies.map(({ pooled }) => pooled.cost)), 5);
	const [x, y] = [scale(across, 0, PLOT_PERCENT), scale(up, BOTTOM, TOP)];
	const dots = policies
		.map((policy) => ({ policy, cx: x(inView(policy.pooled) * 100), cy: y(policy.pooled.cost) }))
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
${up.map((tick) => gridLine(y(tick), dollars(tick), PLOT_PERCENT)).join("")}
${across.map((tick) => `<text class="across" x="${x(tick)}%" y="${BOTTOM + 18}">${tick}%</text>`).join("")}
<text class="across" x="${PLOT_PERCENT / 2}%" y="${HEIGHT - 8}">In view when needed</text>
${marks.map(({ svg }) => svg).join("\n")}</svg></div>`;
}
