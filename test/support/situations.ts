/** Ways to bring a session to each stage of our work, and to leave it there with that work under way. */
import { expect } from "vitest";
import { CLAUDE, HOUR, MINUTE, scenario } from "./scenario.ts";
import { WIDE_NO_PROOF } from "./stand-ins.ts";

const GPT = "openai/gpt-5.6-sol";
const MOVES = ["refresh", "backgroundSummary", "idleSummary", "fold", "longCache"];

/** One token a character makes a large context out of little text. */
const setup = (moves, { thermos, ...options } = {}) => ({
	model: CLAUDE,
	simulator: { charsPerToken: 1, checkpointLatencyMs: MINUTE },
	thermos: { disabledMoves: MOVES.filter((move) => !moves.includes(move)), ...thermos },
	...options,
});

const slowToFinishCompaction = (pi) =>
	pi.on("session_before_compact", () => new Promise((resolve) => setTimeout(resolve, MINUTE)));

async function compacting(actions, ms = 5000) {
	await actions.compact();
	await actions.wait(ms);
}

/** Starts a run, and stops while its second tool runs. */
async function running(actions) {
	await actions.work(4, 15_000, 10_000);
	await actions.wait(22_000);
}

async function returning(actions) {
	await actions.wait(3 * HOUR);
	await actions.work(2, 3000, 10_000);
	await actions.wait(2000);
}

export const SUMMARIZING_WHEN_AWAY = setup(["idleSummary"], {
	settings: { cacheWarming: "off" },
	thermos: { compactBeforeExpiry: true },
});
const CROWDED = { maxContextTokens: 215_000, minContextTokens: 215_000 };

/**
 * `reach` starts from `fill`ed context. `state` is where it leaves the statechart, `sends` is the author of the
 * request that it has just sent, and `has` an entry that it has brought about.
 */
export const SITUATIONS = {
	"a warm cache": { options: setup([]), reach: () => {}, state: { cache: "warm", work: "idle" } },
	"a cooling cache": {
		options: setup([], { settings: { cacheWarming: "off" } }),
		reach: (actions) => actions.wait(4.5 * MINUTE),
		state: { cache: "cooling" },
	},
	"a cold cache": { options: setup([]), reach: (actions) => actions.wait(HOUR), state: { cache: "cold" } },
	"a refresh": {
		options: setup(["refresh"]),
		reach: (actions) => actions.wait(4.5 * MINUTE),
		state: { cache: "warm" },
		sends: "refresh",
	},
	"a cached summary that was asked for": {
		options: setup([]),
		reach: compacting,
		state: { work: "compacting.cached", asked: true },
		sends: "cached",
	},
	"a plain summary that was asked for": {
		options: setup([], { settings: { cacheWarming: "off" }, thermos: { summaryModel: "anthropic/claude-sonnet-4-6" } }),
		reach: (actions) => actions.wait(HOUR).then(() => compacting(actions)),
		state: { work: "compacting.plain", asked: true },
		sends: "plain",
	},
	"a checkpoint that was asked for": {
		options: setup([], { model: GPT }),
		reach: compacting,
		state: { work: "compacting.native", asked: true },
		sends: "checkpoint",
	},
	"a cached summary during a run": {
		options: setup(["backgroundSummary"], { thermos: CROWDED }),
		reach: running,
		state: { work: "compacting.cached", asked: false, turnOpen: true },
		sends: "cached",
	},
	"a plain summary during a run": {
		options: setup(["backgroundSummary"], { ...WIDE_NO_PROOF, thermos: CROWDED }),
		reach: running,
		state: { work: "compacting.plain", asked: false, turnOpen: true },
		sends: "plain",
	},
	"a summary beside a checkpoint during a run": {
		options: setup(["backgroundSummary"], { model: GPT, thermos: { ...CROWDED, nativeCheckpoint: "always" } }),
		reach: running,
		state: { work: "compacting.native", asked: false, turnOpen: true },
		sends: "cached",
	},
	"a summary before expiry": {
		options: SUMMARIZING_WHEN_AWAY,
		reach: (actions) => actions.wait(4.5 * MINUTE),
		state: { work: "compacting.cached", turnOpen: false },
		sends: "cached",
	},
	"a held summary": {
		options: SUMMARIZING_WHEN_AWAY,
		reach: (actions) => actions.wait(6 * MINUTE),
		state: { work: "holding" },
	},
	"a summary that other extensions are asked about": {
		options: { ...SUMMARIZING_WHEN_AWAY, after: [slowToFinishCompaction] },
		reach: returning,
		state: { work: "committing.asking" },
	},
	"the first request on a summary": {
		options: SUMMARIZING_WHEN_AWAY,
		reach: returning,
		state: { work: "idle", turnOpen: true },
		sends: "turn",
		has: "compaction",
	},
	"the first request with folds": {
		options: setup(["fold"]),
		reach: returning,
		state: { work: "idle", turnOpen: true },
		sends: "turn",
		has: "thermos:folds",
	},
	"a summary that Pi has not stored yet": {
		options: setup([], { after: [slowToFinishCompaction] }),
		reach: (actions) => compacting(actions, MINUTE),
		state: { work: "committing.answered" },
	},
	"Pi's own compaction": {
		options: setup([]),
		reach: (actions) => actions.wait(HOUR).then(() => compacting(actions)),
		state: { work: "fallback" },
		sends: "pi",
	},
	"being switched off": { options: setup([]), reach: (actions) => actions.command("off"), state: { work: "off.user" } },
};

/** Two prompts that leave about 140k tokens. */
export async function fill(actions) {
	for (const rounds of [2, 5]) {
		await actions.work(rounds, 19_500, 0);
		await actions.wait(rounds * 5000 + 6000);
	}
}

export const HELD_TOKENS = 240_000;

/** Work after which a summary is due before the cache expires. */
export async function beforeBreak(options = {}) {
	const s = await scenario({ ...SUMMARIZING_WHEN_AWAY, ...options });
	await s.work(HELD_TOKENS / 3.2, { tokensPerRound: 6000 });
	return s;
}

/** A session in a break, with a summary in hand and the cache still warm. */
export async function holding(options) {
	const s = await beforeBreak(options);
	await s.wait(6 * MINUTE);
	expect(s.parked("thermos:held")).toHaveLength(1);
	return s;
}
