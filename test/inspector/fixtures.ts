import { momentsOf } from "../../src/inspector/client/moments.ts";
import { workOf } from "../../src/inspector/client/work.ts";
import { advanceQuickly, initialSnapshot, LOG_VERSION } from "../../src/machine/index.ts";

export const START = Date.UTC(2026, 0, 5, 9);
const MODEL = { model: "anthropic/claude", unit: "usd" };

/** Real steps of the machine, ten seconds apart. Each entry is an event, or an event and its evidence. */
export function logOf(entries, session = "one") {
	let snapshot = initialSnapshot();
	return entries.map((entry, index) => {
		const [event, evidence] = [entry].flat();
		const [next, step] = advanceQuickly(snapshot, event);
		snapshot = next;
		return { version: LOG_VERSION, kind: "step", at: START + index * 10_000, session, index, ...step, ...evidence };
	});
}

/** The pieces of work in some records, with the places of their steps. */
export function pieces(records) {
	return [...new Set([...workOf(momentsOf(records)).values()].flatMap((works) => works.toReversed()))].map((work) => ({
		...work,
		steps: work.steps.map(({ place }) => place),
		cost: work.billed?.record.cost,
	}));
}

const ALLOWED = { permitted: true, affordable: true };
const SPARE = { ...ALLOWED, ready: true, native: false, usable: false };
const weighed = (costs) => ({ alternatives: Object.entries(costs).map(([move, cost]) => ({ move, cost })) });
const seen = (event, evidence) => [event, { ...MODEL, ...evidence }];

export const BEGIN = { type: "begin" };
export const LANDED = { type: "compacted", landed: true };
export const MISS = { cause: "tools", name: "search", tokens: 40_000, cost: 0.2 };

export const turn = (contextTokens, cost, { summary = "none", ...evidence } = {}) => [
	seen({ type: "request", serial: false }, { contextTokens }),
	seen({ type: "reply", summary, ...SPARE }, { contextTokens, cost, ...evidence }),
	{ type: "boundary" },
];
export const compact = (path) => ({
	type: "compact",
	path,
	instructions: false,
	inHand: "nothing",
	plain: false,
	native: false,
});
export const finished = (job, outcome, cost) => seen({ type: "finished", job, outcome }, { cost, seconds: 45 });
export const offer = (what, evidence) => seen({ type: "offer", what, why: "pays", harm: "none", ...ALLOWED }, evidence);
export const cool = (wish, costs = {}) =>
	seen({ type: "cool", wish, ...SPARE }, { trigger: "idle", ...weighed(costs) });

const PROOF = { type: "proof", job: 1, same: true, plain: false };
export const FALLBACK = [compact("no_room"), LANDED];

/** Two turns, a cached compaction, a turn and a fallback: 16 steps that cost $1.75. */
export const story = (session?) =>
	logOf(
		[
			BEGIN,
			...turn(50_000, 0.25),
			...turn(120_000, 0.5),
			seen(compact("ready"), { trigger: "manual" }),
			PROOF,
			finished(1, "ok", 0.75),
			LANDED,
			...turn(20_000, 0.25),
			...FALLBACK,
		],
		session,
	);

/** Step 2 starts a summary that costs $0.10 and is held from step 8. It leaves 21,000 of 130,000 tokens. */
export const BACKGROUND_SUMMARY = [
	BEGIN,
	...turn(120_000, 0.03, { summary: "cached", ...weighed({ summarize: -0.25, keep: 0.25 }) }).toSpliced(2, 0, PROOF),
	...turn(125_000, 0.04),
	finished(1, "ok", 0.1),
	offer("summary", { contextTokens: 130_000 }),
	{ type: "verdict", vetoed: false, permitted: true },
	...turn(21_000, 0.2),
];

/** A session that needs every lane, and ends with a summary that its closing puts away. */
export const eventful = () =>
	logOf([
		...BACKGROUND_SUMMARY,
		offer("fold", { contextTokens: 90_000, purpose: "cache_cold" }),
		...turn(40_000, 0.25, { miss: { cause: "rewrite", tokens: 30_000, cost: 0.15 } }),
		cool("refresh"),
		{ type: "warmed" },
		cool("cached"),
		finished(2, "provider_error"),
		...FALLBACK,
		offer("restore"),
		...turn(30_000, 0.1),
		cool("cached"),
		finished(3, "ok"),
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
		{ type: "compaction", timestamp, details: { thermos: { version: 1, additionsAt: 0, restored: true } } },
		{
			type: "custom",
			timestamp,
			customType: "thermos:miss",
			data: { version: 1, ...MISS, unit: "usd", words: "secret" },
		},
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
