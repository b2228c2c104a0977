/** Cells in which a server, a tool or another extension is not as the rest of the grid has them. */
import { join } from "node:path";
import type { Conditions } from "../src/replay/conditions.ts";
import { LOCAL_MODEL } from "../src/replay/local.ts";
import { MAX_MEAN_COST } from "./bars.ts";
import { type Cell, cell, type Size, type Traits } from "./grid.ts";
import type { Workload } from "./workload.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
/** Pi waits this long before its first retry. */
const RETRY_MS = 2 * SECOND;
const CHAT: Traits = { model: "claude", growth: "steady", pace: "fast", way: "chat" };
/** Such a note makes Pi alone write the whole conversation to the cache with each request. */
const MAX_COST_WITH_NOTE = 0.25;

function odd(kind: string, usual: Cell, changes: Partial<Cell>): Cell {
	return { ...usual, ...changes, session: { ...usual.session, id: `${kind}-${usual.session.id}` } };
}

/** So many prompts of so many turns each. The pauses go round. */
function times(count: number, turns: number, pausesMs: number[]): Workload["prompts"] {
	return Array.from({ length: count }, (_, index) => ({ pauseMs: pausesMs[index % pausesMs.length] ?? 0, turns }));
}

/** As vLLM and LM Studio do. In the first nothing needs to shrink, and the second fills its window. */
function hiddenCaches(): Cell[] {
	const sizes: Size[] = [
		[64, 3, 0.4, 90],
		[64, 3, 2, 60],
	];
	return sizes.map((size) =>
		odd("hidden-cache", cell(size, { ...CHAT, model: "own" }, { prompts: times(size[3] / 3, 3, [30 * SECOND]) }), {
			conditions: { switches: { hidesCache: true } },
		}),
	);
}

/** A company's gateway, at an address on the user's own machine. It sells a model under an alias, with a short cache. */
function gateways(): Cell[] {
	const listing = {
		provider: "gateway",
		id: "large",
		baseUrl: "http://127.0.0.1:4000/v1",
		promptCache: { short: 300 },
	};
	const prices = { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 0 };
	const served = (more: Partial<Conditions["listing"]>): Partial<Cell> => ({
		model: LOCAL_MODEL,
		prices,
		conditions: { listing: { ...listing, ...more }, switches: { lifetimes: { shortMs: 5 * MINUTE } } },
	});
	const breaks = { prompts: times(12, 3, [8 * MINUTE, 8 * MINUTE, 30 * SECOND]) };
	return [
		odd("gateway", cell([1000, 3, 8, 36], { ...CHAT, model: "own" }, breaks), served({})),
		odd("gateway-unstated", cell([200, 10, 3, 48], { ...CHAT, model: "own" }), served({ promptCache: undefined })),
	];
}

/** Pi's own warmer keeps a cache for an hour, so it just outlasts this build. */
function slowTools(): Cell[] {
	const slowTurn = { index: 11, ms: 55 * MINUTE };
	return (["claude", "sonnet", "gpt"] as const).map((model) =>
		odd("slow-tool", cell([1000, 4, 4, 12], { ...CHAT, model, way: "task" }, { slowTurn }), {}),
	);
}

/** The context has stopped growing below the size at which a summary pays, and one reply reports twice that. */
function oddUsages(): Cell[] {
	const conditions: Conditions = { fault: { fault: "inflated-usage", after: 18, strikes: "reply" } };
	const prompts = [...times(4, 3, [30 * SECOND]), ...times(12, 0, [30 * SECOND])];
	return (["claude", "gpt"] as const).map((model) =>
		odd("odd-usage", cell([1000, 10, 7, 12], { ...CHAT, model }, { prompts }), { conditions }),
	);
}

/** One request is turned away early in a long session, whose summaries must save all the same. */
function overloads(): Cell[] {
	const faults = [
		{ fault: 429, strikes: "overlap" },
		{ fault: 429, strikes: "summary" },
		{ fault: 503, strikes: "summary" },
		{ fault: 503, strikes: "reply" },
	] as const;
	return faults.map(({ fault, strikes }) =>
		odd(`overload-${fault}-${strikes}`, cell([1000, 10, 8, 96], CHAT, { prompts: times(16, 6, [30 * SECOND]) }), {
			conditions: { fault: { fault, strikes, after: 10 } },
			maxCost: MAX_MEAN_COST,
			without: ["fold"],
			// Pi alone never has two requests open, so it is spared this retry.
			excusedMs: strikes === "overlap" ? RETRY_MS : 0,
		}),
	);
}

export function oddCells(): Cell[] {
	return [hiddenCaches, gateways, slowTools, oddUsages, overloads].flatMap((kind) => kind());
}

/** Another extension ends each request with a note that never comes again, and Pi's cache marker sits on it. */
export function noteCells(): Cell[] {
	const ways = [
		["context", "claude"],
		["context", "bedrock"],
		["payload", "claude"],
	] as const;
	return ways.map(([hook, model]) =>
		odd(`note-in-${hook}`, cell([1000, 6, 3, 48], { ...CHAT, model }), {
			conditions: { neighbours: [join(import.meta.dirname, `neighbours/note-in-${hook}.ts`)] },
			maxCost: MAX_COST_WITH_NOTE,
		}),
	);
}
