/** `/thermos context`: what fills the context, and what each part adds to the cost of a request. */
import { sizeOf as bytesIn, bytesOf, sum } from "../context/messages.ts";
import type { Weighed } from "../context/piece.ts";
import { type Economy, rateAt } from "../policy/index.ts";
import { type Appraisal, appraise } from "../session/appraisal.ts";
import type { World } from "../session/state.ts";
import { type Answer, show } from "./answer.ts";
import { figure, percent, tokens, tokensOf } from "./format.ts";
import { muted, type Panel, type Phrase, row, section } from "./panel.ts";
import { pickAmongPieces } from "./picker.ts";
import { largestFirst, pieceLine, sizeOf } from "./pieces.ts";
import type { Session } from "./session.ts";
import { hasModel } from "./words.ts";

const NAMES = {
	system: "System prompt",
	tools: "Tools",
	summary: "Summary",
	pinned: "Pinned",
	prompt: "Your messages",
	reply: "Replies",
	call: "Tool calls",
	result: "Tool results",
	note: "Other messages",
	folded: "Folded results",
};

type Part = keyof typeof NAMES;

const NAME_WIDTH = Math.max(...Object.values(NAMES).map(({ length }) => length));
/** With the name and the label, four columns fit a terminal of 60. */
const COLUMN_WIDTHS = [7, 6, 9, 9];
const LARGEST = 10;

/** In the terminal the largest pieces are a picker at first, and the report follows as that has left the context. */
export async function contextCommand(session: Session): Promise<Answer> {
	const world = session.open.look();
	if (!hasModel(world)) return { warning: "No model is selected." };
	if (session.mode === "tui" && world.context.shown.length > 0) {
		show(session.ctx, contextReport(session, 0));
		await pickAmongPieces(session);
	}
	return session.open.closed ? undefined : contextReport(session, LARGEST);
}

function contextReport(session: Session, listed: number): Panel {
	const { state, world } = session.look();
	const { profile, context } = world;
	const appraisal = appraise(state, world);
	const parts = partsOf(appraisal, fixedSizes(session, world), world);
	const total = sum(parts, ([, size]) => size);
	const { heads, costs, note } = pricing(appraisal.economy);
	const line = (name: string, size: number): Phrase[] => [
		columns(name, [tokens(size), percent(size / Math.max(total, 1)), ...costs(size)]),
	];
	const largest = largestFirst(appraisal.pieces).slice(0, listed);
	return {
		title: [`The context holds ${tokensOf(total, profile.window)}`],
		rows: [
			...section("Parts", [
				[muted(columns("", ["tokens", "share", ...heads]))],
				...parts.map(([part, size]) => line(NAMES[part], size)),
				line("In all", total),
				[muted(note)],
			]),
			...section(
				"Largest",
				largest.map((one) => pieceLine(one, context)),
			),
			row("Pinned", ...(state.preferences.pins ?? []), ...profile.settings.protectedPaths),
		],
	};
}

/** In tokens, scaled so that they add up to the provider's own count. */
function partsOf(
	{ pieces, economy }: Appraisal,
	fixed: Record<"system" | "tools", number>,
	{ profile, context }: World,
): [Part, number][] {
	const groups = Map.groupBy(pieces, partOf);
	const parts = (Object.keys(NAMES) as Part[]).map((part): [Part, number] => [
		part,
		part === "system" || part === "tools"
			? fixed[part] * profile.meter.tokensPerByte
			: sum(groups.get(part) ?? [], sizeOf),
	]);
	const scale = context.fixed > 0 ? economy.size / sum(parts, ([, size]) => size) : 1;
	return parts.flatMap(([part, size]) => (size > 0 ? [[part, size * scale]] : []));
}

function partOf({ piece, pinned }: Weighed): Part {
	return piece.state === "folded" ? "folded" : pinned ? "pinned" : piece.kind;
}

/** In bytes. Pi puts its prompt and tools into the session only with the first request. */
function fixedSizes({ open, ctx }: Session, { context }: World): Record<"system" | "tools", number> {
	if (context.fixed > 0) {
		const system = sum(context.system, ({ message }) =>
			bytesIn({ ...message, toolsAdded: undefined } as typeof message),
		);
		return { system: system + open.state.run.unrecorded, tools: context.fixed - system };
	}
	const { tools } = open.backstage.session.agent.state;
	const declared = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
	return { system: bytesOf(ctx.getSystemPrompt()), tools: bytesOf(JSON.stringify(declared)) };
}

function columns(name: string, cells: string[]): string {
	return name.padEnd(NAME_WIDTH) + cells.map((cell, index) => cell.padStart(COLUMN_WIDTHS[index] ?? 0)).join("");
}

function pricing({ unit, rates, size }: Economy): { heads: string[]; costs(size: number): string[]; note: string } {
	if (unit === "tokens") return { heads: [], costs: () => [], note: "This model has no prices." };
	const { read, write } = rateAt(rates, size);
	const what = { usd: "cost of", quota: "cost, at API prices, of", seconds: "wait for" }[unit];
	return {
		heads: ["cached", "uncached"],
		costs: (size) => [figure(size * read, unit), figure(size * write, unit)],
		note: `What each part adds to the ${what} a request.`,
	};
}
