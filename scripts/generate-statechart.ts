/** Draws the statechart from the real machine, for the README and the inspector. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { instance } from "@viz-js/viz";
import type { AnyStateNode } from "xstate";
import { events } from "../spec/vocabulary.ts";
import { REGIONS, stateClass, transitionClass } from "../src/inspector/chart-names.ts";
import { machine } from "../src/machine/index.ts";
import { ROOT } from "./project.ts";
import { type Arrow, arrowsOf, childrenOf, nameOf } from "./statechart-arrows.ts";
import { reachableTransitions } from "./statechart-walk.ts";

const PADDING = 10;
const POINTS_PER_INCH = 72;
/** With more arrows than this in a region, the long ones back to its start would cross the others. */
const CROWD = 10;

const DEFAULTS = `graph [bgcolor=transparent style=rounded fontname="Helvetica-Bold" fontsize=14 labelloc=t pad=0.12]
	node [shape=box style=rounded fontname="Helvetica-Bold" fontsize=15 height=0.4 width=1]
	edge [fontname=Helvetica fontsize=14 arrowsize=0.7]`;

interface Drawing {
	width: number;
	height: number;
	body: string;
}

const viz = await instance();

/** Graphviz's drawing out of its document, without the ids and titles that name its inner workings. */
function draw(statements: string[]): Drawing {
	const svg = viz.renderString(`digraph { ${[DEFAULTS, ...statements].join("\n")} }`, { format: "svg" });
	const [, width, height, body] = /viewBox="\S+ \S+ (\S+) (\S+)"[^>]*>(.*)<\/svg>/s.exec(svg) ?? [];
	if (!body) throw new Error(`Expected a drawing from Graphviz, got ${svg}`);
	const bare = body.replace(/<!--.*?-->\n|<title>.*?<\/title>\n| id="[^"]*"/g, "");
	return { width: Math.ceil(Number(width)), height: Math.ceil(Number(height)), body: bare };
}

function stateDot(node: AnyStateNode): string {
	const look = `label="  ${node.key}  " class="${stateClass(nameOf(node))}"`;
	if (node.type === "atomic") return `"${node.id}" [${look}]`;
	return `subgraph "cluster ${node.id}" { ${look} ${childrenOf(node).map(stateDot).join(" ")} }`;
}

function edgeDot(left: string, right: string, { transitions }: Arrow, course = ""): string {
	const names = Object.keys(events).filter((name) => transitions.some(({ event }) => event === name));
	// The page has more width to spare than height, so a long list has two names a line.
	const label = names.length > 2 ? names.join(", ").replace(/(\w+, \w+,) /g, "$1 \\n ") : names.join(", \\n ");
	const classes = transitions.map(transitionClass).sort().join(" ");
	return `"${left}" -> "${right}" [label=" ${label} " class="${classes}" ${course}]`;
}

function arrowDot(region: AnyStateNode, arrow: Arrow, all: Arrow[]): string {
	const { tail, head } = arrow;
	// A word in place of a state saves an arrow the way across the drawing.
	const stub = `${tail.id} to ${head.id}`;
	const stubDot = (word: string): string =>
		`"${stub}" [label="${word}" class=stub shape=none width=0 height=0 margin=0.05 fontname="Helvetica-Oblique"]`;
	if (tail === region) return `${stubDot("any")} ${edgeDot(stub, head.id, arrow, "style=dashed")}`;
	if (tail.order < head.order) return edgeDot(tail.id, head.id, arrow);
	const hasWayThere = all.some((other) => other.tail === head && other.head === tail);
	if (!hasWayThere && all.length > CROWD) return `${stubDot(nameOf(head))} ${edgeDot(tail.id, stub, arrow)}`;
	// Laid out backwards, so that states stand from left to right in the order of their declaration.
	return edgeDot(head.id, tail.id, arrow, "dir=back");
}

