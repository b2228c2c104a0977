import { advance, initialSnapshot, LOG_VERSION } from "../../src/machine/index.ts";

export const START = Date.UTC(2026, 0, 5, 9);
const MODEL = { model: "anthropic/claude", priced: true };

/** Real steps of the machine, ten seconds apart. Each entry is an event, or an event and its evidence. */
export function logOf(entries, session = "one") {
	let snapshot = initialSnapshot();
	return entries.map((entry, index) => {
		const [event, evidence] = [entry].flat();
		const [next, step] = advance(snapshot, event);
		snapshot = next;
		return { version: LOG_VERSION, kind: "step", at: START + index * 10_000, session, index, ...step, ...evidence };
	});
}

export const turn = (contextTokens, cost, model = MODEL) => [
	[
		{ type: "request", returning: false, move: "keep", wayBack: true },
		{ ...model, contextTokens },
	],
	[
		{ type: "reply", summary: "none", ready: true, permitted: true, native: false },
		{ ...model, cost },
	],
	{ type: "boundary", replied: true },
];

const compact = (path) => ({ type: "compact", path, instructions: false, enough: true, plain: false, native: false });

export const FALLBACK = [compact("no_room"), { type: "compacted", landed: true }];

/** Two turns, a cached compaction, a turn and a fallback: 15 steps that cost $1.75. */
export const story = (session?) =>
	logOf(
		[
			...turn(50_000, 0.25),
			...turn(120_000, 0.5),
			[compact("ready"), { ...MODEL, trigger: "manual", alternatives: [{ move: "cached", cost: 0.125 }] }],
			{ type: "proof", job: 1, same: true, plain: false },
			[
				{ type: "finished", job: 1, outcome: "ok" },
				{ ...MODEL, cost: 0.75 },
			],
			{ type: "compacted", landed: true },
			...turn(20_000, 0.25),
			...FALLBACK,
		],
		session,
	);

const request = (move, evidence) => [
	{ type: "request", returning: true, move, wayBack: true },
	{ ...MODEL, ...evidence },
];
const reply = (summary, evidence) => [
	{ type: "reply", summary, ready: true, permitted: true, native: false },
	{ ...MODEL, ...evidence },
];
const BOUNDARY = { type: "boundary", replied: true };
const weighed = (costs) => ({ alternatives: Object.entries(costs).map(([move, cost]) => ({ move, cost })) });

/** Its second step starts a summary that costs $0.10 and leaves 21,000 of 130,000 tokens, two turns later. */
export const BACKGROUND_SUMMARY = [
	request("keep", { contextTokens: 120_000 }),
	reply("cached", { cost: 0.03, ...weighed({ summarize: 2, wait: 2.5 }) }),
	{ type: "proof", job: 1, same: true, plain: false },
	BOUNDARY,
	...turn(125_000, 0.04),
	[
		{ type: "finished", job: 1, outcome: "ok" },
		{ ...MODEL, cost: 0.1, seconds: 45 },
	],
	request("apply", { contextTokens: 130_000 }),
	reply("none", { cost: 0.2, usage: { input: 1000, output: 10, cacheRead: 0, cacheWrite: 20_000 } }),
	BOUNDARY,
];

export const FOLD = [request("fold", { contextTokens: 90_000 }), reply("none", { contextTokens: 40_000 }), BOUNDARY];

export const THRESHOLD = [
	{ type: "threshold" },
	{ ...MODEL, trigger: "threshold", ...weighed({ fold: 1, summarize: 2 }) },
];

export const cool = (wish, costs = {}) => [
	{ type: "cool", wish, ready: true, permitted: true, affordable: true, native: false },
	{ ...MODEL, trigger: "idle", ...weighed(costs) },
];

/** A session that needs every lane, and ends with a summary that its closing puts away. */
export const eventful = () =>
	logOf([
		...BACKGROUND_SUMMARY,
		...FOLD,
		cool("refresh"),
		{ type: "warmed" },
		cool("cached"),
		{ type: "finished", job: 2, outcome: "provider_error" },
		...FALLBACK,
		...turn(30_000, 0.1),
		cool("cached"),
		{ type: "finished", job: 3, outcome: "ok" },
		{ type: "shutdown" },
	]);

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

export function sessionFile(id, version = 3) {
	const timestamp = new Date(START).toISOString();
	const usage = (cacheRead, total) => ({ input: 10, output: 5, cacheRead, cacheWrite: 90, cost: { total } });
	const reply = {
		role: "assistant",
		provider: "anthropic",
		model: "claude",
		content: [{ type: "text", text: "secret" }],
	};
	return jsonLines([
		{ type: "session", version, id, timestamp, cwd: "/project" },
		{ type: "message", timestamp, message: { role: "user", content: "secret" } },
		{ type: "message", timestamp, message: { ...reply, usage: usage(900, 0.5) } },
		{ type: "compaction", timestamp, summary: "secret", tokensBefore: 1005, usage: usage(0, 0.25) },
		{ type: "message", timestamp, message: { ...reply, usage: usage(100, 0) } },
	]);
}

/** A running session as the server sees it. */
export function liveSource(records) {
	const listeners = new Set<(record) => void>();
	return {
		title: "running",
		listeners,
		records: () => records,
		subscribe(listener) {
			listeners.add(listener);
			return () => listeners.delete(listener);
		},
		add(record) {
			records.push(record);
			for (const listener of listeners) listener(record);
		},
	};
}
