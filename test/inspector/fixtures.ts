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
