/** `/thermos context`: what fills the context, and what each part adds to the cost of a request. */
import { type Part, partsOf, type Result, resultsIn } from "../context/parts.ts";
import { estimate, ratesOf } from "../engine/cache.ts";
import { hasModel, type ModelScene } from "../engine/scene.ts";
import { rateAt } from "../policy/index.ts";
import type { Answer } from "./answer.ts";
import { figure, percent, tokens, tokensOf } from "./format.ts";
import { muted, type Phrase, row, section, span } from "./panel.ts";
import type { Session } from "./session.ts";

const NAMES: Record<Part, string> = {
	system: "System prompt",
	tools: "Tools",
	summary: "Summary",
	pinned: "Pins and rules",
	workingSet: "Working set",
	conversation: "Conversation",
	results: "Tool results",
	folded: "Folded results",
};

const NAME_WIDTH = Math.max(...Object.values(NAMES).map(({ length }) => length));
/** With the name and the label, four columns fit a terminal of 60. */
const COLUMN_WIDTHS = [7, 6, 9, 9];
const LARGEST = 5;

export function contextReport(session: Session): Answer {
	const scene = session.scene();
	if (!hasModel(scene)) return { warning: "No model is selected." };
	const view = scene.host.view();
	const parts = partsOf(view);
	// Pi puts its prompt and tools into the session only with the first request.
	if (parts.system + parts.tools === 0) Object.assign(parts, fixedParts(session));
	const chars = Object.values(parts).reduce((sum, size) => sum + size, 0);
	const total = estimate(scene, chars);
	const tokensIn = (size: number): number => (total * size) / Math.max(chars, 1);
	const { heads, costs, note } = pricing(scene, total);
	const line = (name: string, size: number): Phrase[] => [
		columns(name, [tokens(tokensIn(size)), percent(size / Math.max(chars, 1)), ...costs(tokensIn(size))]),
	];
	const largest = resultsIn(view, scene.host.branch()).slice(0, LARGEST);
	return {
		title: [`The context holds ${tokensOf(total, scene.profile.window)}`],
		rows: [
			...section("Parts", [
				[muted(columns("", ["tokens", "share", ...heads]))],
				...Object.entries(NAMES).flatMap(([part, name]) =>
					parts[part as Part] > 0 ? [line(name, parts[part as Part])] : [],
				),
				line("In all", chars),
				[muted(note)],
			]),
			...section(
				"Largest",
				largest.map((result) => resultLine(result, tokensIn(result.chars))),
			),
			row("Pinned", ...(scene.state.preferences.pins ?? []), ...scene.profile.settings.protectedPaths),
		],
	};
}

export function resultLine({ label, handle }: Omit<Result, "chars">, size: number): Phrase[] {
	return [[tokens(size).padStart("9.9k".length), "  ", label], span("dim", handle)];
}

function columns(name: string, cells: string[]): string {
	return name.padEnd(NAME_WIDTH) + cells.map((cell, index) => cell.padStart(COLUMN_WIDTHS[index] ?? 0)).join("");
}

function pricing(scene: ModelScene, total: number): { heads: string[]; costs(size: number): string[]; note: string } {
	const { unit } = scene.profile.tariff;
	if (unit === "tokens") return { heads: [], costs: () => [], note: "This model has no prices." };
	const { read, write } = rateAt(ratesOf(scene), total);
	const what = { usd: "cost of", quota: "cost, at API prices, of", seconds: "wait for" }[unit];
	return {
		heads: ["cached", "uncached"],
		costs: (size) => [figure(size * read, unit), figure(size * write, unit)],
		note: `What each part adds to the ${what} a request.`,
	};
}

function fixedParts({ pi, ctx }: Session): Pick<Record<Part, number>, "system" | "tools"> {
	const active = pi.getActiveTools();
	const tools = pi.getAllTools().filter(({ name }) => active.includes(name));
	const declared = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
	return { system: ctx.getSystemPrompt().length, tools: JSON.stringify(declared).length };
}