function drawGroup(group: AnyStateNode, arrows: Arrow[]): Drawing {
	const edges = arrows.map((arrow) => edgeDot(arrow.tail.id, arrow.head.id, arrow));
	// Either way the states stand in a column, which keeps the whole drawing narrow.
	const direction = arrows.length > 0 ? "TB" : "LR";
	return draw([
		`graph [label="${group.key}" rankdir=${direction} nodesep=0.12 ranksep=0.2]`,
		...childrenOf(group).map(stateDot),
		...edges,
	]);
}

/** Graphviz cannot aim an arrow at a group. Such a group is laid out as one large state, and filled in afterwards. */
function drawRegion(region: AnyStateNode, arrows: Arrow[]): Drawing {
	const groupAround = ({ tail, head }: Arrow): AnyStateNode | undefined =>
		tail.parent === head.parent ? tail.parent : region;
	const insides = new Map(
		childrenOf(region)
			.filter((node) => node.type === "compound" && arrows.some(({ tail, head }) => [tail, head].includes(node)))
			.map((group) => [
				group,
				drawGroup(
					group,
					arrows.filter((arrow) => groupAround(arrow) === group),
				),
			]),
	);
	const states = childrenOf(region).map((node) => {
		const inside = insides.get(node);
		if (!inside) return stateDot(node);
		const size = `fixedsize=true width=${inside.width / POINTS_PER_INCH} height=${inside.height / POINTS_PER_INCH}`;
		return `"${node.id}" [class="cluster ${stateClass(nameOf(node))}" fontsize=1 ${size}]`;
	});
	const outer = arrows.filter((arrow) => !insides.has(groupAround(arrow) ?? region));
	const drawing = draw([
		"graph [rankdir=LR nodesep=0.22 ranksep=0.2 pad=0.05]",
		"start [shape=point style=filled width=0.12 height=0.12]",
		`start -> "${region.initial.target[0]?.id}"`,
		...states,
		...outer.map((arrow) => arrowDot(region, arrow, outer)),
	]);
	for (const [group, { width, height, body }] of insides) {
		// The large state's label marks its middle.
		const label = new RegExp(`<text[^>]* x="(\\S+)" y="(\\S+)"[^>]*>${group.id}</text>`);
		const place = (_: string, x: string, y: string): string =>
			`<g transform="translate(${Math.round(Number(x) - width / 2)} ${Math.round(Number(y) - height / 2)})">${body}</g>`;
		drawing.body = drawing.body.replace(label, place);
	}
	return drawing;
}

const sizeOf = ({ width, height }: Omit<Drawing, "body">): string =>
	`width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"`;

/** One panel a region, each below the last. */
function compose(drawings: (Drawing & { name: string })[], style: string): string {
	const width = Math.max(...drawings.map((drawing) => drawing.width)) + 2 * PADDING;
	let top = 0;
	const panels = drawings.map((drawing) => {
		const height = drawing.height + 2 * PADDING;
		const panel = `<g transform="translate(0 ${top})">
<rect class="region" x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="10"/>
<text x="${PADDING}" y="${PADDING + 14}" font-size="17" font-weight="bold">${drawing.name}</text>
<svg aria-label="${drawing.name}" role="img" x="${(width - drawing.width) / 2}" y="${PADDING}" ${sizeOf(drawing)}>${drawing.body}</svg>
</g>`;
		top += height + PADDING;
		return panel;
	});
	const size = sizeOf({ width, height: top - PADDING });
	return `<!-- Generated by scripts/generate-statechart.ts (npm run generate). Do not edit. -->
<svg xmlns="http://www.w3.org/2000/svg" class="statechart" ${size} role="img" aria-label="The statechart of pi-thermos">
<style>${style}</style>
${panels.join("\n")}
</svg>
`;
}

const transitions = reachableTransitions();
const drawings = REGIONS.map((name) => {
	const region = machine.getStateNodeById(`${machine.id}.${name}`);
	return { name, ...drawRegion(region, arrowsOf(region, transitions[name])) };
});
const style = readFileSync(join(ROOT, "src/inspector/client/statechart.css"), "utf8");
writeFileSync(join(ROOT, "docs/statechart.generated.svg"), compose(drawings, style));
