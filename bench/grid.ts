/** The grid: generated sessions that span windows, growth, pace, prices and ways of running Pi. */
import { crc32 } from "node:zlib";
import { LOCAL_MODEL } from "../src/replay/local.ts";
import type { Move } from "../src/replay/policies.ts";
import type { Job } from "../src/replay/replay.ts";
import type { Limits } from "./bars.ts";
import { type Workload, workloadShape } from "./workload.ts";

/** Its session's id is its name. */
export interface Cell extends Omit<Job, "policy">, Limits {
	/** Nothing in it goes wrong, so it counts toward the mean. */
	isUsual?: boolean;
	/** Moves of the extension that are turned off. */
	without?: Move[];
}

const MAX_CELL_COST = 1.05;
const K = 1000;
const SECOND = 1000;
const MINUTE = 60 * SECOND;

export const MODELS = {
	claude: "anthropic/claude-opus-5-5",
	sonnet: "anthropic/claude-sonnet-4-6",
	gpt: "openai/gpt-5.6-sol",
	gemini: "google/gemini-4-argon",
	bedrock: "amazon-bedrock/us.anthropic.claude-opus-5-5",
	own: LOCAL_MODEL,
};
const TURN_MS = { fast: 6 * SECOND, slow: 75 * SECOND };
/** One prompt or several, at a terminal or under `pi -p`. */
const WAYS = {
	task: { exits: false, turnsPerPrompt: Number.POSITIVE_INFINITY },
	chat: { exits: false, turnsPerPrompt: 6 },
	run: { exits: true, turnsPerPrompt: Number.POSITIVE_INFINITY },
	bot: { exits: true, turnsPerPrompt: 8 },
};
/** Before each prompt in turn. Most are short, as at a real terminal; some outlast the short cache, one the long. */
const PAUSES_MS = [30 * SECOND, 2 * MINUTE, 9 * MINUTE, 20 * SECOND, 4 * MINUTE, 45 * SECOND, 70 * MINUTE];
/** A burst is this many mean turns, but no more than the largest seen in a real session or a third of the window. */
const BURST = { turns: 4, maxTokens: 55 * K, maxShare: 1 / 3 };

/** In thousands of tokens, but for the number of turns. */
export type Size = [window: number, base: number, turn: number, turns: number];

/** Each is played with both prices and both kinds of growth. The pace and the way of running go round. */
const SIZES: Size[] = [
	[32, 2, 1, 36],
	[32, 4, 3, 24],
	[64, 4, 2, 48],
	[64, 12, 6, 24],
	[64, 30, 1, 36],
	[128, 2, 4, 48],
	[128, 10, 8, 36],
	[128, 30, 16, 24],
	[200, 4, 6, 48],
	[200, 20, 12, 36],
	[200, 8, 30, 24],
	[400, 6, 14, 36],
	[1000, 20, 1, 48],
	[1000, 10, 6, 48],
	[1000, 30, 30, 36],
];

/** One long prompt on Claude, at sizes where working ahead costs more than it saves. */
const TRAPS: Size[] = [
	[128, 20, 6, 60],
	[128, 4, 4, 60],
	[200, 4, 12, 60],
	[64, 30, 2, 60],
	[32, 2, 1, 60],
];

export interface Traits {
	model: keyof typeof MODELS;
	growth: "steady" | "bursts";
	pace: keyof typeof TURN_MS;
	way: keyof typeof WAYS;
}

/** Each is played on Gemini and on Bedrock. */
const OTHER_PROVIDERS: [Size, Omit<Traits, "model">][] = [
	[[64, 4, 2, 48], { growth: "bursts", pace: "fast", way: "run" }],
	[[128, 10, 8, 36], { growth: "steady", pace: "fast", way: "task" }],
	[[200, 20, 12, 24], { growth: "bursts", pace: "slow", way: "bot" }],
	[[1000, 10, 6, 48], { growth: "steady", pace: "slow", way: "chat" }],
];

function promptsOf(turns: number, turnsPerPrompt: number, seed: number): Workload["prompts"] {
	const each = Math.min(turns, turnsPerPrompt);
	return Array.from({ length: Math.round(turns / each) }, (_, index) => ({
		pauseMs: PAUSES_MS[(seed + index) % PAUSES_MS.length] as number,
		turns: each,
	}));
}

export function cell(
	[window, base, turn, turns]: Size,
	{ model, growth, pace, way }: Traits,
	changes?: Partial<Workload>,
): Cell {
	const name = [`w${window}k`, `s${base}k`, `t${turn}k`, model, growth, pace, way].join("-");
	const seed = (crc32(name) >>> 2) + 1;
	const { exits, turnsPerPrompt } = WAYS[way];
	const burstTokens = Math.min(BURST.turns * turn * K, BURST.maxTokens, BURST.maxShare * window * K);
	const session = workloadShape(name, {
		seed,
		baseTokens: base * K,
		turnTokens: turn * K,
		burstTokens: growth === "bursts" ? burstTokens : undefined,
		turnMs: TURN_MS[pace],
		prompts: promptsOf(turns, turnsPerPrompt, seed),
		...changes,
	});
	const mode = exits ? "print" : "tui";
	return { session, model: MODELS[model], contextWindow: window * K, mode, exits, maxCost: MAX_CELL_COST };
}

function variants(size: Size, row: number): Cell[] {
	const ways = Object.keys(WAYS) as Traits["way"][];
	const pairs = (["claude", "gpt"] as const).flatMap((model) =>
		(["steady", "bursts"] as const).map((growth) => ({ model, growth })),
	);
	const cells = pairs.map((pair, column) => {
		const way = ways[(row + column) % ways.length] as Traits["way"];
		// Shifts with every round of the ways, so that each way meets each pace.
		const pace = (Math.floor(row / ways.length) + column + (column >> 1)) % 2 === 0 ? "fast" : "slow";
		return cell(size, { ...pair, pace, way });
	});
	// Every other cell makes a half of the grid, and each half needs every trait.
	return row % 4 < 2 ? cells : cells.reverse();
}

function trap(original: Cell): Cell {
	return { ...original, session: { ...original.session, id: `trap-${original.session.id}` } };
}

export function gridCells(): Cell[] {
	const plain: Traits = { model: "claude", growth: "steady", pace: "fast", way: "task" };
	const prompts = Array.from({ length: 30 }, () => ({ pauseMs: 10 * SECOND, turns: 1 }));
	const script = cell([1000, 4, 12, prompts.length], { ...plain, way: "bot" }, { prompts });
	const others = (["gemini", "bedrock"] as const).flatMap((model) =>
		OTHER_PROVIDERS.map(([size, traits]) => cell(size, { ...traits, model })),
	);
	const traps = [...TRAPS.map((size) => cell(size, plain)), script].map(trap);
	return [...traps, ...SIZES.flatMap(variants), ...others].map((one) => ({ ...one, isUsual: true }));
}
